"""Bottom tracking: the best path through the strips along what looks like the first return."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.first_return import (
    BIN,
    first_cell_without_edge,
    log_profile,
    new_profile,
    rise_across,
    score_bins,
    sharpest_cell,
)
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIPS

_COST_OF_A_BIN = np.float32(0.6)
# Far less than a clear edge scores, so an altimeter that is wrong can only settle a tie.
_ALTIMETER_BONUS = 2.5
# With no seabed, the path has only been following noise. It may then leap anywhere for about one clear edge.
_COST_OF_A_LEAP = 12
_REVISED_STRIPS = 2 * STRIPS


@kernel
def _advance(total: np.ndarray, score: np.ndarray, came_from: np.ndarray) -> None:
    """One Viterbi step. A cost that is linear in the move needs only a sweep each way."""
    best, source = np.float32(-np.inf), 0
    for index in range(len(total)):
        best -= _COST_OF_A_BIN
        best, source = (total[index], index) if total[index] >= best else (best, source)
        total[index], came_from[index] = best, source
    best = np.float32(-np.inf)
    origin = total[0]
    for index in range(len(total) - 1, -1, -1):
        best -= _COST_OF_A_BIN
        best, source = (total[index], came_from[index]) if total[index] >= best else (best, source)
        total[index], came_from[index] = best + score[index] - origin, source


@kernel
def _track(
    roots: np.ndarray,
    count: int,
    altimeter: float,
    adrift: bool,
    total: np.ndarray,
    came_from: np.ndarray,
    clear: np.ndarray,
    present: np.ndarray,
    cells: np.ndarray,
) -> tuple[float, float, int, int]:
    """Move the path on and revise it.

    Returns the share of revised strips with a clear edge, the rise across the newest, where its seabed would
    begin if it had no edge, and how many of the oldest lack a clear edge.
    """
    bins = len(total)
    profiles, score, bonus = new_profile(bins), np.empty(bins, np.float32), np.zeros(bins, np.float32)
    if 0 < altimeter < BIN * bins:
        for index in range(bins):
            bonus[index] = _ALTIMETER_BONUS / (1 + ((BIN * index - altimeter) / (0.2 * altimeter + 2 * BIN)) ** 2)
    latest = new_profile(bins)
    latest[:] = np.nan
    for strip in range(count - STRIPS, count):
        slot = strip % RECENT_STRIPS
        present[slot] = log_profile(roots[slot], profiles)
        score[:] = 0
        if present[slot]:
            score_bins(profiles, score, clear[slot])
            score += bonus
            profiles, latest = latest, profiles
        if adrift:
            np.maximum(total, total.max() - np.float32(_COST_OF_A_LEAP), total)
        _advance(total, score, came_from[slot])
    index = int(np.argmax(total))
    rise, seen, confirmed, unconfirmed = rise_across(latest, index), 0, 0, 0
    for strip in range(count - 1, max(count - 1 - _REVISED_STRIPS, -1), -1):
        slot = strip % RECENT_STRIPS
        cells[slot] = sharpest_cell(roots[slot], index)
        seen, confirmed = seen + present[slot], confirmed + (present[slot] and clear[slot, index])
        unconfirmed = 0 if clear[slot, index] else unconfirmed + 1
        index = came_from[slot, index]
    if count == STRIPS:
        cells[STRIPS:] = cells[0]
    return confirmed / seen if seen else np.nan, rise, first_cell_without_edge(latest), unconfirmed


class BottomTracker:
    def __init__(self, width: int) -> None:
        bins = width // BIN
        self.cells = np.zeros(RECENT_STRIPS, np.float32)
        """For each strip, the first cell of seabed; the width where there is none in range."""
        self.locked = False
        self._width = width
        self._total = np.zeros(bins, np.float32)
        self._came_from = np.zeros((RECENT_STRIPS, bins), np.int32)
        self._clear = np.zeros((RECENT_STRIPS, bins), np.bool_)
        self._present = np.zeros(RECENT_STRIPS, np.bool_)
        self.usual_rise: float | None = None
        """Of the log level from water to seabed, once there has been a lock."""
        self._doubted = False
        self._without_lock: int | None = None

    def update(self, roots: np.ndarray, count: int, altimeter: float) -> None:
        """Take in the newest strips and revise those of the last block. `altimeter` is in cells, or NaN."""
        before = self._without_lock
        confirmed, rise, edgeless, unconfirmed = _track(
            roots,
            count,
            altimeter,
            before is not None,
            self._total,
            self._came_from,
            self._clear,
            self._present,
            self.cells,
        )
        if not np.isnan(rise):
            self._judge(confirmed, rise, edgeless, altimeter)
        oldest = count - min(_REVISED_STRIPS, count)
        if self._without_lock is not None:
            self.cells[np.arange(count - _REVISED_STRIPS, count) % RECENT_STRIPS] = self._without_lock
        elif before is not None:  # The seabed is back, but not from the first of these strips.
            self.cells[np.arange(oldest, oldest + unconfirmed) % RECENT_STRIPS] = before

    def _judge(self, confirmed: float, rise: float, edgeless: int, altimeter: float) -> None:
        self.locked = confirmed > (0.3 if self.locked else 0.6)
        if self.locked:
            self.usual_rise = rise if self.usual_rise is None else 0.8 * self.usual_rise + 0.2 * rise
        guess = None if self.locked else self._guess(rise, edgeless, altimeter)
        # One poor block on a seabed that was there is not yet its loss.
        self._without_lock = guess if self._doubted or self.usual_rise is None else None
        self._doubted = guess is not None

    def _guess(self, rise: float, edgeless: int, altimeter: float) -> int | None:
        """Where the seabed begins when no edge shows; None to stay on the path. In doubt, keep searching."""
        if self.usual_rise is not None and rise > self.usual_rise / 4:
            return None  # A cloud hides the edge, but the seabed still echoes.
        if altimeter < self._width:
            return int(max(altimeter, 0))
        return edgeless if self.usual_rise is None else self._width
