"""Where within a proposal the object stands, and where its shadow falls."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import PATCH
from sonarseg_ros.core.types import Label

_HIGHLIGHT, _SHADOW = np.uint8(Label.HIGHLIGHT), np.uint8(Label.SHADOW)
_WIDEST_HOLE = 10
_END_MARGIN = 3
_LONGEST_SPUR = 32
_MOST_ROWS = 48
"""Enough to measure any object by."""


class Extent(NamedTuple):
    """Of the labels under a proposal, in its own rows. The ends are exclusive."""

    lit: int
    unlit: int
    first_row: int
    end_row: int
    first_cell: int


class Outline(NamedTuple):
    end_cell: int
    middle_row: float
    near: float
    far: float
    """The object's edges, in cells. With no highlight both are where the shadow starts."""
    shadow_share: float
    """The shadow's length over the range of its tip, for the bulk of the object; NaN with no shadow."""
    greatest_share: float
    """The same for its highest part."""
    highest_row: int
    cut_share: float
    """Of the rows with a shadow, those in which its end is not seen."""
    is_cut: bool


@kernel
def _extent(labels: np.ndarray, spans: np.ndarray, skipped: int) -> tuple[int, int, int, int, int]:
    lit, unlit, first_row, end_row, first_cell = 0, 0, len(labels), 0, labels.shape[1]
    for row in range(len(labels)):
        start, end = spans[(row + skipped) // PATCH, 0], spans[(row + skipped) // PATCH, 1]
        label, before = labels[row, start:end], lit + unlit
        for cell in range(len(label)):
            lit, unlit = lit + (label[cell] == _HIGHLIGHT), unlit + (label[cell] == _SHADOW)
        if lit + unlit > before:
            first_row, end_row, cell = min(first_row, row), row + 1, 0
            while start + cell < first_cell and not _HIGHLIGHT <= label[cell] <= _SHADOW:
                cell += 1
            first_cell = min(first_cell, start + cell)
    return lit, unlit, first_row, end_row, first_cell


@helper
def _trace(label: np.ndarray, first_cell: int, end_cell: int) -> tuple[int, int, int, int, int]:
    """The end of a row's labels, and both ends of its highlight and of its longest shadow; -1 for none."""
    front = back = start = end = run_start = run_end = -1
    for cell in range(first_cell, len(label)):
        # Noise makes holes in a faint shadow, but only a highlight or a wide gap ends it.
        in_run, kind = run_end >= max(back, 0) and cell - run_end <= _WIDEST_HOLE, label[np.uint64(cell)]
        if cell >= end_cell and (not in_run or kind == _HIGHLIGHT):
            break
        if kind == _HIGHLIGHT:
            front, back = cell if front < 0 else front, cell + 1
        elif kind == _SHADOW:
            run_start, run_end = run_start if in_run else cell, cell + 1
            if run_end - run_start > end - start:
                start, end = run_start, run_end
    far = min(max(back, run_end), end_cell + _LONGEST_SPUR)
    if front >= end > 0 and end - start > back - front:  # That is the ground beyond a shadow.
        front = -1
    return far, front, start if start > front else back, start, end


@helper
def _quantile(values: np.ndarray, share: float) -> float:
    """By counting, which compiles far sooner than a sort."""
    best = np.inf
    for index in range(len(values)):
        rank = 0
        for other in range(len(values)):
            rank += values[other] <= values[index]
        best = min(best, values[index] if rank > share * (len(values) - 1) + 0.5 else np.inf)
    return best


@kernel
def _outline(
    labels: np.ndarray, spans: np.ndarray, skipped: int, rows: tuple[int, int], origin: float, cells: float
) -> tuple[int, float, float, float, float, float, int, float, bool]:
    found = np.empty((5, _MOST_ROWS))
    ends, fronts, backs, starts, shares = found[0], found[1], found[2], found[3], found[4]
    marked = lit = shaded = cut = lit_rows = shaded_rows = 0
    greatest, highest, before, was_cut, is_cut = 0.0, rows[0], 0.0, False, False
    for row in range(rows[0], rows[1]):
        span = spans[(row + skipped) // PATCH]
        far, front, back, start, end = _trace(labels[row], np.int64(span[0]), np.int64(span[1]))
        leaves = start >= 0 and end >= cells - _END_MARGIN
        share = max(min(end, cells) - start, 0) / (origin + min(end, cells)) if start >= 0 else 0.0
        # Two rows must agree, since one may run on through dark speckle.
        if min(share, before) > greatest:
            greatest, highest = min(share, before), row
        is_cut = is_cut or (leaves and was_cut)
        before, was_cut = share, leaves
        if (row - rows[0]) % -((rows[0] - rows[1]) // _MOST_ROWS):
            continue
        if far >= 0:
            ends[marked], marked = far, marked + 1
        if front >= 0:
            fronts[lit], backs[lit], lit, lit_rows = front, back, lit + 1, lit_rows + row
        if start >= 0:
            starts[shaded], shares[shaded] = start, share
            shaded, shaded_rows, cut = shaded + 1, shaded_rows + row, cut + leaves
    share = _quantile(shares[:shaded], 0.9) if shaded else np.nan
    near = _quantile(fronts[:lit], 0.1) if lit else _quantile(starts[:shaded], 0.3)
    middle = shaded_rows / shaded if shaded > lit else lit_rows / lit
    # The shadow of a mast can run on for several times the wreck's width.
    usual, longest = _quantile(ends[:marked], 0.9), _quantile(ends[:marked], 1.0)
    end_cell = usual if longest > usual + _LONGEST_SPUR - PATCH else longest
    far_edge, greatest = _quantile(backs[:lit], 0.9) if lit else near, greatest or share
    is_cut = is_cut or 0 < cut == shaded
    return int(end_cell), middle, near, far_edge, share, greatest, highest, cut / max(shaded, 1), is_cut


@kernel
def last_lit_cell(label: np.ndarray) -> int:
    """Where a row turns to shadow or no data for good."""
    cell = len(label)
    while cell and label[cell - 1] >= _SHADOW:
        cell -= 1
    return cell


def extent(labels: np.ndarray, spans: np.ndarray, skipped: int) -> Extent:
    """`labels` begins `skipped` rows into the spans."""
    return Extent(*_extent(labels, spans, skipped))


def outline(labels: np.ndarray, spans: np.ndarray, skipped: int, box: Extent, origin: float, cells: float) -> Outline:
    """A shadow is followed beyond the spans. `origin` is the range of cell 0, in cells; lit ground ends at `cells`."""
    return Outline(*_outline(labels, spans, skipped, (box.first_row, box.end_row), origin, cells))
