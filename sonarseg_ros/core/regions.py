"""Connected regions of marks, a run at a time. Unmarked ground is passed over eight cells at once.

Marks are flat here, and each row ends in a word of zeros, so that no loop has to watch for an edge.
"""

import numpy as np

from sonarseg_ros.core.compiled import helper
from sonarseg_ros.core.rows import aligned

KIND, SEED, SURE = 3, 4, 8
"""Bits of a mark. Cells of one kind connect. A region starts from a seed, and needs no size if a cell is sure."""
_SEEDS, _ONE = np.uint64(0x0101010101010101 * SEED), np.uint64(1)


class Space:
    """Marks go from row 1 on, and the row after them must be clear. `runs` has room for the start and end of each."""

    def __init__(self, rows: int, width: int) -> None:
        self.marks = aligned((rows + 2, width // 64 * 64 + 64), np.uint8)
        self.marks.fill(0)
        self.runs = np.empty((rows * width, 2), np.uint32)


@helper
def next_seed(cells: np.ndarray, words: np.ndarray, start: int, end: int) -> int:
    """The first seed from one place up to another; -1 if there is none."""
    for word in range(np.uint64(start // 8), np.uint64(end // 8)):
        if words[word] & _SEEDS:
            for place in range(word * np.uint64(8), (word + _ONE) * np.uint64(8)):
                if cells[place] & SEED:
                    return np.int64(place)
    return -1


@helper
def take_region(cells: np.ndarray, width: int, seed: int, runs: np.ndarray) -> tuple[int, int, int]:
    """Clear the 8-connected region of a seed, and list it. Returns its count of runs, its area, and all its bits."""
    kind, flags, area = cells[seed] & KIND, 0, np.uint64(0)
    count = done = 0
    place, end, row = np.uint64(seed), np.uint64(seed + 1), np.uint64(width)
    while True:
        while place < end:
            if cells[place] & KIND == kind:
                start = place
                while cells[start - _ONE] & KIND == kind:
                    start -= _ONE
                    flags, cells[start] = flags | cells[start], 0
                while cells[place] & KIND == kind:
                    flags, cells[place] = flags | cells[place], 0
                    place += _ONE
                runs[count, 0], runs[count, 1] = start, place
                count, area = count + 1, area + place - start
            place += _ONE
        if done == 2 * count:
            return count, np.int64(area), flags
        # Each run is looked at twice: for the row after it, and for the row before.
        first, last = np.uint64(runs[done // 2, 0]), np.uint64(runs[done // 2, 1])
        if done % 2:
            place, end = max(first - row, _ONE) - _ONE, last - row + _ONE
        else:
            place, end = first + row - _ONE, last + row + _ONE
        done += 1
