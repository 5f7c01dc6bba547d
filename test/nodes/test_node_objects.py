"""The real node's list of objects, over a lawnmower."""

import re
import signal
from functools import cache
from math import dist

import pytest
from cli.results import sonarseg, table
from nodes.rig import ROOT
from nodes.survey import PINGS, nearest, pings
from rclpy.parameter import Parameter

from benchmarks.objects import lawnmower
from sonarseg_ros.readers.bags.writer import write_bag
from sonarseg_ros.survey.packets import Status, decode

LONG, IN_THE_SECOND_TURN = 1900, 900


@cache
def mown():
    return lawnmower(7, pings=LONG)


def listed(rig):
    return rig.heard["objects"][-1].detections if rig.heard["objects"] else []


def count_of(found, name):
    return next(result.hypothesis.score for result in found.results if result.hypothesis.class_id == name)


def place(found):
    return found.bbox.center.position.x, found.bbox.center.position.y


def settled(rig):
    """The list is published before the reset is answered, and the diagnostics after."""
    assert rig.call("reset").success
    rig.await_reports(2)
    rig.until(lambda: len(listed(rig)) == int(rig.value("contact log", "objects")), "the list")
    return listed(rig)


def set_live(rig, name, value):
    assert (
        rig.call("set_parameters", parameters=[Parameter(name, value=value).to_parameter_msg()]).results[0].successful
    )


def restart(rig, parameters=None):
    rig.stop(signal.SIGKILL)
    for messages in rig.heard.values():
        messages.clear()
    rig.start(parameters).await_delivery()


@pytest.fixture(scope="module")
def on_deck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mown")
    write_bag(folder / "bag", mown().pings())
    assert sonarseg("process", folder / "bag", "--out", folder) == 0
    return table(folder / "objects.csv")


def nearest_row(rows, found):
    return min(rows, key=lambda row: dist(mown().datum.to_local(float(row["lat"]), float(row["lon"])), place(found)))


def test_the_node_the_deck_and_the_log_give_one_list(make_rig, on_deck, tmp_path):
    rig = make_rig().start()
    rig.play_pings(mown().pings())
    rig.await_rows(LONG)
    objects, bodies = settled(rig), {seen.body for seen in mown().objects}
    entries = [sum(dist(place(found), (body.x, body.y)) < 2.5 for found in objects) for body in bodies]
    sighted = [nearest(rig.contacts(), body.x, body.y)[0] < 2.5 for body in bodies]
    assert entries == sighted and sum(sighted) > 15
    scores = [found.results[0].hypothesis.score for found in objects]
    assert scores == sorted(scores, reverse=True) and len(objects) < len(rig.contacts())
    assert sonarseg("contacts", rig.folder / "sonarseg", "--out", tmp_path) == 0
    for rows in on_deck, table(tmp_path / "objects.csv"):
        alike = [nearest_row(rows, found) for found in objects]
        assert len({row["id"] for row in alike}) == len(rows) == len(objects)
        assert [float(row["looks"]) for row in alike] == [count_of(found, "looks") for found in objects]
        assert [float(row["score"]) for row in alike] == pytest.approx(scores, abs=0.02)


def test_a_kill_between_legs_keeps_objects_contacts_and_live_settings(make_rig, on_deck):
    rig, played = make_rig().start(), list(mown().pings())
    rig.play_pings(played[: 2 * IN_THE_SECOND_TURN])
    rig.await_rows(IN_THE_SECOND_TURN)
    before, contacts = {found.id for found in settled(rig)}, set(rig.contacts())
    set_live(rig, "modem.period", 0.1)
    rig.until(lambda: rig.heard["modem_packets"])
    header = decode(bytes(rig.heard["modem_packets"][0].data))[0]
    restart(rig)
    rig.play_pings(played[2 * IN_THE_SECOND_TURN :])
    rig.await_rows(LONG - IN_THE_SECOND_TURN)
    objects = settled(rig)
    assert before and before < {found.id for found in objects} and contacts < set(rig.contacts())
    # The new run's detector sees the pings in other blocks, which can tip one faint sighting over the cut.
    sure = [nearest_row(on_deck, found)["id"] for found in objects if found.results[0].hypothesis.score > 0.9]
    assert len(set(sure)) == len(sure) > 15 and len(objects) <= len(on_deck) + 1
    assert {nearest_row(on_deck, found)["id"] for found in objects} == {row["id"] for row in on_deck}
    later = decode(bytes(rig.heard["modem_packets"][0].data))[0]
    assert later.dive == header.dive and later.counter > header.counter


def test_limits_filter_the_list_the_markers_and_the_modem_and_clear_outlasts_a_restart(make_rig):
    def last_packet():
        return decode(bytes(rig.heard["modem_packets"][-1].data))[1] if rig.heard["modem_packets"] else None

    rig = make_rig(displays=True).start({"modem.period": 0.1})
    rig.play_pings(pings(0, PINGS - 20))
    rig.await_rows(PINGS - 20)
    assert len(settled(rig)) == 2
    rig.until(lambda: isinstance(last_packet(), list) and len(last_packet()) == 2, "both objects in a packet")
    set_live(rig, "objects.max_length", 1.0)
    rig.until(lambda: not listed(rig) and isinstance(last_packet(), Status) and not last_packet().objects)
    rig.until(lambda: rig.heard["markers"][-1].markers[-1].action == 2, "the markers' removal")
    assert last_packet().area > 1000 and len(rig.log().contacts) == 2
    set_live(rig, "objects.max_length", 0.0)
    rig.until(lambda: len(listed(rig)) == 2)
    assert rig.call("clear").success
    rig.until(lambda: not listed(rig))
    restart(rig)
    rig.play_pings(pings(PINGS - 20))
    rig.await_rows(20)
    assert rig.log().follows and not settled(rig)


def test_a_replay_keeps_apart_from_real_dives(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings(0, 150))
    rig.await_rows(150)
    [earlier] = settled(rig)
    restart(rig, {"log.replay": True})
    rig.play_pings(pings(150))
    rig.await_rows(150)
    assert [found.id == earlier.id for found in settled(rig)] == [False]
    assert [len(list(rig.folder.glob(f"sonarseg/{part}*.jsonl"))) for part in ("", "replays/")] == [1, 1]


def test_a_stuck_pipeline_is_named_while_a_reset_waits(make_rig):
    stuck = "from sonarseg_ros.nodes.worker import Worker; import time; Worker.reset = lambda _: time.sleep(5)"
    rig = make_rig().start(prelude=stuck)
    reply = rig.ask("reset")
    rig.until(lambda: rig.says("node", "does not answer"))
    assert not reply.done()
    rig.until(reply.done)
    assert reply.result().success


def test_the_manuals_example_picks_the_best_object(make_rig):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/vehicle.md").read_text(), re.DOTALL)
    rig = make_rig().start()
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    best = settled(rig)[0]
    rig.spawn("node", prelude=example)
    rig.until(lambda: f"go to {best.id} at" in rig.output, "the example's choice")
