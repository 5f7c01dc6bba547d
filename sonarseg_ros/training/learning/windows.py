"""Reviewed ground: runs of pings around the marks, read again from the recordings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.pipeline import Pipeline
from sonarseg_ros.products.review import Mark, ReviewError
from sonarseg_ros.readers.fingerprint import Fingerprint
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.rows import RecordingError
from sonarseg_ros.survey.rows import Rows
from sonarseg_ros.training.learning.reviews import Reviewed

_SPAN, _LEAD, _TAIL, _LONGEST = 512, 512, 192, 4096
"""Pings: the marks that begin in one span share a window, and the lead lets the range gain settle."""
_RUNS, _HELD_BACK = 8, (1, 5)
_MOST_WINDOWS = 200
"""Of those with objects, and of those without. The training would not get round to more."""


@dataclass
class Window:
    recording: Reviewed
    side: Side
    marks: list[Mark]
    is_held_back: bool = False
    pings: range = field(init=False)

    def __post_init__(self) -> None:
        first, last = min(one.box.first_ping for one in self.marks), max(one.box.last_ping for one in self.marks)
        self.pings = range(max(first - _LEAD, 0), min(last + _TAIL, first + _LONGEST))

    @property
    def has_objects(self) -> bool:
        return any(mark.is_true for mark in self.marks)

    def labelled(self, rows: Sequence[Rows], detector: str) -> list[Block]:
        """Its pings count from its own start."""
        job = self.recording.job
        pipeline = Pipeline(job.parameters.updated({"detection.model": detector}), self.side, job.nadir, coverage=False)
        blocks = []
        for part in rows:
            blocks += pipeline.push_rows(
                part.samples, None, part.resolution, part.first_range, part.altitudes, coding=part.coding
            )
        return blocks + pipeline.new_line()


def plan_windows(recordings: Sequence[Reviewed]) -> list[Window]:
    """A quarter is held back, in long runs, since neighbouring pings and frames show the same things."""
    windows = []
    for recording in recordings:
        spans = defaultdict(list)
        for mark in recording.marks:
            spans[mark.box.first_ping // _SPAN, mark.side].append(mark)
        windows += [Window(recording, side, marks) for (_, side), marks in sorted(spans.items())]
    kept = set()
    for has_objects in True, False:
        alike = [window for window in windows if window.has_objects == has_objects]
        count = min(len(alike), _MOST_WINDOWS)
        for index in range(count):
            window = alike[index * len(alike) // count]
            window.is_held_back = index * min(_RUNS, count) // count in _HELD_BACK
            kept.add(id(window))
    if len(windows) == 2:
        windows[1].is_held_back = True
    return [window for window in windows if id(window) in kept]


def read_windows(windows: Sequence[Window]) -> Iterator[tuple[Window, list[Rows]]]:
    """Each with its pings. A recording that is not as it was, or a mark that lies outside it, raises `ReviewError`."""
    for _, run in groupby(windows, lambda window: id(window.recording)):
        waiting = list(run)
        recording, gathered = waiting[0].recording, defaultdict[int, list[Rows]](list)
        for rows, first in _numbered_rows(recording):
            end = first + len(rows.samples)
            for window in [one for one in waiting if one.side is rows.side and one.pings.start < end]:
                gathered[id(window)].append(rows.part(max(window.pings.start - first, 0), window.pings.stop - first))
                if window.pings.stop <= end:
                    waiting = [other for other in waiting if other is not window]
                    yield window, gathered.pop(id(window))
        yield from ((window, gathered.pop(id(window))) for window in waiting)


def _numbered_rows(recording: Reviewed) -> Iterator[tuple[Rows, int]]:
    """With a row for each beam, as the tables count them."""
    counts, fingerprint = dict.fromkeys(Side, 0), Fingerprint()
    unchecked = {side: [mark for mark in recording.marks if mark.side is side] for side in Side}
    misfits: list[tuple[Mark, str]] = []
    try:
        for rows in (
            rows for batch in open_recording(recording.path, recording.job.options).batches() for rows in batch
        ):
            fingerprint.add(rows)
            rows, first = rows.by_beam(), counts[rows.side]
            counts[rows.side] += len(rows.samples)
            ended = [mark for mark in unchecked[rows.side] if mark.box.last_ping < counts[rows.side]]
            unchecked[rows.side] = [mark for mark in unchecked[rows.side] if mark.box.last_ping >= counts[rows.side]]
            samples = rows.samples.shape[1]
            misfits += [(mark, f"{samples} samples there") for mark in ended if mark.box.last_sample >= samples]
            yield rows, first
    except RecordingError as error:
        raise ReviewError(f"the reviewed recording {recording.path} cannot be read: {error}") from None
    if fingerprint.whole != recording.origin.checksum:
        raise ReviewError(
            f"{recording.path} has changed since it was processed, so {recording.review} may no longer fit it. "
            "Restore it, or process it again and look over the review"
        )
    misfits += [(mark, f"{counts[side]} {side.value} pings") for side in Side for mark in unchecked[side]]
    for mark, extent in misfits:
        raise ReviewError(f"{recording.review}: mark {mark.number} lies outside {mark.file}, which has {extent}")
