"""What goes wrong on a dive. The node stays up, says why, and labels every good ping."""

import resource
import signal
from dataclasses import replace
from math import isnan

import numpy as np
import pytest
from messages import driver_forms as forms
from nodes.survey import BODIES, PINGS, expected, nearest, pings, survey
from rclpy.qos import QoSProfile, ReliabilityPolicy

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.driver import driver_messages
from sonarseg_ros.nodes.conversion import message_class

GOOD = np.ones(500, np.uint8)
MALFORMED = {
    "empty": forms.raw(GOOD[:0]),
    "wrong size": forms.raw(GOOD[:100], samples_per_beam=500),
    "not finite": forms.raw(np.full(500, np.nan, np.float32)),
    "unknown dtype": forms.raw(GOOD, image={"dtype": 77}),
    "too large": forms.raw(np.ones(100_001, np.uint8)),
}
STALLED_PIPELINE = """
import os
from sonarseg_ros.nodes.backlog import Backlog
Backlog.__bool__ = lambda self: len(self) > 0 and os.path.exists({until!r})
"""


def reasons(rig):
    return {(gap.side, gap.reason) for gap in rig.log().gaps}


def test_malformed_pings_are_dropped_counted_and_logged(make_rig):
    rig = make_rig().start()
    for n, fields in enumerate(MALFORMED.values()):
        rig.play_pings(pings(60 * n, 60 * n + 30))
        rig.send("port/ping", fields)
        rig.send("port/ping", fields)
        rig.play_pings(pings(60 * n + 30, 60 * n + 60))
    rig.await_rows(PINGS)
    assert np.array_equal(rig.labels(Side.PORT), expected(Side.PORT)[0])
    rig.until(lambda: rig.value("port", "dropped") == "10")
    for cause in MALFORMED:
        assert rig.value("port", f"dropped: {cause}") == "2"
        assert rig.output.count(f"so far): {cause}") == 1
        assert (Side.PORT, f"dropped: {cause}") in reasons(rig)


def test_a_change_of_range_and_of_width_loses_no_ping(make_rig):
    rig = make_rig().start()
    coarse = [(side, replace(ping, samples=ping.samples[::2], resolution=0.12)) for side, ping in pings(130, 170)]
    short = [(side, replace(ping, samples=ping.samples[:400])) for side, ping in pings(170)]
    rig.play_pings(pings(0, 130) + coarse + short)
    rig.await_rows(PINGS)
    widths = [block.width for block in rig.heard["port/labels"] for _ in range(block.height)]
    assert widths == [500] * 130 + [250] * 40 + [400] * 130


def test_a_side_that_goes_silent_is_flushed_and_its_object_keeps_its_id(make_rig):
    rig = make_rig().start()
    [truth] = [truth for truth in survey().objects if truth.side is Side.PORT]
    cut = truth.last_ping - 6
    rig.play_pings(pings(0, cut) + [(side, ping) for side, ping in pings(cut) if side is Side.STARBOARD])
    rig.await_rows(cut, [Side.PORT])
    rig.await_rows(PINGS, [Side.STARBOARD])
    rig.await_contacts()
    cut_short = {id for id, box in rig.boxes(Side.PORT).items() if box[0] <= cut - 5 <= box[1]}
    rig.until(lambda: rig.says("port", "nothing arrives"))
    rig.play_pings((side, ping) for side, ping in pings(cut) if side is Side.PORT)
    rig.await_rows(PINGS)
    rig.await_contacts()
    whole = {id for id, box in rig.boxes(Side.PORT).items() if box[0] <= cut <= box[1]}
    assert whole == cut_short != set()
    assert not reasons(rig)  # By their stamps the pings were only held up.


def test_no_position_is_given_once_navigation_drops_out(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings(0, 140) + [(side, replace(ping, pose=None, altitude=np.nan)) for side, ping in pings(140)])
    rig.await_rows(PINGS)
    ids = rig.await_contacts()
    rig.until(lambda: set(rig.contacts()) == ids and rig.says("navigation", "stale"))
    assert nearest(rig.contacts(), BODIES[Side.PORT].x, BODIES[Side.PORT].y)[1].header.frame_id == "odom"
    distance, late = nearest(rig.contacts(), 0, -16)
    assert distance < 1 and late.header.frame_id == "base_link"
    assert [isnan(contact.lat) for contact in rig.log().contacts if str(contact.id) == late.id] == [True]


def test_odometry_on_another_clock_and_fixes_that_tie_nothing_are_reported(make_rig):
    rig = make_rig().start()
    shifts = {"odom": 3600, "fix": 7200}
    rig.play(
        (
            topic,
            time,
            fields | {"header": forms.header(int((time + shifts[topic]) * 1e9))} if topic in shifts else fields,
        )
        for topic, time, fields in driver_messages(pings(0, 100))
    )
    rig.until(lambda: rig.says("navigation", "no fix has a stamp") and rig.says("navigation", "get no position"))
    assert rig.health["navigation"].level == rig.health["navigation"].WARN


