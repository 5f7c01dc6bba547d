"""Speckle, levels, hazards and the scenario's limits."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.survey import Body, Scenario, simulate

BASE = Scenario(seed=4, pings=400, samples=500)
SMOOTH = replace(BASE, objects=0, altitude_swing=0, sediment=False, ripples=False, gravel=False)
HAZARDS = ("turns", "roll", "surface_echo", "interference", "fish", "gain_steps", "flicker", "dropouts")


def levelled(scenario):
    seabed = simulate(scenario).samples[Side.PORT][:, scenario.samples // 4 :]
    return seabed / seabed.mean(axis=0)


def effect(switch, scenario=BASE):
    """The survey with a switch on, and each side's amplitude over that with it off."""
    off, on = simulate(scenario), simulate(replace(scenario, **{switch: True}))
    return on, {side: on.samples[side] / off.samples[side] for side in Side}


@pytest.mark.parametrize("speckle", [0.24, 0.36, 0.5])
def test_speckle_has_the_deviation_asked_for(speckle):
    assert levelled(replace(SMOOTH, speckle=speckle)).std() == pytest.approx(speckle, rel=0.03)


def test_speckle_is_correlated_between_neighbours_only_and_more_when_oversampled():
    def correlation(a, b):
        return np.corrcoef(a.ravel(), b.ravel())[0, 1]

    coarse, fine = levelled(SMOOTH), levelled(replace(SMOOTH, samples=7000, pings=100))
    assert 0.1 < correlation(coarse[1:], coarse[:-1]) < 0.4
    assert 0.1 < correlation(coarse[:, 1:], coarse[:, :-1]) < 0.4
    assert abs(correlation(coarse[:, 4:], coarse[:, :-4])) < 0.02
    assert correlation(fine[:, 1:], fine[:, :-1]) > 0.8


@pytest.mark.parametrize("clutter", ["sediment", "ripples", "gravel"])
def test_clutter_changes_the_seabed_but_not_the_truth(clutter):
    survey, ratios = effect(clutter, SMOOTH)
    assert max(ratio[:, 100:].std() for ratio in ratios.values()) > 0.05
    assert not survey.objects
    assert set(np.unique(survey.labels[Side.PORT])) == {Label.SEABED, Label.WATER}


def test_levels_are_in_the_order_of_a_real_record():
    survey = simulate(replace(BASE, wreck=True))
    samples, labels = survey.samples[Side.STARBOARD], survey.labels[Side.STARBOARD]
    seabed, highlight, shadow, water = (np.median(samples[labels == label]) for label in range(4))
    assert water < shadow < seabed / 3 < highlight / 5
    assert samples[:, :3].mean() > 5 * seabed
    assert samples.dtype == np.float32
    assert 0 <= samples.min() < samples.max() <= 65535


def test_roll_dims_the_near_range_on_the_side_that_it_lifts():
    survey, ratios = effect("roll", SMOOTH)
    roll = np.array([pose.roll for pose in survey.poses])
    assert np.corrcoef(roll, ratios[Side.PORT][:, 100:130].mean(axis=1))[0, 1] < -0.8
    assert np.corrcoef(roll, ratios[Side.STARBOARD][:, 100:130].mean(axis=1))[0, 1] > 0.8


def test_a_turn_is_a_quarter_circle_and_the_vehicle_goes_where_it_points():
    track = simulate(replace(SMOOTH, turns=True, samples=16)).track
    assert abs(track.yaw[-1] - track.yaw[0]) == pytest.approx(np.pi / 2, abs=0.01)
    assert np.arctan2(np.diff(track.y), np.diff(track.x)) == pytest.approx(track.yaw[:-1])
    assert (track.turning[1:] == (np.diff(track.yaw) != 0)).all()


def test_the_surface_echo_lies_at_the_vehicles_depth():
    survey, ratios = effect("surface_echo")
    depth = [-pose.z for pose in survey.poses]
    assert np.median(np.abs(ratios[Side.PORT].argmax(axis=1) * survey.resolution - depth)) < 0.3


