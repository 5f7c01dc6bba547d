"""Fills the gaps within a highlight."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, GROWN, HISTORY_ROWS
from sonarseg_ros.core.grouping import LIT

# The rectangle can be no taller: only eight rows beyond the block have been grown.
_ROWS, _CELLS = 9, 16
_SMALLEST_PATCHY = 30


@kernel
def _close_gaps(marks: np.ndarray, end: int, left: int, right: int) -> None:
    """A morphological closing of the highlights with a rectangle, in the block before `end`, between two cells."""
    width = right - left
    image = np.zeros((BLOCK + 2 * _ROWS - 2, width + 2 * _CELLS - 2), np.uint8)
    for index in range(len(image)):
        mark, out = marks[(end - BLOCK - _ROWS + 1 + index) % HISTORY_ROWS, left:right], image[index, _CELLS - 1 :]
        for cell in range(width):
            out[cell] = mark[cell] & (BRIGHT | GROWN) == BRIGHT | GROWN
    flat, stride = image.reshape(-1), image.shape[1]
    for _ in range(2):  # Spread the highlights, then what is not a highlight. The shifts add up to the rectangle.
        for shift in (1, 2, 4, 8, stride, 2 * stride, 4 * stride, stride):
            ahead = flat[shift:].copy()
            for index in range(len(ahead)):
                flat[index] |= ahead[index]
        for index in range(len(flat)):
            flat[index] ^= 1
    for index in range(BLOCK):
        mark, closed = marks[(end - BLOCK + index) % HISTORY_ROWS, left:right], image[index]
        for cell in range(width):
            mark[cell] = BRIGHT | GROWN if (closed[cell] > 0) & (mark[cell] < GROWN) else mark[cell]


@kernel
def close_highlights(marks: np.ndarray, candidates: np.ndarray, erased: np.ndarray, end: int) -> None:
    """A body echoes in patches. Label the seabed-like gaps between them, in the block of rows before `end`."""
    left, right = marks.shape[1], 0
    for index in range(len(candidates)):
        region = candidates[index, LIT]
        if not erased[index] and region["area"] >= _SMALLEST_PATCHY and region["first_row"] < end:
            left, right = min(left, region["first_cell"]), max(right, region["last_cell"] + 1)
    if left < right:
        _close_gaps(marks, end, left, right)
