"""A run of pings that share one grid: rows in, blocks of labels and contacts out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import nan

import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.contacts import ContactMaker
from sonarseg_ros.core.grid import BLOCK, LABEL_LAG, history_slots
from sonarseg_ros.core.labels import label_cells, widen
from sonarseg_ros.core.navigation import Navigation
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.segmenter import Segmenter
from sonarseg_ros.core.track import Track
from sonarseg_ros.core.types import Block, Contact, Label, Pose, Side

# Long enough ago for its altitude to have arrived, whichever topic is quicker.
_ALTIMETER_LAG = 17


@dataclass
class Context:
    """What a pipeline lends to each of its stretches, and to their copies."""

    config: Config
    side: Side
    nadir: bool
    navigation: Navigation | None

    def __deepcopy__(self, memo: object) -> "Context":
        return self


class Stretch:
    def __init__(self, context: Context, grid: Scale, first_ping: int) -> None:
        self.grid = grid
        self._first_ping = first_ping
        self._context = context
        self._segmenter = Segmenter(grid.samples, context.nadir, context.config.method.max_cells)
        self._track = Track(grid)
        self._maker = ContactMaker(context.side, grid, first_ping, self._segmenter, self._track)
        self._given = 0
        self._waiting: list[Contact] = []

    @property
    def rows(self) -> int:
        return self._track.rows

    @property
    def pending(self) -> int:
        return self._track.rows - self._given

    @property
    def room(self) -> int:
        """Rows until the next step."""
        return self._segmenter.waterfall.room

    @property
    def quiet(self) -> bool:
        """Whether no object is in view."""
        return self._segmenter.grouping.empty

    def add(
        self,
        samples: np.ndarray,
        scale: Scale,
        times: Sequence[float],
        altitudes: Sequence[float],
        poses: Sequence[Pose | None],
    ) -> list[Block]:
        """Take up to `room` rows of contiguous float32."""
        self._track.add(scale, times, altitudes, poses)
        self._segmenter.waterfall.add(samples if scale is self.grid else scale.resample(samples, self.grid, nan))
        return self._step() if self._track.rows % BLOCK == 0 else []

    def finish(self) -> list[Block]:
        """Label what is left as if no ping would follow. The stretch is spent afterwards."""
        blocks: list[Block] = []
        while self.pending:
            self._segmenter.waterfall.pad()
            blocks += self._step()
        return blocks

    def skip_pending(self) -> None:
        """A copy has given out the rows so far."""
        self._given = self._track.rows

    def _step(self) -> list[Block]:
        context, track, segmenter = self._context, self._track, self._segmenter
        navigation, mounting, newest = context.navigation, context.config.mounting, segmenter.waterfall.rows
        cell = self.grid.resolution * segmenter.waterfall.cell_size
        altimeter = track.altimeter(min(newest - _ALTIMETER_LAG, track.rows - 1), navigation, mounting)
        findings = segmenter.step(context.config, (altimeter - self.grid.first_range) / cell)

        rows = range(max(newest - LABEL_LAG - BLOCK, 0), min(newest - LABEL_LAG, track.rows))
        if not rows:
            return []
        slots = history_slots(rows)
        track.locate(rows, navigation, mounting, context.side)
        if segmenter.bottom.locked:
            track.altitudes[slots] = self.grid.first_range + segmenter.contrast.first_cells[slots] * cell
        else:
            track.altitudes[slots] = [track.altimeter(row, navigation, mounting) for row in rows]
        self._waiting += filter(None, (self._maker.make(finding, rows.stop) for finding in findings))

        blocks = []
        for scale, alike in groupby(track.scales[slots][self._given - rows.start :]):
            blocks.append(self._block(range(self._given, self._given + len(list(alike))), scale))
            self._given += len(blocks[-1].labels)
        return blocks

    def _block(self, rows: range, scale: Scale) -> Block:
        slots, contrast, size = history_slots(rows), self._segmenter.contrast, self._segmenter.waterfall.cell_size
        cell_labels, searched = label_cells(contrast.marks[slots], -(-self.grid.samples // size))
        labels, level = (
            widen(cell_labels, size, self.grid.samples),
            contrast.level[slots, : cell_labels.shape[1]].copy(),
        )
        bottom = contrast.first_cells[slots] * (size if self._segmenter.bottom.locked else nan)
        if scale is not self.grid:
            labels = self.grid.resample(labels, scale, Label.NO_DATA)
            level = self.grid.resample(widen(level, size, self.grid.samples), scale, 0)[:, ::size].copy()
            cell_labels = labels[:, ::size].copy()
            bottom = self.grid.position_in(scale, bottom)
        end = self._first_ping + rows.stop
        contacts = [contact for contact in self._waiting if contact.last_ping < end]
        self._waiting = [contact for contact in self._waiting if contact.last_ping >= end]
        return Block(
            side=self._context.side,
            first_ping=self._first_ping + rows.start,
            labels=labels,
            level=level,
            cell_labels=cell_labels,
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
