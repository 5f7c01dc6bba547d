"""Recordings with ordinary navigation, written with pyxtf's structures."""

import numpy as np
import pytest
import pyxtf
from readers.xtf_maker import START, START_SECONDS, filled, packet
from results import GEOD, metres, sonarseg, table
from seabed import ALTITUDE, RANGE, SAMPLES, STEP, sail_past, save

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages import driver
from sonarseg_ros.messages.navigation import FIX
from sonarseg_ros.messages.navigation import RANGE as RANGE_TYPE
from sonarseg_ros.readers.bags import writer
from sonarseg_ros.readers.recordings import open_recording

HERE, HEADING = (48.4, -68.8), 50


def ahead(fixes, metres, bearing=HEADING):
    lon, lat, _ = GEOD.fwd(fixes["x"], fixes["y"], *np.broadcast_arrays(bearing, metres, fixes["x"])[:2])
    return np.column_stack([lat, lon])


def sensor(place):
    return {"SensorYcoordinate": place[0], "SensorXcoordinate": place[1]}


def ship(place):
    return {"ShipYcoordinate": place[0], "ShipXcoordinate": place[1]}


@pytest.fixture
def fixes():
    return sail_past(*HERE, HEADING, 15, start=START_SECONDS)[0]


@pytest.fixture
def process(tmp_path, capsys):
    def run(fields, *options, header=None, channel=None, before=lambda index: b"", sides=None):
        head, (port, starboard) = (
            filled(pyxtf.XTFFileHeader(), NavUnits=3, NumberOfSonarChannels=2, **header or {}),
            sides or sail_past(*HERE, HEADING, 15)[1:],
        )
        for index in 0, 1:
            filled(
                head.ChanInfo[index], TypeOfChannel=index + 1, SubChannelNumber=index, BytesPerSample=2, **channel or {}
            )
        usual = {"SensorHeading": HEADING, "SensorPrimaryAltitude": ALTITUDE, "SensorDepth": 20}
        pings = (
            before(n) + packet(n / 10, [(0, port[n, ::-1]), (1, starboard[n])], **usual | fields(n))
            for n in range(len(port))
        )
        (tmp_path / "a.xtf").write_bytes(bytes(head) + b"".join(pings))
        assert sonarseg("process", tmp_path / "a.xtf", "--out", tmp_path / "out", *options) == 0
        return max(table(tmp_path / "out/contacts.csv"), key=lambda row: float(row["score"])), capsys.readouterr().err

    return run


def test_clean_navigation_states_under_a_metre(process, fixes):
    row, said = process(lambda n: sensor(ahead(fixes, 0)[n]))
    assert metres(row, *HERE) < 0.3 < float(row["position_error_m"]) < 1 and not said


@pytest.mark.parametrize("until", [220, 999])
def test_a_frozen_fix_gives_no_position_and_says_why(process, fixes, until):
    row, said = process(lambda n: sensor(ahead(fixes, 0)[60 if 60 <= n < until else n]))
    assert row["lat"] == "" and "frozen" in said


def test_the_course_stands_in_where_the_compass_drops_out(process, fixes):
    row, said = process(lambda n: sensor(ahead(fixes, 0)[n]) | ({"SensorHeading": 0} if 40 < n < 220 else {}))
    assert metres(row, *HERE) < 0.4 and float(row["position_error_m"]) > 1.2 and "course" in said


@pytest.mark.parametrize(("fields", "words"), [({"Layback": 34.6}, "layback"), ({"CableOut": 40}, "cable out")])
def test_a_towed_sonar_is_moved_astern_of_the_ship(process, fixes, fields, words):
    row, said = process(lambda n: sensor(ahead(fixes, 34.6)[n]) | ship(ahead(fixes, 34.65)[n]) | fields)
    assert metres(row, *HERE) < 0.4 and float(row["position_error_m"]) > 2 and words in said


