"""A real recording gives one result, whichever way it goes in."""

import numpy as np
import pytest
from cli.results import metres, sonarseg, stacked, table
from nodes.rig import ROOT
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from sonarseg_ros.core.types import Side

PINGS = 461
BOX = ("first_ping", "last_ping", "first_sample", "last_sample")
# Until each knows the other, some topics would get through sooner than others.
HELD_PLAYER = """
import os
from sonarseg_ros.nodes.player import Player
Player._heard = lambda self: os.path.exists({until!r}) and all(
    driver.get_subscription_count() for topic, driver in self._drivers.items() if topic != "/tf"
)
"""


@pytest.fixture(scope="module")
def recording(data):
    return data / "recordings/scotsman-iver2.xtf"


@pytest.fixture(scope="module")
def on_deck(recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deck")
    assert sonarseg("process", recording, "--out", folder / "xtf") == 0
    assert sonarseg("convert", recording, "--out", folder / "bag") == 0
    assert sonarseg("process", folder / "bag", "--out", folder / "from_bag") == 0
    return folder


def assert_agrees(rig, results):
    rig.await_rows(PINGS)
    rig.await_contacts()
    rows = {(row["side"], *(int(row[key]) for key in BOX)): row for row in table(results / "contacts.csv")}
    for side in Side:
        assert np.array_equal(rig.labels(side), stacked(results / "labels", side.value))
    assert {(side.value, *box) for side in Side for box in rig.boxes(side).values()} == set(rows)
    for contact in rig.log().contacts:
        row = rows[(contact.side.value, *(getattr(contact, key) for key in BOX))]
        assert contact.score == pytest.approx(float(row["score"]), abs=0.01)
        assert not row["lat"] or metres(row, contact.lat, contact.lon) < 0.1


def test_the_player_at_100_pings_a_second_gives_the_wreck_and_the_command_lines_labels(make_rig, recording, on_deck):
    rig = make_rig({}).start()
    # The larger segment holds the whole recording, should the node be starved of time.
    profile = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(ROOT / "config/fastdds_shared_memory.xml")}
    settings, gate = {"recording": recording, "rate": 100}, rig.folder / "go"
    player = rig.spawn("player", settings, environment=profile, prelude=HELD_PLAYER.format(until=str(gate)))
    rig.until(lambda: all(rig.says(side.value, "nothing arrives") for side in Side))
    rig.until(lambda: rig.says("navigation", "altitude has a publisher"))
    gate.touch()
    rig.until(lambda: player.poll() == 0)
    assert_agrees(rig, on_deck / "xtf")
    assert any(
        top <= 285 <= bottom and near <= 465 <= far for top, bottom, near, far in rig.boxes(Side.STARBOARD).values()
    )


def test_xtf_its_bag_and_that_bag_played_to_the_node_agree(make_rig, on_deck):
    rig = make_rig().start()
    sent = 0
    with Reader(on_deck / "bag") as bag:
        for connection, _, serialised in bag.messages():
            if publisher := rig.drivers.get(connection.topic[1:]):
                publisher.publish(deserialize_message(bytes(serialised), publisher.msg_type))
                sent += connection.topic == "/port/ping"
                rig.until(lambda sent=sent: rig.rows(Side.PORT) >= sent - 72)
    assert_agrees(rig, on_deck / "from_bag")
    assert_agrees(rig, on_deck / "xtf")
