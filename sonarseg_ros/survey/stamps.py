"""Tells a clock that has jumped back, which starts a new line, from one stray stamp."""

from collections.abc import Iterator
from math import isnan, nan

from sonarseg_ros.core.coverage.sweep import SHORTEST_SILENCE
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.survey.rows import Rows

Runs = Iterator[tuple[bool, Rows]]
"""Each with whether it starts a new line."""


class Stamps:
    """One side's. A ping whose stamp leaps waits for the next, however the pings are batched."""

    def __init__(self) -> None:
        self.last = nan
        self._held: Rows | None = None

    def sort(self, rows: Rows) -> Runs:
        times, start = rows.times.tolist(), 0
        yield from self.release(times[0])
        for index, time in enumerate(times):
            if time < self.last - JUMP or time > self.last + SHORTEST_SILENCE:
                if start < index:
                    yield False, rows.part(start, index)
                self._held, start = rows.part(index, index + 1), index + 1
                if start < len(times):
                    yield from self.release(times[start])
            elif not isnan(time):
                self.last = time
        if start < len(times):
            yield False, rows.part(start, len(times)) if start else rows

    def release(self, following: float = nan) -> Runs:
        """The waiting ping, if any, given the time of the one that follows it."""
        if held := self._held:
            self._held, time = None, float(held.times[0])
            if following >= self.last - JUMP and (time < self.last or following < time - JUMP):
                time = (self.last + following) / 2
                held.times = held.times * 0 + time
            is_new, self.last = time < self.last - JUMP, time
            yield is_new, held
