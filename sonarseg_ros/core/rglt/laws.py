"""The laws of seabed, highlight and shadow, and the contrasts at which their likelihood ratios pass the test.

Single cells of seabed follow a Weibull law. A mean over a neighbourhood is nearly normal. Its deviation
and skew are measured, because speckle is correlated and seabed has texture. The other two are normal.
"""

from functools import lru_cache
from math import gamma, sqrt
from statistics import NormalDist

import numpy as np

from sonarseg_ros.core.arithmetic import exp, f32, i64, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rglt.stdf import HIGHLIGHT, SEABED, SHADOW, UNFIT
from sonarseg_ros.core.rows import POOL_REACH, TILE
from sonarseg_ros.core.seabed.levelling import UNIT

BAND = 128
"""Cells of range that share their laws."""
_BINS, _GREATEST_ROOT = 128, 3.0
_LOG_ROOTS = np.log((np.arange(_BINS) + 0.5) * _GREATEST_ROOT / _BINS - 0.5 / UNIT).astype(f32)
_POOLED = (2 * POOL_REACH + 1) ** 2
_MEAN = 2 / (TILE * UNIT * _POOLED)
_KEEP = 0.95
_GREATEST_SKEW = 0.6
"""That of a single look. Any more is of objects."""
_FEWEST = 16
"""Samples that make a law. A band's seabed also gets this many of the whole swath's."""


@kernel
def fit_weibull(logs: np.ndarray, weights: np.ndarray, shape: float) -> tuple[float, float]:
    """Maximum-likelihood shape and scale from the logarithms of weighted values, by Newton's method from `shape`."""
    count = centre = total = f32(0)
    for index in range(len(logs)):
        count, centre = count + weights[index], centre + weights[index] * logs[index]
    centre /= count
    for _ in range(20):
        total = first = second = f32(0)
        for index in range(len(logs)):
            offset = logs[index] - centre
            weight = weights[index] * exp(f32(shape) * offset)
            total, first, second = total + weight, first + weight * offset, second + weight * offset * offset
        first, second = first / total, second / total
        step = (first - 1 / shape) / (second - first * first + 1 / (shape * shape))
        if not abs(step) > 1e-3 * shape or shape - step > _BINS:
            break
        shape = max(shape - step, shape / 2)
    return shape, exp(centre + log(total / count) / f32(shape))


