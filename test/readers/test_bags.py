import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from bag_maker import DATUM, LEFT, RIGHT, mcap_file, messages, ros1_bag, ros2_bag
from mcap.writer import CompressionType, IndexType
from reading import Read
from rosbags.typesys import Stores

from sonarseg_ros.messages.driver import header_fields
from sonarseg_ros.readers.bags import reader
from sonarseg_ros.readers.kinds import find_recordings
from sonarseg_ros.readers.rows import RecordingError

TRACK = np.transpose(DATUM.to_wgs84(np.zeros(len(LEFT)), np.arange(len(LEFT)) / 8))
FILES = {
    "sqlite": lambda folder: ros2_bag(folder / "bag") / "bag.db3",
    "sqlite, each message compressed": lambda folder: ros2_bag(folder / "bag", compression="MESSAGE") / "bag.db3",
    "mcap": lambda folder: ros2_bag(folder / "bag", storage="MCAP") / "bag.mcap",
    "mcap zstd": lambda folder: mcap_file(folder / "a.mcap"),
    "mcap lz4": lambda folder: mcap_file(folder / "a.mcap", compression=CompressionType.LZ4),
    "mcap unchunked": lambda folder: mcap_file(folder / "a.mcap", use_chunking=False, index_types=IndexType.NONE),
    "ros1": lambda folder: ros1_bag(folder / "a.bag"),
    "ros1 lz4": lambda folder: ros1_bag(folder / "a.bag", "LZ4"),
    "ros1 bz2": lambda folder: ros1_bag(folder / "a.bag", "BZ2"),
}


def assert_whole(result):
    assert result.holds(LEFT, RIGHT)
    assert np.abs(result.places() - TRACK).max() < 1e-7
    assert {ping.altitude for ping in result.port} == {5.0}
    assert not result.skipped


def intact_rows(result):
    rows = {row.tobytes(): index for index, row in enumerate(RIGHT)}
    return [rows[key] for ping in result.starboard if (key := ping.samples.tobytes()) in rows]


