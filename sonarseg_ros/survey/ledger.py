"""One side's account of its search. Ground is claimed only once every contact on it is in the book."""

from collections import deque
from itertools import groupby
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.coverage import sweep
from sonarseg_ros.core.coverage.verdicts import MOST_SPANS
from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.rows import BLOCK
from sonarseg_ros.core.types import Block, Contact, Side
from sonarseg_ros.survey.gaps import Gaps
from sonarseg_ros.survey.records import Book, Spot, Swath

_ROWS_BETWEEN_ENTRIES = 128
_NO_POSE = (nan,) * 4
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class _Swept(NamedTuple):
    end_row: int
    spot: Spot
    pieces: np.ndarray
    datum: Datum | None
    contacts: list[Contact]


class Ledger:
    def __init__(self, side: Side, book: Book) -> None:
        self.gaps = Gaps(side, book)
        self.lost = 0
        """Pings that the stamps show to be missing for no known reason."""
        self._side, self._book = side, book
        self._state = sweep.new_state()
        self._unclaimed: deque[_Swept] = deque()
        self._claimed = 0, Spot()
        self._track, self._notes = np.empty((BLOCK, sweep.ALTITUDE + 1)), np.empty((BLOCK, 3))
        self._pieces = np.empty((MOST_SPANS * (BLOCK + 1), sweep.PIECE))

    def add(self, block: Block, object_size: float) -> None:
        rows, state = len(block.times), self._state
        track, notes, poses = self._track[:rows], self._notes[:rows], block.poses
        track[:, sweep.TIME], track[:, sweep.ALTITUDE] = block.times, block.altitudes
        placed = next(filter(None, reversed(poses)), None)
        track[:, sweep.X : sweep.ALTITUDE] = (
            [(p.x, p.y, p.pitch, p.yaw) if p else _NO_POSE for p in poses] if placed else nan
        )
        spacing, sign = object_size / 2, float(self._side.sign)
        count, noted, share = sweep.sweep(track, block.verdicts, spacing, sign, state, notes, self._pieces)
        if state[sweep.LOST]:
            self.lost += 0 if self.gaps.expects_gap(rows) else int(state[sweep.LOST])
            state[sweep.LOST] = 0
        self.gaps.add(block, notes, noted, share, float(state[sweep.PERIOD]))
        pieces = self._pieces[: count if block.resolution > 0 else 0].copy()
        self._unclaimed.append(_Swept(self.gaps.rows, self.gaps.last, pieces, placed and placed.datum, block.contacts))
        settled = self.gaps.rows - block.unsettled
        if settled >= self._claimed[0] + (_ROWS_BETWEEN_ENTRIES if self._claimed[0] else 1):
            self.claim(settled, object_size)

    def claim(self, rows: int, object_size: float) -> None:
        """No contact is still to come from before this row. A crash then hides at most the rows since."""
        settled = []
        while self._unclaimed and self._unclaimed[0].end_row <= rows:
            settled.append(self._unclaimed.popleft())
        for datum, run in groupby(settled, lambda swept: swept.datum):
            alike = list(run)
            found = [_around(contact, object_size) for swept in alike for contact in swept.contacts]
            quads = np.vstack([self._quads(np.concatenate([swept.pieces for swept in alike])), *filter(len, found)])
            if len(quads):
                self._book.add_swath(Swath(self._side, quads, datum))
        if settled:
            self.gaps.enter_open()
            self._claimed = settled[-1].end_row, settled[-1].spot
            self._book.add_progress(self._side, *self._claimed)

    def start_anew(self) -> None:
        """The next row has nothing to do with the last."""
        self._state, self.gaps.last = sweep.new_state(), Spot()

    def forfeit(self, rows: int, reason: str) -> None:
        """What was not yet claimed never will be, and the next row is this one."""
        self._unclaimed.clear()
        self._state, self.gaps.rows, self.gaps.last = sweep.new_state(), rows, self._claimed[1]
        self.gaps.interrupt(rows, reason)

    def _quads(self, pieces: np.ndarray) -> np.ndarray:
        ends = pieces[:, :-2].reshape(-1, 2, sweep.ALTITUDE + 1)[:, (0, 0, 1, 1)]
        x, y, pitch, yaw = np.moveaxis(ends[..., sweep.X : sweep.ALTITUDE], -1, 0)
        quads, altitudes = np.empty((len(pieces), 9)), ends[:, -1:, sweep.ALTITUDE]
        quads[:, 1::2], quads[:, 2::2] = seabed_point(
            x, y, pitch, yaw, altitudes, pieces[:, (-2, -1, -1, -2)], self._side
        )
        quads[:, 0] = ends[:, -1, sweep.TIME]
        return quads


def _around(contact: Contact, object_size: float) -> np.ndarray:
    """Whatever hindered the sonar there, whoever goes to a contact will see what lies right beside it."""
    corners = _SQUARE * 1.25 * object_size + contact.position[:2]
    return np.append(contact.time, corners) if isfinite(corners.sum()) else np.empty(0)
