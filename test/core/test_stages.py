"""Each stage against an independent reference."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from core.scenes import plant, seabed
from scipy import ndimage, stats

from sonarseg_ros import Config, Label, segment
from sonarseg_ros.core.bodies import complete_bodies
from sonarseg_ros.core.gain import RangeGain
from sonarseg_ros.core.rows import BLOCK, BRIGHT, DARK, DIM, GROWN, HISTORY_ROWS, MARK_LAG, RECENT_STRIPS, SEED
from sonarseg_ros.core.growth import Growth
from sonarseg_ros.core.medians import running_rank
from sonarseg_ros.core.segmenter import Segmenter
from sonarseg_ros.core.speckle import fit_weibull
from sonarseg_ros.core.rglt.stdf import stdf
from sonarseg_ros.core.waterfall import Waterfall
from sonarseg_ros.parameters import read_parameter_file

PAPER = Path(__file__).parents[2] / "config/paper.yaml"


@pytest.mark.parametrize("shape", [0.8, 2.0, 4.5, 20.0])
def test_weibull_fit_equals_scipys(shape):
    values = 3 * np.random.default_rng(0).weibull(shape, 5000)
    expected_shape, _, expected_scale = stats.weibull_min.fit(values, floc=0)
    assert fit_weibull(np.log(values), np.ones(5000)) == pytest.approx((expected_shape, expected_scale), rel=3e-3)


@pytest.mark.parametrize("offset", [0, 10_000])
def test_stdf_equals_a_direct_standard_deviation(offset):
    image = (offset + np.random.default_rng(0).rayleigh(1, (20, 37))).astype(np.float32)
    expected = np.lib.stride_tricks.sliding_window_view(image.astype(float), (3, 3)).std(axis=(2, 3), ddof=1)
    assert stdf(image)[1:-1, 1:-1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("samples", [1536, 1537, 7000, 20_001])
def test_a_cell_is_the_sum_of_its_samples(samples):
    waterfall, pings = Waterfall(samples, 1536), seabed(BLOCK, samples)
    waterfall.add(pings)
    whole = samples // waterfall.cell_size
    assert 768 <= whole <= 1536
    expected = pings[:, : whole * waterfall.cell_size].reshape(BLOCK, whole, -1).sum(axis=2)
    assert waterfall.newest_block()[:, :whole] == pytest.approx(expected, rel=1e-5)


def test_range_gain_recovers_a_known_curve_past_the_water_and_forgets_it():
    ranges, gain = np.arange(100) + 0.5, RangeGain(100)
    bottom = np.full(RECENT_STRIPS, 160, np.float32)
    for spreading, absorption, offset in (-1.5, -0.02, 3.0), (-1.0, -0.03, 1.5):
        curve = spreading * np.log(ranges) + absorption * ranges + offset
        levels = np.tile(np.where(ranges < 20, -30, curve), (RECENT_STRIPS, 1)).astype(np.float32)
        for block in range(1, 200):
            gain.update(levels, 4 * block, bottom, memory=512)
        assert gain.curve[20:] == pytest.approx(curve[20:], abs=0.01)


def test_running_median_equals_scipys():
    values, out = np.random.default_rng(0).random(50, np.float32), np.empty(50, np.float32)
    running_rank(values, 0.5, out)
    assert np.array_equal(out[7:-7], ndimage.median_filter(values, 15)[7:-7])


@pytest.mark.parametrize("seed", range(5))
def test_growth_equals_a_plain_flood_fill(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(np.array([0, BRIGHT, DARK], np.uint8), (2 * BLOCK, 96), p=[0.25, 0.4, 0.35])
    seeds = (kinds > 0) & (rng.random(kinds.shape) < 0.01)
    marks, level, growth = np.zeros((HISTORY_ROWS, 96), np.uint8), np.zeros((HISTORY_ROWS, 96), np.uint8), Growth(96)
    area = 0
    for end in BLOCK, 2 * BLOCK:
        marks[end - BLOCK : end] = (kinds + SEED * seeds)[end - BLOCK : end]
        area += growth.grow(marks, level, 0, end)["area"].sum()
    expected = sum(
        ndimage.binary_propagation(seeds & (kinds == kind), np.ones((3, 3)), kinds == kind) for kind in (BRIGHT, DARK)
    )
    assert np.array_equal(marks[: 2 * BLOCK] & GROWN > 0, expected > 0)
    assert area == expected.sum() > 100


def test_completed_bodies_equal_a_direct_calculation():
    rng = np.random.default_rng(0)
    level = rng.integers(90, 200, (HISTORY_ROWS, 400), np.uint8)
    marks = rng.choice(np.array([0, BRIGHT | GROWN, DARK | GROWN], np.uint8), level.shape, p=[0.98, 0.01, 0.01])
    before = marks.copy()
    complete_bodies(marks, level, 2 * BLOCK)
    behind_highlight = ndimage.maximum_filter1d(before == BRIGHT | GROWN, 20, mode="constant", origin=9)
    before_shadow = ndimage.maximum_filter1d(before == DARK | GROWN, 20, mode="constant", origin=-10)
    around = ndimage.correlate(level.clip(134, 169).astype(int), np.ones((7, 9)), mode="constant", cval=134)
    support = around + 63 * (14 * before_shadow + 10 * behind_highlight) + 8 * (level.astype(int) - 128)
    judged = (before_shadow | behind_highlight) & (before == 0)
    judged[:BLOCK] = judged[2 * BLOCK :] = False
    expected = support[judged] > 63 * 162
    assert np.array_equal(marks[judged] & DIM > 0, expected)
    assert 0.2 < expected.mean() < 0.8


def seed_shares(image, config):
    segmenter, shares = Segmenter(image.shape[1], False, 100_000), []
    for block in image.reshape(-1, BLOCK, image.shape[1]):
        segmenter.waterfall.add(block)
        segmenter.step(config, np.nan)
        marks = segmenter.contrast.marks[(segmenter.waterfall.rows - MARK_LAG - np.arange(1, BLOCK)) % HISTORY_ROWS]
        shares.append([(marks & (kind | SEED) == kind | SEED).mean() for kind in (BRIGHT, DARK)])
    return np.mean(shares[4:], axis=0)


@pytest.mark.parametrize("rate", [1e-3, 1e-4])
@pytest.mark.parametrize("use_stdf", [False, True], ids=["RGLT I", "RGLT II"])
def test_single_cells_of_pure_speckle_seed_at_the_stated_rate(rate, use_stdf):
    config = read_parameter_file(PAPER).updated({"method.false_alarm": rate, "method.stdf": use_stdf})
    assert seed_shares(seabed(2048, 1000, water=0), config) == pytest.approx([rate, rate], rel=0.5)


@pytest.mark.parametrize("blur", [0, 0.7], ids=["white", "correlated"])
def test_neighbourhoods_of_pure_speckle_seed_no_more_often_than_two_tests_allow(blur):
    rng = np.random.default_rng(0)
    parts = rng.standard_normal((2, 2048, 1000), np.float32)
    image = np.hypot(*(cv2.GaussianBlur(part, (0, 0), blur) if blur else part for part in parts))
    assert 0 < seed_shares(image, Config()).sum() < 4 * Config().method.false_alarm * 3


def test_the_papers_settings_segment_a_plain_scene():
    image = seabed()
    plant(image, 200, 300, pings=30, width=30, shadow=60)
    labels = segment(image, config=read_parameter_file(PAPER)).labels
    assert (labels[200:230, 300:330] == Label.HIGHLIGHT).mean() > 0.85
    assert (labels[200:230, 330:390] == Label.SHADOW).mean() > 0.85
    assert (labels[:150, 90:] == Label.SEABED).mean() > 0.99
