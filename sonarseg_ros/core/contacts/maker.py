"""Turns a proposal, in cells and rows, into a contact in samples and metres."""

from dataclasses import dataclass
from math import exp

import cv2
import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.contacts import without_detector
from sonarseg_ros.core.contacts.measurement import (
    measure_error,
    measure_height,
    measure_in_turn,
    measure_orientation,
    measure_position,
    measure_size,
)
from sonarseg_ros.core.contacts.outline import extent, last_lit_cell, outline
from sonarseg_ros.core.contacts.proposals import Proposal
from sonarseg_ros.core.locate.track import Track
from sonarseg_ros.core.rows import PATCH, History
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Contact, Label, Side

_PICTURE_MARGIN = 24
_PICTURE_SIZE = 256
_LEAST_FRONT, _DEEPEST_TOP = 16, 4
"""Rows, and cells for each row of it."""


def _kind(lit: int, unlit: int) -> str:
    """A few dark cells beside a highlight are speckle, not its shadow."""
    return "shadow" if not lit else "object" if unlit > lit / 20 else "highlight"


def _without_spread(size: float) -> float:
    """Pooling spreads labels by about a cell on each side."""
    return max(size - 2, size * 0.75)


def _shrunk(picture: np.ndarray) -> np.ndarray:
    shrink = -(-max(picture.shape) // _PICTURE_SIZE)
    if shrink == 1:
        return picture.copy()
    size = max(picture.shape[1] // shrink, 1), max(len(picture) // shrink, 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)


def _union(near: Proposal, far: Proposal) -> Proposal:
    """On the rows of the near one."""
    rows = np.clip(np.arange(len(near.spans)) + (near.first_row - far.first_row) // PATCH, 0, len(far.spans) - 1)
    spans = np.column_stack([near.spans[:, 0], np.maximum(near.spans[:, 1], far.spans[rows, 1])])
    return near._replace(spans=spans, log_odds=max(near.log_odds, far.log_odds))


@dataclass
class ContactMaker:
    side: Side
    grid: Scale
    cell_size: int
    first_ping: int
    labels: History
    picture: History
    track: Track

    def joined(self, proposals: list[Proposal]) -> list[Proposal]:
        """A flat top seen at a low angle looks like seabed, and parts a bright front from its shadow."""
        kept: list[Proposal] = []
        for far in sorted(proposals, key=lambda one: one.spans[:, 0].min(initial=0)):
            near = next((one for one in kept if self._is_front_of(one, far)), None)
            kept = [one for one in kept if one is not near] + [_union(near, far) if near else far]
        return sorted(kept, key=lambda one: one.first_row)

    def _is_front_of(self, near: Proposal, far: Proposal) -> bool:
        (top, foot), (far_top, far_foot) = self._rows(near), self._rows(far)
        if min(foot - top, far_foot - far_top) < _LEAST_FRONT or abs(top - far_top) + abs(foot - far_foot) > 4 * PATCH:
            return False
        front, back = (
            extent(self.labels.between(*self._rows(one)), one.spans, max(-one.first_row, 0)) for one in (near, far)
        )
        near_enough = far.spans[:, 0].min() - near.spans[:, 1].max() < _DEEPEST_TOP * (foot - top)
        return bool(near_enough and front.unlit < front.lit and back.lit < back.unlit)

    def _rows(self, proposal: Proposal) -> tuple[int, int]:
        top = max(proposal.first_row, 0)
        return top, max(min(proposal.first_row + PATCH * len(proposal.spans), self.track.rows), top)

    def make(self, proposal: Proposal, config: Config) -> Contact | None:
        """None if no label lies under it. An infinite proposal is RGLT's own, and its labels must score enough."""
        grid, track, size = self.grid, self.track, self.cell_size
        top, foot = self._rows(proposal)
        if top == foot:
            return None
        under = self.labels.between(top, foot), proposal.spans, top - proposal.first_row
        box = extent(*under)
        if not box.lit + box.unlit:
            return None
        log_odds = proposal.log_odds
        if (
            log_odds == np.inf
            and (log_odds := without_detector.log_odds(box.lit, box.unlit)) < config.detection.least_log_odds
        ):
            return None

        first_row, last_row = top + box.first_row, top + box.end_row - 1
        scale, cell = track.scales[last_row], grid.resolution * size
        origin = grid.first_range / cell if grid.metric else 0.0
        # A shadow that runs into ground that was unlit already, and stays so, has no end that can be seen either.
        around = (row for row in (top - PATCH, min(foot + PATCH, track.rows, self.labels.end) - 1) if row >= 0)
        lit_end = max(last_lit_cell(self.labels[row]) for row in around)
        end = min(
            scale.position_in(grid, scale.samples) / size, lit_end if lit_end > box.first_cell + PATCH else np.inf
        )
        shape = outline(*under, box, origin, float(end))
        first_sample, stop = (grid.position_in(scale, edge * size) for edge in (box.first_cell, shape.end_cell))
        motion, middle = track.motion(first_row, last_row), top + round(shape.middle_row)
        picture = self._picture(first_row, last_row, box.first_cell, shape.end_cell)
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
            length=motion.advance * _without_spread(last_row - first_row + 1),
            in_turn=motion.turning,
            continues=proposal.continues and foot < track.rows,
            picture=_shrunk(picture),
            ping_spacing=motion.advance,
        )
        altitude = float(track.altitudes[middle])
        measure_height(contact, shape, float(np.fmax(track.altitudes[top + shape.highest_row], altitude)))
        near = max(shape.near, (shape.near + shape.far - _without_spread(shape.far - shape.near)) / 2)
        doubt = measure_size(contact, (origin + near) * cell, (origin + shape.far) * cell, shape, altitude)
        # Below the vehicle a metre of range is ever more ground, which no one scale can show.
        spread = contact.slant_range / max(contact.ground_range, contact.slant_range / 2, 1e-9)
        contact.picture_span = len(picture) * motion.advance, picture.shape[1] * cell * (spread if spread > 1 else 1)
        if motion.turning:
            measure_in_turn(contact, track.turned(first_row, last_row))
        if sensor := track.poses[middle]:
            measure_position(contact, sensor, altitude)
            if max(contact.length, contact.width) > 1:
                labels = under[0][box.first_row : box.end_row, int(shape.near) : int(shape.far) + 1]
                measure_orientation(contact, sensor, labels == np.uint8(Label.HIGHLIGHT), motion.advance, cell)
            measure_error(contact, sensor, config.errors, doubt, motion.leap)
        return contact

    def _picture(self, first_row: int, last_row: int, first_cell: int, end_cell: int) -> np.ndarray:
        rows = self.picture.between(
            max(first_row - _PICTURE_MARGIN, 0), min(last_row + 1 + _PICTURE_MARGIN, self.track.rows, self.picture.end)
        )
        return rows[:, max(first_cell - _PICTURE_MARGIN, 0) : end_cell + _PICTURE_MARGIN]
