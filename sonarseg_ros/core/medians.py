"""Medians by sorting networks and by counting, which vectorise where a selection algorithm would branch."""

import numpy as np

from sonarseg_ros.core.compiled import kernel

REACH = 7
_WINDOW = 2 * REACH + 1


@kernel
def sort_columns(stack: np.ndarray) -> None:
    for last in range(1, len(stack)):
        for row in range(last, 0, -1):
            upper, lower = stack[row - 1], stack[row]
            for column in range(len(upper)):
                a, b = upper[column], lower[column]
                upper[column], lower[column] = (a if a < b else b), (b if a < b else a)


@kernel
def running_rank(values: np.ndarray, share: float, out: np.ndarray) -> None:
    """The quantile `share` of each value's neighbours within REACH. At the ends the window stops sliding."""
    size = min(_WINDOW, len(values))
    count, rank = len(values) - size + 1, np.int32(share * (size - 1) + 0.5)
    lanes = -(-count // 32) * 32  # Whole vectors only: a scalar remainder would take most of the time.
    padded, best = np.full(lanes + _WINDOW, np.inf, np.float32), np.full(lanes, np.inf, np.float32)
    for index in range(len(values)):
        padded[index] = values[index]
    for place in range(size):
        candidates = padded[place:]
        for lane in range(lanes):
            value, below = candidates[lane], np.int32(0)
            for other in range(_WINDOW):
                below = np.int32(below + np.int32(padded[lane + other] <= value))
            best[lane] = value if (below > rank) & (value < best[lane]) else best[lane]
    for index in range(len(values)):
        out[index] = best[min(max(index - size // 2, 0), count - 1)]


@kernel
def fill_gaps(values: np.ndarray) -> bool:
    """Replace each NaN by the value before it, or else after it. False if there is no value at all."""
    last = np.float32(np.nan)
    for value in values:
        if value == value:
            last = value
            break
    for index in range(len(values)):
        last = values[index] if values[index] == values[index] else last
        values[index] = last
    return last == last


@kernel
def stretch_tiles(tiles: np.ndarray, cells: np.ndarray) -> None:
    """Interpolate from the centres of tiles of 8 to each of their cells."""
    cells[:4], cells[-4:] = tiles[0], tiles[-1]
    for tile in range(len(tiles) - 1):
        start, slope = tiles[tile], (tiles[tile + 1] - tiles[tile]) * np.float32(1 / 8)
        for cell in range(8):
            cells[8 * tile + 4 + cell] = start + slope * np.float32(cell + 0.5)