@helper
def _gather(
    contrasts: np.ndarray, pooled: np.ndarray, classes: np.ndarray, histogram: np.ndarray, moments: np.ndarray
) -> None:
    """Fade the sums, and add a few cells of each tile. `moments` is bands x classes x sums of the powers 0 to 3."""
    for index in range(_BINS):
        histogram[index] *= _KEEP
    for band in range(len(moments)):
        for kind in range(UNFIT):
            for power in range(4):
                moments[band, kind, power] *= _KEEP
    for strip in range(len(classes)):
        row = POOL_REACH + strip * TILE + TILE // 2
        for tile in range(classes.shape[1]):
            kind, cell = classes[strip, tile], tile * TILE + TILE // 2
            if kind != UNFIT:
                total, squares, cubes, sums = 0, 0, 0, moments[cell // BAND, kind]
                for other in range(1, TILE, 2):
                    value = i64(pooled[strip, tile * TILE + other])
                    total, squares, cubes = total + value, squares + value * value, cubes + value * value * value
                sums[0], sums[1], sums[2] = (
                    sums[0] + 1,
                    sums[1] + total * _MEAN,
                    sums[2] + squares * (_MEAN**2 * TILE / 2),
                )
                sums[3] += cubes * (_MEAN**3 * TILE**2 / 4)
            if kind == SEABED:
                histogram[
                    np.uint64(min((contrasts[row, cell] + UNIT) * (_BINS / _GREATEST_ROOT / UNIT), _BINS - 1))
                ] += 1


@helper
def _normal(count: float, total: float, squares: float) -> tuple[float, float]:
    return total / count, np.sqrt(max(squares / count - (total / count) ** 2, 1e-6))


@helper
def _log_normal(value: float, mean: float, deviation: float) -> float:
    return -0.5 * ((value - mean) / deviation) ** 2 - np.log(deviation * np.sqrt(2 * np.pi))


@helper
def _seed_levels(
    moments: np.ndarray, weibull: tuple[float, float], tails: tuple[float, float], pooling: bool, out: np.ndarray
) -> None:
    """From the level that meets the false-alarm rate, go outward until the class is likelier than seabed.

    Everything beyond passes too: a Gaussian over a Weibull is not monotone, and would fail the brightest cells.
    `tails` is that level for highlight and shadow: in deviations if `pooling`, and else as a contrast.
    """
    shape, scale = weibull
    count = total = squares = 0.0
    for band in range(len(moments)):
        own = moments[band, SEABED]
        count, total, squares = count + own[0], total + own[1], squares + own[2]
    for band in range(len(moments)):
        own, share = moments[band, SEABED], _FEWEST / count
        centre, spread = _normal(own[0] + _FEWEST, own[1] + share * total, own[2] + share * squares)
        for side, kind in enumerate((HIGHLIGHT, SHADOW)):
            level, sums = centre + spread * tails[side] if pooling else tails[side], moments[band, kind]
            mean, deviation = _normal(sums[0], sums[1], sums[2])
            deviation = max(deviation, spread)  # A class at the pooling's limit has none of its own.
            step = spread * (0.1 if kind == HIGHLIGHT else -0.1)
            while sums[0] > _FEWEST and (mean - level) * step > 0:
                root = (level + 1) / scale
                single = np.log(shape / scale) + (shape - 1) * np.log(root) - root**shape
                if _log_normal(level, mean, deviation) >= (_log_normal(level, centre, spread) if pooling else single):
                    break
                level += step
            out[side, band] = level


@helper
def _skewed(z: float, moments: np.ndarray) -> float:
    """The quantile of the seabed's pooled law that a normal law has at `z`: Wilson and Hilferty's cube."""
    third = weight = 0.0
    for band in range(len(moments)):
        count, total, squares, cubes = moments[band, SEABED]
        if count > _FEWEST:
            mean, deviation = _normal(count, total, squares)
            third, weight = (
                third + (cubes - 3 * mean * squares + 2 * mean * mean * total) / deviation**3,
                weight + count,
            )
    sixth = min(max(third / (weight + _FEWEST), -_GREATEST_SKEW), _GREATEST_SKEW) / 6
    return (z - sixth) * (1 + sixth * (z - sixth) + (sixth * (z - sixth)) ** 2 / 3)


@kernel
def _fit(
    contrasts: np.ndarray,
    pooled: np.ndarray,
    classes: np.ndarray,
    test: tuple[float, float, bool],
    shape: float,
    sums: tuple[np.ndarray, np.ndarray],
    levels: np.ndarray,
) -> float:
    (false_alarm, z, pooling), (histogram, moments) = test, sums
    _gather(contrasts, pooled, classes, histogram, moments)
    shape, scale = fit_weibull(_LOG_ROOTS, histogram, shape)  # Roots of Weibull amplitudes have twice their shape.
    if not scale > 0:
        return shape
    second, fourth = scale**2 * gamma(1 + 2 / shape), scale**4 * gamma(1 + 4 / shape)
    deviation = sqrt(max(fourth - second**2, 0))
    levels[0, -1], levels[1, -1] = sqrt(second + deviation) - 1, sqrt(max(second - deviation, 0)) - 1
    if pooling:
        tails = _skewed(z, moments), _skewed(-z, moments)
    else:
        tails = scale * (-np.log(false_alarm)) ** (1 / shape) - 1, scale * (-np.log1p(-false_alarm)) ** (1 / shape) - 1
    _seed_levels(moments, (shape, np.float64(scale)), tails, pooling, levels)
    return shape


@lru_cache(maxsize=4)
def _deviations(false_alarm: float) -> float:
    return -NormalDist().inv_cdf(false_alarm)


class Laws:
    def __init__(self, width: int) -> None:
        bands = -(-width // BAND)
        self._sums = np.zeros(_BINS, f32), np.zeros((bands, UNFIT, 4))
        self._shape = 4.0
        self.levels = np.array([[np.inf], [-1.0]]).repeat(bands + 1, axis=1)
        """For highlight and shadow: the tested contrast beyond which a cell of each band is a seed, and last the
        contrast of an amplitude one deviation from the seabed's mean."""

    def fit(
        self, contrasts: np.ndarray, pooled: np.ndarray, classes: np.ndarray, false_alarm: float, pooling: bool
    ) -> None:
        """Learn from a block: its contrasts, the tested values along the middles of its strips, and its classes."""
        test = false_alarm, _deviations(false_alarm), pooling
        self._shape = _fit(contrasts, pooled, classes, test, self._shape, self._sums, self.levels)
