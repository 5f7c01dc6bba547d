"""Pings that wait their turn, in bounded memory."""

from collections import deque
from typing import NamedTuple

from sonarseg_ros.core.types import Ping, Side
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.parameters import Queue


class Arrival(NamedTuple):
    side: Side
    ping: Ping
    header: Fields
    """Kept beside the ping, whose time has too few digits to give the stamp back."""
    missing_before: tuple[str, ...] = ()
    """Why pings are missing between this side's last one and this."""


class Backlog:
    def __init__(self, limits: Queue) -> None:
        self._limits = limits
        self._waiting: deque[Arrival] = deque()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def fullness(self) -> float:
        return max(len(self._waiting) / self._limits.pings, self._bytes / (self._limits.megabytes * 1e6))

    def add(self, arrival: Arrival) -> bool:
        """False if there is no room."""
        if self.fullness >= 1:
            return False
        self._waiting.append(arrival)
        self._bytes += arrival.ping.samples.nbytes
        return True

    def pop(self) -> Arrival:
        arrival = self._waiting.popleft()
        self._bytes -= arrival.ping.samples.nbytes
        return arrival
