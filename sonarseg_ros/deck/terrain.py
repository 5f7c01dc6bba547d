"""The CNN's part in a line: class strips, and the terrain around each contact."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.cnn.stream import ClassBlock, ClassStream
from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.files.strips import StripWriter


class ClassWriter:
    def __init__(self, model: Model, folder: Path) -> None:
        self._streams = {side: ClassStream(model) for side in Side}
        self._terrains = {side: Terrain(model.class_names) for side in Side}
        self._strips = StripWriter(folder)

    def push(self, side: Side, samples: np.ndarray) -> None:
        """The contacts that close in these rows must have been given to `tag` first."""
        self._take(side, self._streams[side].push(samples), ends_line=False)

    def tag(self, contact: Contact) -> None:
        """Its terrain is filled in once the classes have caught up."""
        self._terrains[contact.side].await_tag(contact)

    def end_line(self, side: Side) -> None:
        self._take(side, self._streams[side].flush(), ends_line=True)

    def close(self) -> None:
        self._strips.close()

    def _take(self, side: Side, blocks: list[ClassBlock], ends_line: bool) -> None:
        for block in blocks:
            self._strips.add(side, block.first_ping, block.classes)
        self._terrains[side].add(blocks, ends_line)


def class_strips(folder: Path) -> Iterator[tuple[Side, int, np.ndarray]]:
    for path in folder.glob("*.png"):
        side, first_ping = path.stem.split("_")
        yield Side(side), int(first_ping), np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE))
