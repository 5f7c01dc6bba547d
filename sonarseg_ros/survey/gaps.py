"""Keeps one side's list of the stretches that were not searched, and why."""

from collections import defaultdict
from itertools import groupby
from math import hypot, isnan, nan

import numpy as np

from sonarseg_ros.core.coverage import sweep
from sonarseg_ros.core.coverage.verdicts import CAUSE, SHARE, Hindrance
from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.survey.records import Book, Gap, Spot

_LISTED_SHARE, _STILL_LISTED_SHARE = 0.75, 0.85
_SECONDS_BETWEEN_ENTRIES = 10.0
_LONGEST_CHORD = 30.0
"""Seconds. Over more the vehicle may have turned, so its speed tells how far it went."""
_BY_STAMPS = {sweep.LOST_PINGS: "lost pings", sweep.SILENCE: "silence"}


class Gaps:
    def __init__(self, side: Side, book: Book) -> None:
        self.last = Spot()
        """Where the last labelled row was, or else where the side should have begun."""
        self.rows = 0
        self._side, self._book = side, book
        self._period = self._speed = nan
        self._reasons: dict[int, list[str]] = defaultdict(list)
        self._open: dict[tuple[str, bool], tuple[int, Spot, int, Spot, float]] = {}
        self._silence: Gap | None = None

    def interrupt(self, row: int, reason: str) -> None:
        """Pings are missing before this row."""
        if reason not in (reasons := self._reasons[max(row, self.rows)]):
            reasons.append(reason)

    def expects_gap(self, rows: int) -> bool:
        return any(row <= self.rows + rows for row in self._reasons)

    def add(self, block: Block, notes: np.ndarray, noted: bool, share: float, period: float) -> None:
        """`notes`, `noted` and `share` are the sweep's."""
        count, first = len(notes), block.first_ping

        def spot(index: int) -> Spot:
            return Spot(float(block.times[index]), block.poses[index], notes[index, 0]) if index >= 0 else self.last

        self._period = period
        if (seconds := block.times[-1] - block.times[0]) > 0:
            self._speed = (notes[-1, 0] - notes[0, 0]) / seconds or nan
        if not self.rows and spot(0).time > self.last.time + sweep.SHORTEST_SILENCE and not self._reasons.get(0):
            self.interrupt(0, "silence")
        if self._silence:  # It is entered again below, unless the pings were only held up.
            self._silence.share = 1.0
            self._book.add_gap(self._silence)
            self._silence = None
        if noted or self._reasons:
            missing = {int(index): [_BY_STAMPS[notes[index, 1]]] for index in np.flatnonzero(notes[:, 1])}
            for row in [row for row in self._reasons if row < first + count]:
                missing[max(row - first, 0)] = self._reasons.pop(row)
            for index, reasons in missing.items():
                for reason in reasons:
                    self._book.add_gap(self._missing(first + index, spot(index - 1), spot(index), reason))
        start = 0
        for cause, run in groupby(notes[:, 2].tolist() if noted else ()):
            end = start + len(list(run))
            if cause:
                self._extend(Hindrance(int(cause)), 0.0, first + start, spot(start), first + end, spot(end - 1))
            start = end
        if share < (_STILL_LISTED_SHARE if any(partly for _, partly in self._open) else _LISTED_SHARE):
            verdicts = block.verdicts[block.searched]
            cause = np.bincount(verdicts[:, CAUSE].astype(int), 1 - verdicts[:, SHARE]).argmax()
            self._extend(Hindrance(int(cause)), share, first, spot(0), first + count, spot(count - 1))
        self.rows, self.last = first + count, spot(count - 1)
        for key in [key for key, stretch in self._open.items() if stretch[2] < self.rows]:
            self._enter(key)
            del self._open[key]

    def note_silence(self, now: Spot, is_final: bool) -> None:
        """The line has gone on until `now` without this side, whose pings may never come back to close the gap."""
        since, patience = self.last.time, max(sweep.SHORTEST_SILENCE, sweep.SILENT_PERIODS * self._period)
        if not is_final:
            since, patience = self._silence.end if self._silence else since, max(_SECONDS_BETWEEN_ENTRIES, patience)
        if now.time > since + patience or (is_final and not self.rows):
            reason = "silence" if self.rows else "missing side"
            self._silence = self._missing(self.rows, self.last, now, reason)
            self._book.add_gap(self._silence)

    def enter_open(self) -> None:
        for key in self._open:
            self._enter(key)

    def close(self) -> None:
        self.enter_open()
        for reason in (reason for reasons in self._reasons.values() for reason in reasons if reason != "inactive"):
            if self.rows or reason != "restart":
                self._book.add_gap(self._missing(self.rows, self.last, Spot(), reason))
        self._reasons.clear()

    def _extend(self, cause: Hindrance, share: float, first: int, start: Spot, end_row: int, end: Spot) -> None:
        key, searched = (cause.words, share > 0), share * (end_row - first)
        if (known := self._open.get(key)) and known[2] == first:
            first, start, searched = known[0], known[1], known[4] + searched
        elif known:
            self._enter(key)
        self._open[key] = first, start, end_row, end, searched

    def _enter(self, key: tuple[str, bool]) -> None:
        first, start, end_row, end, searched = self._open[key]
        length = (end.odometer - start.odometer) * (end_row - first) / max(end_row - first - 1, 1)
        gap = Gap(self._side, first, end_row - 1, start.time, end.time, key[0], share=searched / (end_row - first))
        gap.length = length if start.pose or end.pose else self._speed * (end.time - start.time)
        gap.start_place, gap.end_place = start.place(), end.place()
        self._book.add_gap(gap)

    def _missing(self, row: int, start: Spot, end: Spot, reason: str) -> Gap:
        seconds = end.time - start.time
        length = hypot(end.pose.x - start.pose.x, end.pose.y - start.pose.y) if start.pose and end.pose else nan
        if isnan(length) or (seconds > _LONGEST_CHORD and self._speed * seconds > length):
            length = self._speed * seconds
        missed = max(round(pings) - 1, 0) if abs(pings := seconds / self._period) < 1e12 else 0
        return Gap(
            self._side, row, row - 1, start.time, end.time, reason, length, start.place(), end.place(), 0, missed
        )
