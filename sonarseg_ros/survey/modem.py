"""What goes into the next modem packet. Nothing is acknowledged, so what matters is sent several times."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, isfinite
from typing import NamedTuple

from sonarseg_ros.core.settings import Group, setting
from sonarseg_ros.survey.objects import Object
from sonarseg_ros.survey.packets import COUNTER_END, DIVE_END, Entry, Header, Status, choose, encode

_BEST, _NEXT_BEST = 10, 15
_ENOUGH = 4
"""Sendings. With three packets in ten lost, one object in 120 is then still unheard."""
_MOVED = 1.5
"""Steps of 0.9 m."""


@dataclass(frozen=True)
class Modem(Group):
    period: float = setting(0.0, "From one packet to the next. 0 is off.", unit="s", limits=(0.0, 3600.0), live=True)
    bytes: int = setting(32, "The most that a packet may have.", limits=(17, 2048), live=True)


class _Sent(NamedTuple):
    entry: Entry
    times: int
    counter: int


class Sender:
    def __init__(self, dive: int, counter: int = 0) -> None:
        self.counter = counter
        self._dive = dive % DIVE_END
        self._sent: dict[int, _Sent] = {}

    def next_packet(self, best_first: Sequence[Object], area: float, size: int) -> bytes:
        self.counter += 1
        header = Header(self._dive, self.counter % COUNTER_END)
        entries = [entry for entry in map(Entry.of, best_first) if isfinite(entry.north + entry.east)]
        queue = sorted((self._turn(rank, entry), entry) for rank, entry in enumerate(entries))
        if not queue or (self._times(queue[0][1]) >= _ENOUGH and self.counter % 2):
            return encode(header, Status(round(area), len(best_first)))
        chosen = choose([entry for _, entry in queue], size)
        for entry in chosen:
            times = self._times(entry)
            self._sent[entry.number] = _Sent(
                self._sent[entry.number].entry if times else entry, times + 1, self.counter
            )
        return encode(header, chosen)

    def _times(self, entry: Entry) -> int:
        """For which it has been sent as it is now."""
        sent = self._sent.get(entry.number)
        alike = sent and sent.entry.is_local == entry.is_local and sent.entry[3:] == entry[3:]
        return sent.times if sent and alike and hypot(*entry.offset_from(sent.entry)) < _MOVED else 0

    def _turn(self, rank: int, entry: Entry) -> tuple[int, ...]:
        """Unsent, changed, repeats. But a long tail of poor objects must not keep the best from being repeated."""
        sent, times = self._sent.get(entry.number), self._times(entry)
        if times >= _ENOUGH and sent:
            return 3, sent.counter + rank, rank
        tier = rank >= (_BEST if times else _NEXT_BEST)
        return tier, times, sent is not None, rank
