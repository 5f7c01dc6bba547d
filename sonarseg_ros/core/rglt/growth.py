"""Region growing: the one stage that writes labels."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.regions import KIND, SEED, SURE, Space, next_seed, take_region
from sonarseg_ros.core.rows import BLOCK, LABEL_LAG, MARK_LAG
from sonarseg_ros.core.types import Label

ROWS = BLOCK + LABEL_LAG - MARK_LAG
"""Of marks, for a block of labels."""
_SHADOW = np.uint8(Label.SHADOW)


@kernel
def _grow(
    marks: np.ndarray,
    ground: np.ndarray,
    least_areas: tuple[float, float],
    space: np.ndarray,
    runs: np.ndarray,
    labels: np.ndarray,
) -> None:
    """The first row of `labels` is the last of the block before, and what had grown there carries on."""
    last, carried = labels[0], space[1]
    for cell in range(len(last)):
        carried[cell] = last[cell] | SEED if 0 < last[cell] <= _SHADOW else 0
    for row in range(len(marks)):
        mark, kind, out = marks[row], ground[row], space[row + 2]
        for cell in range(len(mark)):
            value = mark[cell]
            out[cell] = value if (kind[cell] == 0) & (value & KIND > 0) else np.uint8(0)
    for row in range(len(labels) - 1):
        kind, out = ground[row], labels[row + 1]
        for cell in range(len(kind)):
            out[cell] = kind[cell]
    words, width = space.reshape(space.size).view(np.uint64), np.uint32(space.shape[1])
    place = next_seed(words, np.int64(0), space.size)
    while place >= 0:
        count, area, flags = take_region(words, space.shape[1], place, runs)
        carries_on = runs[0, 0] < 2 * width
        large_enough = area >= (least_areas[1] if flags & SURE else least_areas[0])
        for run in range(count if carries_on or large_enough else 0):
            line = np.uint32(runs[run, 0] // width)
            if 1 < line <= len(labels):
                at_row, start = np.uint64(line - 1), np.uint64(line * width)
                for at in range(runs[run, 0] - start, runs[run, 1] - start):
                    labels[at_row, at] = flags & KIND
        place = next_seed(words, place, space.size)


class Growth:
    def __init__(self, width: int) -> None:
        self._space = Space(ROWS + 1, width)

    def grow(self, marks: np.ndarray, ground: np.ndarray, least_areas: tuple[float, float], labels: np.ndarray) -> None:
        """Fill all but the first row of `labels`, from ROWS rows of marks and ground.

        A region needs the first of `least_areas`, or the second if any of it is sure.
        """
        _grow(marks, ground, least_areas, self._space.marks, self._space.runs, labels)
