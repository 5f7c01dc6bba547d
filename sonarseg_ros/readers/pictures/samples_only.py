"""Waterfalls with nothing but samples: `.npy` files, and pictures."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain
from math import nan

import numpy as np

from sonarseg_ros.core.types import MAX_SAMPLES, Side
from sonarseg_ros.readers.arrays import MAX_WHOLE_BYTES, ArrayStream
from sonarseg_ros.readers.pictures.profiles import guess_layout
from sonarseg_ros.readers.rows import BATCH_BYTES, BATCH_PINGS, Batch, Recording, RecordingError, Skipped
from sonarseg_ros.survey.rows import Rows

_LAYOUTS = {
    "both": "both sides, with nadir in the middle and port on the left",
    "starboard": "starboard alone, with nadir on the left",
    "port": "port alone, with nadir on the right",
}


class SamplesOnly(Recording):
    @abstractmethod
    def _rows(self) -> Iterator[np.ndarray]:
        """From the top down."""

    def batches(self) -> Iterator[Batch]:
        self.skipped.clear()
        if self.options.track:
            raise RecordingError("a picture has no times, so --nav cannot place it")
        parts = self._upside_down() if self.options.newest_first else self._rows()
        if (first := next(parts, None)) is None:
            raise RecordingError("it is cut off or corrupt before its first row")
        layout = self._layout(first)
        width = first.shape[1] // 2 if layout == "both" else first.shape[1]
        if not 0 < width <= MAX_SAMPLES:
            raise RecordingError(f"it has {width} samples a side; the limit is {MAX_SAMPLES}")
        resolution = self.options.input.range / width or nan
        for rows in chain([first], parts):
            sides = {Side.PORT: rows[:, width - 1 :: -1], Side.STARBOARD: rows[:, -width:]}
            yield [
                Rows.bare(side, samples, np.arange(len(rows)), resolution)
                for side, samples in sides.items()
                if layout in ("both", side.value)
            ]

    def _upside_down(self) -> Iterator[np.ndarray]:
        parts, size = [], 0
        for rows in self._rows():
            parts.append(rows[::-1])
            if (size := size + rows.nbytes) > MAX_WHOLE_BYTES:
                raise RecordingError(
                    f"--newest-first needs it all in memory, and the limit is {MAX_WHOLE_BYTES >> 20} MB"
                )
        yield from reversed(parts)

    def _layout(self, rows: np.ndarray) -> str:
        if self.options.layout != "auto":
            return self.options.layout
        layout = guess_layout(rows)
        self.note(f"it was read as {_LAYOUTS[layout]}; --layout overrules that")
        return layout

    def _cut_off(self, done: int, total: int) -> None:
        self.skipped.append(
            Skipped(done, f"the file is cut off or corrupt: {total - done} of {total} rows are missing")
        )


class NpyRecording(SamplesOnly):
    def _rows(self) -> Iterator[np.ndarray]:
        with self.path.open("rb") as file:
            stream, done = ArrayStream(file, 2), 0
            while len(rows := stream.read(min(BATCH_PINGS, max(16, BATCH_BYTES // stream.row_bytes)))):
                done += len(rows)
                self.progress = done / stream.shape[0]
                yield rows
        if done < stream.shape[0]:
            self._cut_off(done, stream.shape[0])
