"""Turns a proposal, in cells and rows, into a contact in samples and metres."""

from dataclasses import dataclass
from math import exp

import cv2
import numpy as np

from sonarseg_ros.core.contacts import without_detector
from sonarseg_ros.core.contacts.measurement import measure_position, measure_size
from sonarseg_ros.core.contacts.outline import extent, outline
from sonarseg_ros.core.contacts.proposals import Proposal
from sonarseg_ros.core.locate.track import Track
from sonarseg_ros.core.rows import PATCH, History
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Contact, Side

_PICTURE_MARGIN = 24
_PICTURE_SIZE = 256


def _kind(lit: int, unlit: int) -> str:
    """A few dark cells beside a highlight are speckle, not its shadow."""
    return "shadow" if not lit else "object" if unlit > lit / 20 else "highlight"


@dataclass
class ContactMaker:
    side: Side
    grid: Scale
    cell_size: int
    first_ping: int
    labels: History
    picture: History
    track: Track

    def make(self, proposal: Proposal, least_log_odds: float) -> Contact | None:
        """None if no label lies under it. An infinite proposal is RGLT's own, and its labels must score enough."""
        grid, track, size = self.grid, self.track, self.cell_size
        top = max(proposal.first_row, 0)
        foot = max(min(proposal.first_row + PATCH * len(proposal.spans), track.rows), top)
        if top == foot:
            return None
        under = self.labels.between(top, foot), proposal.spans, top - proposal.first_row
        box = extent(*under)
        if not box.lit + box.unlit:
            return None
        log_odds = proposal.log_odds
        if log_odds == np.inf and (log_odds := without_detector.log_odds(box.lit, box.unlit)) < least_log_odds:
            return None

        first_row, last_row = top + box.first_row, top + box.end_row - 1
        scale, cell = track.scales[last_row], grid.resolution * size
        origin = grid.first_range / cell if grid.metric else 0.0
        shape = outline(*under, box, origin, scale.position_in(grid, scale.samples) / size)
        first_sample, stop = (grid.position_in(scale, edge * size) for edge in (box.first_cell, shape.end_cell))
        motion, middle = track.motion(first_row, last_row), top + round(shape.middle_row)
        contact = Contact(
            id=0,
            side=self.side,
            first_ping=self.first_ping + first_row,
            last_ping=self.first_ping + last_row,
            first_sample=min(max(round(first_sample), 0), scale.samples - 1),
            last_sample=min(max(round(stop), 1), scale.samples) - 1,
            score=1 / (1 + exp(-log_odds)),
            kind=_kind(box.lit, box.unlit),
            time=float(track.times[middle]),
            length=motion.advance * (last_row - first_row + 1),
            in_turn=motion.turning,
            continues=proposal.continues and foot < track.rows,
            picture=self._picture(first_row, last_row, box.first_cell, shape.end_cell),
        )
        altitude = float(track.altitudes[middle])
        measure_size(contact, (origin + shape.near) * cell, (origin + shape.far) * cell, shape.shadow_share, altitude)
        if sensor := track.poses[middle]:
            measure_position(contact, sensor, altitude)
        return contact

    def _picture(self, first_row: int, last_row: int, first_cell: int, end_cell: int) -> np.ndarray:
        rows = self.picture.between(
            max(first_row - _PICTURE_MARGIN, 0), min(last_row + 1 + _PICTURE_MARGIN, self.track.rows, self.picture.end)
        )
        picture = rows[:, max(first_cell - _PICTURE_MARGIN, 0) : end_cell + _PICTURE_MARGIN]
        shrink = -(-max(picture.shape) // _PICTURE_SIZE)
        if shrink == 1:
            return picture.copy()
        size = max(picture.shape[1] // shrink, 1), max(len(picture) // shrink, 1)
        return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
