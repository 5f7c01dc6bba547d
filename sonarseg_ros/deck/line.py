"""One recording through the pipeline."""

from collections.abc import Callable
from heapq import heappush, heappushpop
from itertools import count, pairwise
from math import nan
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.core.types import Block, Contact, Side
from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.quality import Quality
from sonarseg_ros.deck.terrain import ClassWriter
from sonarseg_ros.files.labelme import LabelMeWriter
from sonarseg_ros.files.report.page import MOST_ROWS
from sonarseg_ros.files.report.pictures import contact_picture
from sonarseg_ros.files.results import Line, Sighting, Unsearched
from sonarseg_ros.files.rows import Recording, RecordingError, Rows
from sonarseg_ros.files.spool import Spool
from sonarseg_ros.files.strips import StripWriter
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.pipeline import Pipeline

_MOST_SKIPS_NAMED = 5


def label_line(
    recording: Recording, line: Line, job: Job, folder: Path, scratch: BinaryIO, on_progress: Callable[[float], None]
) -> None:
    """Writes the strips into `folder` and a thinned copy into `scratch`, and fills in `line`."""
    labeller = _Labeller(line, job, folder, scratch)
    rows_read = 0
    for batch in recording.batches():
        rows_read += sum(len(rows.samples) for rows in batch)
        if rows_read and recording.progress and not job.pixel:
            labeller.spool.expect(rows_read / recording.progress)
        for rows in batch:
            labeller.push(rows)
        on_progress(recording.progress)
    labeller.close()
    skips = [skipped.what for skipped in recording.skipped]
    if not line.pings:
        raise RecordingError("it holds no intact ping" + "".join(f"; {what}" for what in skips[:1]))
    if job.options.track and not any(piece.places for piece in line.pieces):
        raise RecordingError(f"--nav runs {job.options.track} and places none of its pings; times must be UTC")
    more = [f"{len(skips) - _MOST_SKIPS_NAMED} more stretches are damaged"] * (len(skips) > _MOST_SKIPS_NAMED)
    line.warnings[:0] = [f"skipped: {what}" for what in skips[:_MOST_SKIPS_NAMED] + more] + recording.notes
    line.unsearched += [Unsearched(None, ping, 0, nan, what) for ping, what in recording.skipped]
    line.unsearched.sort(key=lambda stretch: stretch.first_ping)


class _Labeller:
    def __init__(self, line: Line, job: Job, folder: Path, scratch: BinaryIO) -> None:
        self._line, self._folder = line, folder
        ids = count(1)
        self._pipelines = {side: Pipeline(job.parameters, side, job.nadir, ids=ids) for side in Side}
        self._last_time = dict.fromkeys(Side, nan)
        self._strips = StripWriter(folder / "labels")
        self.spool = Spool(scratch)
        self._quality = Quality()
        self._sightings: dict[int, Sighting] = {}
        self._pictured: list[tuple[float, int]] = []
        self._labelme = job.labelme and LabelMeWriter(job.labelme, Path(line.folder).name or Path(line.name).stem)
        self._terrain = None
        if (cnn := job.parameters.cnn).model:
            model = load_model(cnn.model, cnn.threads, cnn.providers)
            self._terrain, line.class_names = ClassWriter(model, folder / "classes"), tuple(model.class_names)

    def push(self, rows: Rows) -> None:
        self._quality.see_rows(rows)
        # As on the vehicle, a jump back in time starts a new line, unless the next stamp shows it to be a stray.
        times = np.concatenate([[self._last_time[rows.side]], rows.times, rows.times[-1:]])
        jumps = np.flatnonzero(np.maximum(times[1:-1], times[2:]) < times[:-2] - JUMP).tolist()
        self._last_time[rows.side] = rows.times[-1]
        for index, (start, stop) in enumerate(pairwise([0, *jumps, len(rows.times)])):
            if index:
                self._end_line(rows.side)
            if start < stop:
                self._push_run(rows, slice(start, stop))

    def close(self) -> None:
        for side in Side:
            self._end_line(side)
        self._strips.close(self._folder / "strips.csv", self._folder / "labels/strips.csv")
        self.spool.flush()
        for writer in self._terrain, self._labelme:
            if writer:
                writer.close()
        line = self._line
        line.pings, line.pieces = max(self._quality.rows.values(), default=0), self.spool.pieces
        line.unsearched, line.warnings = self._quality.unsearched, list(self._quality.warnings())
        # Numbered along the line, so that ids do not depend on how the file interleaves its sides.
        line.sightings = sorted(self._sightings.values(), key=lambda sighting: _place(sighting.contact))
        for number, sighting in enumerate(line.sightings, 1):
            sighting.contact.id = number

    def _push_run(self, rows: Rows, run: slice) -> None:
        pipeline, samples = self._pipelines[rows.side], rows.samples[run]
        if samples.ndim == 2:
            scale, navigation = (rows.resolution, rows.first_range), (rows.altitudes[run], rows.poses[run])
            self._take(pipeline.push_rows(samples, rows.times[run], *scale, *navigation, rows.coding))
        else:
            for _, ping in list(rows.pings())[run]:
                self._take(pipeline.push(ping))
        if self._terrain:
            self._terrain.push(rows.side, samples.reshape(-1, samples.shape[-1]))
        if self._labelme:
            self._labelme.add(rows.side, samples.reshape(-1, samples.shape[-1]))

    def _end_line(self, side: Side) -> None:
        self._take(self._pipelines[side].new_line())
        if self._terrain:
            self._terrain.end_line(side)

    def _take(self, blocks: list[Block]) -> None:
        for block in blocks:
            self._strips.add(block.side, block.first_ping, block.labels, block.resolution, block.first_range)
            self.spool.add(block)
            self._quality.see_block(block)
            for contact in block.contacts:
                self._keep(contact, block.labels.shape[1])

    def _keep(self, contact: Contact, samples: int) -> None:
        """A resumed contact takes the place of the earlier one of its id. Only those in the report keep a picture."""
        self._sightings[contact.id] = Sighting(contact, self._line.name, samples, contact_picture(contact))
        contact.picture = None
        if len(self._pictured) < MOST_ROWS:
            heappush(self._pictured, (round(contact.score, 3), -contact.id))
        else:
            self._sightings[-heappushpop(self._pictured, (round(contact.score, 3), -contact.id))[1]].picture = b""
        if self._terrain:
            self._terrain.tag(contact)


def _place(contact: Contact) -> tuple[int, str, int]:
    return contact.first_ping, contact.side.value, contact.first_sample