@pytest.mark.parametrize(
    ("structure", "tenth"), [(pyxtf.XTFHeaderNavigation, 100_000), (pyxtf.XTFPosRawNavigation, 1000)]
)
def test_navigation_packets_place_pings_that_have_no_position(process, fixes, structure, tenth):
    def before(n):
        time = np.datetime64(START) + np.timedelta64(n // 10, "s")
        clock = dict(zip(("Year", "Month", "Day", "Hour", "Minute", "Second"), time.item().timetuple(), strict=False))
        place = {"RawYcoordinate": fixes["y"][n], "RawXcoordinate": fixes["x"][n], "NumBytesThisRecord": 64}
        return bytes(filled(structure(), Microsecond=n % 10 * tenth, **clock, **place)) * (n % 10 == 7)

    row, said = process(lambda n: {}, before=before)
    assert metres(row, *HERE) < 0.3 and "navigation packets" in said


def test_latency_and_offsets_in_the_header_are_applied_and_survive_conversion(process, fixes, tmp_path):
    antenna = fixes.copy()
    antenna["y"], antenna["x"] = ahead(fixes, -2, HEADING + 90).T
    header, channel = {"NavigationLatency": 1500, "NavOffsetY": 1, "NavOffsetX": -1.5}, {"OffsetY": -3, "OffsetX": 0.5}
    row, said = process(lambda n: sensor(ahead(antenna, 4 - 15 * STEP)[n]), header=header, channel=channel)
    assert metres(row, *HERE) < 0.3 and "latency of 1.5 s" in said and "offsets" in said
    assert sonarseg("convert", tmp_path / "a.xtf", "--out", tmp_path / "bag") == 0
    assert sonarseg("process", tmp_path / "bag", "--out", tmp_path / "again") == 0
    assert metres(table(tmp_path / "again/contacts.csv")[0], *HERE) < 0.3


@pytest.mark.parametrize("is_corrected", [True, False])
def test_the_flag_for_ground_range_is_believed_unless_there_is_a_water_column(process, fixes, is_corrected):
    sides = sail_past(*HERE, HEADING, 15)[1:]
    columns = np.minimum(np.hypot(np.arange(SAMPLES), ALTITUDE * SAMPLES / RANGE + 0.6).astype(int), SAMPLES - 1)
    sides = [side[:, columns] for side in sides] if is_corrected else sides
    row, said = process(lambda n: sensor(ahead(fixes, 0)[n]), channel={"CorrectionFlags": 2}, sides=sides)
    assert metres(row, *HERE) < 0.4 and float(row["height_m"]) == pytest.approx(ALTITUDE * 1.4 / 16.8, rel=0.25)
    assert ("put back" if is_corrected else "water column") in said


@pytest.mark.parametrize(("lead", "words"), [(18, "+18 s"), (7200, "+7200 s"), (-3582, "-3582 s"), (7, "wrong clock")])
def test_a_corrected_tracks_clock_is_found_or_allowed_for(process, fixes, tmp_path, lead, words):
    rows = (
        f"{fixes['time'][0] + s + lead},{lat},{lon}"
        for s in range(-60, 90)
        for lat, lon in ahead(fixes[:1], s * 10 * STEP)
    )
    (tmp_path / "nav.csv").write_text("\n".join(["time,lat,lon", *rows]))
    row, said = process(lambda n: sensor(ahead(fixes, 0)[n]), "--nav", tmp_path / "nav.csv")
    assert words in said and metres(row, *HERE) < (0.3 if lead != 7 else 3 * float(row["position_error_m"]))


def test_the_nodes_own_outputs_in_a_bag_are_not_taken_for_navigation(tmp_path, monkeypatch):
    ours = {"sonarseg/contact_fix": FIX, "sonarseg/port/altitude": RANGE_TYPE, "sonarseg/port/usable_range": RANGE_TYPE}
    monkeypatch.setattr(writer, "DRIVER_TOPICS", driver.DRIVER_TOPICS | ours)
    renamed = {"fix": ["sonarseg/contact_fix"], "altitude": ["altitude", *list(ours)[1:]]}
    messages = driver.driver_messages
    monkeypatch.setattr(
        writer,
        "driver_messages",
        lambda pings: (s._replace(topic=t) for s in messages(pings) for t in renamed.get(s.topic, [s.topic])),
    )
    writer.write_bag(tmp_path / "bag", open_recording(save(tmp_path / "a.xtf", sail_past(*HERE, 90, 15))).pings())
    pings = [ping for side, ping in open_recording(tmp_path / "bag").pings() if side is Side.PORT]
    assert all(ping.pose and not ping.pose.datum and ping.altitude == ALTITUDE for ping in pings)


def test_a_bag_whose_pose_is_only_in_tf(tmp_path, monkeypatch):
    messages = driver.driver_messages
    monkeypatch.setattr(writer, "driver_messages", lambda pings: (s for s in messages(pings) if s.topic != "odom"))
    writer.write_bag(tmp_path / "bag", open_recording(save(tmp_path / "a.xtf", sail_past(*HERE, 90, 15, 10))).pings())
    assert sonarseg("process", tmp_path / "bag", "--out", tmp_path / "out") == 0
    assert metres(table(tmp_path / "out/contacts.csv")[0], *HERE) < 0.4
