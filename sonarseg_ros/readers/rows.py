"""What every reader gives: runs of pings in bulk, and an account of what it had to skip or assume."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from sonarseg_ros.core.types import Ping, Side
from sonarseg_ros.messages.config import Input, NavigationInput
from sonarseg_ros.survey.rows import Rows

BATCH_BYTES = 4 << 20
BATCH_PINGS = 1024
_SAME_SCALE = 1e-3
Item = TypeVar("Item")


class RecordingError(ValueError):
    """An input that gives nothing."""


@dataclass(frozen=True)
class ReadOptions:
    """What a file may not say for itself. The command line's options, and the node's parameters for bags."""

    crs: str | None = None
    track: Callable[[np.ndarray], np.ndarray] | None = None
    """Gives fixes with the positions of `--nav`, in degrees."""
    frequency: str = "high"
    port_order: str = "auto"
    layout: str = "auto"
    newest_first: bool = False
    negative: bool = False
    port_topic: str | None = None
    starboard_topic: str | None = None
    odom_topic: str | None = None
    altitude_topic: str | None = None
    depth_topic: str | None = None
    fix_topic: str | None = None
    input: Input = field(default_factory=Input)
    navigation: NavigationInput = field(default_factory=NavigationInput)
    datum: tuple[float, ...] = ()


Batch = list[Rows]
"""A stretch of a recording. Each side's rows are in order."""


class Skipped(NamedTuple):
    """A damaged stretch, which lay before this many pings had been read."""

    before_ping: int
    what: str


class Recording(ABC):
    """A file or bag, read as a stream. `notes` and `skipped` fill as it is read."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options
        self.notes: list[str] = []
        self.skipped: list[Skipped] = []
        self.progress = 0.0
        """The share that has been read."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    def pings(self) -> Iterator[tuple[Side, Ping]]:
        """Every ping in recorded order, with what is known of its time, scale, altitude and pose."""
        for batch in self.batches():
            yield from in_order(batch)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def in_order(batch: Batch) -> Iterator[tuple[Side, Ping]]:
    numbered = (zip(rows.order.tolist(), rows.pings(), strict=True) for rows in batch)
    return (ping for _, ping in merge(*numbered, key=itemgetter(0)))


def grouped(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """As many at a time as make a batch, in number or in bytes."""
    held, size = list[Item](), 0
    for item in items:
        held.append(item)
        size += size_of(item)
        if size >= BATCH_BYTES or len(held) >= BATCH_PINGS:
            yield held
            held, size = [], 0
    if held:
        yield held


def batched(pings: Iterable[tuple[Side, Ping]]) -> Iterator[Batch]:
    """Gather single pings into batches."""
    return map(_stacked, grouped(pings, lambda item: item[1].samples.nbytes))


def _stacked(held: list[tuple[Side, Ping]]) -> Batch:
    def form(index: int) -> tuple:
        ping = held[index][1]
        return ping.samples.shape, ping.samples.dtype, ping.resolution if ping.resolution > 0 else 0, ping.first_range

    batch = []
    for side in Side:
        for _, run in groupby((index for index, (its_side, _) in enumerate(held) if its_side is side), form):
            order = list(run)
            pings = [held[index][1] for index in order]
            rows = Rows(
                side,
                np.stack([ping.samples for ping in pings]),
                np.array(order),
                pings[0].resolution,
                pings[0].first_range,
                np.array([ping.time for ping in pings]),
                np.array([ping.altitude for ping in pings]),
                [ping.pose for ping in pings],
                pings[0].coding,
                pings[-1].mount,
            )
            batch.append(rows)
    return batch


def alike_runs(values: np.ndarray) -> Iterator[slice]:
    """Split rows of values (pings x quantities) wherever one leaves the start of its run by more than jitter."""
    start = 0
    if len(values) and (values == values[0]).all():
        yield slice(0, start := len(values))
    while start < len(values):
        alike = np.isclose(values[start:], values[start], rtol=_SAME_SCALE, atol=0, equal_nan=True).all(axis=1)
        stop = len(values) if alike.all() else start + int(alike.argmin())
        yield slice(start, stop)
        start = stop
