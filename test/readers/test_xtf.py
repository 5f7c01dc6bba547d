import numpy as np
import pyproj
import pytest
import pyxtf
from reading import Read
from xtf_maker import PORT, STARBOARD, START_SECONDS, echoes, file_header, other_packet, packet, plain_packets

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.config import Input
from sonarseg_ros.readers.navigation.track import no_fixes
from sonarseg_ros.readers.rows import RecordingError
from sonarseg_ros.readers.xtf import packets
from sonarseg_ros.readers.xtf.writer import write_header, write_pings

LEFT, RIGHT = echoes()


@pytest.fixture
def read(tmp_path):
    def read(header, parts, **options):
        (tmp_path / "line.xtf").write_bytes(header + b"".join(parts))
        return Read(tmp_path / "line.xtf", **options)

    return read


def with_channels(arrange, **fields):
    return [packet(index / 10, arrange(LEFT[index, ::-1], RIGHT[index]), **fields) for index in range(len(LEFT))]


def northward(index, **fields):
    return {"SensorYcoordinate": 48 + index * 1e-6, "SensorXcoordinate": -68.5, "SensorHeading": 1.0} | fields


@pytest.mark.parametrize("name", ["scotsman-iver2", "clipped-export"])
def test_real_files_read_as_pyxtf_reads_them(data, name):
    path = data / f"recordings/{name}.xtf"
    theirs = pyxtf.xtf_read(str(path))[1][pyxtf.XTFHeaderType.sonar]
    ours = Read(path)
    assert ours.holds([ping.data[0][::-1] for ping in theirs], [ping.data[1] for ping in theirs])
    times = [(ping.get_time() - np.datetime64(0, "s")) / np.timedelta64(1, "s") for ping in theirs]
    assert [ping.time for ping in ours.port] == pytest.approx(times, abs=1e-4, rel=0)
    places = [(ping.SensorYcoordinate, ping.SensorXcoordinate) for ping in theirs]
    assert np.abs(ours.places() - places)[1:].max() < 7e-6  # The Iver holds a fix for up to half a metre.
    assert not ours.skipped


@pytest.mark.parametrize(
    ("dtype", "sample_format"), [("u1", 0), ("u1", 8), ("u2", 0), ("u2", 3), ("u4", 0), ("u4", 2), ("f4", 5), ("f4", 0)]
)
def test_sample_formats(read, dtype, sample_format):
    port, starboard = echoes(dtype=dtype)
    header = file_header(sample_bytes=port.itemsize, SampleFormat=sample_format)
    assert read(header, plain_packets(port, starboard)).holds(port, starboard)


def test_ibm_floats(read):
    words = np.tile(np.array([0x4276A000, 0x41100000, 0x40280000], "u4"), (3, 1))
    values = [[118.625, 1.0, 0.15625]] * 3
    assert read(file_header(sample_bytes=4, SampleFormat=1), plain_packets(words, words)).holds(values, values)


def test_bipolar_flag_is_believed_only_if_the_samples_agree(read):
    loud = LEFT * 257
    assert read(file_header(UniPolar=0), plain_packets(loud, loud)).holds(loud, loud)
    swinging = LEFT.astype("i2") * np.resize(np.array([1, -1], "i2"), LEFT.shape[1])
    assert read(file_header(UniPolar=0), plain_packets(swinging, swinging)).holds(LEFT, LEFT)


@pytest.mark.parametrize(
    ("header", "arrange"),
    [
        (file_header((STARBOARD, PORT)), lambda left, right: [(0, right), (1, left)]),
        (file_header(), lambda left, right: [(1, right), (0, left)]),
        (file_header((STARBOARD, PORT), numbers=(1, 0)), lambda left, right: [(1, right), (0, left)]),
        (file_header((STARBOARD, PORT), numbers=(1, 0)), lambda left, right: [(0, right), (1, left)]),
        (file_header(), lambda left, right: [(0, left), (0, right)]),
        (file_header(numbers=(1, 2)), lambda left, right: [(1, left), (2, right)]),
        (file_header((0, PORT, STARBOARD)), lambda left, right: [(0, left[:50]), (1, left), (2, right)]),
        (file_header((PORT, STARBOARD) * 2), lambda left, right: [(0, left), (1, right)]),
        (file_header((PORT, STARBOARD) * 2), lambda left, right: [(0, left), (1, right), (2, left[:0]), (3, left[:0])]),
    ],
    ids=["swapped", "packet", "numbered", "renumbered", "zeros", "from-one", "sub-bottom", "absent", "idle"],
)
def test_channels_in_any_order(read, header, arrange):
    assert read(header, with_channels(arrange)).holds(LEFT, RIGHT)


