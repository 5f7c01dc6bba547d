"""Connected regions of marks, a run at a time. Unmarked ground is passed over eight cells at once."""

import numpy as np

from sonarseg_ros.core.compiled import helper

KIND, SEED, SURE = 3, 4, 8
"""Bits of a mark. Cells of one kind connect. A region starts from a seed, and needs no size if a cell is sure."""
_SEEDS = np.uint64(0x0101010101010101 * SEED)


def new_runs(cells: int) -> np.ndarray:
    """Room for the row, first cell and end of every run that so many marks could make."""
    return np.empty((cells, 3), np.int32)


@helper
def next_seed(marks: np.ndarray, start: int) -> int:
    """The first seed from this place on, counting along rows; -1 if there is none."""
    cells = marks.reshape(marks.size)
    words = cells.view(np.uint64)
    for word in range(start // 8, len(words)):
        if words[np.uint64(word)] & _SEEDS:
            for place in range(8 * word, 8 * word + 8):
                if cells[place] & SEED:
                    return place
    return -1


@helper
def _take_run(marks: np.ndarray, row: int, cell: int, kind: int, runs: np.ndarray, count: int) -> tuple[int, int]:
    left, right, flags = cell, cell, 0
    while left > 0 and marks[row, np.uint64(left - 1)] & KIND == kind:
        left -= 1
    while right < marks.shape[1] and marks[row, np.uint64(right)] & KIND == kind:
        right += 1
    for place in range(np.uint64(left), np.uint64(right)):
        flags |= marks[row, place]
        marks[row, place] = 0
    runs[count, 0], runs[count, 1], runs[count, 2] = row, left, right
    return right, flags


@helper
def take_region(marks: np.ndarray, place: int, runs: np.ndarray) -> tuple[int, int, int]:
    """Clear the 8-connected region at a place, and list it. Returns its count of runs, its area, and all its bits."""
    row, cell = divmod(place, marks.shape[1])
    kind = marks[row, cell] & KIND
    flags, count, done, area = _take_run(marks, row, cell, kind, runs, np.int64(0))[1], 1, 0, 0
    while done < count:
        row, left, right = runs[done, 0], runs[done, 1], runs[done, 2]
        done, area = done + 1, area + right - left
        for other in range(row - 1, row + 2, 2):
            cell = max(left - 1, 0)
            while 0 <= other < len(marks) and cell < min(right + 1, marks.shape[1]):
                if marks[other, np.uint64(cell)] & KIND == kind:
                    cell, bits = _take_run(marks, other, cell, kind, runs, count)
                    count, flags = count + 1, flags | bits
                else:
                    cell += 1
    return count, area, flags
