"""Positions and sizes, against geometry worked by hand and against pyproj."""

from math import cos, hypot, isnan, pi, radians, sin

import numpy as np
import pytest
from core.scenes import contacts_of, plant, run, seabed
from pyproj import Geod

from benchmarks.simulated import run_side
from sonarseg_ros import Config, Pipeline, Pose, Side
from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.geometry import seabed_point, sensor_pose
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.types import Mount
from sonarseg_ros.simulation.survey import Body, Scenario, simulate

# At 5 cm a sample the altitude is 5 m. The top lies from 15 to 16 m, and the shadow ends at 20 m: a height of 1 m.
GROUND = ((15**2 - 4**2) ** 0.5 + (16**2 - 4**2) ** 0.5) / 2


def one_object(pipeline=None, **rows):
    image = seabed(water=100)
    plant(image, 190, 300, pings=21, width=20, shadow=80)
    (contact,) = contacts_of(run(image, pipeline, **rows))
    return contact


@pytest.mark.parametrize("compass", [0, 90, 200, 315])
@pytest.mark.parametrize("side", Side)
def test_an_object_is_placed_abeam_on_its_own_side(side, compass):
    east, north, datum = sin(radians(compass)), cos(radians(compass)), Datum(60.0, 179.9999)
    poses = [
        Pose(0.1 * (n - 200) * east, 0.1 * (n - 200) * north, -30, yaw=radians(90 - compass), datum=datum)
        for n in range(400)
    ]
    contact = one_object(Pipeline(side=side), times=np.arange(400) / 10, resolution=0.05, poses=poses)
    lon, lat, _ = Geod(ellps="WGS84").fwd(
        datum.lon, datum.lat, compass + (90 if side is Side.STARBOARD else -90), GROUND
    )
    assert Geod(ellps="WGS84").inv(lon, lat, contact.lon, contact.lat)[2] < 0.15
    assert contact.position[2] == pytest.approx(-35, abs=0.1)
    assert (contact.length, contact.width, contact.height) == pytest.approx((2.1, 1.0, 1.0), rel=0.15)
    assert contact.time == pytest.approx(20, abs=0.11)
    assert not contact.in_turn


def test_a_wreck_is_placed_by_its_shadow_where_only_its_bow_or_the_ground_beyond_is_bright():
    image = seabed(600, 1000)
    image[200:240, 450:500] *= 5
    image[200:400, 500:700] *= 0.05
    image[280:380, 700:720] *= 4
    poses = [Pose(0.1 * ping, 0) for ping in range(600)]
    [contact] = contacts_of(run(image, resolution=0.03, poses=poses))
    assert contact.position[:2] == pytest.approx((30, -14), abs=0.5)


def test_what_is_unknown_stays_empty():
    bare = one_object()
    assert all(map(isnan, (bare.ground_range, bare.length, bare.width, bare.height, bare.lat, *bare.position)))
    ranged = one_object(resolution=0.05)
    assert ranged.offset == pytest.approx((0, -GROUND, -5), abs=0.15)
    assert all(map(isnan, (ranged.length, ranged.lat, *ranged.position)))


def test_the_range_of_the_first_sample_counts():
    image = seabed(water=100)
    plant(image, 190, 300, pings=21, width=20, shadow=80)
    (contact,) = contacts_of(run(image[:, 40:], resolution=0.05, first_range=2.0))
    assert (contact.ground_range, contact.height) == pytest.approx((GROUND, 1.0), abs=0.12)


@pytest.mark.parametrize("lit_until", [700, 500])
def test_a_shadow_whose_end_is_not_seen_gives_a_least_height(lit_until):
    image = seabed(water=100)
    image[:, lit_until:] *= 0.03
    plant(image, 190, lit_until - 100, pings=21, width=20, shadow=80)
    (contact,) = contacts_of(run(image, resolution=0.05))
    assert contact.height_is_least and contact.height == pytest.approx(5 * 80 / lit_until, rel=0.1)
    assert not one_object(resolution=0.05).height_is_least


def test_the_height_is_that_of_a_mast_and_the_place_that_of_the_hull():
    image = seabed(water=100)
    plant(image, 150, 300, pings=100, width=20, shadow=80)
    image[200:205, 400:640] *= 0.1
    (contact,) = contacts_of(run(image, resolution=0.05))
    assert (contact.height, contact.ground_range) == pytest.approx((2.5, GROUND), abs=0.15)


@pytest.mark.parametrize("left", [7, 12, 22])
def test_a_tall_box_whose_shadow_leaves_the_ping_is_placed_within_its_error(left):
    box = Body("box", 20, left, 3, 3, 3)
    survey = simulate(Scenario(pings=400, altitude=3.6, altitude_swing=0, objects=(box,)))
    (contact,) = run_side(survey, Side.PORT)[1]
    assert contact.height_is_least and 0.5 < contact.height < 3.1
    assert hypot(contact.position[0] - 20, contact.position[1] - left) < min(2, 3 * contact.variance**0.5)


