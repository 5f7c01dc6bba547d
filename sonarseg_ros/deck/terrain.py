"""The CNN's part in a line: class strips, and the terrain around each contact."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.cnn.stream import ClassBlock, ClassStream
from sonarseg_ros.cnn.tagging import MARGIN, terrain_around
from sonarseg_ros.core.grid import HISTORY_ROWS
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.files.strips import StripWriter


class Terrain:
    def __init__(self, model: Model, folder: Path) -> None:
        self._names = model.class_names
        self._streams = {side: ClassStream(model) for side in Side}
        self._recent: dict[Side, deque[ClassBlock]] = {side: deque() for side in Side}
        self._untagged: dict[Side, list[Contact]] = {side: [] for side in Side}
        self._strips = StripWriter(folder)

    def push(self, side: Side, samples: np.ndarray) -> None:
        """The contacts that close in these rows must have been given to `tag` first."""
        self._take(side, self._streams[side].push(samples), reach=MARGIN)

    def tag(self, contact: Contact) -> None:
        """Its terrain is filled in once the classes have caught up."""
        self._untagged[contact.side].append(contact)

    def end_line(self, side: Side) -> None:
        self._take(side, self._streams[side].flush(), reach=0)

    def close(self) -> None:
        self._strips.close()

    def _take(self, side: Side, blocks: list[ClassBlock], reach: int) -> None:
        recent = self._recent[side]
        for block in blocks:
            self._strips.add(side, block.first_ping, block.classes)
            recent.append(block)
        if not recent:
            return
        end, waiting = recent[-1].first_ping + len(recent[-1].classes), []
        for contact in self._untagged[side]:
            if contact.last_ping + reach < end:
                contact.terrain = terrain_around(contact, recent, self._names)
            else:
                waiting.append(contact)
        self._untagged[side] = waiting
        while recent[0].first_ping + len(recent[0].classes) < end - HISTORY_ROWS:
            recent.popleft()


def class_strips(folder: Path) -> Iterator[tuple[Side, int, np.ndarray]]:
    for path in folder.glob("*.png"):
        side, first_ping = path.stem.split("_")
        yield Side(side), int(first_ping), np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE))
