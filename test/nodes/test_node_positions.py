"""Ordinary navigation through the real node. Positions are right, or say how wrong they may be."""

from cmath import exp
from dataclasses import replace
from math import dist, radians

import numpy as np
import pytest
from messages.driver_forms import header, transforms
from nodes.survey import BODIES, HEADING, PINGS, nearest, pings, survey
from pyproj import Proj
from rclpy.qos import DurabilityPolicy, QoSProfile

from sonarseg_ros.core.types import Pose, Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages, odometry_fields
from sonarseg_ros.messages.tf import TF
from sonarseg_ros.nodes.conversion import filled, message_class

AHEAD, BODY, LEVEL = exp(1j * HEADING), BODIES[Side.STARBOARD], (0, 0, 0)


def moved(change):
    """The survey's messages but for its fixes, with each place as a complex number and yaw changed."""
    played = []
    for side, ping in pings():
        place, yaw = change(complex(*ping.pose[:2]), ping.pose.yaw)
        played.append((side, replace(ping, pose=ping.pose._replace(x=place.real, y=place.imag, yaw=yaw))))
    return [sent for sent in driver_messages(played) if sent.topic != "fix"]


def outcome(rig):
    """The starboard body's contact, as logged and as published."""
    rig.await_rows(PINGS)
    contact = max((c for c in rig.log().contacts if c.side is Side.STARBOARD), key=lambda c: c.score)
    rig.until(lambda: str(contact.id) in rig.contacts())
    return contact, rig.contacts()[str(contact.id)]


def off_on_the_earth(contact):
    return dist(survey().datum.to_local(contact.lat, contact.lon), (BODY.x, BODY.y))


def approach(rig, change, surface, transit, fix_variance=0.0):
    """A run with fixes and one without, which end where the survey starts."""
    for metres in range(-surface - transit, 0, 2):
        time, true = survey().times[0] + metres / 1.5, metres * AHEAD
        place, yaw = change(true, HEADING)
        rig.send(
            "odom", odometry_fields(Pose(place.real, place.imag, yaw=yaw), stamp := header(int(time * 1e9), "odom"))
        )
        if metres < -transit:
            lat, lon = survey().datum.to_wgs84(true.real, true.imag)
            rig.send(
                "fix",
                {
                    "header": stamp,
                    "latitude": lat,
                    "longitude": lon,
                    "position_covariance": np.eye(3).ravel() * fix_variance,
                },
            )
        if metres % 100 == 0:
            rig.await_reports(1)


@pytest.mark.parametrize(("given", "ahead"), [({}, 1.2), ({"mounting.position": [0.1, 0.0, 0.0]}, 0.1)])
def test_the_mounting_comes_from_static_transforms_unless_it_is_given(make_rig, given, ahead):
    rig = make_rig()
    static = rig.node.create_publisher(
        message_class(TF), "/tf_static", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    static.publish(filled(static.msg_type(), transforms(0, ("base_link", "array", (1.2, 0, 0), (0, 0, radians(-90))))))
    rig.start(given).until(static.get_subscription_count)
    rig.await_reports(10)
    messages = moved(lambda place, yaw: (place - ahead * AHEAD, yaw))
    rig.play(
        (t, time, f | {"header": f["header"] | {"frame_id": "array"}} if t.endswith("ping") else f)
        for t, time, f in messages
    )
    outcome(rig)
    assert nearest(rig.contacts(), BODY.x, BODY.y)[0] < 0.4
    rig.until(lambda: not rig.drivers["/tf"].get_subscription_count(), "the node to stop hearing /tf")


@pytest.mark.parametrize("has_odometry", [True, False])
def test_positions_are_in_the_target_frame_and_a_pose_in_tf_alone_serves(make_rig, has_odometry):
    rig = make_rig({topic: name for topic, name in DRIVER_TOPICS.items() if has_odometry or topic != "odom"})
    rig.start({"navigation.target_frame": "map", "qos_overrides./tf.subscription.reliability": "reliable"})
    rig.until(rig.drivers["/tf"].get_subscription_count)
    rig.await_reports(10)

    def messages():  # The odometry drifts by 0.45 m in each, and its correction jitters along the track.
        for topic, time, fields in moved(lambda place, yaw: (place * (1 + 0.45j), yaw)):
            if topic == "/tf":
                drift = -0.45j * 1.5 * (time - survey().times[0]) * AHEAD + 0.2 * (-1) ** int(time) * AHEAD
                yield topic, time, transforms(time, ("map", "odom", (drift.real, drift.imag, 0), LEVEL))
            yield topic, time, fields

    rig.play(messages())
    contact, published = outcome(rig)
    assert published.header.frame_id == "map" and dist(contact.position[:2], (BODY.x, BODY.y)) < 0.6


def test_odometry_that_is_turned_from_north_is_turned_back_by_a_run_on_the_surface(make_rig):
    def change(place, yaw):
        return place * exp(-1j * radians(15)) + 40, yaw - radians(15)

    rig = make_rig().start()
    approach(rig, change, 100, 1000)
    rig.play(moved(change))
    contact, _ = outcome(rig)
    assert off_on_the_earth(contact) < 1 and 3 < contact.variance**0.5 < 15
    assert float(rig.value("navigation", "turn from north (deg)")) == pytest.approx(15, abs=0.1)


@pytest.mark.parametrize("north", ["utm", "auto"])
def test_odometry_on_the_utm_grid(make_rig, north):
    def change(place, yaw):
        lat, lon = survey().datum.to_wgs84(place.real, place.imag)
        return complex(*grid(lon, lat)), yaw + radians(grid.get_factors(lon, lat).meridian_convergence)

    rig, grid = make_rig().start({"navigation.north": north}), Proj("EPSG:32632")
    approach(rig, change, 4, 1000)
    rig.play(moved(change))
    contact, _ = outcome(rig)
    assert off_on_the_earth(contact) < (1 if north == "utm" else contact.variance**0.5)


def test_stated_errors_of_fix_and_heading_reach_every_output(make_rig):
    rig = make_rig().start()
    approach(rig, lambda *same: same, 4, 0, fix_variance=25)
    played = [(side, replace(ping, pose=ping.pose._replace(yaw_variance=0.09))) for side, ping in pings()]
    rig.play(sent for sent in driver_messages(played) if sent.topic != "fix")
    contact, published = outcome(rig)
    rig.until(lambda: any(fix.header.frame_id == published.id for fix in rig.heard["contact_fix"]))
    [fix] = [fix for fix in rig.heard["contact_fix"] if fix.header.frame_id == published.id]
    assert published.results[0].pose.covariance[0] == fix.position_covariance[0] == contact.variance
    assert contact.variance == pytest.approx(25 + 0.09 * 16.3**2, rel=0.06)


def test_a_jump_of_the_odometry_widens_the_error_and_not_the_object(make_rig):
    rig = make_rig().start()
    rig.play(moved(lambda place, yaw: (place + 5 * AHEAD * (abs(place) > 19.9), yaw)))
    contact, _ = outcome(rig)
    assert contact.length == pytest.approx(2, abs=0.5)
    assert dist(contact.position[:2], (BODY.x, BODY.y)) < 3 * contact.variance**0.5 < 12
