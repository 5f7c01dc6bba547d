"""Completes highlights. A body echoes in patches, and its dim parts show mostly by where they lie."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, DARK, DIM, GROWN, HISTORY_ROWS

WIDEST_DIM_PART = 20
"""Cells."""
_ROWS, _CELLS = 7, 9
# All in the level picture, where 128 is the background. The bounds keep a gap or a glint from outweighing the rest.
_DIMMEST, _BRIGHTEST = 134, 169
_NEEDED, _BEFORE_SHADOW, _BEHIND_HIGHLIGHT = 162, 14, 10
# A cell's own level counts as this many of its neighbours', which keeps sharp edges sharp.
_OWN_WEIGHT = 8


@kernel
def _place_bonus(mark: np.ndarray, flags: np.ndarray, spare: np.ndarray) -> None:
    """Leave in `spare` what each cell gains from a shadow just beyond it, and a highlight just before it."""
    lead = WIDEST_DIM_PART - 1
    count, late = len(mark) + lead, flags[lead:]
    flags[: count + 8] = 0
    for cell in range(len(mark)):
        late[cell] = BRIGHT if mark[cell] & (BRIGHT | GROWN) == BRIGHT | GROWN else 0
    for cell in range(len(mark)):
        flags[cell] |= DARK if mark[cell] & (DARK | GROWN) == DARK | GROWN else 0
    for shift in (1, 2, 4, 8, 4):  # These add up to the lead.
        ahead = flags[shift:]
        for cell in range(count):
            spare[cell] = ahead[cell]
        for cell in range(count):
            flags[cell] |= spare[cell]
    for cell in range(len(mark)):
        spare[cell] = (_BEFORE_SHADOW if flags[cell] & DARK else 0) + (_BEHIND_HIGHLIGHT if flags[cell] & BRIGHT else 0)


@kernel
def _complete_row(
    mark: np.ndarray, level: np.ndarray, row: int, left: int, bonus: np.ndarray, sums: np.ndarray
) -> None:
    """`mark` is the part of that row from cell `left` on."""
    sums[: len(mark) + _CELLS] = 0
    columns = sums[_CELLS // 2 :]
    for other in range(row - _ROWS // 2, row + _ROWS // 2 + 1):
        grey = level[other % HISTORY_ROWS, left:]
        for cell in range(len(mark)):
            columns[cell] += np.uint8(min(max(grey[cell], np.uint8(_DIMMEST)), np.uint8(_BRIGHTEST)) - _DIMMEST)
    own = level[row % HISTORY_ROWS, left:]
    for cell in range(len(mark)):
        total = np.int16(0)
        for shift in range(_CELLS):
            total = np.int16(total + sums[cell + shift])
        support = np.int16(
            total + _ROWS * _CELLS * (bonus[cell] + _DIMMEST - _NEEDED) + _OWN_WEIGHT * (own[cell] - 128)
        )
        mark[cell] = BRIGHT | GROWN | DIM if (support > 0) & (mark[cell] < GROWN) else mark[cell]


@kernel
def complete_bodies(marks: np.ndarray, level: np.ndarray, end: int) -> None:
    """In the block of rows before `end`, label the somewhat bright cells behind a highlight or before a shadow."""
    words, grown, margin = marks.view(np.uint64), np.uint64(0x0101010101010101 * GROWN), -(-WIDEST_DIM_PART // 8)
    room = marks.shape[1] + 2 * WIDEST_DIM_PART
    flags, bonus, sums = np.empty(room, np.uint8), np.empty(room, np.uint8), np.empty(room, np.int16)
    for row in range(max(end - BLOCK, 0), end):
        slot, first, last = row % HISTORY_ROWS, -1, -1
        for word in range(words.shape[1] + 1):  # Eight cells at once.
            if word < words.shape[1] and words[slot, word] & grown:
                first, last = word if first < 0 else first, word
            elif first >= 0 and (word == words.shape[1] or word - last > 2 * margin):
                left, first = 8 * max(first - margin, 0), -1
                mark = marks[slot, left : 8 * (last + 1 + margin)]
                _place_bonus(mark, flags, bonus)
                _complete_row(mark, level, row, left, bonus, sums)
