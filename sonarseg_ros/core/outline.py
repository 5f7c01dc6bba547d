"""Where within a contact's box the object stands, and where its shadow falls."""

import numpy as np

from sonarseg_ros.core.bodies import WIDEST_DIM_PART
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BRIGHT, DARK, DIM, GROWN, HISTORY_ROWS

_WIDEST_HOLE = 10
_END_MARGIN = 3
# Cells that a shadow loses to pooling, at its two ends together.
_BLURRED_EDGES = 0.5
_SPUR_RATIO, _SHORTEST_SPUR, _THICKEST_SPUR = 12, 64, 24


@kernel
def _quantile(values: np.ndarray, share: float) -> float:
    """By counting, which compiles far faster than a sort. A contact has at most about a thousand rows."""
    values = values[:: len(values) // 64 + 1]
    best = np.inf
    for value in values:
        rank = 0
        for other in values:
            rank += other <= value
        if rank > share * (len(values) - 1) + 0.5:
            best = min(best, value)
    return best if len(values) else np.nan


@kernel
def first_body_cell(marks: np.ndarray, first_row: int, last_row: int, first_cell: int) -> int:
    """The near end of a shadow's box, with the dim body before it."""
    for cell in range(first_cell - 1, max(first_cell - WIDEST_DIM_PART, 0) - 1, -1):
        lit = False
        for row in range(first_row, last_row + 1):
            lit |= marks[row % HISTORY_ROWS, cell] & (BRIGHT | GROWN) == BRIGHT | GROWN
        if not lit:
            break
        first_cell = cell
    return first_cell


@kernel
def last_solid_cell(marks: np.ndarray, first_row: int, last_row: int, first_cell: int, last_cell: int) -> int:
    """The far end of a box, less any spur: the shadow of a mast can run on for several times the wreck's width."""
    counts = np.zeros(last_cell - first_cell + 1, np.int32)
    for row in range(first_row, last_row + 1):
        mark = marks[row % HISTORY_ROWS, first_cell : last_cell + 1]
        for cell in range(len(counts)):
            counts[cell] += (3 if mark[cell] & BRIGHT else 1) if mark[cell] & GROWN else 0
    spur, cell = min(counts.max() // _SPUR_RATIO, _THICKEST_SPUR), len(counts) - 1
    while counts[cell] < spur:
        cell -= 1
    return first_cell + cell if len(counts) - cell > _SHORTEST_SPUR else last_cell


@kernel
def outline(
    marks: np.ndarray, first_row: int, last_row: int, first_cell: int, last_cell: int, origin: float, cells: float
) -> tuple[float, float, float, float]:
    """The object's middle row, its near and far edge in cells, and its shadow's length over the range of its tip.

    `origin` is the range of cell 0, in cells, and the ping ends at `cells`. A shadow that runs off that end has no
    known length. With no highlight the far edge is the near one: all that is known is where the shadow starts.
    """
    rows = last_row - first_row + 1
    fronts, backs, starts, shares = np.empty(rows), np.empty(rows), np.empty(rows), np.empty(rows)
    lit_rows = shaded_rows = measured_rows = lit_sum = shaded_sum = 0
    for row in range(first_row, last_row + 1):
        mark = marks[row % HISTORY_ROWS]
        front = back = start = end = run_start = run_end = -1
        for cell in range(first_cell, last_cell + 1):
            kind = mark[cell] & (BRIGHT | DARK | GROWN | DIM)
            if kind == BRIGHT | GROWN:
                front, back = cell if front < 0 else front, cell + 1
            elif kind == DARK | GROWN:
                # Noise makes holes in a faint shadow, but only a highlight or a wide gap ends it.
                broken = run_end < max(back, 0) or cell - run_end > _WIDEST_HOLE
                run_start, run_end = cell if broken else run_start, cell + 1
                if run_end - run_start > end - start:
                    start, end = run_start, run_end
        if front >= 0 and not (front >= end > 0 and end - start > back - front):  # Not the ground beyond a shadow.
            fronts[lit_rows], backs[lit_rows] = front, start if start > front else back
            lit_rows, lit_sum = lit_rows + 1, lit_sum + row
        if start >= 0:
            starts[shaded_rows] = start
            shaded_rows, shaded_sum = shaded_rows + 1, shaded_sum + row
            if end < cells - _END_MARGIN:
                shares[measured_rows] = (end - start + _BLURRED_EDGES) / (origin + end)
                measured_rows += 1
    share = _quantile(shares[:measured_rows], 0.9) if 2 * measured_rows > shaded_rows else np.nan
    if lit_rows:
        middle = shaded_sum / shaded_rows if shaded_rows > lit_rows else lit_sum / lit_rows
        return middle, _quantile(fronts[:lit_rows], 0.1), _quantile(backs[:lit_rows], 0.9), share
    edge = _quantile(starts[:shaded_rows], 0.3) if shaded_rows else float(first_cell)
    return (first_row + last_row) / 2, edge, edge, share
