from math import cos, inf, isnan, nan, pi, sin

import pytest
from messages.driver_forms import header
from scipy.spatial.transform import Rotation

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.messages.config import NavigationInput
from sonarseg_ros.messages.frames import quaternion_fields
from sonarseg_ros.messages.navigation import DVL, FIX, FLOAT32, ODOMETRY, RANGE, NavigationFeed
from sonarseg_ros.messages.typestore import build, make_typestore

STORE = make_typestore()


def add(feed, type_name, time, frame="odom", received=nan, **fields):
    return feed.add(type_name, build(STORE, type_name, {"header": header(int(time * 1e9), frame)} | fields), received)


def add_odometry(feed, time, position=(0, 0, 0), quaternion=(0, 0, 0, 1), frame="odom"):
    pose = {"position": dict(zip("xyz", position, strict=True))}
    pose["orientation"] = dict(zip("xyzw", quaternion, strict=True))
    return add(feed, ODOMETRY, time, frame, pose={"pose": pose})


@pytest.fixture
def feed():
    return NavigationFeed(NavigationInput())


def test_angles_agree_with_scipy(feed):
    quaternion = Rotation.from_euler("xyz", [0.1, -0.2, 2.5]).as_quat()
    add_odometry(feed, 1, (1, 2, 3), quaternion)
    assert feed.navigation.pose_at(1)[:6] == pytest.approx((1, 2, 3, 0.1, -0.2, 2.5))
    assert list(quaternion_fields(0.1, -0.2, 2.5).values()) == pytest.approx(quaternion)


@pytest.mark.parametrize(("frame", "setting"), [("world_ned", "auto"), ("auv/NED", "auto"), ("world", "ned")])
def test_a_vehicle_heading_north_and_nose_up_in_ned(frame, setting):
    feed = NavigationFeed(NavigationInput(frame=setting))
    add_odometry(feed, 1, (100, 20, 5), Rotation.from_euler("xyz", [0.1, 0.2, 0]).as_quat(), frame)
    assert feed.navigation.pose_at(1)[:6] == pytest.approx((20, 100, -5, 0.1, -0.2, pi / 2))


def test_invalid_navigation_is_counted_and_not_used(feed):
    assert not add_odometry(feed, 1, quaternion=(0, 0, 0, 0))
    assert not add_odometry(feed, 1, position=(nan, 0, 0))
    assert not any(add(feed, RANGE, 1, range=value, min_range=0.5, max_range=50) for value in (-1, nan, inf, 0.2, 51))
    assert not add(feed, DVL, 1, altitude=-1.0)
    assert not add(feed, FIX, 1, latitude=43.0, longitude=7.0, status={"status": -1})
    assert feed.invalid == {"odom": 2, "altitude": 6, "fix": 1}
    assert feed.navigation.pose_at(1) is None and isnan(feed.navigation.altitude_at(1))


def test_each_form_of_altitude(feed):
    add(feed, RANGE, 10, range=4.0)
    add(feed, DVL, 20, altitude=5.0)
    feed.note_ping(time=30, received=9000)  # A replay, long after the dive.
    add(feed, FLOAT32, 0, received=9000.1, data=6.0)
    assert [feed.navigation.altitude_at(time) for time in (10, 20, 30.2)] == [4, 5, 6]


def test_a_fix_whose_status_was_left_at_jazzys_default_ties_the_frame(feed):
    add(feed, FIX, 1, latitude=43.0, longitude=7.0, status={"status": -2})
    add_odometry(feed, 1, (5, 6, 0))
    assert feed.navigation.datum_at(500)[:5] == (43, 7, 5, 6, 1)


def test_a_clock_set_back_at_depth_forgets_the_later_track_and_keeps_the_tie():
    seen = []
    feed = NavigationFeed(
        NavigationInput(), before_rewind=lambda time: seen.append((time, feed.navigation.pose_at(60).x))
    )
    add(feed, FIX, 1, latitude=43.0, longitude=7.0)
    for time in range(1, 61):
        add_odometry(feed, time, (time, 0, 0))
    add_odometry(feed, 59.5, (59.5, 0, 0))
    assert not seen
    add_odometry(feed, 40.5, (61, 0, 0))
    add_odometry(feed, 41.5, (62, 0, 0))
    assert seen == [(40.5, 60)]
    assert feed.navigation.pose_at(50) is None
    assert feed.navigation.pose_at(40.5).datum.lat == 43


