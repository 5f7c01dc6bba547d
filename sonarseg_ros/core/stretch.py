"""A run of pings that share one grid: rows in, blocks of labels and measured contacts out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import nan

import cv2
import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.grid import BLOCK, HISTORY_ROWS, LABEL_LAG, TILE
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE
from sonarseg_ros.core.labels import label_cells, widen
from sonarseg_ros.core.measurement import measure_position, measure_size
from sonarseg_ros.core.navigation import Navigation
from sonarseg_ros.core.outline import outline
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.segmenter import Segmenter
from sonarseg_ros.core.track import Track
from sonarseg_ros.core.types import Block, Contact, Label, Pose, Side

_TURN_PENALTY = 0.7
_PICTURE_MARGIN = 24
_PICTURE_SIZE = 256
# Long enough ago for its altitude to have arrived, whichever topic is quicker.
_ALTIMETER_LAG = 17


@dataclass
class Context:
    """What a pipeline lends to each of its stretches."""

    config: Config
    side: Side
    nadir: bool
    navigation: Navigation | None

    def __deepcopy__(self, memo: object) -> "Context":
        return self


class Stretch:
    def __init__(self, context: Context, grid: Scale, first_ping: int) -> None:
        self.grid = grid
        self.first_ping = first_ping
        self.rows = 0
        self.given = 0
        """Rows whose labels have been given out, here or by a copy."""
        self._context = context
        self._segmenter = Segmenter(grid.samples, context.nadir, context.config)
        self._cell_size = self._segmenter.waterfall.cell_size
        self._track = Track()
        self._scales = [grid] * HISTORY_ROWS
        self._waiting: list[Contact] = []

    @property
    def room(self) -> int:
        return self._segmenter.waterfall.room

    @property
    def quiet(self) -> bool:
        """Whether no object is in view."""
        return self._segmenter.quiet

    @property
    def at_block_start(self) -> bool:
        return self.rows % BLOCK == 0

    def skip_pending(self) -> None:
        """A copy has given out the rows so far."""
        self.given = self.rows

    def add(
        self,
        samples: np.ndarray,
        scale: Scale,
        times: Sequence[float],
        altitudes: Sequence[float],
        poses: Sequence[Pose | None],
    ) -> list[Block]:
        """Take up to `room` rows of contiguous float32."""
        slot = self.rows % HISTORY_ROWS
        self._scales[slot : slot + len(samples)] = [scale] * len(samples)
        self._track.add(self.rows, times, altitudes, poses)
        if scale is not self.grid:
            samples = scale.resample(samples, self.grid, nan)
        self._segmenter.waterfall.add(samples)
        self.rows += len(samples)
        return self._step() if self.rows % BLOCK == 0 else []

    def finish(self) -> list[Block]:
        """Label what is left as if no ping would follow. The stretch is spent afterwards."""
        blocks: list[Block] = []
        while self.given < self.rows:
            self._segmenter.waterfall.pad()
            blocks += self._step()
        return blocks

    def _step(self) -> list[Block]:
        context, track, newest = self._context, self._track, self._segmenter.waterfall.rows
        mounting = context.config.mounting
        altimeter = track.altimeter(min(newest - _ALTIMETER_LAG, self.rows - 1), context.navigation, mounting)
        cell = self.grid.resolution * self._cell_size
        found = self._segmenter.step(context.config, (altimeter - self.grid.first_range) / cell)
        rows = range(max(newest - LABEL_LAG - BLOCK, 0), min(newest - LABEL_LAG, self.rows))
        if not rows:
            return []
        track.locate(rows, context.navigation, mounting, context.side)
        slots = slice(rows.start % HISTORY_ROWS, rows.start % HISTORY_ROWS + len(rows))
        bottom = self._segmenter.locked_bottom(rows)
        heights = self.grid.first_range + bottom * cell
        for index in np.flatnonzero(np.isnan(heights)).tolist() if self.grid.metric else ():
            heights[index] = track.altimeter(rows[index], context.navigation, mounting)
        track.altitudes[slots] = heights
        self._waiting += [self._contact(candidate, evidence, rows.stop) for candidate, evidence in found]

        blocks = []
        self.given = max(self.given, rows.start)
        for scale, alike in groupby(self._scales[slots][self.given - rows.start :]):
            part = range(self.given, self.given + len(list(alike)))
            blocks.append(self._block(part, scale, bottom[part.start - rows.start : part.stop - rows.start]))
            self.given = part.stop
        return blocks

    def _block(self, rows: range, scale: Scale, bottom: np.ndarray) -> Block:
        slots = slice(rows.start % HISTORY_ROWS, rows.start % HISTORY_ROWS + len(rows))
        size, cells = self._cell_size, -(-self.grid.samples // self._cell_size)
        cell_labels, searched = label_cells(self._segmenter.contrast.marks[slots])
        labels = widen(cell_labels, size, self.grid.samples)
        level, cell_labels = self._segmenter.contrast.level[slots, :cells].copy(), cell_labels[:, :cells]
        bottom = bottom * size
        if scale is not self.grid:
            labels = self.grid.resample(labels, scale, Label.NO_DATA)
            level = self.grid.resample(level.repeat(size, axis=1), scale, 0)[:, ::size].copy()
            cell_labels = labels[:, ::size]
            start = self.grid.position_in(scale, 0)
            bottom = start + bottom * (self.grid.position_in(scale, 1) - start)
        end = self.first_ping + rows.stop
        contacts = [contact for contact in self._waiting if contact.last_ping < end]
        self._waiting = [contact for contact in self._waiting if contact.last_ping >= end]
        return Block(
            side=self._context.side,
            first_ping=self.first_ping + rows.start,
            labels=labels,
            level=level,
            cell_labels=np.ascontiguousarray(cell_labels),
            cell_size=size,
            resolution=scale.resolution,
            first_range=scale.first_range,
            times=self._track.times[slots].copy(),
            bottom=bottom,
            altitudes=self._track.altitudes[slots].copy(),
            poses=self._track.poses[slots],
            searched=searched,
            contacts=contacts,
        )

    def _contact(self, candidate: np.ndarray, evidence: float, end: int) -> Contact:
        grid, size, track = self.grid, self._cell_size, self._track
        _, _, first_row, grown_to, first_cell, last_cell, _, _ = candidate[WHOLE].item()
        last_row = min(grown_to, end - 1)
        scale = self._scales[last_row % HISTORY_ROWS]
        first_sample, stop = (grid.position_in(scale, cell * size) for cell in (first_cell, last_cell + 1))
        motion = track.motion(first_row, last_row)
        lit, unlit = candidate["area"][LIT], candidate["area"][UNLIT]
        contact = Contact(
            id=0,
            side=self._context.side,
            first_ping=self.first_ping + first_row,
            last_ping=self.first_ping + last_row,
            first_sample=min(max(round(first_sample), 0), scale.samples - 1),
            last_sample=min(max(round(stop), 1), scale.samples) - 1,
            score=float(evidence / (1 + evidence)) * (_TURN_PENALTY if motion.turning else 1),
            kind="object" if lit and unlit else "highlight" if lit else "shadow",
            length=motion.advance * (last_row - first_row + 1),
            in_turn=motion.turning,
            continues=grown_to >= end,
            picture=self._picture(first_row, last_row, first_cell, last_cell),
        )
        cell = grid.resolution * size
        origin, cells = grid.first_range / cell if grid.metric else 0.0, scale.position_in(grid, scale.samples) / size
        marks = self._segmenter.contrast.marks
        row, near, far, shadow_share = outline(marks, first_row, last_row, first_cell, last_cell, origin, cells)
        slot = round(row) % HISTORY_ROWS
        contact.time, altitude = float(track.times[slot]), float(track.altitudes[slot])
        measure_size(contact, (origin + near) * cell, (origin + far) * cell, shadow_share, altitude)
        if sensor := track.poses[slot]:
            measure_position(contact, sensor, altitude)
        return contact

    def _picture(self, first_row: int, last_row: int, first_cell: int, last_cell: int) -> np.ndarray:
        levelled = min(self._segmenter.waterfall.rows - LABEL_LAG + TILE, self.rows)
        rows = np.arange(max(first_row - _PICTURE_MARGIN, 0), min(last_row + 1 + _PICTURE_MARGIN, levelled))
        cells = slice(max(first_cell - _PICTURE_MARGIN, 0), last_cell + 1 + _PICTURE_MARGIN)
        picture = self._segmenter.contrast.level[rows % HISTORY_ROWS, cells]
        shrink = -(-max(picture.shape) // _PICTURE_SIZE)
        if shrink == 1:
            return picture
        size = max(picture.shape[1] // shrink, 1), max(len(picture) // shrink, 1)
        return cv2.resize(picture[: size[1] * shrink, : size[0] * shrink], size, interpolation=cv2.INTER_AREA)