def test_fixes_only_before_the_dive_and_one_stray_stamp_on_every_topic(make_rig):
    rig = make_rig().start()

    def messages():
        for topic, time, fields in driver_messages(pings()):
            lost = topic == "fix" and time > survey().times[20]
            stray = {"header": forms.header(0, "odom")} if time == survey().times[90] and topic != "/tf" else {}
            yield topic, time, fields | stray | ({"status": {"status": -1}, "latitude": 1.0} if lost else {})

    rig.play(messages())
    rig.await_rows(PINGS)
    rig.await_contacts()
    contact = max((c for c in rig.log().contacts if c.side is Side.STARBOARD), key=lambda c: c.score)
    body = BODIES[Side.STARBOARD]
    assert survey().datum.to_local(contact.lat, contact.lon) == pytest.approx((body.x, body.y), abs=1)
    assert contact.datum_age == pytest.approx(12, abs=1.5)
    assert np.mean(rig.labels(Side.PORT) == expected(Side.PORT)[0]) > 0.999
    assert sorted(rig.boxes(Side.PORT).values()) == expected(Side.PORT)[1]


def test_a_looped_bag_starts_a_new_line_and_bunched_stamps_do_not(make_rig):
    rig = make_rig().start()
    played = [
        (side, replace(ping, altitude=np.nan)) for side, ping in pings()
    ]  # It could overtake the odometry's rewind.
    rig.play([*driver_messages(played), *driver_messages(played)])
    rig.await_rows(2 * PINGS)
    ids = rig.await_contacts()
    rig.until(lambda: len(rig.heard["contact_fix"]) == len(ids))
    assert np.array_equal(rig.labels(Side.PORT), np.vstack([expected(Side.PORT, played)[0]] * 2))

    stamps = [n // 15 * 10**9 + n % 3 * 1000 + 10**9 for n in range(PINGS)]
    bunched = [
        (side, replace(p, time=stamps[n] / 1e9, pose=None, altitude=np.nan)) for n, (side, p) in enumerate(pings()[::2])
    ]
    rig.play(
        ("port/ping", 0, forms.raw(ping.samples, 0.06, header=forms.header(stamp)))
        for stamp, (_, ping) in zip(stamps, bunched, strict=True)
    )
    rig.await_rows(3 * PINGS, [Side.PORT])
    assert np.array_equal(rig.labels(Side.PORT)[2 * PINGS :], expected(Side.PORT, bunched)[0])


def test_on_simulated_time_a_pause_flushes_nothing_until_the_clock_moves(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings(0, 20))
    rig.await_pings(20)
    rig.await_reports(30)
    assert rig.rows(Side.PORT) == 0
    rig.await_rows(20)


def test_a_lost_bottom_is_logged(make_rig):
    rig = make_rig({"port/ping": forms.RAW}).start()
    ringing = 1 + 100 * np.exp(-np.arange(500) / 8)
    noise = (np.random.default_rng(0).rayleigh(20, (100, 500)) * ringing).astype(np.uint16)
    rig.play(("port/ping", 0, forms.raw(row, header=forms.header((n + 1) * 10**8))) for n, row in enumerate(noise))
    rig.await_rows(100, [Side.PORT])
    rig.until(lambda: [(g.first_ping, g.last_ping) for g in rig.log().gaps if g.reason == "lost bottom"] == [(0, 99)])
    assert rig.value("port", "bottom lock") == "False"


def test_a_full_disk_raises_a_diagnostic_and_the_search_goes_on(make_rig):
    rig = make_rig().start(arguments=["--disable-external-lib-logs", "--disable-stdout-logs"])
    [path] = rig.folder.glob("sonarseg/*.jsonl")
    resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, (path.stat().st_size + 10, -1))
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    rig.until(lambda: rig.says("contact log", "cannot write") and all(rig.boxes(side) for side in Side))
    assert rig.health["contact log"].level == rig.health["contact log"].ERROR
    resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    rig.until(lambda: rig.says("contact log", "writing"))
    assert len(rig.log().contacts) == sum(len(expected(side)[1]) for side in Side)


def test_overload_is_bounded_and_counted(make_rig):
    rig = make_rig({"port/ping": forms.RAW})
    rig.start({"queue.pings": 20}, prelude=STALLED_PIPELINE.format(until=str(rig.folder / "go")))
    for n, row in enumerate(survey().samples[Side.PORT][:200]):
        rig.send("port/ping", forms.raw(row, header=forms.header((n + 1) * 10**8)))
    rig.until(lambda: rig.value("port", "dropped: overload") == "180")
    (rig.folder / "go").touch()
    rig.await_rows(20, [Side.PORT])
    rig.stop(signal.SIGTERM)
    assert (Side.PORT, "dropped: overload") in reasons(rig)


def test_a_frozen_subscriber_stalls_nothing(make_rig):
    rig = make_rig().start({"output.waterfall_rate": 30})
    frozen = rig.spawn_listener("port/labels", "waterfall", "cloud")
    rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/sonarseg/cloud"))
    rig.await_reports(10)
    frozen.send_signal(signal.SIGSTOP)
    rig.play(message for _ in range(3) for message in driver_messages(pings()))
    rig.await_rows(3 * PINGS)


def test_silence_is_explained(make_rig):
    rig = make_rig({}).start()  # The rig overrides the inputs to be reliable.
    rig.until(lambda: rig.says("port", f"no publisher on {rig.namespace}/port/ping"))
    best_effort = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    rig.node.create_publisher(message_class(forms.RAW), "port/ping", best_effort)
    rig.node.create_publisher(message_class("std_msgs/String"), "starboard/ping", 1)
    rig.until(lambda: rig.says("port", "incompatible QoS") and rig.says("starboard", "wrong type"))
    rig.until(lambda: "std_msgs/msg/String" in rig.output, "the warning to be printed")