def test_interference_hits_a_few_pings_on_both_sides():
    _, ratios = effect("interference", SMOOTH)
    hit = {side: ratio > 1.001 for side, ratio in ratios.items()}
    assert 0.02 < hit[Side.PORT].any(axis=1).mean() < 0.3
    assert hit[Side.PORT][:, 10:].all(axis=1).any()
    assert (hit[Side.PORT][:, 10:] == hit[Side.STARBOARD][:, 10:]).all()


def test_fish_are_bright_and_in_the_water():
    survey, ratios = effect("fish", SMOOTH)
    bright = ratios[Side.PORT] > 5
    assert bright.any()
    assert (survey.labels[Side.PORT][bright] == Label.WATER).all()


def test_gain_steps_hold_and_flicker_does_not():
    steps, flicker = (effect(switch, SMOOTH)[1][Side.PORT][:, 100:] for switch in ("gain_steps", "flicker"))
    assert np.ptp(steps, axis=1).max() < 1e-5
    assert 1 <= (np.abs(np.diff(np.log(steps[:, 0]))) > 0.3).sum() < 10
    assert 20 * np.log10(flicker[:, 0]).std() == pytest.approx(1, abs=0.15)


def test_dropouts_are_zero_and_no_data():
    survey = simulate(replace(BASE, dropouts=True))
    lost = ~survey.samples[Side.PORT].any(axis=1)
    assert 0 < lost.sum() < 20
    assert ((survey.labels[Side.PORT] == Label.NO_DATA) == lost[:, None]).all()


def test_a_seed_gives_one_survey():
    first, again, other = (simulate(replace(BASE, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first.samples[Side.PORT], again.samples[Side.PORT])
    assert first.objects == again.objects != other.objects


def test_pings_come_in_time_order_with_their_navigation():
    survey = simulate(replace(BASE, pings=3, altimeter=False))
    sides, pings = zip(*survey.pings(), strict=True)
    assert sides == 3 * (Side.PORT, Side.STARBOARD)
    assert [ping.time for ping in pings] == list(np.repeat(survey.times, 2))
    assert np.array_equal(pings[3].samples, survey.samples[Side.STARBOARD][1])
    assert (pings[3].pose, pings[3].pose.datum, pings[3].resolution) == (survey.poses[1], survey.datum, 0.06)
    assert np.isnan(pings[3].altitude)


@pytest.mark.parametrize(
    "extreme",
    [
        {"pings": 1},
        {"samples": 16},
        {"samples": 70_000, "pings": 12, "range_m": 175},
        {"samples": 100_000, "pings": 2, "range_m": 5},
        {"altitude": 80},
        {"altitude": 0.5, "altitude_swing": 0.9},
        {"ping_rate": 1000},
        {"range_m": 1000, "ping_rate": 0.5},
    ],
)
def test_extreme_scenarios_stay_finite(extreme):
    scenario = replace(BASE, wreck=True, pipeline=True, **dict.fromkeys(HAZARDS, True), **extreme)
    for samples in simulate(scenario).samples.values():
        assert samples.shape == (scenario.pings, scenario.samples)
        assert np.isfinite(samples).all()


def test_memory_is_in_proportion_to_the_output():
    tracemalloc.start()
    simulate(Scenario(pings=1500, samples=4000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * (2 * 1500 * 4000 * 5)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"pings": 0}, "pings"),
        ({"pings": 100.5}, "pings"),
        ({"seed": -1}, "seed"),
        ({"range_m": float("nan")}, "range_m"),
        ({"heading": float("inf")}, "heading"),
        ({"altitude": -3}, "altitude"),
        ({"objects": -1}, "objects"),
        ({"pings": 10**6, "samples": 10**4}, "memory"),
    ],
)
def test_an_unfit_scenario_is_refused_by_name(settings, named):
    with pytest.raises(ValueError, match=named):
        Scenario(**settings)


def test_an_unfit_body_is_refused():
    with pytest.raises(ValueError, match="kind"):
        Body("mine", 0, 0, 1, 1, 1)
    with pytest.raises(ValueError, match="size"):
        Body("box", 0, 0, 1, 0, 1)
