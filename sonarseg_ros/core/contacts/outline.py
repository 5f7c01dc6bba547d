"""Where within a proposal the object stands, and where its shadow falls."""

from math import nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.compiled import kernel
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
    """The shadow's length over the range of its tip; NaN if it leaves the ping."""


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


@kernel
def _trace(labels: np.ndarray, spans: np.ndarray, skipped: int, first_row: int, step: int, edges: np.ndarray) -> None:
    """For some rows: the row, the end of its labels, and both ends of its highlight and of its longest shadow."""
    for index in range(len(edges)):
        row = first_row + index * step
        label, span = labels[row], spans[(row + skipped) // PATCH]
        far = front = back = start = end = run_start = run_end = -1
        for cell in range(span[0], len(label)):
            # Noise makes holes in a faint shadow, but only a highlight or a wide gap ends it.
            in_run, kind = run_end >= max(back, 0) and cell - run_end <= _WIDEST_HOLE, label[np.uint64(cell)]
            if cell >= span[1] and (not in_run or kind == _HIGHLIGHT):
                break
            if kind == _HIGHLIGHT:
                front, back = cell if front < 0 else front, cell + 1
            elif kind == _SHADOW:
                run_start, run_end = run_start if in_run else cell, cell + 1
                if run_end - run_start > end - start:
                    start, end = run_start, run_end
        far = min(max(back, run_end), span[1] + _LONGEST_SPUR)
        if front >= end > 0 and end - start > back - front:  # That is the ground beyond a shadow.
            front = -1
        edge = edges[index]
        edge[0], edge[1], edge[2], edge[3], edge[4], edge[5] = row, far, front, start if start > front else back, start, end


def extent(labels: np.ndarray, spans: np.ndarray, skipped: int) -> Extent:
    """`labels` begins `skipped` rows into the spans."""
    return Extent(*_extent(labels, spans, skipped))


def _quantile(values: list, share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1) + 0.5)]


def outline(labels: np.ndarray, spans: np.ndarray, skipped: int, box: Extent, origin: float, cells: float) -> Outline:
    """A shadow is followed beyond the spans. `origin` is the range of cell 0, in cells; the ping ends at `cells`."""
    step = -(-(box.end_row - box.first_row) // _MOST_ROWS)
    edges = np.empty((-(-(box.end_row - box.first_row) // step), 6), np.int32)
    _trace(labels, spans, skipped, box.first_row, step, edges)
    rows = edges.tolist()
    ends = [row[1] for row in rows if row[1] >= 0]
    lit = [(row, front, back) for row, _, front, back, _, _ in rows if front >= 0]
    shaded = [(row, start, end) for row, _, _, _, start, end in rows if start >= 0]
    shares = [(end - start) / (origin + end) for _, start, end in shaded if end < cells - _END_MARGIN]
    share = _quantile(shares, 0.9) if 2 * len(shares) > len(shaded) else nan
    longer = max(lit, shaded, key=len)
    if lit:
        near, far = _quantile([row[1] for row in lit], 0.1), _quantile([row[2] for row in lit], 0.9)
    else:
        near = far = _quantile([start for _, start, _ in shaded], 0.3)
    # The shadow of a mast can run on for several times the wreck's width.
    end_cell = int(min(max(ends), _quantile(ends, 0.9) + _LONGEST_SPUR))
    return Outline(end_cell, sum(row[0] for row in longer) / len(longer), near, far, share)
