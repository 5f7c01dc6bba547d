"""Region growing, a run of cells at a time. Bare seabed is never visited."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, DARK, GROWN, HISTORY_ROWS, SEED

_SEEDS_THAT_CAST, _SHADOW_GAP = 16, 6
_FIELDS = "group kind first_row last_row first_cell last_cell area grey seeds seed_grey runs tops line"
REGION = np.dtype([(name, np.int64) for name in _FIELDS.split()])
"""What grew from one seed in one step. `kind` is BRIGHT or DARK, and `grey` sums the level picture over it.

`seeds` and `seed_grey` are the same for its seeds alone.
`runs` counts its runs along range and `tops` those along track. `group` and `line` are for grouping.
"""


@kernel
def _fill(
    marks: np.ndarray, level: np.ndarray, row: int, cell: int, top: int, end: int, stack: np.ndarray, region: np.void
) -> None:
    """Grow through the 8-connected cells of the seed's kind, in rows from `top` to before `end`."""
    width = marks.shape[1]
    kind = marks[row % HISTORY_ROWS, cell] & (BRIGHT | DARK)
    tested = kind | GROWN
    first_row, last_row, first_cell, last_cell, area, grey = row, row, cell, cell, 0, 0
    runs = tops = seeds = seed_grey = 0
    stack[0, 0], stack[0, 1], depth = row, cell, 1
    marks[row % HISTORY_ROWS, cell] |= GROWN
    while depth:
        depth -= 1
        row, left = stack[depth, 0], stack[depth, 1]
        slot, right = row % HISTORY_ROWS, left
        while left > 0 and marks[slot, left - 1] & tested == kind:
            left -= 1
        while right < width - 1 and marks[slot, right + 1] & tested == kind:
            right += 1
        for cell in range(left, right + 1):
            marks[slot, np.uint64(cell)] |= GROWN
            grey += level[slot, np.uint64(cell)]
            is_seed = marks[slot, np.uint64(cell)] & SEED > 0
            seeds, seed_grey = seeds + is_seed, seed_grey + is_seed * level[slot, np.uint64(cell)]
            tops += not marks[(row - 1) % HISTORY_ROWS, np.uint64(cell)] & kind
        if kind == BRIGHT and seeds >= _SEEDS_THAT_CAST:  # Just behind a clear highlight, dark is shadow.
            for cell in range(right + 1, min(right + 1 + _SHADOW_GAP, width)):
                marks[slot, cell] |= SEED if marks[slot, cell] == DARK else 0
        runs += 1
        area += right - left + 1
        first_row, last_row = min(first_row, row), max(last_row, row)
        first_cell, last_cell = min(first_cell, left), max(last_cell, right)
        for other in (row - 1, row + 1):
            if top <= other < end:
                slot, in_run = other % HISTORY_ROWS, False
                for cell in range(max(left - 1, 0), min(right + 2, width)):
                    free = marks[slot, np.uint64(cell)] & tested == kind
                    if free and not in_run:
                        # Claimed when queued, so that no cell is queued twice and the stack is bounded.
                        marks[slot, cell] |= GROWN
                        stack[depth, 0], stack[depth, 1] = other, cell
                        depth += 1
                    in_run = free
    region["seeds"], region["seed_grey"] = seeds, seed_grey
    region["runs"], region["tops"] = runs, tops
    region["kind"], region["area"], region["grey"] = kind, area, grey
    region["first_row"], region["last_row"] = first_row, last_row
    region["first_cell"], region["last_cell"] = first_cell, last_cell


@kernel
def _grow(marks: np.ndarray, level: np.ndarray, top: int, end: int, stack: np.ndarray, regions: np.ndarray) -> int:
    width = marks.shape[1]
    above, below = marks[(end - BLOCK - 1) % HISTORY_ROWS], marks[(end - BLOCK) % HISTORY_ROWS]
    for cell in range(width):  # What had grown to the edge of the last block seeds this one.
        if above[cell] & GROWN:
            for other in range(max(cell - 1, 0), min(cell + 2, width)):
                if below[other] & above[cell] & (BRIGHT | DARK):
                    below[other] |= SEED
    count = 0
    words, each_byte = marks.view(np.uint64), np.uint64(0x0101010101010101)
    for row in range(end - BLOCK, end):
        slot = row % HISTORY_ROWS
        for word in range(width // 8):
            # Eight cells at once: GROWN is the bit above SEED.
            if words[slot, word] & ~(words[slot, word] >> np.uint64(1)) & (each_byte * np.uint64(SEED)):
                for cell in range(8 * word, 8 * word + 8):
                    if marks[slot, cell] & (SEED | GROWN) == SEED:
                        _fill(marks, level, row, cell, top, end, stack, regions[count])
                        count += 1
    return count


class Growth:
    def __init__(self, width: int) -> None:
        self._stack = np.empty((2 * BLOCK * width, 2), np.int64)
        self._regions = np.empty(BLOCK * width, REGION)

    def grow(self, marks: np.ndarray, level: np.ndarray, top: int, end: int) -> np.ndarray:
        """Grow from the seeds in the block of rows before `end`, as far back as row `top`."""
        return self._regions[: _grow(marks, level, top, end, self._stack, self._regions)]
