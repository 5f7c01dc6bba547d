import re
import signal
from dataclasses import replace

import numpy as np
import pytest
from lifecycle_msgs.srv import ChangeState
from nodes.rig import OFTEN, PATIENCE
from nodes.survey import PINGS, expected, pings, survey
from rclpy.parameter import Parameter

from sonarseg_ros.core.types import Pose, Side
from sonarseg_ros.messages.driver import driver_messages
from sonarseg_ros.nodes.conversion import filled
from sonarseg_ros.nodes.restart import carries_on
from sonarseg_ros.products.log.records import Tie


def transition(rig, label):
    request = filled(ChangeState.Request(), {"transition": {"label": label}})
    return rig.call("change_state", transition=request.transition).success


def change(rig, **values):
    parameters = [Parameter(name.replace("__", "."), value=value).to_parameter_msg() for name, value in values.items()]
    return rig.call("set_parameters", parameters=parameters).results


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_and_exits_cleanly(make_rig, number):
    # A stalled listener must not outlast the node's wait for receipts.
    patient = f"from sonarseg_ros.nodes.outputs import Outputs; Outputs.close.__defaults__ = ({PATIENCE / 2},)"
    rig = make_rig().start(prelude=patient)
    rig.play_pings(pings())
    rig.await_pings(PINGS)
    assert rig.rows(Side.PORT) < PINGS
    assert rig.stop(number) == 0
    rig.await_rows(PINGS, pause=False)
    assert len(rig.log().contacts) == sum(len(expected(side)[1]) for side in Side)
    assert "Traceback" not in rig.output


def test_kill_loses_no_published_contact_and_the_next_run_logs_the_gap_and_keeps_the_tie(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings(0, 230))
    [path] = rig.folder.glob("sonarseg/*.jsonl")
    # A tie at the origin itself cannot be told from odometry that has restarted.
    rig.until(lambda: rig.boxes(Side.PORT) and re.search(r'"tie".*"x": (?!0\.0,)', path.read_text()))
    rig.until(lambda: len(rig.log().progress) == 2)
    rig.stop(signal.SIGKILL)
    before = {str(contact.id) for contact in rig.log().contacts}
    assert set(rig.boxes(Side.PORT)) <= before
    assert all(contact.picture.size for contact in rig.log().contacts)

    rig.heard["label_info"].clear()
    later = [(side, replace(ping, time=ping.time + 8)) for side, ping in pings(160)]  # Having circled back.
    rig.start().await_delivery()
    rig.play(sent for sent in driver_messages(later) if sent.topic != "fix")
    rig.pause(PINGS - 160)
    rig.until(lambda: rig.log().contacts and [gap.reason for gap in rig.log().gaps].count("restart") == 2)
    contact = rig.log().contacts[0]
    assert survey().datum.to_local(contact.lat, contact.lon) == pytest.approx(contact.position[:2], abs=0.01)
    assert not before & {str(contact.id) for contact in rig.log().contacts}
    assert {str(contact.id) for contact in rig.log(0).contacts} == before
    assert {gap.end for gap in rig.log().gaps if gap.reason == "restart"} == {later[0][1].time}


@pytest.mark.parametrize(
    ("frame", "time", "x", "same"),
    [
        ("odom", 120, 70, True),
        ("map", 120, 70, False),
        ("odom", 120, 3, False),
        ("odom", 90, 41, False),
        ("odom", 900, 70, False),
        ("odom", 101, 70, False),
    ],
)
def test_a_tie_is_inherited_only_by_odometry_that_carries_on(frame, time, x, same):
    assert carries_on(Tie(100, "odom", 40, 0, ()), frame, time, Pose(x, 0)) == same


def test_deactivate_flushes_and_activate_carries_on(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings(0, 150))
    rig.await_pings(150)
    assert not transition(rig, "activate")
    assert not rig.call("change_state").success  # Transition 0 is none that an active node has.
    assert transition(rig, "deactivate")
    rig.await_rows(150, pause=False)
    rig.until(lambda: rig.says("node", "not active") and not rig.drivers["port/ping"].get_subscription_count())
    assert transition(rig, "activate")
    rig.await_connection()
    rig.play_pings(pings(170))
    rig.await_pings(PINGS - 20)
    assert rig.call("reset").success
    rig.await_rows(PINGS - 20, pause=False)
    [gap] = [gap for gap in rig.log().gaps if (gap.side, gap.reason) == (Side.PORT, "inactive")]
    assert (gap.first_ping, gap.start, gap.end) == (150, survey().times[149], survey().times[170])


