"""Takes away the sample value that means no echo. In decibels, and in amplitudes on an offset, it is not zero."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import TILE

_ROW_STEP = 4
# In deviations of the water's noise. A column's mean varies by about a sixth of one.
_SEABED_STEP, _PULSE_STEP = 1.0, 3.0
# A pedestal within this share of the seabed's height above it does no harm, and every change is a step in the levels.
_TOLERANCE = 0.25
# A cloud in the water looks like a higher pedestal, but passes.
_BLOCKS_BEFORE_RAISING = 16


@kernel
def _profile(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of each column of tiles. NaN where there is no data."""
    sums = np.zeros((3, block.shape[1]))
    counts, totals, squares = sums[0], sums[1], sums[2]
    for row in range(0, len(block), _ROW_STEP):
        cells = block[row]
        for cell in range(len(cells)):
            known = abs(cells[cell]) < np.inf
            value = np.float64(cells[cell]) if known else 0.0
            counts[cell] += known
            totals[cell] += value
            squares[cell] += value * value
    means, deviations = np.empty(len(counts) // TILE), np.empty(len(counts) // TILE)
    for tile in range(len(means)):
        count = total = square = 0.0
        for cell in range(tile * TILE, (tile + 1) * TILE):
            count, total, square = count + counts[cell], total + totals[cell], square + squares[cell]
        means[tile] = total / count
        deviations[tile] = np.sqrt(abs(square / count - means[tile] ** 2))
    return means, deviations


@kernel
def _below_the_water(block: np.ndarray) -> tuple[float, float]:
    """A level just below the water column's noise, and that of an echo. NaN unless one steps up to the other."""
    means, deviations = _profile(block)
    water, darkest = -1, np.inf
    for tile in range(1, 3 * len(means) // 4):
        # A muted receiver gives one value, which need not be the pedestal.
        if means[tile] < darkest and min(deviations[tile - 1], deviations[tile]) > 1e-6 * abs(means[tile]):
            water, darkest = tile, means[tile]
    count = seabed = step = 0.0
    for tile in range(water + 1 if water > 0 else len(means), len(means)):
        if means[tile] - darkest > _SEABED_STEP * deviations[water]:
            count, seabed = count + 1, seabed + means[tile]
            step = max(step, means[tile] - means[max(tile - 3, water)])
    if count >= len(means) / 8 and step > _SEABED_STEP * deviations[water]:
        echo = seabed / count
    elif water > 0 and means[0] - means[len(means) // 8] > _PULSE_STEP * deviations[water]:
        echo = means[0]  # Open water has only the transmit pulse.
    else:
        return np.nan, np.nan
    least = np.nanmin(block[::_ROW_STEP, water * TILE : (water + 1) * TILE])
    return least - (darkest - least), echo


@kernel
def _least_if_many_below(values: np.ndarray, limit: float) -> float:
    below, least = np.int32(0), np.float32(limit)
    for index in range(len(values)):
        below = np.int32(below + np.int32(values[index] < least))
    if below <= len(values) // 50:
        return np.inf
    for value in values:
        least = value if -np.inf < value < least else least
    return float(least)


@kernel
def _subtract(values: np.ndarray, level: float) -> None:
    offset, zero = np.float32(level), np.float32(0)
    for index in range(len(values)):
        value = values[index] - offset
        values[index] = (zero if value < zero else value) if abs(value) < np.float32(np.inf) else np.float32(np.nan)


class Pedestal:
    def __init__(self, nadir: bool) -> None:
        self._nadir = nadir
        self._level = self._tolerance = 0.0
        self._patience = 0

    def remove(self, block: np.ndarray) -> None:
        """Make the cells non-negative, and infinities missing."""
        values = block.reshape(-1)
        foot, seabed = _below_the_water(block) if self._nadir else (np.nan, np.nan)
        if -np.inf < foot < seabed:
            self._tolerance = _TOLERANCE * (seabed - foot)
            too_low = foot - self._level > self._tolerance
            if too_low and not self._patience:
                self._level, too_low = foot, False
            self._patience = self._patience - 1 if too_low else min(self._patience + 4, _BLOCKS_BEFORE_RAISING)
        self._level = min(self._level, _least_if_many_below(values, self._level - self._tolerance / 4))
        _subtract(values, self._level)
