"""Bottom tracking: the best path through the strips along what looks like the first return."""

from math import isnan

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ONE, ZERO, f32, greater
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.fitted import Fitted
from sonarseg_ros.core.rows import STRIPS, History
from sonarseg_ros.core.seabed.first_return import (
    BIN,
    CUES,
    PAD,
    first_cell_without_edge,
    log_profile,
    score_bins,
    sharpest_cell,
    soften,
)

REVISED_STRIPS = 2 * STRIPS
_MOVE = len(CUES)
# A clear edge scores about 10. An altimeter can settle a tie; with a step at its range, it outvotes all beyond.
_TIE, _CLEAR_EDGE = f32(2.5), f32(12)
_ALTIMETER_ERROR = 0.2
_STEADY_STRIPS = f32(4)


@helper
def _hear_altimeter(altimeter: float, steps: np.ndarray, agreement: float, score: np.ndarray) -> float:
    """Returns the new `agreement`: from 0 to 1, how steadily there has been a clean step at the altimeter's range."""
    middle, slack = f32(altimeter / BIN), f32(_ALTIMETER_ERROR * altimeter / BIN + 2)
    step, end = ZERO, min(int(middle + slack) + 1, len(score))
    for index in range(max(int(middle - slack), 0), end):
        step = greater(steps[index], step)
    agreement += (soften(step * step, f32(0.1)) - agreement) / _STEADY_STRIPS
    for index in range(len(score)):
        away = (f32(np.int32(index)) - middle) / slack
        score[index] += _TIE / (ONE + away * away) - (_CLEAR_EDGE * agreement * agreement if index >= end else ZERO)
    return agreement


@helper
def _advance(total: np.ndarray, score: np.ndarray, cost: float, adrift: bool, came_from: np.ndarray) -> None:
    """One Viterbi step. A cost that is linear in the move needs only a sweep each way."""
    top = -INF
    for index in range(len(total)):
        top = greater(total[index], top)
    # With no seabed, the path has only been following noise. It may then leap anywhere for one clear edge.
    least = top - _CLEAR_EDGE if adrift else -INF
    best, source = -INF, 0
    for index in range(len(total)):
        own = greater(total[index], least) + cost * f32(index)
        source = index if own >= best else source
        best = greater(own, best)
        total[index], came_from[index] = best - cost * f32(index), source
    best = -INF
    for index in range(len(total) - 1, -1, -1):
        own = total[index] - cost * f32(index)
        source = came_from[index] if own >= best else source
        best = greater(own, best)
        total[index], came_from[index] = best + cost * f32(index) + score[index] - top, source


@kernel
def _track(
    means: np.ndarray,
    given: tuple[float, float, bool],
    weights: np.ndarray,
    floats: np.ndarray,
    trail: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
) -> tuple[float, float, float, int]:
    """Move the path on by STRIPS, and trace it back through all of `means`.

    The rows of `floats` are the path's totals, the newest profile, and scratch. `trail` has, for each strip, where
    each bin was reached from, whether it has a clear edge, and then whether the strip has data. Returns the
    altimeter's agreement, the share of strips with a clear edge, the rise across the newest, and how many of the
    oldest lack one.
    """
    (altimeter, agreement, adrift), bins = given, means.shape[1] // BIN
    total, profile, score, scratch = floats[0, :bins], floats[1], floats[2, :bins], floats[3:]
    agreement, has_data = f32(agreement), False
    for strip in range(len(means) - STRIPS, len(means)):
        came_from, clear = trail[strip, :bins], trail[strip, bins:-1]
        trail[strip, -1] = log_profile(means[strip], profile)
        if trail[strip, -1]:
            has_data = True
            score_bins(profile, weights, score, clear, scratch)
            if 0 < altimeter < means.shape[1]:
                agreement = _hear_altimeter(altimeter, scratch[0], agreement, score)
        else:
            for index in range(bins):
                score[index], clear[index] = ZERO, 0
        _advance(total, score, weights[_MOVE], adrift, came_from)

    index, before, after = 0, ZERO, ZERO
    for other in range(bins):
        index = other if total[other] > total[index] else index
    for other in range(len(profile)):
        before += profile[other] if index <= other < index + PAD else ZERO
        after += profile[other] if other >= index + PAD else ZERO
    rise = after / (len(profile) - index - PAD) - before / PAD if has_data else np.nan
    seen = confirmed = unconfirmed = 0
    for strip in range(len(cells) - 1, -1, -1):
        cells[strip] = sharpest_cell(means[strip], index)
        seen, confirmed = seen + trail[strip, -1], confirmed + trail[strip, bins + index]
        edges[strip] = trail[strip, bins + index] or not trail[strip, -1]
        unconfirmed = 0 if trail[strip, bins + index] else unconfirmed + 1
        index = trail[strip, index]
    return agreement, confirmed / max(seen, 1), rise, unconfirmed


class BottomTracker:
    def __init__(self, width: int, fitted: Fitted) -> None:
        bins = width // BIN
        self.locked = False
        self._width = width
        self._weights = np.array([*(getattr(fitted, cue) for cue in CUES), fitted.move], f32)
        self._floats = np.zeros((5, bins + 2 * PAD), f32)
        self._trail = History(STRIPS, 0, np.int32, 2 * bins + 1)
        self._agreement = 0.5
        self._usual_rise: float | None = None
        self._doubted = False
        self._without_lock: int | None = None

    def follow(self, means: np.ndarray, altimeter: float, cells: np.ndarray, edges: np.ndarray) -> None:
        """Fill `cells` with the first cell of seabed in each strip of `means`, or the width if none is in range.

        `edges` gets 0 where a strip has data and shows no edge there. The last STRIPS are new, and any before them are
        revised. `altimeter` is in cells, or NaN.
        """
        before = self._without_lock
        self._trail.grow(STRIPS)
        given, trail = (altimeter, self._agreement, before is not None), self._trail.latest(len(means))
        found = _track(means, given, self._weights, self._floats, trail, cells, edges)
        self._agreement, confirmed, rise, unconfirmed = found
        if not isnan(rise):
            self._judge(confirmed, rise, altimeter)
        if self._without_lock is not None:
            cells[:] = self._without_lock
        elif before is not None:  # The seabed is back, but not from the first of these strips.
            cells[:unconfirmed] = before

    def _judge(self, confirmed: float, rise: float, altimeter: float) -> None:
        self.locked = confirmed > (1 / 3 if self.locked else 0.6)
        if self.locked:
            self._usual_rise = rise if self._usual_rise is None else (3 * self._usual_rise + rise) / 4
        guess = None if self.locked else self._guess(rise, altimeter)
        # One poor block on a seabed that was there is not yet its loss.
        self._without_lock = guess if self._doubted or self._usual_rise is None else None
        self._doubted = guess is not None

    def _guess(self, rise: float, altimeter: float) -> int | None:
        """Where the seabed begins when no edge shows; None to stay on the path. In doubt, keep searching."""
        if self._usual_rise is not None and rise > self._usual_rise / 4:
            return None  # A cloud hides the edge, but the seabed still echoes.
        if altimeter < self._width:
            return int(max(altimeter, 0))
        return first_cell_without_edge(self._floats[1]) if self._usual_rise is None else self._width
