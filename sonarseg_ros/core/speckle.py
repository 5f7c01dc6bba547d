"""The laws of single cells: pre-segmentation, a Weibull seabed, Gaussian highlight and shadow, and their ratio test.

Each class is kept as a fading histogram of a thinned sample, so a fit costs the same at any width.
"""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_ROWS, RECENT_STRIPS, STRIPS, TILE
from sonarseg_ros.core.strips import FILTERED_ROW

_BINS = 256
_EDGES = np.linspace(-1, 1, _BINS + 1)
_CONTRASTS = (_EDGES[1:] + _EDGES[:-1]) / 2
_RATIOS = (1 + _CONTRASTS) / (1 - _CONTRASTS)
_LOG_RATIOS = np.log(_RATIOS)
_SEABED, _HIGHLIGHT, _SHADOW = 0, 1, 2
_KEEP = 0.8
_FEWEST_SAMPLES = 8
# The sampled row lies outside the filter's window: choosing a cell by its own value would cut off the seabed's tails.
_SAMPLED_ROW = FILTERED_ROW + 2


class Laws(NamedTuple):
    """The seabed's moments. Levels are ratios to the background."""

    mean: float
    deviation: float
    skew: float
    """Of all three classes together."""


@kernel
def fit_weibull(logs: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Maximum-likelihood shape and scale from the logarithms of weighted values, by Newton's method."""
    count = centre = spread = 0.0
    for index in range(len(logs)):
        count += weights[index]
        centre += weights[index] * logs[index]
        spread += weights[index] * logs[index] ** 2
    centre /= count
    shape = 1.28 / np.sqrt(max(spread / count - centre**2, 1e-4))
    for _ in range(20):
        total = first = second = 0.0
        for index in range(len(logs)):
            if weights[index] > 1e-3:
                offset = logs[index] - centre
                weight = weights[index] * np.exp(min(shape * offset, 500.0))
                total, first, second = total + weight, first + weight * offset, second + weight * offset**2
        first, second = first / total, second / total
        step = (first - 1 / shape) / (second - first**2 + 1 / shape**2)
        if abs(step) < 2e-3 * shape or shape - step > 200:
            break
        shape = max(shape - step, shape / 2)
    return shape, np.exp(centre) * (total / count) ** (1 / shape)


@kernel
def _moments(counts: np.ndarray) -> tuple[float, float, float]:
    count = total = squares = 0.0
    for index in range(_BINS):
        ratio = min(_RATIOS[index], 10.0)
        count, total, squares = count + counts[index], total + counts[index] * ratio, squares + counts[index] * ratio**2
    return count, total / count, np.sqrt(max(squares / count - (total / count) ** 2, 1e-6))


@kernel
def _skew(counts: np.ndarray) -> float:
    count, mean, deviation = _moments(counts)
    total = 0.0
    for index in range(_BINS):
        total += counts[index] * min(max((_RATIOS[index] - mean) / deviation, -4.0), 4.0) ** 3
    return total / count


@kernel
def _seed_level(counts: np.ndarray, shape: float, scale: float, level: float, step: float) -> float:
    """From the level that meets the false-alarm rate, go outward until the class is likelier than seabed.

    Everything beyond passes too: a Gaussian over a Weibull is not monotone, and would fail the brightest cells.
    """
    count, mean, deviation = _moments(counts)
    while count > 8 and (mean - level) * (step - 1) > 0:
        gaussian = -0.5 * ((level - mean) / deviation) ** 2 - np.log(deviation * np.sqrt(2 * np.pi))
        weibull = np.log(shape / scale) + (shape - 1) * np.log(level / scale) - (level / scale) ** shape
        if gaussian >= weibull:
            break
        level *= step
    return level


@kernel
def _presegment(
    cells: np.ndarray,
    filtered: np.ndarray,
    surface: np.ndarray,
    bottom: np.ndarray,
    end: int,
    use_stdf: bool,
    counts: np.ndarray,
) -> None:
    width = cells.shape[1]
    stride = max(width // 96, 1)
    ratios, guides = np.empty(STRIPS * width // stride + STRIPS), np.empty(STRIPS * width // stride + STRIPS)
    found, total, squares = 0, 0.0, 0.0
    for strip in range(end - STRIPS, end):
        slot, row = strip % RECENT_STRIPS, (strip * TILE + _SAMPLED_ROW) % RECENT_ROWS
        for cell in range(int(bottom[slot]) + 2, width, stride):
            ratio = cells[row, cell] / surface[slot, cell]
            guide = filtered[slot, cell] if use_stdf else cells[(row - 2) % RECENT_ROWS, cell]
            guide /= surface[slot, cell]
            if ratio + guide < np.inf:
                ratios[found], guides[found] = ratio, guide
                found, total, squares = found + 1, total + guide, squares + guide**2
    if found:
        counts *= _KEEP
        centre = total / found
        spread = np.sqrt(max(squares / found - centre**2, 0))
        for index in range(found):
            ratio, guide = ratios[index], guides[index]
            # STDF is zero within a clipped highlight too, so a shadow must also be dark.
            dark = guide < centre - 1.5 * spread and ratio < 1
            kind = _HIGHLIGHT if guide > centre + 2 * spread else _SHADOW if dark else _SEABED
            counts[kind, min(int(_BINS * ratio / (ratio + 1)), _BINS - 1)] += 1


@kernel
def _describe(counts: np.ndarray) -> tuple[float, float, float]:
    count, mean, deviation = _moments(counts[_SEABED])
    if count < _FEWEST_SAMPLES:
        return 1.0, 0.5, 0.0
    return mean, deviation, _skew(counts[0] + counts[1] + counts[2])


@kernel
def _seed_levels(counts: np.ndarray, false_alarm: float) -> tuple[float, float]:
    if _moments(counts[_SEABED])[0] < _FEWEST_SAMPLES:
        return 0.0, np.inf
    shape, scale = fit_weibull(_LOG_RATIOS, counts[_SEABED])
    bright = _seed_level(counts[_HIGHLIGHT], shape, scale, scale * (-np.log(false_alarm)) ** (1 / shape), 1.05)
    dark = _seed_level(counts[_SHADOW], shape, scale, scale * (-np.log1p(-false_alarm)) ** (1 / shape), 0.95)
    return dark, bright


class Speckle:
    def __init__(self) -> None:
        self._counts = np.zeros((3, _BINS))

    def update(
        self,
        cells: np.ndarray,
        filtered: np.ndarray,
        surface: np.ndarray,
        bottom: np.ndarray,
        end: int,
        use_stdf: bool,
    ) -> Laws:
        """Learn from the block of strips before `end`."""
        _presegment(cells, filtered, surface, bottom, end, use_stdf, self._counts)
        return Laws(*_describe(self._counts))

    def seed_levels(self, false_alarm: float) -> tuple[float, float]:
        """Below the first a single cell seeds a shadow, and above the second a highlight."""
        return _seed_levels(self._counts, false_alarm)
