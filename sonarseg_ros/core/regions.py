"""Connected regions of marks, a run at a time. Cells are handled eight at once, in 64-bit words.

Marks are flat here, and each row ends in a word of zeros, so that no loop has to watch for an edge.
"""

import numpy as np

from sonarseg_ros.core.arithmetic import i64, u64
from sonarseg_ros.core.compiled import helper, leading_zeros, trailing_zeros
from sonarseg_ros.core.rows import aligned

KIND, SEED, SURE = 3, 4, 8
"""Bits of a mark. Cells of one kind connect. A region starts from a seed, and is sure if any of its cells is."""
_NONE, _ONE, _CELLS, _EACH, _ALL = u64(0), u64(1), u64(8), u64(0x0101010101010101), u64(2**64 - 1)
_SEEDS = _EACH * u64(SEED)


class Space:
    """Marks go from row 1 on, and the row after them must be clear. `runs` has room for the start and end of each."""

    def __init__(self, rows: int, width: int) -> None:
        self.marks = aligned((rows + 2, width // 64 * 64 + 64), np.uint8)
        self.marks.fill(0)
        self.runs = np.empty((rows * width, 2), np.uint32)


@helper
def next_seed(words: np.ndarray, start: int, end: int) -> int:
    """The first seed from one place up to another; -1 if there is none."""
    for word in range(u64(start // 8), u64(end // 8)):
        if words[word] & _SEEDS:
            return i64(word * _CELLS + trailing_zeros(words[word] & _SEEDS) // _CELLS)
    return -1


@helper
def _bit(place: np.uint64) -> np.uint64:
    return place % _CELLS * _CELLS


@helper
def take_region(words: np.ndarray, width: int, seed: int, runs: np.ndarray) -> tuple[int, int, int]:
    """Clear the 8-connected region of a seed, and list it. Returns its count of runs, its area, and its bits.

    Words are little-endian, so a cell's place within one is counted from its low end.
    """
    place, end, row = u64(seed), u64(seed + 1), u64(width)
    kind = (words[place // _CELLS] >> _bit(place)) & u64(KIND)
    kinds, flags, area, count, done = kind * _EACH, _NONE, _NONE, 0, 0
    while True:
        while place < end:
            word = place // _CELLS
            found = words[word] & kinds & (_ALL << _bit(place))
            place = word * _CELLS + trailing_zeros(found) // _CELLS  # With none found, that is the next word.
            if not found or place >= end:
                continue
            start = place
            while True:
                word = (start - _ONE) // _CELLS
                others = ~words[word] & kinds & (_ALL >> (u64(56) - _bit(start - _ONE)))
                start = word * _CELLS + _CELLS - leading_zeros(others) // _CELLS
                if others:
                    break
            place = start
            while True:
                word, onward = place // _CELLS, _ALL << _bit(place)
                others = ~words[word] & kinds & onward
                taken = onward & (((others & (~others + _ONE)) >> (kind - _ONE)) - _ONE)
                flags, words[word] = flags | (words[word] & taken), words[word] & ~taken
                place = word * _CELLS + trailing_zeros(others) // _CELLS
                if others:
                    break
            runs[count, 0], runs[count, 1] = start, place
            count, area = count + 1, area + place - start
        if done == 2 * count:
            return count, i64(area), i64(kind) | (SURE if flags & (_EACH * u64(SURE)) else 0)
        # Each run is looked at twice: for the row after it, and for the row before.
        first, last = u64(runs[done // 2, 0]), u64(runs[done // 2, 1])
        if done % 2:
            place, end = max(first - row, _ONE) - _ONE, last - row + _ONE
        else:
            place, end = first + row - _ONE, last + row + _ONE
        done += 1
