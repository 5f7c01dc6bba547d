"""One side's recent classes, and the contacts that wait to be tagged from them."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from sonarseg_ros.cnn.stream import ClassBlock
from sonarseg_ros.cnn.tagging import MARGIN, terrain_around
from sonarseg_ros.core.types import Contact

UNCLASSIFIED = 255
_MOST_WAITING = 1000


class Terrain:
    def __init__(self, rows_kept: int) -> None:
        self.rows = 0
        """Classes have come for the rows before this one, or never will."""
        self._rows_kept = rows_kept
        self._blocks: deque[ClassBlock] = deque()
        self._waiting: deque[Contact] = deque(maxlen=_MOST_WAITING)

    def add(self, block: ClassBlock) -> None:
        while self._blocks and self._blocks[0].first_ping + len(self._blocks[0].classes) < self.rows - self._rows_kept:
            self._blocks.popleft()
        self._blocks.append(block)
        self.rows = block.first_ping + len(block.classes)

    def await_tag(self, contact: Contact) -> None:
        self._waiting.append(contact)

    def tagged(self, class_names: Sequence[str], rows_pushed: int) -> list[Contact]:
        """The waiting contacts whose surroundings are now known, with their `terrain` set."""
        ready = []
        while self._waiting and self.rows >= min(self._waiting[0].last_ping + MARGIN, rows_pushed):
            contact = self._waiting.popleft()
            contact.terrain = terrain_around(contact, self._blocks, class_names)
            ready += [contact] if contact.terrain else []
        return ready

    def sampled(self, first_ping: int, rows: int, places: np.ndarray) -> np.ndarray:
        """Classes of these rows at `places`, which run from 0 to 1 along a ping."""
        classes = np.full((rows, len(places)), UNCLASSIFIED, np.uint8)
        for block in self._blocks:
            shift = block.first_ping - first_ping
            first, last = max(shift, 0), min(shift + len(block.classes), rows)
            if first < last:
                columns = (places * block.classes.shape[1]).astype(int)
                classes[first:last] = block.classes[first - shift : last - shift, columns]
        return classes