@pytest.mark.parametrize("step", [1, -1])
def test_one_side_stored_either_way(read, step):
    assert read(file_header((PORT,)), with_channels(lambda left, _: [(0, left[::step])])).holds(LEFT, [])


@pytest.mark.parametrize("apart", [False, True])
def test_two_frequencies(read, apart):
    header = file_header((PORT, STARBOARD) * 2, frequencies=(900, 900, 300, 300))
    high = [[(0, left[::-1]), (1, right)] for left, right in zip(LEFT, RIGHT, strict=True)]
    low = [[(2, left[::-2]), (3, right[1::2])] for left, right in zip(LEFT, RIGHT, strict=True)]
    groups = [[one, other] if apart else [one + other] for one, other in zip(high, low, strict=True)]
    parts = [packet(index / 10, channels) for index, group in enumerate(groups) for channels in group]
    assert read(header, parts).holds(LEFT, RIGHT)
    assert "--frequency low" in read(header, parts).notes
    assert read(header, parts, frequency="low").holds(LEFT[:, 1::2], RIGHT[:, 1::2])


@pytest.mark.parametrize("batch_bytes", [4 << 20, 12_000])
@pytest.mark.parametrize("high", [range(20), range(20, 40), range(11, 29)])
def test_a_change_of_frequency_loses_no_pings(read, monkeypatch, high, batch_bytes):
    monkeypatch.setattr(packets, "BATCH_BYTES", batch_bytes)
    parts = [
        packet(index / 10, list(enumerate((LEFT[index, ::-1], RIGHT[index]), 0 if index in high else 2)))
        for index in range(40)
    ]
    result = read(file_header((PORT, STARBOARD) * 2, frequencies=(900, 900, 300, 300)), parts)
    assert result.holds(LEFT, RIGHT) and "is missing" in result.notes


def test_a_given_range_serves_where_the_file_has_none(read):
    parts = [packet(index, [(1, RIGHT[0])], {"SlantRange": 30 * index}) for index in range(2)]
    assert [ping.resolution for ping in read(file_header(), parts, input=Input(range=50.0)).starboard] == [0.25, 0.15]


def test_weights_are_taken_out(read):
    parts = [
        packet(index / 10, [(0, LEFT[index, ::-1] << weight), (1, RIGHT[index] << weight)], {"Weight": weight})
        for index, weight in enumerate([0, 3, 7, 1] * 10)
    ]
    assert read(file_header(), parts).holds(LEFT, RIGHT)


def test_old_files_count_samples_in_the_file_header(read):
    parts = with_channels(lambda left, right: [(0, left), (1, right)], channel_fields={"NumSamples": 0})
    assert read(file_header(Reserved=LEFT.shape[1]), parts).holds(LEFT, RIGHT)


def test_port_stored_from_near_to_far_is_noticed(read):
    parts = with_channels(lambda left, right: [(0, left[::-1]), (1, right)])
    assert read(file_header(), parts).holds(LEFT, RIGHT)
    assert read(file_header(), parts, port_order="far-first").holds(LEFT[:, ::-1], RIGHT)


@pytest.mark.parametrize("way", [1, -1])
def test_the_order_of_port_is_judged_where_the_seabed_comes_into_view(read, monkeypatch, way):
    monkeypatch.setattr(packets, "BATCH_BYTES", 30_000)
    water = np.random.default_rng(0).rayleigh(90, (2, 300, LEFT.shape[1])).astype(LEFT.dtype)
    left, right = np.vstack([water[0], LEFT, LEFT]), np.vstack([water[1], RIGHT, RIGHT])
    parts = [packet(index / 10, [(0, left[index, ::way]), (1, right[index])]) for index in range(len(left))]
    assert read(file_header(), parts).holds(left, right)


def test_packets_that_announce_a_frequency_which_they_do_not_hold_are_read(read):
    parts = [bytearray(part) for part in plain_packets(LEFT, RIGHT)]
    for part in parts:
        part[pyxtf.XTFPingHeader.NumChansToFollow.offset] = 4
    result = read(file_header(kinds=(PORT, STARBOARD) * 2, frequencies=(300, 300, 600, 600)), parts)
    assert result.holds(LEFT, RIGHT) and not result.skipped


