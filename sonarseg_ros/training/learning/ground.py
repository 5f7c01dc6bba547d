"""A window as ground to learn from."""

from collections.abc import Sequence

import numpy as np

from sonarseg_ros.core.seabed.levelling import amplitudes
from sonarseg_ros.core.types import Block
from sonarseg_ros.products.review import Box
from sonarseg_ros.training.detector.scene import FALSE, UNSURE
from sonarseg_ros.training.detector.sources import Source, box_objects
from sonarseg_ros.training.learning.windows import Window

_MARGIN, _CONTEXT = 6, 256
_ZOOM = 0.9
"""Scenes mostly enlarge their source, and the next dive will be at this one's scale."""
SEABED = 128
"""The sample of average seabed, which leaves the brightest within 16 bits."""


def source_of(window: Window, blocks: Sequence[Block]) -> Source:
    """From the detector's own picture, which is alike for every coding. Only the window's own marks teach anything."""
    width = max(block.level.shape[1] for block in blocks)
    picture = np.vstack([np.pad(block.level, ((0, 0), (0, width - block.level.shape[1]))) for block in blocks])
    cell_sizes = np.concatenate([[block.cell_size] * len(block.level) for block in blocks])

    def in_cells(box: Box) -> list[int]:
        """Left, top, right and bottom."""
        size = int(cell_sizes[min(max(box.last_ping, 0), len(picture) - 1)])
        edges = box.first_sample // size, box.first_ping, box.last_sample // size + 1, box.last_ping + 1
        return [min(edge, 2 * max(picture.shape)) for edge in edges]  # A wild mark is refused only once all is read.

    def place(box: Box, margin: int) -> tuple[slice, slice]:
        left, top, right, bottom = in_cells(box)
        return np.s_[max(top - margin, 0) : max(bottom + margin, 0), max(left - margin, 0) : right + margin]

    start, objects = window.pings.start, np.zeros(picture.shape, np.uint8)
    nearby = [mark.box.later(-start) for mark in window.recording.marks if mark.side is window.side]
    for box in *nearby, *(Box.of(contact) for block in blocks for contact in block.contacts):
        objects[place(box, _MARGIN)] = UNSURE
    for mark in window.marks:
        if not mark.is_true:
            objects[place(mark.box.later(-start), _MARGIN)] = 0
            objects[place(mark.box.later(-start), 1)] = FALSE
    true = box_objects(picture.shape, [in_cells(mark.box.later(-start)) for mark in window.marks if mark.is_true])
    objects = np.where(true, true, objects)
    kept = slice(max(min(mark.box.first_ping for mark in window.marks) - start - _CONTEXT, 0), None)
    samples, weight = (amplitudes(picture[kept]) * SEABED).astype(np.uint16), len(window.marks) ** 0.5
    return Source(window.recording.origin.file, samples, objects[kept], window.recording.job.nadir, weight, 1.0, _ZOOM)
