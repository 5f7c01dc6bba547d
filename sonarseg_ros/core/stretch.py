"""A run of pings that share one grid: rows in, blocks of labels and contacts out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import nan

import numpy as np

from sonarseg_ros.core.condition.cells import Cells, widen
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.contacts.maker import ContactMaker
from sonarseg_ros.core.coverage.judge import Judge, Ruler
from sonarseg_ros.core.coverage.verdicts import COLUMNS
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.locate.track import Track
from sonarseg_ros.core.method import Detector, Segmenter
from sonarseg_ros.core.rows import BLOCK, LABEL_LAG, SCORE_LAG
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Block, Coding, Contact, Label, Mount, Pose, Side

# Long enough ago for its altitude to have arrived, whichever topic is quicker.
_ALTIMETER_LAG = 17
_NOT_JUDGED = np.zeros((BLOCK, COLUMNS), np.float32)


@dataclass
class Context:
    """What a pipeline lends to each of its stretches, and to their copies."""

    config: Config
    side: Side
    nadir: bool
    navigation: Navigation | None
    start_detector: Callable[[int], Detector] | None
    """Given a width in cells."""
    judges: bool
    coding: Coding = Coding.UNKNOWN
    mount: Mount | None = None

    def __deepcopy__(self, memo: object) -> "Context":
        return self


class Stretch:
    def __init__(self, context: Context, grid: Scale, first_ping: int) -> None:
        self.grid = grid
        self._first_ping = first_ping
        self._context = context
        self._cells = cells = Cells(grid.samples, context.config.method.max_cells)
        detector = context.start_detector(cells.width) if context.start_detector else None
        self._segmenter = segmenter = Segmenter(cells, context.nadir, detector)
        ruler = Ruler(grid.first_range, cells.size * (grid.resolution if grid.metric else 1.0), cells.count)
        self._judge = Judge(segmenter, context.nadir, ruler) if context.judges else None
        self._track = Track(grid)
        self._maker = ContactMaker(
            context.side, grid, cells.size, first_ping, segmenter.labels, segmenter.picture, self._track
        )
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
        return self._cells.room

    @property
    def quiet(self) -> bool:
        """Whether no object is in view."""
        return self._segmenter.proposals.empty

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
        rows = samples if scale is self.grid else scale.resample(samples, self.grid, nan)
        self._cells.add(rows, self._segmenter.decoder.wants_picks)
        return self._step() if self._track.rows % BLOCK == 0 else []

    def finish(self) -> list[Block]:
        """Label what is left as if no ping would follow. The stretch is spent afterwards."""
        blocks: list[Block] = []
        if self.pending:
            proposals, end = self._segmenter.proposals, self.rows + SCORE_LAG + 4 * BLOCK
            while self.pending or (proposals.settled < self.rows and self._cells.rows < end):
                self._cells.pad()
                blocks += self._step()
            blocks[-1].contacts += self._waiting
            blocks[-1].unsettled = 0
        return blocks

    def skip_pending(self) -> None:
        """A copy has given out the rows so far."""
        self._given = self._track.rows

    def _step(self) -> list[Block]:
        context, track, segmenter = self._context, self._track, self._segmenter
        navigation, config, newest = context.navigation, context.config, self._cells.rows
        cell, mount = self.grid.resolution * self._cells.size, config.mounting.of(context.side, context.mount)
        altimeter = track.altimeter(min(newest - _ALTIMETER_LAG, track.rows - 1), navigation, mount)
        proposals = segmenter.step(config, context.coding, (altimeter - self.grid.first_range) / cell)
        if self._judge:
            self._judge.step(config.coverage.object_size / cell)
            proposals = [self._judge.trimmed(proposal) for proposal in proposals]

        start, stop = max(newest - LABEL_LAG - BLOCK, 0), min(newest - LABEL_LAG, track.rows)
        if start < stop:
            track.locate(start, stop, navigation, mount)
            if segmenter.bottom.locked:
                altitudes = self.grid.first_range + segmenter.first_cells.between(start, stop) * cell
            else:
                altitudes = [track.altimeter(row, navigation, mount) for row in range(start, stop)]
            track.altitudes.replace(start, altitudes)
        for proposal in self._maker.joined(proposals) if len(proposals) > 1 else proposals:
            contact = self._maker.make(proposal, config)
            # With no bottom in view this may be open water, where only a shadow proves a seabed.
            if contact and (segmenter.bottom.locked or not context.nadir or contact.kind == "object"):
                self._waiting.append(contact)

        blocks = []
        for scale, alike in groupby(track.scales.between(self._given, stop) if self._given < stop else ()):
            blocks.append(self._block(self._given, self._given + len(list(alike)), scale, altimeter))
            self._given += len(blocks[-1].labels)
        return blocks

    def _block(self, start: int, stop: int, scale: Scale, altimeter: float) -> Block:
        segmenter, track, size, count = self._segmenter, self._track, self._cells.size, self._cells.count
        cell_labels = segmenter.labels.between(start, stop)[:, :count].copy()
        level = segmenter.picture.between(start, stop)[:, :count].copy()
        labels, judge = self._widened(cell_labels), self._judge
        bottom = segmenter.first_cells.between(start, stop) * (size if segmenter.bottom.locked else nan)
        if scale is not self.grid:
            labels = self.grid.resample(labels, scale, Label.NO_DATA)
            level = self.grid.resample(self._widened(level), scale, 0)[:, ::size].copy()
            cell_labels = labels[:, ::size].copy()
            bottom = self.grid.position_in(scale, bottom)
        end = self._first_ping + stop
        contacts = [contact for contact in self._waiting if contact.last_ping < end]
        self._waiting = [contact for contact in self._waiting if contact.last_ping >= end]
        waiting = (contact.first_ping - self._first_ping for contact in self._waiting)
        return Block(
            side=self._context.side,
            first_ping=self._first_ping + start,
            labels=labels,
            level=level,
            cell_labels=cell_labels,
            cell_size=size,
            resolution=scale.resolution,
            first_range=scale.first_range,
            times=track.times.between(start, stop).copy(),
            bottom=bottom,
            altitudes=track.altitudes.between(start, stop).copy(),
            poses=track.poses.between(start, stop),
            verdicts=judge.verdicts.between(start, stop).copy() if judge else _NOT_JUDGED[: stop - start],
            contacts=contacts,
            unsettled=max(stop - min([segmenter.proposals.settled, *waiting]), 0),
            altimeter=altimeter,
        )

    def _widened(self, cells: np.ndarray) -> np.ndarray:
        if self._cells.size == 1:
            return cells
        samples = np.empty((len(cells), self.grid.samples), np.uint8)
        widen(cells, self._cells.size, samples)
        return samples