def test_other_packets_and_the_size_of_reads_change_nothing(read, monkeypatch):
    monkeypatch.setattr(packets, "BATCH_BYTES", 3000)
    parts = [part + other_packet(3) + other_packet(199, 5000) for part in plain_packets(LEFT, RIGHT)]
    result = read(file_header(), parts)
    assert result.holds(LEFT, RIGHT) and not result.skipped
    assert [side for side, _ in result.pings] == [Side.PORT, Side.STARBOARD] * len(LEFT)
    assert result.port[-1].time == pytest.approx(START_SECONDS + 3.9, abs=1e-4, rel=0)


def test_padding_that_the_size_leaves_out_is_no_damage(read):
    result = read(file_header(), [bytes(24).join(plain_packets(LEFT, RIGHT))])
    assert result.holds(LEFT, RIGHT) and not result.skipped


def test_range_follows_changes_and_delay_but_not_jitter(read):
    scales = [{"SlantRange": 30}, {"SlantRange": 30.003}, {"SlantRange": 50}, {"TimeDelay": 0.01, "TimeDuration": 0.04}]
    pings = read(file_header(), [packet(0, [(1, RIGHT[0])], scale) for scale in scales]).starboard
    assert [ping.resolution for ping in pings] == pytest.approx([0.15, 0.15, 0.25, 0.15])
    assert [ping.first_range for ping in pings] == pytest.approx([0, 0, 0, 7.5])


def test_attitude_is_turned_into_rep_103(read):
    fields = {"SensorHeading": 30, "SensorPitch": 10, "SensorRoll": 5, "SensorDepth": 20, "SensorPrimaryAltitude": 4}
    ping = read(file_header(), plain_packets(LEFT, RIGHT, lambda index: northward(index, **fields))).port[5]
    assert np.degrees(ping.pose[3:6]) == pytest.approx([5, -10, 60], abs=0.01)
    assert (ping.pose.z, ping.altitude) == (-20, 4)


@pytest.mark.parametrize("nav_units", [0, 3])
def test_projected_positions_need_a_crs(read, nav_units):
    def fields(index):
        return {"SensorXcoordinate": 700_000 + index / 5, "SensorYcoordinate": 5_300_000, "SensorHeading": 92}

    header, parts = file_header(nav_units=nav_units), plain_packets(LEFT, RIGHT, fields)
    bare = read(header, parts)
    assert "--crs" in bare.notes and bare.port[5].pose[:2] == (700_001, 5_300_000) and not bare.port[5].pose.datum
    lon, lat = pyproj.Proj("EPSG:32619")(700_001, 5_300_000, inverse=True)
    assert read(header, parts, crs="EPSG:32619").places()[5] == pytest.approx((lat, lon), abs=1e-8)


def test_degrees_in_a_file_that_says_metres(read):
    assert read(file_header(nav_units=0), plain_packets(LEFT, RIGHT, northward)).places()[0] == pytest.approx(
        (48, -68.5)
    )


@pytest.mark.parametrize("odd", [(0, 0), (48.0001, -68.5), (48.01, -68.5), (-48, 111.5), (1e300, np.nan)])
@pytest.mark.parametrize("where", [0, 17])
def test_zero_and_wild_positions_are_bridged(read, odd, where):
    def fields(index):
        return northward(index) | ({"SensorYcoordinate": odd[0], "SensorXcoordinate": odd[1]} if index == where else {})

    places = read(file_header(), plain_packets(LEFT, RIGHT, fields)).places()
    assert np.abs(places - [(48 + index * 1e-6, -68.5) for index in range(40)]).max() < 1.1e-6


def test_seconds_between_fixes_are_bridged_and_a_long_gap_stays_a_gap(read):
    def fields(index):
        return northward(index) if index in (0, 50, 100, 250) else {"SensorHeading": 30}

    result = read(file_header(), plain_packets(*echoes(251, 20), fields))
    assert result.places()[:101, 0] == pytest.approx(48 + np.arange(101) * 1e-6, abs=1e-8)
    assert np.isnan(result.places()[103:248]).all()
    assert np.degrees(result.port[25].pose.yaw) == pytest.approx(60)


def test_a_dropout_of_the_compass_is_not_north_but_a_long_leg_is(read):
    def fields(index):
        return northward(index, SensorHeading=0 if index % 10 or index > 50 else 40)

    assert read(file_header(), plain_packets(*echoes(80, 20), fields)).headings().round() % 360 == pytest.approx(
        [40] * 51 + [0] * 29
    )


