"""Ground counts as searched only where an object would have been found."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.coverage import FLAWS, are_found, are_searched, follow, grid_of, new_line, strewn
from sonarseg_ros import Config, Side
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.simulation.survey import Scenario, simulate
from sonarseg_ros.survey.records import Findings
from sonarseg_ros.survey.rows import Rows

CAUSES = dict(zip(FLAWS, (None, "noise", "noise", "lost bottom", "frozen", "saturated", "lost pings"), strict=True))
strewn = cache(strewn)


@cache
def bare(seed=0, pings=400):
    return simulate(Scenario(seed, pings, 500, objects=0))


def reasons(findings, side=Side.PORT):
    return [gap.reason for gap in findings.gaps if gap.side is side]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("flaw", FLAWS)
def test_what_a_flaw_hides_is_on_unsearched_ground_and_the_cause_is_listed(flaw, seed):
    survey = strewn(seed)
    findings = follow(FLAWS[flaw](survey))
    searched, found = are_searched(survey, findings), are_found(survey, findings)
    assert found[searched].mean() > 0.93 and searched[found].mean() > 0.9
    assert CAUSES[flaw] in reasons(findings) if CAUSES[flaw] else set(reasons(findings)) <= {"shadow"}


@pytest.mark.parametrize("seed", range(3))
def test_most_of_a_clean_swath_is_searched_once_and_the_strip_below_is_not(seed):
    survey = simulate(Scenario(seed, 600, heading=seed + 0.4, wreck=True, objects=4))
    grid, track = grid_of(follow(survey.pings())), survey.track
    assert 0.85 < grid.area / (2 * 0.1 * np.sqrt(30**2 - track.altitude**2).sum()) < 0.95
    assert not any(grid.passes_at(x, y) for x, y in zip(track.x, track.y, strict=True))
    assert max(grid.passes(key).max() for key in grid) == 1


def test_most_of_the_scotsmans_swath_is_searched_and_none_of_a_side_of_noise(data):
    pings = list(open_recording(data / "recordings/scotsman-iver2.xtf").pings())
    placed = [ping for side, ping in pings if side is Side.PORT and ping.pose and ping.altitude > 0]
    steps = np.hypot(*np.diff([ping.pose[:2] for ping in placed], axis=0).T)
    swath = 2 * np.sum(steps * np.sqrt(30**2 - (np.array([ping.altitude for ping in placed[1:]]) + 0.8) ** 2))
    assert grid_of(follow(pings)).area > 0.85 * swath
    rng = np.random.default_rng(0)
    findings = follow((s, p if s is Side.PORT else replace(p, samples=rng.rayleigh(900, 1024))) for s, p in pings)
    assert {swath.side for swath in findings.swaths} == {Side.PORT}
    assert sum(gap.last_ping + 1 - gap.first_ping for gap in findings.gaps if gap.side is Side.STARBOARD) == 461


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_at_any_ping_leaves_each_object_on_record_or_on_unsearched_ground(seed):
    survey = simulate(Scenario(seed, 700, 500, wreck=True, objects=6))
    whole, line = follow(survey.pings()).contacts, new_line(findings := Findings())
    places, checked = [(seen.x, seen.y, seen) for seen in survey.objects], 0
    for side, ping in survey.pings():
        line.push(Rows.of(side, ping))
        if len(findings.swaths) > checked:  # Nothing else adds to what is claimed.
            checked, grid, known = len(findings.swaths), grid_of(findings), {c.id for c in findings.contacts}
            for x, y, seen in places:
                own = {c.id for c in whole if c.side is seen.side and c.first_ping < seen.last_ping < c.last_ping + 8}
                assert own & known or not (own and grid.passes_at(x, y))
    assert checked > 4 and len(whole) > 4


def test_stamps_in_bunches_and_pings_written_twice_lose_no_ground():
    pings, area = list(bare().pings()), grid_of(follow(bare().pings())).area
    bunched = [
        (s, replace(p, time=pings[n // 30 * 30][1].time, pose=pings[n // 30 * 30][1].pose))
        for n, (s, p) in enumerate(pings)
    ]
    doubled = [(s, replace(p, samples=pings[n - n // 2 % 2 * 2][1].samples)) for n, (s, p) in enumerate(pings)]
    for changed in bunched, doubled:
        findings = follow(changed)
        assert not findings.gaps and grid_of(findings).area == pytest.approx(area, rel=0.07)


def test_pings_too_far_apart_for_the_object_sought_search_nothing():
    sparse = [pair for index, pair in enumerate(bare(pings=1400).pings()) if index // 2 % 7 == 0]
    assert not follow(sparse).swaths and set(reasons(follow(sparse))) == {"pings too far apart"}
    assert grid_of(follow(sparse, Config().updated({"coverage.object_size": 2.0}))).area > 5000


def test_a_side_that_starts_late_stops_or_never_comes_has_its_times_and_length():
    times, pings = bare().times, list(enumerate(bare().pings()))
    late, early = follow(pair for n, pair in pings if pair[0] is Side.STARBOARD or 200 <= n < 600).gaps
    assert (late.start, late.end, early.start, early.end) == tuple(times[[0, 100, 299, 399]])
    assert (late.length, early.length, early.missed) == pytest.approx((10, 10, 99), abs=0.1)
    one_side = [pair for _, pair in pings if pair[0] is Side.STARBOARD]
    [gap] = follow(one_side).gaps
    assert (gap.reason, gap.start, gap.end) == ("missing side", times[0], times[-1])
    assert not follow(one_side, Config().updated({"coverage.sides": "starboard"})).gaps


def test_frozen_pings_make_no_contact():
    pings = list(bare(pings=700).pings())
    assert not follow(
        (s, replace(p, samples=pings[min(n, 400 + n % 2)][1].samples)) for n, (s, p) in enumerate(pings)
    ).contacts
