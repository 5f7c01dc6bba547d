"""Follows the verdicts along the track: which pings lie close enough together, and what they swept between them."""

import numpy as np

from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.coverage.verdicts import (
    CAUSE,
    COLUMNS,
    FROZEN,
    NO_DATA,
    NO_POSITION,
    NONE,
    SHARE,
    SPANS,
    SPARSE,
)
from sonarseg_ros.core.rows import TILE

SHORTEST_SILENCE, SILENT_PERIODS = 2.0, 5
_BUNCHED = 0.005
"""Seconds. Stamps this close are those of one ping's beams, or of a driver that stamps many pings at once."""
_USUAL_SPEED, _USUAL_PERIOD = 1.5, 0.1
"""These stand in for navigation and for stamps."""

JOINED, LOST_PINGS, SILENCE = range(3)
"""What lies before a row."""
TIME, X, Y, PITCH, YAW, ALTITUDE = range(6)
"""The columns of a track. A piece has them for its start and for its end, and then the slant ranges of its span."""
_TRACK = ALTITUDE + 1
PIECE = 2 * _TRACK + 2
# The state begins with the track of the last row that had live samples.
PERIOD, ODOMETER, LOST, _STAMP, _BUNCH, _STEP, _STEP_BEFORE, _SKIPPED, _PLACED_X, _PLACED_Y = range(_TRACK, _TRACK + 10)


def new_state() -> np.ndarray:
    state = np.full(_PLACED_Y + 1, np.nan)
    state[[ODOMETER, LOST, _BUNCH, _SKIPPED]] = 0
    return state


@helper
def _time_step(time: float, state: np.ndarray) -> tuple[int, float]:
    """What the stamps say lies before this row, and how many rows the step from the one before stands for."""
    time = time or np.nan  # Zero is a stamp that was never set.
    elapsed, state[_STAMP], state[_BUNCH] = time - state[_STAMP], time, state[_BUNCH] + 1
    if abs(elapsed) <= _BUNCHED:
        return JOINED, 0.0
    rows, period, state[_BUNCH] = state[_BUNCH], state[PERIOD], 0
    if not elapsed > 0:
        return JOINED, 1.0
    step, before = elapsed / rows, state[_STEP]
    # A late stamp is followed by a short step, and a slower rate by long ones. Only a loss is long on its own.
    if 1.6 * step < before < SHORTEST_SILENCE and before + step > 2.4 * max(period, state[_STEP_BEFORE]):
        state[LOST] += round(before / step) - 1
    state[_STEP], state[_STEP_BEFORE] = step, before
    state[PERIOD] = period + (min(max(step, period / 2), 2 * period) - period) / 5 if period > 0 else step
    if elapsed > SHORTEST_SILENCE and not step < SILENT_PERIODS * period:
        return SILENCE, rows
    return LOST_PINGS if step > 1.5 * period else JOINED, rows


@helper
def _distance(row: np.ndarray, state: np.ndarray) -> float:
    """From the last live row."""
    distance = np.hypot(row[X] - state[X], row[Y] - state[Y])
    seconds = abs(row[TIME] - state[TIME]) if row[TIME] * state[TIME] > 0 else _USUAL_PERIOD * (state[_SKIPPED] + 1)
    return distance if distance == distance else _USUAL_SPEED * seconds


@helper
def _close(start: np.ndarray, end: np.ndarray, verdict: np.ndarray, room: float, sign: float, out: np.ndarray) -> int:
    """Write a piece for each span. In a turn they end where the pings have swept more than `room` between them."""
    advance = np.hypot(end[X] - start[X], end[Y] - start[Y])
    outward = sign * ((start[YAW] - end[YAW] + np.pi) % (2 * np.pi) - np.pi)
    farthest, count = np.hypot((room - (advance if outward > 0 else -advance)) / abs(outward), end[ALTITUDE]), 0
    for span in range(SPANS, COLUMNS if room and advance + end[ALTITUDE] < np.inf else 0, 2):
        far = farthest if farthest < verdict[span + 1] else verdict[span + 1]
        if far > verdict[span]:
            for column in range(_TRACK):
                out[count, column], out[count, _TRACK + column] = start[column], end[column]
            out[count, -2], out[count, -1], count = verdict[span], far, count + 1
    return count


@helper
def _take(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(_TRACK):
        target[column] = source[column]


@kernel
def sweep(
    track: np.ndarray,
    verdicts: np.ndarray,
    spacing: float,
    sign: float,
    state: np.ndarray,
    notes: np.ndarray,
    pieces: np.ndarray,
) -> tuple[int, bool, float]:
    """`notes` gets each row's odometer, what lies before it, and what hindered all of it.

    A ping without live samples counts as a missing one. Returns the count of pieces, whether any row has a note, and
    the mean share that was searched.
    """
    start, count, room, last, noted, shares, searched = state[:_TRACK].copy(), 0, 0.0, 0, False, 0.0, 0
    for index in range(len(track)):
        row, verdict = track[index], verdicts[index]
        before, rows = _time_step(row[TIME], state)
        cause, close = int(verdict[CAUSE]) if verdict[SHARE] == 0 else NONE, True
        if state[_SKIPPED] or state[TIME] == state[TIME] or state[X] == state[X]:
            close = _distance(row, state) <= spacing * max(rows, 1.0)
        if row[X] == row[X]:
            moved = np.hypot(row[X] - state[_PLACED_X], row[Y] - state[_PLACED_Y])
            state[ODOMETER] += moved if moved == moved else 0.0
            state[_PLACED_X], state[_PLACED_Y] = row[X], row[Y]
        elif state[_PLACED_X] == state[_PLACED_X]:
            cause = cause or NO_POSITION
        before = JOINED if close and before == LOST_PINGS else before
        if cause in (NO_DATA, FROZEN):
            state[_SKIPPED], cause = state[_SKIPPED] + 1, NONE if close else cause
        else:
            joined = close and before == JOINED
            cause = cause or (NONE if close or before or state[_SKIPPED] else SPARSE)
            changed = index - last >= TILE or row[X] != row[X]
            for column in range(SPANS, COLUMNS):
                changed |= verdict[column] != verdicts[last, column]
            if changed or not joined:
                count += _close(start, state, verdicts[last], room, sign, pieces[count:])
                _take(state if joined and state[X] == state[X] else row, start)
                room, last = 0.0, index
            room += spacing * rows * joined
            _take(row, state)
            state[_SKIPPED] = 0
            shares, searched = shares + verdict[SHARE], searched + (verdict[SHARE] > 0)
        notes[index, 0], notes[index, 1], notes[index, 2] = state[ODOMETER], before, cause
        noted |= before + cause > 0
    count += _close(start, state, verdicts[last], room, sign, pieces[count:])
    return count, noted, shares / searched if searched else 1.0
