"""Names the terrain in which a contact lies."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from sonarseg_ros.cnn.stream import ClassBlock
from sonarseg_ros.core.rows import HISTORY_ROWS
from sonarseg_ros.core.types import Contact

MARGIN = 32
UNCLASSIFIED = 255
_MOST_WAITING = 10_000


class Terrain:
    """One side's recent classes, and the contacts that wait for them. Its tags are those of the whole line at once."""

    def __init__(self, class_names: Sequence[str], rows_kept: int = 0) -> None:
        self.rows = 0
        """Classes have come for the rows before this one, or never will."""
        self._class_names = class_names
        self._rows_kept = max(rows_kept, HISTORY_ROWS)
        self._line_end = 0
        self._blocks: deque[ClassBlock] = deque()
        self._waiting: deque[Contact] = deque(maxlen=_MOST_WAITING)

    def await_tag(self, contact: Contact) -> None:
        self._waiting.append(contact)

    def add(self, blocks: Iterable[ClassBlock], ends_line: bool) -> list[Contact]:
        """Returns the waiting contacts whose surroundings are now known, with their `terrain` set."""
        while self._blocks and self._blocks[0].first_ping + len(self._blocks[0].classes) < self.rows - self._rows_kept:
            self._blocks.popleft()
        for block in blocks:
            self._blocks.append(block)
            self.rows = block.first_ping + len(block.classes)
        if ends_line:
            self._line_end = self.rows
        tagged = []
        while self._waiting and self._waiting[0].last_ping < max(self.rows - MARGIN, self._line_end):
            contact = self._waiting.popleft()
            contact.terrain = terrain_around(contact, self._blocks, self._class_names)
            if contact.terrain:
                tagged.append(contact)
        return tagged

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


def terrain_around(contact: Contact, blocks: Iterable[ClassBlock], class_names: Sequence[str]) -> str:
    """The commonest class within `MARGIN` pings and samples of the box, or "" if no block reaches that far.

    The box itself holds the object and its shadow, so it counts only when there is nothing else.
    """
    near, inside = np.zeros((2, len(class_names)), np.int64)
    first, last = contact.first_ping - MARGIN, contact.last_ping + MARGIN
    for block in blocks:
        if block.first_ping > last or block.first_ping + len(block.classes) <= first:
            continue
        near += np.bincount(_cut(block, contact, MARGIN), minlength=len(class_names))
        inside += np.bincount(_cut(block, contact, 0), minlength=len(class_names))
    counts = near - inside if (near > inside).any() else inside
    return class_names[int(counts.argmax())] if counts.any() else ""


def _cut(block: ClassBlock, contact: Contact, margin: int) -> np.ndarray:
    top, bottom = contact.first_ping - block.first_ping - margin, contact.last_ping - block.first_ping + 1 + margin
    left, right = contact.first_sample - margin, contact.last_sample + 1 + margin
    return block.classes[max(top, 0) : max(bottom, 0), max(left, 0) : right].ravel()