def test_a_contact_in_a_turn_is_flagged():
    straight = one_object(resolution=0.05, poses=[Pose(0.1 * n, 0) for n in range(400)])
    turning = one_object(
        resolution=0.05, poses=[Pose(20 * sin(n / 200), -20 * cos(n / 200), yaw=n / 200) for n in range(400)]
    )
    assert turning.in_turn and not straight.in_turn and turning.score == straight.score


def test_late_odometry_and_the_mounting_are_used():
    navigation = Navigation()
    for second in range(41):
        navigation.add_pose(second, Pose(0, second, yaw=pi / 2))
    config = Config().updated({"mounting.position": [2, 0, 0], "mounting.separation": 1})
    contact = one_object(Pipeline(config, navigation=navigation), times=np.arange(400) / 10, resolution=0.05)
    assert contact.position[:2] == pytest.approx((GROUND + 0.5, 22), abs=0.15)


def test_the_mounting_turns_with_roll_and_pitch():
    below = Mount(up=-1)
    assert sensor_pose(Pose(0, 0, roll=pi / 2), below)[:3] == pytest.approx((0, 1, 0), abs=1e-9)
    assert sensor_pose(Pose(0, 0, pitch=pi / 2), below)[:3] == pytest.approx((-1, 0, 0), abs=1e-9)


def test_nose_down_swings_the_fan_aft():
    x, y = seabed_point(0, 0, radians(10), 0, 5, 20, Side.PORT)
    assert x == pytest.approx(-0.882, abs=1e-3) and hypot(x, y, 5) == pytest.approx(20) and y > 0


@pytest.mark.parametrize("lat", [-80, 0, 45])
def test_the_local_frame_agrees_with_a_geodesic(lat):
    datum = Datum(lat, -70.0, x=100, y=200)
    lon, far_lat, _ = Geod(ellps="WGS84").fwd(-70, lat, 30, 10_000)
    x, y = datum.to_local(far_lat, lon)
    assert (x, y) == pytest.approx((100 + 5000, 200 + 8660.254), abs=0.02)
    assert datum.to_wgs84(x, y) == pytest.approx((far_lat, lon), abs=1e-9)


def test_poses_are_interpolated_the_short_way_round_and_never_across_a_gap():
    navigation = Navigation(max_age=1)
    for time, x, yaw in (1, 2, -3.1), (0, 0, 3.1), (10, 20, 0):
        navigation.add_pose(time, Pose(x, 0, yaw=yaw))
    assert navigation.pose_at(0.5)[:6] == pytest.approx((1, 0, 0, 0, 0, pi))
    assert navigation.pose_at(5) is navigation.pose_at(11) is navigation.pose_at(np.nan) is None
    assert not navigation.add_pose(2, Pose(np.nan, 0))


def test_slow_odometry_is_carried_forward_until_it_is_stale():
    navigation = Navigation(max_age=1)
    for time in 0, 1:
        navigation.add_pose(time, Pose(1.5 * time, 0))
    assert navigation.pose_at(1.8).x == pytest.approx(2.7)
    assert navigation.pose_at(2.1) is None
    navigation.add_pose(2, Pose(30, 0))
    assert navigation.pose_at(2.8) is None


def test_only_a_valid_fresh_altitude_is_used():
    navigation = Navigation(max_age=1)
    assert [navigation.add_altitude(time, value) for time, value in enumerate([4.0, -1, np.inf, np.nan])] == [
        1,
        0,
        0,
        0,
    ]
    assert navigation.altitude_at(0.9) == 4 and isnan(navigation.altitude_at(1.5))


def test_the_last_fix_before_the_dive_ties_the_frame_even_if_it_beats_its_pose():
    navigation = Navigation()
    navigation.add_pose(0, Pose(0, 0))
    assert navigation.add_fix(0.5, 50, 8) and not navigation.add_fix(0.7, 0, 0)
    navigation.add_pose(1, Pose(10, 0))
    navigation.add_pose(900, Pose(700, 0))
    assert navigation.pose_at(900).datum[:5] == (50, 8, 5, 0, 0.5)
    navigation.forget_after(100)
    assert navigation.pose_at(900) is None and navigation.datum_at(100).lat == 50


def test_a_wild_fix_is_ignored_unless_the_next_agrees():
    navigation = Navigation()
    for second, lat in enumerate([50, 50.01, 50.00001, 50.02, 50.02]):
        navigation.add_pose(second, Pose(0, 0))
        navigation.add_fix(second, lat, 8)
    assert [navigation.datum_at(second).lat for second in range(5)] == [50, 50, 50.00001, 50.00001, 50.02]
