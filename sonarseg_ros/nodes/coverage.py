"""Keeps the log's account of what one side searched."""

from collections import deque
from math import isnan, nan

import numpy as np

from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.files.contact_log import Gap, LogWriter

_ROWS_BETWEEN_ENTRIES = 128
_SECONDS_BETWEEN_ENTRIES = 10.0
_LONGEST_RESTART = 3600.0
"""A run that starts more seconds than this from the end of the last one is another dive."""


class Coverage:
    def __init__(self, side: Side, log: LogWriter) -> None:
        self._side, self._log = side, log
        self._last_time = self._silent_until = nan
        self._interruptions: set[str] = set()
        self._blind: Gap | None = None
        self._entered = 0
        self._unsettled: deque[tuple[int, float]] = deque()

    def interrupt(self, reason: str) -> None:
        """Pings are missing between the last one and the next."""
        self._interruptions.add(reason)

    def note_ping(self, row: int, time: float) -> None:
        if isnan(self._last_time) and abs(time - self._log.previous_time) < _LONGEST_RESTART:
            self._log.add_gap(Gap(self._side, row, row - 1, self._log.previous_time, time, "restart"))
        self._enter_interruptions(row, time)
        self._last_time = self._silent_until = time

    def note_silence(self, row: int, time: float) -> None:
        """The dive has gone on until `time` without this side. Its pings may never come back to close the gap."""
        reason = "inactive" if "inactive" in self._interruptions else "silence"
        self.interrupt(reason)
        if time > self._silent_until + _SECONDS_BETWEEN_ENTRIES:
            self._silent_until = time
            self._log.add_gap(Gap(self._side, row, row - 1, self._last_time, time, reason))

    def note_block(self, block: Block) -> None:
        for run in np.split(np.arange(len(block.searched)), np.flatnonzero(np.diff(block.searched)) + 1):
            first, last = int(run[0]), int(run[-1])
            if block.searched[first]:
                self._enter_blind_stretch()
                self._blind = None
            else:
                row, start = block.first_ping + first, block.times[first]
                self._blind = self._blind or Gap(self._side, row, row, start, start, "lost bottom")
                self._blind.last_ping, self._blind.end = block.first_ping + last, block.times[last]
        rows = block.first_ping + len(block.searched)
        # Ground is searched only once its contacts are in the log, and they come later than its labels.
        self._unsettled.append((rows, block.times[-1]))
        while self._unsettled and self._unsettled[0][0] <= rows - block.unsettled:
            settled, time = self._unsettled.popleft()
            if settled >= self._entered + _ROWS_BETWEEN_ENTRIES or not self._entered:
                self.enter_progress(settled, time)

    def enter_progress(self, rows: int, time: float) -> None:
        """A crash then hides at most the rows since."""
        self._enter_blind_stretch()
        if rows > self._entered:
            self._log.add_progress(self._side, rows, time)
            self._entered = rows

    def close(self, rows: int) -> None:
        self._interruptions -= {"silence", "inactive"}  # Every run ends in these.
        self._enter_interruptions(rows, nan)

    def _enter_blind_stretch(self) -> None:
        if self._blind:
            self._log.add_gap(self._blind)

    def _enter_interruptions(self, row: int, end: float) -> None:
        while self._interruptions:
            self._log.add_gap(Gap(self._side, row, row - 1, self._last_time, end, self._interruptions.pop()))