@pytest.mark.parametrize("form", FILES)
def test_each_storage_whole_cut_and_corrupt(tmp_path, form):
    path = FILES[form](tmp_path)
    assert_whole(Read(path))
    whole = path.read_bytes()

    path.write_bytes(whole[: len(whole) * 6 // 10])
    cut = Read(path)
    assert intact_rows(cut) == list(range(len(cut.starboard))) and len(cut.starboard) >= 60
    assert cut.skipped

    middle = len(whole) // 2
    path.write_bytes(whole[:middle] + np.random.default_rng(0).bytes(9000) + whole[middle + 9000 :])
    corrupt = Read(path)
    rows = intact_rows(corrupt)
    assert rows == sorted(set(rows)) and rows[-1] == 119
    assert len(rows) >= (100 if form.endswith(("zstd", "lz4", "bz2")) else 115)
    assert corrupt.skipped


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_compressed_folder_with_and_without_metadata(tmp_path, storage):
    bag = ros2_bag(tmp_path / "bag", storage=storage, compression="FILE")
    assert_whole(Read(bag))
    (bag / "metadata.yaml").unlink()
    assert_whole(Read(bag))


def test_a_split_bag_is_one_recording_in_numeric_order(tmp_path):
    (tmp_path / "day/dive").mkdir(parents=True)
    items = messages()
    for part, start in enumerate(range(0, len(items), 41)):
        mcap_file(tmp_path / f"day/dive/old_name_{part}.mcap", items[start : start + 41])
    assert list(find_recordings(tmp_path / "day", tmp_path / "out")) == [tmp_path / "day/dive"]
    assert_whole(Read(tmp_path / "day/dive"))


def test_humble_bags_carry_no_definitions(tmp_path):
    bag = ros2_bag(tmp_path / "bag", types=Stores.ROS2_HUMBLE)
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.execute("DROP TABLE message_definitions")
    assert_whole(Read(bag))


def test_messages_left_in_the_journal_by_a_power_loss(tmp_path):
    bag = ros2_bag(tmp_path / "bag")
    with closing(sqlite3.connect(bag / "bag.db3", isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 200").fetchall()
        database.executescript(
            "DELETE FROM messages WHERE id > 200; PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0"
        )
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(bag, tmp_path / "lost")
    assert_whole(Read(tmp_path / "lost"))


def test_a_bag_written_one_topic_after_another(tmp_path):
    assert_whole(Read(mcap_file(tmp_path / "a.mcap", sorted(messages(), key=lambda item: item[0], reverse=True))))


def test_navigation_recorded_after_its_pings(tmp_path):
    late = [(topic, kind, time + 2 * ("ping" not in topic), fields) for topic, kind, time, fields in messages()]
    assert_whole(Read(mcap_file(tmp_path / "a.mcap", sorted(late, key=lambda item: item[2]))))


def test_fixes_alone_give_a_track(tmp_path):
    result = Read(mcap_file(tmp_path / "a.mcap", messages({"odom": None})))
    assert np.abs(result.places() - TRACK)[:110].max() < 1e-7
    result.starboard = result.starboard[:110]
    assert np.abs((result.headings() + 180) % 360 - 180).max() < 0.1


@pytest.mark.parametrize(
    ("port", "starboard"), [("/sss/left", "/sss/right"), ("/transport/PortScan", "/transport/stbd")]
)
def test_sides_by_name(tmp_path, port, starboard):
    assert_whole(Read(mcap_file(tmp_path / "a.mcap", messages({"port/ping": port, "starboard/ping": starboard}))))


def test_sides_that_cannot_be_told_are_listed(tmp_path):
    path = mcap_file(tmp_path / "a.mcap", messages({"port/ping": "/b", "starboard/ping": "/a"}))
    with pytest.raises(RecordingError, match=r"/a, /b.*--port-topic"):
        Read(path)
    assert_whole(Read(path, port_topic="b", starboard_topic="/a"))
    with pytest.raises(RecordingError, match=r"--port-topic /c .* /a, /b"):
        Read(path, port_topic="/c")


def test_naming_one_side_keeps_the_other(tmp_path):
    items = messages()
    path = mcap_file(tmp_path / "a.mcap", [*items, ("/low/port", *items[-1][1:])])
    with pytest.raises(RecordingError, match=r"/auv/port/ping, /low/port.*--port-topic"):
        Read(path)
    assert_whole(Read(path, port_topic="/auv/port/ping"))
    assert Read(path, port_topic="none").holds([], RIGHT)


def test_a_looped_bag_keeps_each_pass_on_its_track(tmp_path):
    again = [(topic, kind, time + 12, fields) for topic, kind, time, fields in messages()]
    result = Read(mcap_file(tmp_path / "a.mcap", messages() + again))
    assert np.abs(result.places() - np.vstack([TRACK, TRACK])).max() < 1e-7


def test_two_odometries_are_listed(tmp_path):
    items = messages()
    path = mcap_file(tmp_path / "a.mcap", [("/raw", *items[0][1:]), *items])
    with pytest.raises(RecordingError, match=r"/auv/odom, /raw.*--odom-topic"):
        Read(path)
    assert_whole(Read(path, odom_topic="/auv/odom"))


def test_a_bag_without_sonar_says_what_it_holds(tmp_path):
    with pytest.raises(RecordingError, match=r"no readable sonar topic.*/auv/odom"):
        Read(mcap_file(tmp_path / "a.mcap", messages({"port/ping": None, "starboard/ping": None})))


def test_a_two_sided_message_beside_a_camera_and_a_battery(tmp_path):
    items = []
    for index in range(5):
        sides = {"port_channel": LEFT[index].astype("u1"), "starboard_channel": RIGHT[index].astype("u1")}
        camera = {"height": 2, "width": 2, "encoding": "mono8", "data": np.zeros(4, "u1")}
        items += [
            ("/payload/sidescan", "smarc_msgs/msg/Sidescan", index + 1, sides),
            ("/camera/left", "sensor_msgs/msg/Image", index + 1, camera),
            ("/battery", "std_msgs/msg/Float32", index + 1, {"data": 24.0}),
        ]
    result = Read(mcap_file(tmp_path / "a.mcap", items))
    assert result.holds(LEFT[:5], RIGHT[:5]) and np.isnan(result.port[3].altitude)


def test_a_malformed_ping_is_left_out_and_named(tmp_path):
    items = messages()
    items[-1][3]["image"]["dtype"] = 77
    result = Read(mcap_file(tmp_path / "a.mcap", items))
    assert result.holds(LEFT, RIGHT[:-1]) and "unknown dtype" in result.skipped[0].what


def test_a_first_fix_on_surfacing_places_the_whole_dive(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MOST_WAITING", 8)
    monkeypatch.setattr("sonarseg_ros.readers.rows.BATCH_PINGS", 16)
    items = [item for item in messages() if item[0] != "/auv/fix" or item[2] > 1.7e9 + 10]
    result = Read(mcap_file(tmp_path / "a.mcap", items))
    assert_whole(result)
    assert "before the first fix" in result.notes


def test_fixes_seconds_apart_give_a_track(tmp_path):
    items = [item for item in messages({"odom": None}) if item[0] != "/auv/fix" or round(item[2]) % 5 == 0]
    assert np.abs(Read(mcap_file(tmp_path / "a.mcap", items)).places() - TRACK)[:100].max() < 1e-7


@pytest.mark.parametrize(("x", "y", "is_doubted"), [(0, 1, False), (1, 0, True)])
def test_odometry_that_does_not_go_the_way_of_the_fixes_is_doubted(tmp_path, x, y, is_doubted):
    items = messages()
    for topic, _, time, fields in items:
        north = 6 * (time - 1.7e9)
        if topic == "/auv/odom":
            fields["pose"]["pose"]["position"] = {"x": x * north, "y": y * north}
        elif topic == "/auv/fix":
            fields["latitude"] = DATUM.to_wgs84(0, north)[0]
    assert ("navigation.frame" in Read(mcap_file(tmp_path / "a.mcap", items)).notes) == is_doubted


def test_a_sonar_on_its_own_clock_is_named_as_the_cause(tmp_path):
    items = messages({"altitude": None, "fix": None})
    for topic, _, time, fields in items:
        if topic.endswith("ping"):
            fields["header"] = header_fields(time - 3600, "")
    assert "3600.0 s apart" in Read(mcap_file(tmp_path / "a.mcap", items)).notes


def test_a_missing_part_is_named_and_a_ros_1_bag_beside_it_is_found(tmp_path):
    bag = ros2_bag(tmp_path / "bag")
    (bag / "metadata.yaml").write_text("rosbag2_bagfile_information:\n  relative_file_paths: [bag.db3, bag_1.db3]\n")
    assert "bag_1.db3 is missing" in Read(bag).notes
    other = ros1_bag(bag / "other.bag")
    assert list(find_recordings(bag, tmp_path / "out")) == [bag, other]
