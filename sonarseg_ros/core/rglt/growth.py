"""Region growing: the one stage that writes labels."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.regions import KIND, SEED, SURE, new_runs, next_seed, take_region
from sonarseg_ros.core.rows import BLOCK, LABEL_LAG, MARK_LAG
from sonarseg_ros.core.types import Label

ROWS = BLOCK + LABEL_LAG - MARK_LAG
"""Of marks, for a block of labels."""
_SHADOW = np.uint8(Label.SHADOW)


@kernel
def _grow(
    marks: np.ndarray, ground: np.ndarray, least_area: float, open_marks: np.ndarray, runs: np.ndarray, labels: np.ndarray
) -> None:
    """The first row of `labels` is the last of the block before, and what had grown there carries on."""
    for row in range(len(marks)):
        for cell in range(marks.shape[1]):
            open_marks[row + 1, cell] = np.uint8(0) if ground[row, cell] else marks[row, cell]
    for cell in range(marks.shape[1]):
        open_marks[0, cell] = labels[0, cell] | SEED | SURE if 0 < labels[0, cell] <= _SHADOW else 0
    for row in range(len(labels) - 1):
        for cell in range(marks.shape[1]):
            labels[row + 1, cell] = ground[row, cell]
    place = next_seed(open_marks, np.int64(0))
    while place >= 0:
        count, area, flags = take_region(open_marks, place, runs)
        if area >= least_area or flags & SURE:
            for run in range(count):
                if 0 < runs[run, 0] < len(labels):
                    row = np.uint64(runs[run, 0])
                    for cell in range(np.uint64(runs[run, 1]), np.uint64(runs[run, 2])):
                        labels[row, cell] = flags & KIND
        place = next_seed(open_marks, place)


class Growth:
    def __init__(self, width: int) -> None:
        self._marks, self._runs = np.empty((ROWS + 1, width), np.uint8), new_runs((ROWS + 1) * width)

    def grow(self, marks: np.ndarray, ground: np.ndarray, least_area: float, labels: np.ndarray) -> None:
        """Fill all but the first row of `labels`, from ROWS rows of marks and ground."""
        _grow(marks, ground, least_area, self._marks, self._runs, labels)