def test_a_manager_can_drive_every_transition(make_rig):
    rig = make_rig()
    rig.process = rig.spawn("node", OFTEN | {"autostart": False, "cnn.model": "missing.onnx"})
    assert not transition(rig, "configure") and "missing.onnx" in rig.output
    assert change(rig, cnn__model="")[0].successful
    assert all(transition(rig, label) for label in ("configure", "cleanup", "configure", "activate", "shutdown"))
    assert rig.call("get_state").current_state.label == "finalized"
    assert rig.stop(signal.SIGINT) == 0


def pings_with_fading_patches():
    samples = survey().samples[Side.PORT].astype(np.float32)
    for n, gain in enumerate(np.geomspace(1.15, 2.2, 39)):
        place = samples[n // 3 * 20 + 20 :][:7, 300 + n % 3 * 60 :]
        place[:, :6] *= gain
        place[:, 6:16] /= gain
    return [(Side.PORT, replace(ping, samples=row)) for (_, ping), row in zip(pings()[::2], samples, strict=True)]


def test_sensitivity_changes_live_and_bad_changes_are_refused(make_rig):
    rig = make_rig().start()
    [described] = rig.call("describe_parameters", names=["detection.sensitivity"]).descriptors
    assert "fainter" in described.description and described.floating_point_range[0].to_value == 1
    results = change(
        rig, detection__sensitivity=1, output__waterfall_rate=99.0, input__range=30.0, output__cloud_points="many"
    )
    assert [result.successful for result in results] == [True, False, False, False]
    assert "unconfigured" in results[2].reason and "whole number" in results[3].reason
    played = pings_with_fading_patches()
    rig.play_pings(played)
    rig.await_rows(PINGS, [Side.PORT])
    rig.await_contacts()
    labels, boxes = expected(Side.PORT, played, {"detection.sensitivity": 1.0})
    assert np.array_equal(rig.labels(Side.PORT), labels)
    assert sorted(rig.boxes(Side.PORT).values()) == boxes != expected(Side.PORT, played)[1]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("detection.sensitivty: 0.7", "did you mean detection.sensitivity"),
        ("detection.sensitivity: 7.0", "from 0 to 1"),
        ("cnn.model: missing.onnx", "missing.onnx"),
        ("detection.model: terrain", "not a detector"),
    ],
)
def test_a_bad_parameter_file_stops_the_node_with_the_reason(make_rig, line, reason):
    rig = make_rig()
    (rig.folder / "bad.yaml").write_text(f"/**:\n  ros__parameters:\n    {line}\n")
    assert rig.spawn("node", arguments=["--params-file", rig.folder / "bad.yaml"]).wait(PATIENCE) == 1
    assert reason in rig.output and "Traceback" not in rig.output


def test_a_parameter_file_for_another_node_name_stops_the_node(make_rig):
    rig = make_rig()
    (rig.folder / "mine.yaml").write_text("sonarseg_node:\n  ros__parameters:\n    input.range: 30.0\n")
    assert rig.spawn("node", arguments=["--params-file", rig.folder / "mine.yaml"]).wait(PATIENCE) == 1
    assert f"this node is {rig.namespace}/sonarseg" in rig.output


def test_with_no_parameter_the_node_hears_best_effort_and_flushes_by_the_wall_clock(make_rig):
    rig = make_rig(reliable=False).start(bare=True)
    [*_, (topic, _, fields)] = driver_messages(pings()[:1])
    rig.until(lambda: rig.send(topic, fields) or int(rig.value("port", "pings")))  # Any one of them may be lost.
    rig.until(lambda: rig.rows(Side.PORT) == int(rig.value("port", "pings")))


def test_two_sonars_run_under_two_namespaces(make_rig):
    bow, stern = make_rig().start(), make_rig().start()
    bow.play_pings(pings())
    stern.play_pings(pings(0, 200))
    bow.await_rows(PINGS)
    stern.await_rows(200)
    ids = bow.await_contacts(), stern.await_contacts()
    assert all(ids) and not ids[0] & ids[1]
