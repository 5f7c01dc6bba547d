"""Where within a proposal the object stands, and where its shadow falls."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import PATCH
from sonarseg_ros.core.types import Label

_HIGHLIGHT, _SHADOW = np.uint8(Label.HIGHLIGHT), np.uint8(Label.SHADOW)
_WIDEST_HOLE = 10
_END_MARGIN = 3
_LONGEST_SPUR = 32
_NEAR, _FAR, _FRONT, _BACK, _START, _END = range(6)


class Extent(NamedTuple):
    """Of the labels under a proposal, in its own rows. The ends are exclusive."""

    lit: int
    unlit: int
    first_row: int
    end_row: int


class Outline(NamedTuple):
    first_cell: int
    end_cell: int
    middle_row: float
    near: float
    far: float
    """The object's edges, in cells. With no highlight both are where the shadow starts."""
    shadow_share: float
    """The shadow's length over the range of its tip; NaN if it leaves the ping."""


@kernel
def _trace(labels: np.ndarray, spans: np.ndarray, skipped: int, edges: np.ndarray) -> tuple[int, int, int, int]:
    """For each row, the ends of its labels, of its highlight and of its longest shadow; -1 for none."""
    lit, unlit, first_row, end_row = 0, 0, len(labels), 0
    for row in range(len(labels)):
        label, span = labels[row], spans[(row + skipped) // PATCH]
        near = far = front = back = start = end = run_start = run_end = -1
        for cell in range(span[0], len(label)):
            # Noise makes holes in a faint shadow, but only a highlight or a wide gap ends it.
            in_run = run_end >= max(back, 0) and cell - run_end <= _WIDEST_HOLE
            if cell >= span[1] and (not in_run or label[cell] == _HIGHLIGHT):
                break
            if label[cell] == _HIGHLIGHT:
                front, back, lit = cell if front < 0 else front, cell + 1, lit + 1
            elif label[cell] == _SHADOW:
                run_start, run_end, unlit = run_start if in_run else cell, cell + 1, unlit + (cell < span[1])
                if run_end - run_start > end - start:
                    start, end = run_start, run_end
            else:
                continue
            if cell < span[1] + _LONGEST_SPUR:
                near, far = cell if near < 0 else near, cell + 1
        if front >= end > 0 and end - start > back - front:  # That is the ground beyond a shadow.
            front = -1
        edge = edges[row]
        edge[_NEAR], edge[_FAR], edge[_START], edge[_END] = near, far, start, end
        edge[_FRONT], edge[_BACK] = front, start if start > front else back
        if near >= 0:
            first_row, end_row = min(first_row, row), row + 1
    return lit, unlit, first_row, end_row


def trace(labels: np.ndarray, spans: np.ndarray, skipped: int) -> tuple[Extent, np.ndarray]:
    """`labels` begins `skipped` rows into the spans. A shadow is followed beyond them, to be measured."""
    edges = np.empty((len(labels), 6), np.int32)
    return Extent(*_trace(labels, spans, skipped, edges)), edges


def _quantile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1) + 0.5)]


def outline(edges: np.ndarray, origin: float, cells: float) -> Outline:
    """`origin` is the range of cell 0, in cells, and the ping ends at `cells`."""
    rows = [(row, *edge) for row, edge in enumerate(edges.tolist()) if edge[_NEAR] >= 0]
    lit = [(row, front, back) for row, _, _, front, back, _, _ in rows if front >= 0]
    shaded = [(row, start, end) for row, _, _, _, _, start, end in rows if start >= 0]
    shares = [(end - start) / (origin + end) for _, start, end in shaded if end < cells - _END_MARGIN]
    share = _quantile(shares, 0.9) if 2 * len(shares) > len(shaded) else float("nan")
    # The shadow of a mast can run on for several times the wreck's width.
    ends = [row[1 + _FAR] for row in rows]
    box = min(row[1 + _NEAR] for row in rows), int(min(max(ends), _quantile(ends, 0.9) + _LONGEST_SPUR))
    longer = max(lit, shaded, key=len)
    middle = sum(row for row, _, _ in longer) / len(longer)
    if lit:
        near, far = _quantile([row[1] for row in lit], 0.1), _quantile([row[2] for row in lit], 0.9)
    else:
        near = far = _quantile([start for _, start, _ in shaded], 0.3)
    return Outline(*box, middle, near, far, share)
