"""NumPy files, read a few rows at a time. Nothing in them is ever unpickled."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from math import nan, prod
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np

from sonarseg_ros.core.types import MAX_SAMPLES, Side
from sonarseg_ros.readers.navigation.track import Track, no_fixes
from sonarseg_ros.readers.rows import (
    BATCH_BYTES,
    BATCH_PINGS,
    Batch,
    Recording,
    RecordingError,
    Skipped,
    alike_runs,
)
from sonarseg_ros.survey.rows import Rows

MAX_WHOLE_BYTES = 1 << 30
"""The most that is read in one piece, where a file's layout leaves no other way."""

_FIX_FIELDS = {"time": "time", "lon": "x", "lat": "y", "heading_deg": "heading", "altitude_m": "altitude"}
_ZIP_ERRORS = (BadZipFile, zlib.error, OSError, EOFError, NotImplementedError, RuntimeError)


class ArrayStream:
    """The rows of an array in `.npy` form."""

    def __init__(self, file: IO[bytes], dimensions: int, name: str = "the array") -> None:
        try:
            is_first_version = np.lib.format.read_magic(file) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
            self.shape, by_columns, self.dtype = read(file)
        except (ValueError, SyntaxError, TokenError, TypeError):
            raise RecordingError(f"{name} has no valid NumPy header") from None
        if self.dtype.kind not in "uif":
            raise RecordingError(f"{name} holds {self.dtype}, not real numbers")
        if len(self.shape) != dimensions or min(self.shape) < 1:
            wanted = "pings x samples" if dimensions == 2 else "one value a ping"
            raise RecordingError(f"{name} has shape {self.shape}, not {wanted}")
        if prod(self.shape[1:]) > 2 * MAX_SAMPLES:
            raise RecordingError(f"{name} is {self.shape[1]} samples wide; the limit is {MAX_SAMPLES} a side")
        self.row_bytes = prod(self.shape[1:]) * self.dtype.itemsize
        self._file, self._next = file, 0
        self._whole = self._transposed(name) if by_columns else None

    def read(self, count: int) -> np.ndarray:
        """The next rows: fewer at the end, or where the file is cut off."""
        count = min(count, self.shape[0] - self._next)
        self._next += count
        if self._whole is not None:
            return np.ascontiguousarray(self._whole[self._next - count : self._next])
        data = self._file.read(count * self.row_bytes)
        values = np.frombuffer(data, self.dtype, len(data) // self.row_bytes * prod(self.shape[1:]))
        return values.reshape(-1, *self.shape[1:]).astype(self.dtype.newbyteorder("="))

    def _transposed(self, name: str) -> np.ndarray:
        size = self.shape[0] * self.row_bytes
        if size > MAX_WHOLE_BYTES:
            raise RecordingError(f"{name} is stored by columns and is over the limit of {MAX_WHOLE_BYTES >> 20} MB")
        if len(data := self._file.read(size)) < size:
            raise RecordingError(f"{name} is stored by columns and cut off, so no ping is whole")
        return np.frombuffer(data, self.dtype).reshape(self.shape, order="F")


class NpzRecording(Recording):
    """`port` and `starboard`, near to far, with any of `time`, `range_m`, `altitude_m`, `lat`, `lon`, `heading_deg`."""

    def batches(self) -> Iterator[Batch]:
        return Track(self.note, self.options).follow(self._stretches())

    def _stretches(self) -> Iterator[tuple[np.ndarray, Batch]]:
        self.skipped.clear()
        done = 0
        try:
            with ExitStack() as stack:
                streams = self._open(stack)
                total = max(stream.shape[0] for stream in streams.values())
                step = min(BATCH_PINGS, max(1, BATCH_BYTES // sum(stream.row_bytes for stream in streams.values())))
                while done < total:
                    parts = {name: stream.read(step) for name, stream in streams.items()}
                    if not (count := min(map(len, parts.values()))):
                        raise EOFError("its arrays end early")
                    yield self._stretch({name: part[:count] for name, part in parts.items()}, count)
                    done += count
                    self.progress = done / total
        except _ZIP_ERRORS as error:
            if not done:
                raise RecordingError(f"it is not a readable .npz file: {error}") from None
            self.skipped.append(Skipped(done, f"the rest of the file is unreadable: {error}"))

    def _open(self, stack: ExitStack) -> dict[str, ArrayStream]:
        archive = stack.enter_context(ZipFile(self.path))
        sides = [side.value for side in Side]
        streams = {
            name: ArrayStream(stack.enter_context(archive.open(f"{name}.npy")), 2 if name in sides else 1, name)
            for name in (*sides, "range_m", *_FIX_FIELDS)
            if f"{name}.npy" in archive.namelist()
        }
        if not streams.keys() & sides:
            raise RecordingError("it holds no array named port or starboard")
        if len({stream.shape[0] for stream in streams.values()}) > 1:
            lengths = ", ".join(f"{name} {stream.shape[0]}" for name, stream in streams.items())
            raise RecordingError(f"its arrays differ in their number of pings: {lengths}")
        return streams

    def _stretch(self, parts: dict[str, np.ndarray], count: int) -> tuple[np.ndarray, Batch]:
        fixes = no_fixes(count)
        for name in parts.keys() & _FIX_FIELDS:
            fixes[_FIX_FIELDS[name]] = parts[name]
        ranges = parts.get("range_m", np.full(count, self.options.input.range)).astype(float)
        ranges = np.where(np.isfinite(ranges) & (ranges > 0), ranges, nan)
        return fixes, [
            Rows.bare(side, samples[run], np.arange(count)[run], float(ranges[run.start]) / samples.shape[1])
            for side in Side
            if (samples := parts.get(side.value)) is not None
            for run in alike_runs(ranges[:, None])
        ]
