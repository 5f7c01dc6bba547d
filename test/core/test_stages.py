"""Each stage against an independent reference."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from core.scenes import plant
from scipy import ndimage, stats

from sonarseg_ros import Config, Label, segment
from sonarseg_ros.core import arithmetic
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.condition.cells import Cells, widen
from sonarseg_ros.core.method import Segmenter
from sonarseg_ros.core.regions import SEED
from sonarseg_ros.core.rglt import growth
from sonarseg_ros.core.rglt.laws import fit_weibull
from sonarseg_ros.core.rglt.stdf import stdf
from sonarseg_ros.core.rows import BLOCK, MARK_LAG, STRIPS, TILE, History
from sonarseg_ros.core.seabed.gain import RangeGain
from sonarseg_ros.core.types import Coding
from sonarseg_ros.parameters import read_parameter_file

PAPER = read_parameter_file(Path(__file__).parents[2] / "config/paper.yaml")
ALONE = Config().updated({"detection.model": ""})


@kernel
def both(values, logs, exps):
    for index in range(len(values)):
        logs[index], exps[index] = arithmetic.log(np.exp(values[index])), arithmetic.exp(values[index])


def test_log_and_exp_equal_numpys_and_keep_nan():
    values = np.append(np.linspace(-25, 25, 5001), np.nan).astype(np.float32)
    logs, exps = np.empty((2, len(values)), np.float32)
    both(values, logs, exps)
    assert logs == pytest.approx(values, abs=3e-5, nan_ok=True)
    assert exps == pytest.approx(np.exp(values), rel=3e-5, abs=0, nan_ok=True)


def test_a_history_gives_what_a_list_of_everything_would(seed):
    rng, history, everything = np.random.default_rng(seed), History(40, -1, int, 3), np.empty((0, 3), int)
    for _ in range(60):
        rows = rng.integers(100, size=(rng.integers(1, BLOCK + 1), 3))
        history.append(rows)
        everything = np.vstack([everything, rows])
        start = max(len(everything) - len(rows) - 40, 0)
        assert np.array_equal(history.between(start, history.end), everything[start:])
    with pytest.raises(IndexError):
        history.between(0, 1)


@pytest.mark.parametrize("shape", [0.8, 2.0, 4.5, 20.0])
def test_weibull_fit_equals_scipys(shape, seed):
    values = 3 * np.random.default_rng(seed).weibull(shape, 5000)
    expected_shape, _, expected_scale = stats.weibull_min.fit(values, floc=0)
    fitted = fit_weibull(np.log(values, dtype=np.float32), np.ones(5000, np.float32), 4.0)
    assert fitted == pytest.approx((expected_shape, expected_scale), rel=3e-3)


@pytest.mark.parametrize("offset", [0, 100])
def test_stdf_equals_a_direct_standard_deviation(offset, seed):
    image = (offset + np.random.default_rng(seed).rayleigh(1, (20, 37))).astype(np.float32)
    expected = np.lib.stride_tricks.sliding_window_view(image.astype(float), (3, 3)).std(axis=(2, 3), ddof=1)
    assert stdf(image)[1:-1, 1:-1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("samples", [1536, 1537, 4001, 7000, 20_001])
def test_a_cell_is_the_mean_of_its_samples_and_widens_back_to_them(samples, seabed):
    cells, pings = Cells(samples, 1536), seabed(BLOCK, samples)
    cells.add(pings)
    assert 768 <= cells.count <= 1536
    starts = np.arange(0, samples, cells.size)
    expected = np.add.reduceat(pings, starts, axis=1) / np.diff(starts, append=samples)
    assert cells.block[:, : cells.count] == pytest.approx(expected, rel=1e-5)
    narrow, wide = (100 * expected).astype(np.uint8), np.empty(pings.shape, np.uint8)
    widen(narrow, cells.size, wide)
    assert np.array_equal(wide, narrow.repeat(cells.size, axis=1)[:, :samples])


def test_range_gain_recovers_a_known_curve_past_the_water_and_forgets_it():
    ranges, gain = np.arange(100) + 0.5, RangeGain(100, nadir=True)
    bottom, expected = np.full(STRIPS, 20 * TILE, np.float32), np.empty((STRIPS, 100), np.float32)
    for spreading, absorption, offset in (-1.5, -0.02, 3.0), (-1.0, -0.03, 1.5):
        curve = spreading * np.log(ranges) + absorption * ranges + offset
        levels = np.tile(np.where(ranges < 20, np.nan, curve), (STRIPS, 1)).astype(np.float32)
        for _ in range(200):
            gain.expect(levels, bottom, 512, False, expected)
        assert expected[-1, 20:] == pytest.approx(curve[20:], abs=0.01)


@pytest.mark.parametrize("shares", [(0.25, 0.4, 0.35), (0.02, 0.95, 0.03), (0.02, 0.03, 0.95)])
@pytest.mark.parametrize("least_area", [0, 12])
def test_growth_equals_a_plain_flood_fill(seed, shares, least_area):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(np.array([0, Label.HIGHLIGHT, Label.SHADOW], np.uint8), (growth.ROWS, 96), p=shares)
    seeds, ground = (kinds > 0) & (rng.random(kinds.shape) < 0.02), np.zeros_like(kinds)
    ground[:, :5] = Label.WATER
    labels = np.zeros((BLOCK + 1, 96), np.uint8)
    growth.Growth(96).grow(kinds + np.uint8(SEED) * seeds, ground, (float(least_area), 0.0), labels)
    expected = ground.copy()
    for kind in Label.HIGHLIGHT, Label.SHADOW:
        regions = ndimage.label((kinds == kind) & (ground == 0), np.ones((3, 3)))[0]
        kept = np.intersect1d(
            regions[seeds & (regions > 0)], np.flatnonzero(np.bincount(regions.ravel()) >= least_area)
        )
        expected[np.isin(regions, kept)] = kind
    assert np.array_equal(labels[1:], expected[:BLOCK])
    assert np.isin(expected, (Label.HIGHLIGHT, Label.SHADOW)).sum() > 100


def seed_shares(image, config):
    """Of highlight and shadow."""
    cells, seeds = Cells(image.shape[1], 100_000), []
    segmenter = Segmenter(cells, False, None)
    for block in image.astype(np.float32).reshape(-1, BLOCK, image.shape[1]):
        cells.add(block)
        segmenter.step(config, Coding(config.samples.coding), np.nan)
        seeds.append(segmenter.marks.latest(BLOCK) & SEED > 0)
    seeds = np.vstack(seeds)[MARK_LAG:]
    around = cv2.blur(np.sqrt(image), (5, 5)) if config.method.pooling else image
    bright = (around > cv2.blur(around, (33, 129)))[: len(seeds)]
    shares = (seeds & bright)[4 * BLOCK :], (seeds & ~bright)[4 * BLOCK :]
    return np.mean(shares, axis=(1, 2))


@pytest.mark.parametrize("rate", [1e-3, 1e-4])
@pytest.mark.parametrize("use_stdf", [False, True], ids=["RGLT I", "RGLT II"])
def test_single_cells_of_pure_speckle_seed_at_the_stated_rate(rate, use_stdf, seabed):
    config = PAPER.updated({"method.false_alarm": rate, "method.stdf": use_stdf})
    assert seed_shares(seabed(2048, 1024, water=0), config) == pytest.approx([rate, rate], rel=0.5)


@pytest.mark.parametrize("rate", [1e-3, 1e-4])
@pytest.mark.parametrize(("looks", "blur"), [(1, 0), (1, 0.7), (4, 0)])
def test_the_default_seeds_pure_speckle_within_a_factor_of_two_of_the_stated_rate(rate, looks, blur, seed):
    parts = np.random.default_rng(seed).standard_normal((2 * looks, 4096, 1024), np.float32)
    image = np.sqrt(sum((cv2.GaussianBlur(part, (0, 0), blur) if blur else part) ** 2 for part in parts))
    shares = seed_shares(image, ALONE.updated({"method.false_alarm": rate}))
    assert rate / 2 < shares.min() and shares.max() < 2 * rate


def test_stdf_keeps_rough_ground_out_of_the_seabeds_law(seabed, seed):
    """Patches of glints and shadows that leave the mean level alone."""
    image, rng = seabed(1024, 1024, water=0), np.random.default_rng(seed)
    rough = np.kron(rng.random((32, 32)) < 0.25, np.ones((32, 32), bool))
    image *= np.where(rough, np.kron(rng.choice([0.1, 2.2], (256, 256)), np.ones((4, 4))), 1)
    with_stdf, without = (seed_shares(image, ALONE.updated({"method.stdf": on})).sum() for on in (True, False))
    assert with_stdf > 1.3 * without


def test_the_papers_settings_turn_every_departure_off():
    assert [name for name, value, _ in PAPER.method.walk() if value is True] == ["stdf"]
    assert (PAPER.detection.model, PAPER.samples.coding) == ("", "amplitude")


def test_the_papers_settings_segment_a_plain_scene(seabed):
    image = seabed()
    plant(image, 200, 300, pings=30, width=30, shadow=60)
    labels = segment(image, config=PAPER).labels
    assert (labels[200:230, 300:330] == Label.HIGHLIGHT).mean() > 0.85
    assert (labels[200:230, 330:390] == Label.SHADOW).mean() > 0.85
    assert (labels[:150, 90:] == Label.SEABED).mean() > 0.99
