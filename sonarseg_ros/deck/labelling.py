"""One recording through the pipeline."""

from collections.abc import Callable
from heapq import heappush, heappushpop
from itertools import count
from pathlib import Path
from typing import BinaryIO

from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.cnn.stream import ClassBlock, ClassStream
from sonarseg_ros.core.types import Block, Contact, Side
from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.quality import Quality, gap_warnings
from sonarseg_ros.products.labelme import LabelMeWriter
from sonarseg_ros.products.pictures import contact_picture
from sonarseg_ros.products.report.content import MOST_PICTURES
from sonarseg_ros.products.results import LineResults, Sighting
from sonarseg_ros.products.spool import Spool
from sonarseg_ros.products.strips import StripWriter
from sonarseg_ros.products.tiles import TileWriter
from sonarseg_ros.readers.fingerprint import Fingerprint
from sonarseg_ros.readers.rows import Recording, RecordingError
from sonarseg_ros.survey.line import Line
from sonarseg_ros.survey.records import Findings
from sonarseg_ros.survey.rows import Rows

_MOST_SKIPS_NAMED = 5
_THUMBNAIL = 72
"""Pixels. The report has the tiles for its large picture."""


def label_line(
    recording: Recording,
    results: LineResults,
    job: Job,
    folder: Path,
    scratch: BinaryIO,
    on_progress: Callable[[float], None],
) -> None:
    """Writes the strips and tiles into `folder` and a thinned copy into `scratch`, and fills in `results`."""
    labeller, rows_read, skips_told = _Labeller(results, job, folder, scratch), 0, 0

    def tell_of_damage() -> int:
        for ping, what in recording.skipped[skips_told:]:
            for side in Side:
                labeller.line.interrupt(side, what, ping)
        return len(recording.skipped)

    for batch in recording.batches():
        rows_read, skips_told = rows_read + sum(len(rows.samples) for rows in batch), tell_of_damage()
        if rows_read and recording.progress and not job.pixel:
            labeller.spool.expect(rows_read / recording.progress)
        for rows in batch:
            labeller.line.push(rows)
        on_progress(recording.progress)
    tell_of_damage()
    labeller.close()
    skips = [skipped.what for skipped in recording.skipped]
    if not results.pings:
        raise RecordingError("it holds no intact ping" + "".join(f"; {what}" for what in skips[:1]))
    if job.options.track and not any(piece.places for piece in results.pieces):
        raise RecordingError(f"--nav runs {job.options.track} and places none of its pings; times must be UTC")
    more = [f"{len(skips) - _MOST_SKIPS_NAMED} more stretches are damaged"] * (len(skips) > _MOST_SKIPS_NAMED)
    results.warnings[:0] = [f"skipped: {what}" for what in skips[:_MOST_SKIPS_NAMED] + more] + recording.notes


class _Labeller:
    """The line's listener."""

    def __init__(self, results: LineResults, job: Job, folder: Path, scratch: BinaryIO) -> None:
        self._results, self._folder = results, folder
        self._strips, self._tiles = StripWriter(folder / "labels"), TileWriter(folder)
        self.spool = Spool(scratch)
        self._quality, self._book, self._fingerprint = Quality(), Findings(), Fingerprint()
        self._sightings: dict[int, Sighting] = {}
        self._pictured: list[tuple[float, int]] = []
        self._labelme = job.labelme and LabelMeWriter(job.labelme, Path(results.folder).name or Path(results.name).stem)
        self._streams: dict[Side, ClassStream] = {}
        self._classes: StripWriter | None = None
        if (cnn := job.parameters.cnn).model:
            model = load_model(cnn.model, cnn.threads, cnn.providers)
            self._streams, self._classes = {side: ClassStream(model) for side in Side}, StripWriter(folder / "classes")
            results.class_names = tuple(model.class_names)
        self.line = Line(job.parameters, self._book, self, count(1), nadir=job.nadir, class_names=results.class_names)

    def taking(self, rows: Rows, first_row: int) -> None:
        samples = rows.by_beam().samples
        self._quality.see_rows(rows)
        self._fingerprint.add(rows)
        if self._streams:
            self._add_classes(rows.side, self._streams[rows.side].push(samples), ends_line=False)
        if self._labelme:
            self._labelme.add(rows.side, samples)

    def labelled(self, block: Block) -> None:
        self._strips.add(block.side, block.first_ping, block.labels, block.resolution, block.first_range)
        self.spool.add(block)
        self._tiles.add(block)
        self._results.cells = max(self._results.cells, block.level.shape[1])
        for contact in block.contacts:
            self._keep(contact, block.labels.shape[1])

    def failed(self, side: Side) -> None:
        """The error goes on to end this recording."""

    def paused(self, side: Side) -> None:
        if self._streams:
            self._add_classes(side, self._streams[side].flush(), ends_line=True)

    def close(self) -> None:
        self.line.close()
        self._strips.close(self._folder / "strips.csv", self._folder / "labels/strips.csv")
        self.spool.flush()
        for writer in self._tiles, self._classes, self._labelme:
            if writer:
                writer.close()
        results, rows = self._results, {side.value: self.line.rows(side) for side in Side}
        results.pings, results.pieces = max(rows.values()), self.spool.pieces
        results.strips = sorted(self._strips.strips, key=lambda strip: strip.first_ping)
        results.fingerprint, results.checksum = self._fingerprint.head, self._fingerprint.whole
        results.gaps, results.swaths = self._book.gaps, self._book.swaths
        results.warnings = [*gap_warnings(results.gaps, rows), *self._quality.warnings()]
        if self.line.health.disagreeing_rows:
            results.warnings.append("in places the altimeter disagrees with the pings, which were believed")
        # Numbered along the line, so that ids do not depend on how the file interleaves its sides.
        results.sightings = sorted(self._sightings.values(), key=lambda sighting: _place(sighting.contact))
        for number, sighting in enumerate(results.sightings, 1):
            sighting.contact.id = number

    def _add_classes(self, side: Side, blocks: list[ClassBlock], ends_line: bool) -> None:
        assert self._classes
        for block in blocks:
            self._classes.add(side, block.first_ping, block.classes)
            self._tiles.add_classes(side, block.classes)
        self.line.add_classes(side, blocks, ends_line)

    def _keep(self, contact: Contact, samples: int) -> None:
        """A resumed contact takes the place of the earlier one of its id. Only those in the report keep a picture."""
        picture = contact_picture(contact, _THUMBNAIL)
        self._sightings[contact.id] = Sighting(contact, self._results.name, samples, picture)
        contact.picture = None
        if len(self._pictured) < MOST_PICTURES:
            heappush(self._pictured, (round(contact.score, 3), -contact.id))
        else:
            self._sightings[-heappushpop(self._pictured, (round(contact.score, 3), -contact.id))[1]].picture = b""


def _place(contact: Contact) -> tuple[int, str, int]:
    return contact.first_ping, contact.side.value, contact.first_sample
