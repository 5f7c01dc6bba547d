"""Marks the cells that seed a region, and those that a region may grow through."""

from statistics import NormalDist

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, DARK, HISTORY_ROWS, SEED
from sonarseg_ros.core.speckle import Laws
from sonarseg_ros.core.texture import Texture

# Bounds on the thresholds, as contrasts. The lower keeps a smooth seabed from making much of little; the upper keeps
# a wreck, which roughens its own surroundings, from hiding itself.
_BRIGHT_GROWTH, _DARK_GROWTH = (0.14, 0.2), (0.24, 0.4)
_FINE_SEED, _COARSE_BRIGHT_SEED, _COARSE_DARK_SEED = (0.3, 1.0), (0.37, 0.5), (0.24, 0.7)
# Where there is less speckle than this, a brighter sediment is solid enough to pass for a highlight.
_SMOOTH = 0.085
# For highlight and shadow. Pooling smears an edge, so cells below this share of the peak beside them lie outside.
_SHARE_OF_PEAK = (0.48, 0.38)
# And the share of the coarse scale in the value that grows.
_SMOOTHING = (0.35, 0.1)


@kernel
def _greatest(a: float, b: float, c: float) -> float:
    a = a if a > b else b
    return a if a > c else c


@kernel
def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


@kernel
def _classify(fine: float, coarse: float, peak: float, limits: np.ndarray, cell: int, which: int) -> np.int32:
    """The marks of a cell as a highlight (`which` is 0) or a shadow (1). Values are positive toward that kind."""
    similar = fine + np.float32(_SMOOTHING[which]) * (coarse - fine) > limits[0, which, cell]
    inside = (fine if fine > coarse else coarse) > np.float32(_SHARE_OF_PEAK[which]) * peak
    seed = (fine > limits[1, which, cell]) | (coarse > limits[2, which, cell])
    kind = DARK if which else BRIGHT
    return (np.int32(kind | SEED) if seed else np.int32(kind)) if similar & inside else np.int32(0)


@kernel
def _mark_pooled(
    pooled: np.ndarray, deviations: np.ndarray, end: int, z: float, bright: float, dark: float, marks: np.ndarray
) -> None:
    width = marks.shape[1]
    limits = np.empty((3, 2, width), np.float32)
    growth, fine_seeds, coarse_seeds = limits[0], limits[1], limits[2]
    for cell in range(width):
        fine, coarse = deviations[0, cell], deviations[1, cell]
        smoothness = max(1 - fine / _SMOOTH, 0)
        # Highlights are patchy, so they grow readily. Speckle has many dark cells, so shadows must not.
        growth[0, cell] = _within(0.7 * max(fine, bright), _BRIGHT_GROWTH) + 0.32 * smoothness
        growth[1, cell] = _within(max(3.3 * fine, dark), _DARK_GROWTH)
        fine_seeds[0, cell] = max(_within(z * fine, _FINE_SEED), _FINE_SEED[0] + min(0.4 * smoothness, 0.15))
        fine_seeds[1, cell] = _within(z * fine, _FINE_SEED)
        coarse_seeds[0, cell] = _within(z * coarse, _COARSE_BRIGHT_SEED)
        coarse_seeds[1, cell] = _within(z * coarse, _COARSE_DARK_SEED)
    highs, lows, found = np.zeros(width + 2, np.float32), np.zeros(width + 2, np.float32), np.empty(width, np.int32)
    for index in range(BLOCK):
        above, row, below, around = pooled[0, index], pooled[0, index + 1], pooled[0, index + 2], pooled[1, index + 1]
        for cell in range(width):
            highs[cell + 1] = _greatest(above[cell], row[cell], below[cell])
            lows[cell + 1] = _greatest(-above[cell], -row[cell], -below[cell])
        for cell in range(width):
            lit = _classify(
                row[cell], around[cell], _greatest(highs[cell], highs[cell + 1], highs[cell + 2]), limits, cell, 0
            )
            unlit = _classify(
                -row[cell], -around[cell], _greatest(lows[cell], lows[cell + 1], lows[cell + 2]), limits, cell, 1
            )
            found[cell] = lit if lit else unlit
        mark = marks[(end - BLOCK + index) % HISTORY_ROWS]
        for cell in range(width):
            mark[cell] = mark[cell] if mark[cell] else np.uint8(found[cell])


@kernel
def _mark_single(recent: np.ndarray, end: int, limits: np.ndarray, marks: np.ndarray) -> None:
    dark_seed, dark, bright, bright_seed = limits
    for row in range(end - BLOCK, end):
        mark, values = marks[row % HISTORY_ROWS], recent[row % len(recent)]
        for cell in range(len(mark)):
            value = values[cell]
            found = BRIGHT if value >= bright else DARK if value <= dark else 0
            seed = SEED if (value > bright_seed) | (value < dark_seed) else 0
            mark[cell] |= found | seed if (mark[cell] == 0) & (found > 0) else 0


def _as_contrast(ratio: float) -> float:
    return 1 - 2 / (max(ratio, 0) + 1)


def mark_single_cells(
    recent: np.ndarray, laws: Laws, seed_levels: tuple[float, float], end: int, marks: np.ndarray
) -> None:
    """The paper's rule for the block before `end`: seed by the ratio test, and grow beyond one deviation."""
    ratios = seed_levels[0], laws.mean - laws.deviation, laws.mean + laws.deviation, seed_levels[1]
    _mark_single(recent, end, np.array([_as_contrast(ratio) for ratio in ratios], np.float32), marks)


def mark_neighbourhoods(
    texture: Texture, laws: Laws, response: float, false_alarm: float, end: int, marks: np.ndarray
) -> None:
    """The same on pooled cells. Their law is nearly Gaussian, so the ratio test is a number of local deviations."""
    bright, dark = _as_contrast(laws.mean + laws.deviation), -_as_contrast(laws.mean - laws.deviation)
    z = -NormalDist().inv_cdf(false_alarm)
    _mark_pooled(texture.pooled, texture.deviations, end, z, bright / response, dark / response, marks)
