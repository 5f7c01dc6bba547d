"""Names the terrain in which a contact lies."""

from collections.abc import Iterable, Sequence

import numpy as np

from sonarseg_ros.cnn.stream import ClassBlock
from sonarseg_ros.core.types import Contact

MARGIN = 32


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