@pytest.mark.parametrize("stray", [0, 105])
def test_one_stray_stamp_costs_neither_the_track_nor_the_tie(stray):
    feed = NavigationFeed(NavigationInput(), before_rewind=pytest.fail)
    add(feed, FIX, 101, latitude=43.0, longitude=7.0)
    for time in [*range(100, 110), stray, 110, stray, 111]:
        add_odometry(feed, time, (time, 0, 0))
    assert feed.navigation.pose_at(109.5).x == 109.5 and feed.navigation.pose_at(111).datum.lat == 43
    assert feed.invalid["odom"] == 2


HERE = Datum(43.0, 7.0)


def add_fix(feed, time, east, north=0):
    add(feed, FIX, time, **dict(zip(("latitude", "longitude"), HERE.to_wgs84(east, north), strict=True)))


def error_at(feed, time, east):
    pose = feed.navigation.pose_at(time)
    return pose.datum and abs(HERE.to_local(*pose.datum.to_wgs84(pose.x, pose.y))[0] - east)


def test_a_receiver_that_repeats_its_last_fix_under_water_does_not_drag_the_tie_along(feed):
    for time in range(1, 100):
        add_odometry(feed, time, (time, 0, 0))
        add_fix(feed, time, min(time, 10))
    assert error_at(feed, 99, 99) < 0.01 and feed.navigation.datum_at(99).time == 10


@pytest.mark.parametrize("datum", [(), HERE[:2]])
def test_odometry_that_restarts_at_its_origin_has_no_tie_until_the_next_fix(datum):
    feed = NavigationFeed(NavigationInput(), datum)
    add_fix(feed, 1, 1)
    for time in range(1, 100):
        add_odometry(feed, time, (time if time < 40 else time - 40, 0, 0))
    assert error_at(feed, 39, 39) < 0.01 and error_at(feed, 39.5, 39.5) is error_at(feed, 99, 99) is None
    assert "restarted" in feed.navigation.why_untied(99)
    add_fix(feed, 99, 99)
    assert error_at(feed, 99, 99) < 0.01 and error_at(feed, 39, 39) < 0.01


def test_odometry_that_sends_zeros_for_a_while_gets_its_tie_back(feed):
    add_fix(feed, 1, 1)
    for time in range(1, 100):
        add_odometry(feed, time, (0 if 40 <= time < 45 else time, 0, 0))
    assert error_at(feed, 42, 42) is None and error_at(feed, 46, 46) < 0.01


def test_neither_a_loop_nor_passing_the_origin_is_a_restart(feed):
    for _ in range(2):
        add_fix(feed, 1, 1)
        for time in range(1, 90):
            add_odometry(feed, time, (min(time, 60 - time), 0, 0))
        assert error_at(feed, 89, -29) < 0.01


@pytest.mark.parametrize(
    ("position", "believed"),
    [
        (lambda east: (east, 0, 0), True),
        (lambda east: (east * cos(0.1), east * sin(0.1), 0), True),  # A compass that is a little off.
        (lambda east: (east / 2, east / 4, 0), True),  # A current, with no bottom lock.
        (lambda east: (0, east, 0), False),  # NED under another name.
        (lambda east: (east * cos(0.6), east * sin(0.6), 0), True),  # The heading started from zero.
    ],
)
def test_axes_that_the_fixes_contradict_give_no_latitude_or_longitude(feed, position, believed):
    for time in range(1, 100):
        add_odometry(feed, time, position(time))
        add_fix(feed, time, time, time % 3 - 1)
    assert bool(feed.navigation.datum_at(99)) == believed
    assert believed or "navigation.frame" in feed.navigation.why_untied(99)
