"""Bottom tracking: the cheapest path through the strips along something that looks like the first return."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIPS
from sonarseg_ros.core.medians import fill_gaps

_BIN = 4
_STEP_COST = 0.25
_JUMP_COST = 8.0
_REVISED_STRIPS = 2 * STRIPS


@kernel
def _score(root: np.ndarray, score: np.ndarray, rise: np.ndarray) -> None:
    bins = len(score)
    profile = np.empty(bins, np.float32)
    for index in range(bins):
        profile[index] = 2 * np.log(
            root[4 * index] + root[4 * index + 1] + root[4 * index + 2] + root[4 * index + 3] + np.float32(4e-4)
        )
    score[:] = 0
    rise[:] = 0
    if not fill_gaps(profile):
        return
    seen = 0.0
    for j in range(2, bins - 8):
        e = (profile[j] + profile[j + 1] - profile[j - 1] - profile[j - 2]) / 2
        s = profile[j + 1 : j + 8].min() - profile[max(j - 4, 0) : j].mean()
        rise[j] = s
        score[j] = 3 * e / (abs(e) + 0.3) + 2 * s / (abs(s) + 0.3) - 2 * j / bins - 2 * seen
        seen = max(seen, rise[max(j - 4, 0)] / (abs(rise[max(j - 4, 0)]) + 0.5))


@kernel
def _advance(total: np.ndarray, score: np.ndarray, came_from: np.ndarray) -> None:
    """One Viterbi step. A cost that is linear in the move needs only a sweep each way."""
    best = np.argmax(total)
    peak = total[best]
    for index in range(len(total)):
        total[index] -= peak
        came_from[index] = index
        if total[index] < -_JUMP_COST:
            total[index], came_from[index] = -_JUMP_COST, best
    for index in range(1, len(total)):
        if total[index - 1] - _STEP_COST > total[index]:
            total[index], came_from[index] = total[index - 1] - _STEP_COST, came_from[index - 1]
    for index in range(len(total) - 2, -1, -1):
        if total[index + 1] - _STEP_COST > total[index]:
            total[index], came_from[index] = total[index + 1] - _STEP_COST, came_from[index + 1]
    for index in range(len(total)):
        total[index] += score[index]


@kernel
def _track(roots, count, altimeter, total, came_from, rises, cells, locked):
    score = np.empty(len(total), np.float32)
    for strip in range(count - STRIPS, count):
        slot = strip % RECENT_STRIPS
        _score(roots[slot], score, rises[slot])
        _advance(total, score, came_from[slot])
    index = np.argmax(total)
    rise = 0.0
    for strip in range(count - 1, max(count - 1 - _REVISED_STRIPS, -1), -1):
        slot = strip % RECENT_STRIPS
        cells[slot] = index * _BIN
        index = came_from[slot, index]
    locked[:] = True


class BottomTracker:
    def __init__(self, width: int) -> None:
        bins = width // _BIN
        self.cells = np.zeros(RECENT_STRIPS, np.float32)
        self.locked = np.zeros(RECENT_STRIPS, np.bool_)
        self._total = np.zeros(bins, np.float32)
        self._came_from = np.zeros((RECENT_STRIPS, bins), np.int32)
        self._rises = np.zeros((RECENT_STRIPS, bins), np.float32)

    def update(self, roots: np.ndarray, count: int, altimeter: float) -> None:
        _track(roots, count, altimeter, self._total, self._came_from, self._rises, self.cells, self.locked)
