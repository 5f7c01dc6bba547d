"""Turns a finding, in cells and rows, into a contact in samples and metres."""

from dataclasses import dataclass
from math import sqrt

import cv2
import numpy as np

from sonarseg_ros.core.grid import CONTRAST_LAG, HISTORY_ROWS
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE
from sonarseg_ros.core.measurement import measure_position, measure_size
from sonarseg_ros.core.outline import first_body_cell, last_solid_cell, outline
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.segmenter import Finding, Segmenter
from sonarseg_ros.core.track import Track
from sonarseg_ros.core.types import Contact, Side

_TURN_PENALTY = 0.7
_PICTURE_MARGIN = 24
_PICTURE_SIZE = 256
_SURFACE_TOLERANCE = 1.0
_SURFACE_ECHO_THICKNESS = 0.6


def _kind(lit: int, unlit: int) -> str:
    """A few dark cells beside a highlight are speckle, not its shadow."""
    return "shadow" if not lit else "object" if unlit > lit / 20 else "highlight"


@dataclass
class ContactMaker:
    side: Side
    grid: Scale
    first_ping: int
    segmenter: Segmenter
    track: Track

    def make(self, finding: Finding, end: int) -> Contact | None:
        """Rows before `end` are labelled and located. None for an echo of the sea surface."""
        grid, track, size = self.grid, self.track, self.segmenter.waterfall.cell_size
        box, areas = finding.candidate[WHOLE], finding.candidate["area"]
        first_row, grown_to, first_cell, last_cell = box.item()[2:6]
        last_row = min(grown_to, end - 1)
        marks = self.segmenter.contrast.marks
        if areas[LIT] < areas[UNLIT] / 20:
            first_cell = first_body_cell(marks, first_row, last_row, first_cell)
        solid = last_solid_cell(marks, first_row, last_row, first_cell, last_cell)
        scale = track.scales[last_row % HISTORY_ROWS]
        first_sample, stop = (grid.position_in(scale, cell * size) for cell in (first_cell, solid + 1))
        motion = track.motion(first_row, last_row)
        contact = Contact(
            id=0,
            side=self.side,
            first_ping=self.first_ping + first_row,
            last_ping=self.first_ping + last_row,
            first_sample=min(max(round(first_sample), 0), scale.samples - 1),
            last_sample=min(max(round(stop), 1), scale.samples) - 1,
            score=(1 - 1 / (1 + sqrt(finding.evidence))) * (_TURN_PENALTY if motion.turning else 1),
            kind=_kind(int(areas[LIT]), int(areas[UNLIT])),
            length=motion.advance * (last_row - first_row + 1),
            in_turn=motion.turning,
            continues=grown_to >= end,
            picture=self._picture(first_row, last_row, first_cell, solid),
        )

        cell = grid.resolution * size
        origin, cells = grid.first_range / cell if grid.metric else 0.0, scale.position_in(grid, scale.samples) / size
        row, near, far, shadow_share = outline(marks, first_row, last_row, first_cell, last_cell, origin, float(cells))
        near, far, slot = (origin + near) * cell, (origin + far) * cell, round(row) % HISTORY_ROWS
        contact.time, altitude = float(track.times[slot]), float(track.altitudes[slot])
        measure_size(contact, near, far, shadow_share, altitude)
        if sensor := track.poses[slot]:
            thickness = cell * areas[LIT] / (last_row - first_row + 1)
            at_depth = near - _SURFACE_TOLERANCE < -sensor.z < far + _SURFACE_TOLERANCE
            if (
                contact.kind == "highlight"
                and at_depth
                and thickness < min(_SURFACE_ECHO_THICKNESS, contact.length / 3)
            ):
                return None
            measure_position(contact, sensor, altitude)
        return contact

    def _picture(self, first_row: int, last_row: int, first_cell: int, last_cell: int) -> np.ndarray:
        levelled = min(self.segmenter.waterfall.rows - CONTRAST_LAG, self.track.rows)
        rows = np.arange(max(first_row - _PICTURE_MARGIN, 0), min(last_row + 1 + _PICTURE_MARGIN, levelled))
        cells = slice(max(first_cell - _PICTURE_MARGIN, 0), last_cell + 1 + _PICTURE_MARGIN)
        picture = self.segmenter.contrast.level[rows % HISTORY_ROWS, cells]
        shrink = -(-max(picture.shape) // _PICTURE_SIZE)
        if shrink == 1:
            return picture
        size = max(picture.shape[1] // shrink, 1), max(len(picture) // shrink, 1)
        return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
