"""Echoes and shadows against geometry worked by hand."""

from math import cos, hypot, pi, sin

import numpy as np
import pytest

from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.survey import Body, Scenario, simulate

ALTITUDE = 5.0
PLAIN = {"altitude": ALTITUDE, "altitude_swing": 0, "sediment": False, "ripples": False, "gravel": False}


def past(*bodies, **settings):
    """20 m of level track, eastward unless a heading is given."""
    return simulate(Scenario(**{"pings": 200, "objects": bodies, **PLAIN, **settings}))


def span(survey, side, ping, label):
    return np.flatnonzero(survey.labels[side][ping] == label)[[0, -1]] * survey.resolution


@pytest.mark.parametrize(
    ("heading", "x", "y", "side"),
    [
        (0, 10, 12, Side.PORT),  # Heading east, north is on the left.
        (0, 10, -12, Side.STARBOARD),
        (pi / 2, 12, 10, Side.STARBOARD),  # Heading north, east is on the right.
        (pi, -10, 12, Side.STARBOARD),
        (-pi / 2, 12, -10, Side.PORT),
    ],
)
def test_a_body_shows_on_the_side_where_it_lies(heading, x, y, side):
    survey = past(Body("box", x, y, 1, 1, 0.5), heading=heading, samples=500)
    (seen,) = survey.objects
    assert (seen.side, seen.x, seen.y, seen.whole) == (side, x, y, True)
    assert (seen.first_ping, seen.last_ping) == pytest.approx((95, 105), abs=1)
    assert seen.ground_range == pytest.approx(12, abs=0.01)
    other = Side.PORT if side is Side.STARBOARD else Side.STARBOARD
    assert set(np.unique(survey.labels[other])) == {Label.SEABED, Label.WATER}


@pytest.mark.parametrize("samples", [500, 7000, 20_000])
@pytest.mark.parametrize(("ground", "height"), [(8, 0.5), (20, 1.0)])
def test_a_box_is_laid_over_and_its_shadow_follows_similar_triangles(samples, ground, height):
    survey = past(Body("box", 2, ground, 2, 1, height), samples=samples, pings=40)
    top = [hypot(ground + edge, ALTITUDE - height) for edge in (-0.5, 0.5)]
    shadow_end = hypot((ground + 0.5) * ALTITUDE / (ALTITUDE - height), ALTITUDE)
    tolerance = max(1.6 * survey.resolution, 0.015)
    assert span(survey, Side.PORT, 20, Label.HIGHLIGHT) == pytest.approx(top, abs=tolerance)
    assert span(survey, Side.PORT, 20, Label.SHADOW) == pytest.approx([top[1], shadow_end], abs=tolerance)


def test_a_level_top_is_as_bright_as_its_strength_says():
    survey = past(Body("box", 10, 15, 10, 4, 0.05, strength_db=10), speckle=0.05)
    top = survey.samples[Side.PORT][:, 500:560]
    assert 20 * np.log10(top[70:130].mean() / top[:40].mean()) == pytest.approx(10, abs=0.3)


def test_a_body_taller_than_the_altitude_hides_all_behind_it():
    survey = past(Body("box", 10, 10, 2, 1, 2 * ALTITUDE))
    assert (survey.labels[Side.PORT][100, 400:] == Label.SHADOW).all()
    assert not survey.objects[0].whole
    assert np.isfinite(survey.samples[Side.PORT]).all()


def test_sizes_are_along_and_across_the_track():
    (seen,) = past(Body("cylinder", 10, 12, 3, 0.5, 0.5, yaw=1.0)).objects
    assert seen.length == pytest.approx(3 * cos(1) + 0.5 * sin(1))
    assert seen.width == pytest.approx(3 * sin(1) + 0.5 * cos(1))
    assert (seen.last_ping - seen.first_ping + 1) * 0.1 == pytest.approx(seen.length, abs=0.2)


def test_latitude_grows_northward_and_longitude_eastward():
    survey = past(Body("rock", 10, 12, 1, 1, 0.5))
    (seen,) = survey.objects
    assert (seen.lat - survey.datum.lat) * 111_100 == pytest.approx(12, abs=0.02)
    assert (seen.lon - survey.datum.lon) * 111_500 * cos(np.radians(seen.lat)) == pytest.approx(10, abs=0.02)


def test_the_first_return_follows_the_altitude():
    survey = simulate(Scenario(seed=3, pings=500, objects=0, speckle=0.05))
    assert np.ptp(survey.track.altitude) > 1
    for side in Side:
        first = 50 + (survey.samples[side][:, 50:] > 250).argmax(axis=1)
        assert first * survey.resolution == pytest.approx(survey.track.altitude, abs=survey.resolution * 1.01)
        assert ((survey.labels[side] == Label.WATER).sum(axis=1) == first).all()
    assert survey.altitudes == pytest.approx(survey.track.altitude, abs=0.1)
    assert np.ptp(np.array([pose.z for pose in survey.poses]) - survey.track.altitude) < 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_scattered_objects_lie_abeam_of_the_pose_at_their_slant_range(seed):
    survey = simulate(Scenario(seed=seed, pings=800, samples=500, heading=2.0 * seed + 1, turns=True))
    straight = [seen for seen in survey.objects if seen.whole and not seen.in_turn]
    assert len(straight) >= 5
    for seen in straight:
        ping = (seen.first_ping + seen.last_ping) // 2
        pose, east, north = survey.poses[ping], seen.x - survey.poses[ping].x, seen.y - survey.poses[ping].y
        left = north * cos(pose.yaw) - east * sin(pose.yaw)
        assert abs(east * cos(pose.yaw) + north * sin(pose.yaw)) < 0.25
        assert (left > 0) == (seen.side is Side.PORT)
        assert seen.first_sample < hypot(left, survey.track.altitude[ping]) / survey.resolution < seen.last_sample
        assert min(seen.body.length, seen.body.width) >= 0.4


def test_the_truth_holds_every_labelled_sample():
    survey = simulate(Scenario(seed=5, pings=700, samples=500, turns=True, wreck=True))
    for side in Side:
        unexplained = np.isin(survey.labels[side], (Label.HIGHLIGHT, Label.SHADOW))
        assert unexplained.any()
        for seen in (seen for seen in survey.objects if seen.side is side):
            unexplained[seen.first_ping : seen.last_ping + 1, seen.first_sample : seen.last_sample + 1] = False
        assert not unexplained.any()
    assert any(seen.body.kind == "wreck" and seen.in_turn for seen in survey.objects)


def test_a_pipeline_runs_through_every_ping():
    survey = simulate(Scenario(pings=900, samples=500, pipeline=True))
    (pipe,) = (seen for seen in survey.objects if seen.side is Side.PORT)
    assert (pipe.body.kind, pipe.first_ping, pipe.last_ping, pipe.whole) == ("pipeline", 0, 899, False)
    assert (survey.labels[Side.PORT] == Label.SHADOW).any(axis=1).all()


def test_the_seabed_stays_put_when_the_vehicle_goes_faster():
    settings = {"samples": 500, "objects": 0, "altitude_swing": 0, "speckle": 0.05}
    slow = simulate(Scenario(pings=400, speed=1, **settings)).samples[Side.PORT][::2, 100:]
    fast = simulate(Scenario(pings=200, speed=2, **settings)).samples[Side.PORT][:, 100:]
    assert np.log(slow / fast).std() < 0.08 < np.log(slow / fast[::-1]).std() / 2
