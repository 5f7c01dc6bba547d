"""Runs the CNN on a thread of its own, so that it never delays the labels."""

import os
from collections import deque
from itertools import groupby
from queue import SimpleQueue
from threading import Thread, get_native_id
from typing import NamedTuple

import numpy as np

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.cnn.stream import ClassBlock, ClassStream
from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.messages.results import image_fields, label_info_fields
from sonarseg_ros.nodes.backlog import Arrival
from sonarseg_ros.nodes.outputs import Outputs

_BATCH = 32
_MOST_WAITING = 4096
_MOST_BYTES = 128e6
_NICENESS = 10


class _Batch(NamedTuple):
    side: Side
    first_row: int
    arrivals: list[Arrival]
    ends_line: bool


class Classifier:
    """Publishes classes, and leaves them in `results` for the thread that feeds it."""

    def __init__(self, model: Model, outputs: Outputs) -> None:
        self.class_names = model.class_names
        self.results: deque[tuple[Side, list[ClassBlock], bool]] = deque()
        """Each with whether it ends a line."""
        self.failure = ""
        self.shed = 0
        """Pings that got no classes for want of time."""
        self._outputs = outputs
        self._streams = {side: ClassStream(model) for side in Side}
        self._unclassified: dict[Side, deque[tuple[int, Fields]]] = {side: deque() for side in Side}
        self._gathering: dict[Side, _Batch] = {}
        self._batches: SimpleQueue[_Batch | None] = SimpleQueue()
        self._waiting: deque[int] = deque()  # The bytes of each ping that is queued.
        self._shedding = False
        outputs.send("class_info", label_info_fields(enumerate(model.class_names)))

    @property
    def fullness(self) -> float:
        sizes = self._waiting.copy()
        return max(len(sizes) / _MOST_WAITING, sum(sizes) / _MOST_BYTES)

    def start(self) -> None:
        self._thread = Thread(target=self._run, name="cnn", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Returns once all that is queued has been classified."""
        self._batches.put(None)
        self._thread.join()

    def add(self, row: int, arrival: Arrival, load: float) -> None:
        """`load` is the fullness of the pings' own backlog, to which the CNN gives way."""
        batch = self._gathering.setdefault(arrival.side, _Batch(arrival.side, row, [], False))
        batch.arrivals.append(arrival)
        if len(batch.arrivals) == _BATCH:
            # Once behind, catch up well: each restart costs a whole window.
            self._shedding = max(2 * load, self.fullness) >= (0.5 if self._shedding else 1)
            if self._shedding:
                self.shed += len(batch.arrivals)
                batch.arrivals.clear()
            self._hand_over(arrival.side, ends_line=self._shedding)

    def end_line(self, side: Side) -> None:
        self._hand_over(side, ends_line=True)

    def _hand_over(self, side: Side, ends_line: bool) -> None:
        batch = self._gathering.pop(side, _Batch(side, 0, [], True))
        if not self.failure:
            self._waiting.extend(arrival.ping.samples.nbytes for arrival in batch.arrivals)
            self._batches.put(batch._replace(ends_line=ends_line))

    def _run(self) -> None:
        os.setpriority(os.PRIO_PROCESS, get_native_id(), max(os.getpriority(os.PRIO_PROCESS, 0), _NICENESS))
        while batch := self._batches.get():
            try:
                if not self.failure:
                    self._classify(batch)
            except Exception as error:
                self.failure = f"{type(error).__name__}: {error}"
            for _ in batch.arrivals:
                self._waiting.popleft()

    def _classify(self, batch: _Batch) -> None:
        stream, unclassified = self._streams[batch.side], self._unclassified[batch.side]
        pings = [np.atleast_2d(arrival.ping.samples) for arrival in batch.arrivals]
        headers = [arrival.header for arrival, rows in zip(batch.arrivals, pings, strict=True) for _ in rows]
        unclassified.extend(enumerate(headers, batch.first_row))
        blocks = []
        for _, alike in groupby(pings, lambda rows: rows.shape[1]):
            blocks += stream.push(np.concatenate(list(alike)))
        if batch.ends_line:
            blocks += stream.flush()
        for block in blocks:
            rows = [unclassified.popleft() for _ in block.classes]
            block.first_ping, header = rows[0]
            self._outputs.send(f"{batch.side.value}/classes", image_fields(block.classes, header))
        self.results.append((batch.side, blocks, batch.ends_line))