def test_a_crs_that_does_not_fit_is_named(read):
    parts = plain_packets(LEFT, RIGHT, lambda index: {"SensorXcoordinate": 5e5, "SensorYcoordinate": 5e6 + index})
    assert "do not fit --crs" in read(file_header(nav_units=0), parts, crs="EPSG:4326").notes


def test_fixes_that_are_held_for_a_second_move_on(read):
    places = read(file_header(), plain_packets(LEFT, RIGHT, lambda index: northward(index // 10 * 10))).places()
    assert places[:31, 0] == pytest.approx(48 + np.arange(31) * 1e-6, abs=1e-8)


def test_course_stands_in_for_a_missing_compass(read):
    def fields(index):
        return {"SensorYcoordinate": -index * 2e-6 + 1e-3, "SensorXcoordinate": 179.99996 - index * 2e-6}

    assert read(file_header(), plain_packets(LEFT, RIGHT, fields)).headings() == pytest.approx(225, abs=0.5)


def test_headings_stay_true_far_from_the_start(read):
    def fields(index):
        return {"SensorYcoordinate": 70, "SensorXcoordinate": 10 + index * 0.02, "SensorHeading": 90}

    pose = read(file_header(), plain_packets(LEFT, RIGHT, fields)).port[-1].pose
    lat, lon = pose.datum.to_wgs84(pose.x + np.array([0, np.cos(pose.yaw)]), pose.y + np.array([0, np.sin(pose.yaw)]))
    assert abs(pose.x) > 10_000
    assert pyproj.Geod(ellps="WGS84").inv(lon[0], lat[0], lon[1], lat[1])[0] == pytest.approx(90, abs=0.01)


def test_layback_is_applied_once(read):
    behind = read(file_header(), plain_packets(LEFT, RIGHT, lambda index: northward(index, Layback=111.2)))
    assert behind.places()[0, 0] == pytest.approx(47.999, abs=1e-6)
    ship = {"Layback": 111.2, "ShipYcoordinate": 48.001, "ShipXcoordinate": -68.5}
    applied = read(file_header(), plain_packets(LEFT, RIGHT, lambda index: northward(index, **ship)))
    assert applied.places()[0, 0] == pytest.approx(48, abs=1e-6)


def test_a_cut_file_gives_every_whole_ping(read):
    result = read(file_header(), [b"".join(plain_packets(LEFT, RIGHT))[:-100]])
    assert result.holds(LEFT[:-1], RIGHT[:-1])
    assert [(ping, "cut off" in what) for ping, what in result.skipped] == [(39, True)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda part: bytes(len(part)),
        lambda part: part[:700],
        lambda part: part[:10] + (3 * len(part)).to_bytes(4, "little") + part[14:],
        lambda part: part[:10] + b"\xff" * 4 + part[14:],
        lambda part: part[:298] + b"\xff\xff\xff\x7f" + part[302:],
    ],
    ids=["zeroed", "shortened", "size of three", "huge size", "huge count"],
)
def test_one_corrupt_packet_costs_one_ping(read, spoil):
    parts = plain_packets(LEFT, RIGHT)
    parts[20] = spoil(parts[20])
    result = read(file_header(), parts)
    assert result.holds(np.delete(LEFT, 20, 0), np.delete(RIGHT, 20, 0))
    assert [skipped.before_ping for skipped in result.skipped] == [20]


@pytest.mark.parametrize("content", [b"{}", b"hello " * 500, bytes(3000)])
def test_what_is_no_xtf_is_refused(read, content):
    with pytest.raises(RecordingError, match="XTF"):
        read(content, [])


def test_pyxtf_reads_what_we_write(tmp_path):
    fixes = no_fixes(len(LEFT))
    fixes["time"], fixes["x"], fixes["y"], fixes["heading"] = START_SECONDS + np.arange(40) / 2, 7.5, 43.5, 12
    with (tmp_path / "ours.xtf").open("wb") as file:
        write_header(file, LEFT.dtype)
        write_pings(file, fixes, LEFT, RIGHT, 30)
    last = pyxtf.xtf_read(str(tmp_path / "ours.xtf"))[1][pyxtf.XTFHeaderType.sonar][-1]
    assert np.array_equal(last.data, [LEFT[-1, ::-1], RIGHT[-1]])
    assert last.get_time() == np.datetime64("2024-02-02T00:00:09.5")
    assert (last.SensorXcoordinate, last.SensorHeading, last.ping_chan_headers[1].SlantRange) == (7.5, 12, 30)
