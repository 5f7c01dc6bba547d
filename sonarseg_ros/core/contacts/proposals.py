"""Joins the patches that deserve a look into proposals, and gives each out when it ends."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ZERO, f32, greater, lesser
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.regions import SEED, Space, next_seed, take_region
from sonarseg_ros.core.rows import LONGEST_PIECE, PATCH, PATCHES, History

_LONGEST = LONGEST_PIECE // PATCH
_EDGE = np.float32(-1)
"""The log odds at which a proposal ends. It is just below the least that any sensitivity reports."""
_STANDS_OUT = 1.0
"""A small object this far above the cut is proposed on its own, if doubtful ground around it sinks their proposal."""


class Proposal(NamedTuple):
    first_row: int
    spans: np.ndarray
    """For each PATCH rows, the first cell and the end."""
    log_odds: float
    continues: bool


@helper
def _log_odds(odds: np.ndarray, runs: np.ndarray, width: int) -> float:
    """The mean of the patches above the region's mean. Its peak would favour large regions by chance."""
    peak, mean = -INF, -INF
    for _ in range(2):
        total, count = ZERO, 0
        for run in range(len(runs)):
            row, left = runs[run, 0] // width - 1, runs[run, 0] % width
            for patch in range(left, left + np.int64(runs[run, 1] - runs[run, 0])):
                value = odds[row, patch]
                peak, total, count = (
                    greater(value, peak),
                    total + (value if value >= mean else ZERO),
                    count + (value >= mean),
                )
        mean = lesser(total / f32(count), peak)
    return mean


@kernel
def _close(
    odds: np.ndarray, least: float, space: np.ndarray, runs: np.ndarray, spans: np.ndarray, found: np.ndarray
) -> tuple[int, int]:
    """Erase the regions that have ended, and list those whose log odds reach `least`, until `spans` is full.

    A row of `found` has the first row, count of rows, log odds, and whether it continues.
    Returns their count, and the first row that still matters.
    """
    last, oldest, count, used, width = len(odds) - 1, len(odds), 0, 0, space.shape[1]
    patches = odds.shape[1] // 2
    for row in range(len(odds)):
        values, marks = odds[row, :patches], space[row + 1]
        for patch in range(len(values)):
            marks[patch] = (1 | SEED) if values[patch] > _EDGE else 0
    words, end = space.reshape(space.size).view(np.uint64), (len(odds) + 1) * width
    place = next_seed(words, np.int64(0), end)
    while place >= 0:
        length, top, foot = take_region(words, width, place, runs)[0], place // width - 1, 0
        for run in range(length):
            foot = max(foot, runs[run, 0])
        foot = foot // width - 1
        if (foot == last and foot - top < _LONGEST) or used + foot - top >= len(spans):
            oldest = min(oldest, top)
        else:
            log_odds = _log_odds(odds, runs[:length], width)
            kept = least + _STANDS_OUT if log_odds < least else INF
            for row in range(used, used + foot - top + 1):
                spans[row, 0], spans[row, 1] = PATCH * patches, 0
            for run in range(length):
                row, left = runs[run, 0] // width - 1, runs[run, 0] % width
                right, span = left + np.int64(runs[run, 1] - runs[run, 0]), spans[used + row - top]
                span[0], span[1] = min(span[0], PATCH * left), max(span[1], PATCH * right)
                for patch in range(left, right):
                    small = odds[row, patches + patch]
                    odds[row, patch], oldest = (small, min(oldest, row)) if small > kept else (-INF, oldest)
            if log_odds >= least:
                entry = found[count]
                entry[0], entry[1], entry[2], entry[3] = top, foot - top + 1, log_odds, foot == last
                count, used = count + 1, used + foot - top + 1
        place = next_seed(words, place, end)
    return count, oldest


class Proposals:
    def __init__(self, width: int, lag: int) -> None:
        patches, rows = width // PATCH, _LONGEST + 2 * PATCHES
        self._odds = History(rows, -np.inf, np.float32, 2 * patches, lag // PATCH)
        self._oldest = self._odds.end
        self._space, room = Space(rows, patches), 8 * rows + PATCHES * patches
        self._spans, self._found = np.empty((room, 2), np.int32), np.empty((room, 4))

    @property
    def settled(self) -> int:
        """Every proposal that starts before this row has been given out."""
        return PATCH * self._oldest

    @property
    def empty(self) -> bool:
        return self._oldest == self._odds.end

    def add(self, log_odds: np.ndarray, least: float) -> list[Proposal]:
        """Take a block of patches. A row has the log odds of any object, and then those of a small one."""
        self._odds.append(log_odds)
        start = max(self._oldest, self._odds.end - len(self._space.marks) + 2)
        odds = self._odds.between(start, self._odds.end)
        count, oldest = _close(odds, least, self._space.marks, self._space.runs, self._spans, self._found)
        self._oldest, proposals, used = start + oldest, [], 0
        for top, rows, peak, continues in self._found[:count].tolist():
            spans, used = self._spans[used : used + int(rows)], used + int(rows)
            proposals.append(Proposal(PATCH * (start + int(top)), spans, peak, bool(continues)))
        return proposals
