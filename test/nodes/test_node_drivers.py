"""Each driver's form of one survey gives the same contacts, through real DDS."""

from math import pi

import numpy as np
import pytest
from messages import driver_forms as forms
from nodes.rig import ROOT, nanoseconds
from nodes.survey import BODIES, PINGS, expected, nearest, pings, survey
from scipy.spatial.transform import Rotation

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages

IMAGE, SMARC = "sensor_msgs/msg/Image", "smarc_msgs/msg/Sidescan"
RESOLUTION = 30 / 500
NAVIGATION = {topic: DRIVER_TOPICS[topic] for topic in ("odom", "altitude")}


def config(name):
    return ["--params-file", str(ROOT / f"config/{name}.yaml"), "-p", "input.range:=30"]


def each_side(form):
    return lambda side, n: form(survey().samples[side][n])


def on_port_topic(form):
    return lambda side, n: form(survey().samples, n) if side is Side.PORT else None


def garmin(row):
    return forms.raw(row.astype(np.uint16), RESOLUTION, big_endian=True, image={"beam_count": 0})


def edgetech(row):
    return forms.raw(row.astype(np.int16), resolution=0, samples_per_beam=0)


def omniscan(field):
    return each_side(lambda row: forms.omniscan(row, RESOLUTION, field))


def smarc(samples, n):
    return forms.smarc(samples[Side.PORT][n], samples[Side.STARBOARD][n], RESOLUTION)


def stonefish(samples, n):
    return forms.stonefish(samples, n, height=3)  # Taller ones in a burst would overrun the shared memory.


def image_row(row):
    return forms.image(row[None].astype(np.float32), "32FC1")


DRIVERS = {
    "garmin": (forms.RAW, each_side(garmin), []),
    "edgetech": (forms.RAW, each_side(edgetech), config("edgetech")),
    "omniscan": ("omniscan_sidescan_msgs/msg/SonarProfile", omniscan("pwr_data"), []),
    "blueboat": ("blueboat_interfaces/msg/OmniscanProfile", omniscan("pwr_results"), []),
    "smarc": (SMARC, on_port_topic(smarc), config("smarc")),
    "image rows": (IMAGE, each_side(image_row), ["-p", "input.range:=30"]),
    "stonefish": (IMAGE, on_port_topic(stonefish), [*config("stonefish"), "-p", "navigation.frame:=auto"]),
}


def recast(form):
    numbers = dict.fromkeys(Side, -1)
    for topic, time, fields in driver_messages(pings()):
        if not topic.endswith("/ping"):
            yield topic, time, fields
            continue
        side = Side(topic.partition("/")[0])
        numbers[side] += 1
        if message := form(side, numbers[side]):
            yield topic, time, message | {"header": fields["header"]}


def await_places(rig):
    rig.await_rows(PINGS)
    ids = rig.await_contacts()
    rig.until(lambda: set(rig.contacts()) == ids)
    return rig.contacts()


@pytest.mark.parametrize("driver", DRIVERS)
def test_same_contacts(make_rig, driver):
    type_name, form, arguments = DRIVERS[driver]
    rig = make_rig(NAVIGATION | {f"{side.value}/ping": type_name for side in Side if form(side, 0)})
    rig.start(arguments=arguments).play(recast(form))
    contacts = await_places(rig)
    for side, body in BODIES.items():
        # Decibels in 16 bits come back a hair off, which may move an outline.
        slack = 2 if "Profile" in type_name else 0
        np.testing.assert_allclose(sorted(rig.boxes(side).values()), expected(side)[1], atol=slack)
        assert nearest(contacts, body.x, body.y)[0] < 1


def test_one_topic_for_both_sides_must_carry_both(make_rig):
    rig = make_rig({"port/ping": SMARC}).start(arguments=["-r", "starboard/ping:=port/ping"])
    rig.send("port/ping", forms.smarc(survey().samples[Side.PORT][0], np.zeros(0, np.uint8), RESOLUTION))
    rig.play(recast(on_port_topic(smarc)))
    rig.await_rows(PINGS)
    assert not np.array_equal(rig.labels(Side.PORT), rig.labels(Side.STARBOARD))
    assert rig.value("port", "dropped: unknown side") == "1" and rig.value("node", "faults") == "0"


def test_ned_odometry_that_comes_late_with_a_dvl_a_mounting_and_a_datum(make_rig):
    rig = make_rig(DRIVER_TOPICS | {"altitude": "marine_acoustic_msgs/msg/Dvl"})
    rig.start({"datum": [-33.0, 151.0], "mounting.position": [0.0, 0.0, -2.0]})

    def messages():
        for n, (pose, time) in enumerate(zip(survey().poses, survey().times, strict=True)):
            header = forms.header(int(time * 1e9), "world_ned")
            yield "altitude", time, {"header": header, "altitude": survey().altitudes[n] + 2}
            for side in Side:
                yield f"{side.value}/ping", time, forms.raw(survey().samples[side][n], RESOLUTION, header=header)
            turn = dict(zip("xyzw", Rotation.from_euler("z", pi / 2 - pose.yaw).as_quat(), strict=True))
            place = {"position": {"x": pose.y, "y": pose.x, "z": -pose.z - 2}, "orientation": turn}
            yield "odom", time, {"header": header, "pose": {"pose": place}}

    rig.play(messages())
    contacts, depth = await_places(rig), survey().altitudes[0] - survey().poses[0].z
    for body in BODIES.values():
        distance, contact = nearest(contacts, body.y, body.x)
        assert distance < 1 and contact.header.frame_id == "world_ned"
        assert contact.results[0].pose.pose.position.z == pytest.approx(depth, abs=0.5)
    rig.until(lambda: rig.heard["contact_fix"])
    assert (rig.heard["contact_fix"][0].latitude, rig.heard["contact_fix"][0].longitude) == pytest.approx(
        (-33, 151), abs=1e-3
    )
    rig.until(lambda: rig.value("navigation", "altitude age (s)") != "unknown")


def test_one_side_of_a_multibeam_sonar_without_range_or_odometry(make_rig):
    rig = make_rig({"starboard/ping": forms.RAW, "altitude": "std_msgs/msg/Float32"})
    rig.start({"coverage.sides": "starboard"})
    for n, beams in enumerate(survey().samples[Side.STARBOARD].reshape(-1, 5, 500)):
        rig.send("starboard/ping", forms.raw(beams.T, 0, header=forms.header((n + 1) * 10**9)))
    rig.pause(PINGS // 5, [Side.STARBOARD])
    rig.await_rows(PINGS, [Side.STARBOARD], pause=False)
    assert np.mean(rig.labels(Side.STARBOARD) == expected(Side.STARBOARD)[0]) > 0.97
    first, second = rig.heard["starboard/labels"][:2]
    assert nanoseconds(second) == (first.height // 5 + 1) * 10**9
    assert rig.await_contacts() and not rig.heard["contacts"]
    rig.until(lambda: rig.says("starboard", "set input.range"))
    assert rig.health["port"].level == rig.health["port"].OK
    rig.until(lambda: rig.send("altitude", {"data": 4.5}) or rig.value("navigation", "altitude age (s)") != "unknown")
