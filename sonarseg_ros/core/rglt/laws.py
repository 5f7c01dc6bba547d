"""The laws of seabed, highlight and shadow, and the contrasts at which their likelihood ratios pass the test.

Single cells of seabed follow a Weibull law. A mean over a neighbourhood is normal but for what is left of that law's
skew, and its deviation is measured, because speckle is correlated and seabed has texture. The other two are normal.
"""

from math import gamma, sqrt
from statistics import NormalDist

import numpy as np

from sonarseg_ros.core.arithmetic import exp, f32, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rglt.stdf import HIGHLIGHT, SEABED, SHADOW, UNFIT
from sonarseg_ros.core.rows import TILE

BAND = 128
"""Cells of range that share their laws."""
_BINS, _GREATEST_ROOT = 128, 3.0
_LOG_ROOTS = np.log((np.arange(_BINS) + 0.5) * _GREATEST_ROOT / _BINS).astype(f32)
_KEEP = 0.9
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


@kernel
def _gather(
    contrasts: np.ndarray, pooled: np.ndarray, classes: np.ndarray, histogram: np.ndarray, moments: np.ndarray
) -> None:
    """Fade the sums, and add one cell of each tile. `moments` is bands x classes x count, sum and squares."""
    for index in range(_BINS):
        histogram[index] *= _KEEP
    for index in range(moments.size):
        moments.flat[index] *= _KEEP
    for strip in range(len(classes)):
        row = strip * TILE + TILE // 2
        for tile in range(classes.shape[1]):
            kind, cell = classes[strip, tile], tile * TILE + TILE // 2
            if kind != UNFIT:
                value, band = pooled[row, cell], cell // BAND
                moments[band, kind, 0] += 1
                moments[band, kind, 1] += value
                moments[band, kind, 2] += value * value
            if kind == SEABED:
                histogram[np.uint64(min((contrasts[row, cell] + 1) * (_BINS / _GREATEST_ROOT), _BINS - 1))] += 1


@helper
def _normal(count: float, total: float, squares: float) -> tuple[float, float]:
    return total / count, np.sqrt(max(squares / count - (total / count) ** 2, 1e-6))


@helper
def _log_normal(value: float, mean: float, deviation: float) -> float:
    return -0.5 * ((value - mean) / deviation) ** 2 - np.log(deviation * np.sqrt(2 * np.pi))


@kernel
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
            step = spread * (0.1 if kind == HIGHLIGHT else -0.1)
            while sums[0] > _FEWEST and (mean - level) * step > 0:
                root = (level + 1) / scale
                single = np.log(shape / scale) + (shape - 1) * np.log(root) - root**shape
                if _log_normal(level, mean, deviation) >= (_log_normal(level, centre, spread) if pooling else single):
                    break
                level += step
            out[side, band] = level


class Laws:
    def __init__(self, width: int) -> None:
        bands = -(-width // BAND)
        self._histogram, self._moments = np.zeros(_BINS, f32), np.zeros((bands, UNFIT, 3))
        self._weibull = 4.0, 1.0
        self.seeds = np.full((2, bands), np.nan, f32)
        """For highlight and shadow, the pooled contrast beyond which a cell of each band is a seed."""
        self.similar = np.inf, -np.inf
        """The contrasts of an amplitude one deviation above and below the seabed's mean."""

    def fit(
        self, contrasts: np.ndarray, pooled: np.ndarray, classes: np.ndarray, false_alarm: float, pooling: bool
    ) -> None:
        _gather(contrasts, pooled, classes, self._histogram, self._moments)
        shape, scale = fit_weibull(_LOG_ROOTS, self._histogram, self._weibull[0])
        if not scale > 0:
            return
        # Roots of Weibull amplitudes are Weibull too, with twice the shape.
        self._weibull = shape, scale
        first, second, third, fourth = (scale**power * gamma(1 + power / shape) for power in (1, 2, 3, 4))
        deviation = sqrt(max(fourth - second**2, 0))
        self.similar = sqrt(second + deviation) - 1, sqrt(max(second - deviation, 0)) - 1
        if pooling:
            z = -NormalDist().inv_cdf(false_alarm)
            skew = (third - 3 * first * second + 2 * first**3) / (second - first**2) ** 1.5
            shift = (z * z - 1) / 6 * skew / 5  # Cornish and Fisher, for a mean of 25.
            tails = z + shift, shift - z
        else:
            tails = tuple(scale * (-np.log(p)) ** (1 / shape) - 1 for p in (false_alarm, 1 - false_alarm))
        _seed_levels(self._moments, self._weibull, tails, pooling, self.seeds)
