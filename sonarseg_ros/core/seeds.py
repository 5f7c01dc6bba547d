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
# Pooling smears an edge. Cells below this share of the peak beside them lie outside the object.
_SHARE_OF_PEAK = np.float32(0.4)


@kernel
def _greatest(a: float, b: float, c: float) -> float:
    a = a if a > b else b
    return a if a > c else c


@kernel
def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


@kernel
def _peaks(
    above: np.ndarray, row: np.ndarray, below: np.ndarray, sign: float, columns: np.ndarray, out: np.ndarray
) -> None:
    """The greatest of `sign` times the values, over each 3 x 3 neighbourhood."""
    for cell in range(len(row)):
        columns[cell + 1] = _greatest(sign * above[cell], sign * row[cell], sign * below[cell])
    for cell in range(len(row)):
        out[cell] = _greatest(columns[cell], columns[cell + 1], columns[cell + 2])


@kernel
def _mark_pooled(
    pooled: np.ndarray, deviations: np.ndarray, end: int, z: float, bright: float, dark: float, marks: np.ndarray
) -> None:
    width = marks.shape[1]
    limits = np.empty((5, width), np.float32)
    for cell in range(width):
        fine, coarse = deviations[0, cell], deviations[1, cell]
        # Highlights are patchy, so they grow readily. Speckle has many dark cells, so shadows must not.
        limits[0, cell] = _within(0.7 * max(fine, bright), _BRIGHT_GROWTH)
        limits[1, cell] = _within(max(3.3 * fine, dark), _DARK_GROWTH)
        limits[2, cell] = _within(z * fine, _FINE_SEED)
        limits[3, cell] = _within(z * coarse, _COARSE_BRIGHT_SEED)
        limits[4, cell] = _within(z * coarse, _COARSE_DARK_SEED)
    columns, peaks = np.zeros(width + 2, np.float32), np.empty(width, np.float32)
    for index in range(BLOCK):
        mark, row, around = marks[(end - BLOCK + index) % HISTORY_ROWS], pooled[0, index + 1], pooled[1, index + 1]
        for kind in (BRIGHT, DARK):
            sign, smoothing = (np.float32(1), np.float32(0.35)) if kind == BRIGHT else (np.float32(-1), np.float32(0.1))
            growth, fine_seed, coarse_seed = limits[kind - 1], limits[2], limits[kind + 2]
            _peaks(pooled[0, index], row, pooled[0, index + 2], sign, columns, peaks)
            for cell in range(width):
                fine, coarse = sign * row[cell], sign * around[cell]
                similar = fine + smoothing * (coarse - fine) > growth[cell]
                inside = (fine if fine > coarse else coarse) > _SHARE_OF_PEAK * peaks[cell]
                seed = (fine > fine_seed[cell]) | (coarse > coarse_seed[cell])
                found = np.uint8(kind | SEED) if seed else np.uint8(kind)
                mark[cell] = found if similar & inside & (mark[cell] == 0) else mark[cell]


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


def mark_single_cells(recent: np.ndarray, laws: Laws, end: int, marks: np.ndarray) -> None:
    """The paper's rule for the block before `end`: seed by the ratio test, and grow beyond one deviation."""
    ratios = laws.dark_seed, laws.mean - laws.deviation, laws.mean + laws.deviation, laws.bright_seed
    _mark_single(recent, end, np.array([_as_contrast(ratio) for ratio in ratios], np.float32), marks)


def mark_neighbourhoods(
    texture: Texture, laws: Laws, response: float, false_alarm: float, end: int, marks: np.ndarray
) -> None:
    """The same on pooled cells. Their law is nearly Gaussian, so the ratio test is a number of local deviations."""
    bright, dark = _as_contrast(laws.mean + laws.deviation), -_as_contrast(laws.mean - laws.deviation)
    z = -NormalDist().inv_cdf(false_alarm)
    _mark_pooled(texture.pooled, texture.deviations, end, z, bright / response, dark / response, marks)
