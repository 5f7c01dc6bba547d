"""Waterfalls with nothing but samples: PNG, JPEG, TIFF and `.npy`."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain
from math import nan
from typing import Any

import numpy as np

from sonarseg_ros.core.types import MAX_SAMPLES, Side
from sonarseg_ros.files.arrays import MAX_WHOLE_BYTES, ArrayStream
from sonarseg_ros.files.colour_maps import choose_inverse
from sonarseg_ros.files.profiles import likeness, nadir_is_first
from sonarseg_ros.files.rows import BATCH_BYTES, BATCH_PINGS, Batch, Recording, RecordingError, Rows, Skipped

MAX_IMAGE_PIXELS = 500_000_000
_DRIVERS = {b"\x89P": "PNG", b"\xff\xd8": "JPEG", b"II": "GTiff", b"MM": "GTiff"}
_LAYOUTS = {
    "both": "both sides, with nadir in the middle and port on the left",
    "starboard": "starboard alone, with nadir on the left",
    "port": "port alone, with nadir on the right",
}


class _Waterfall(Recording):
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
        half = rows.shape[1] // 2
        as_they_stand, mirrored = likeness(rows[:, :half], rows[:, -half:]) if half >= 16 else (0, 0)
        is_both = mirrored > max(0.6, as_they_stand) and nadir_is_first(rows[:, -half:])
        layout = "both" if is_both else "starboard" if nadir_is_first(rows) else "port"
        self.note(f"it was read as {_LAYOUTS[layout]}; --layout overrules that")
        return layout

    def _cut_off(self, done: int, total: int) -> None:
        self.skipped.append(
            Skipped(done, f"the file is cut off or corrupt: {total - done} of {total} rows are missing")
        )


class NpyRecording(_Waterfall):
    def _rows(self) -> Iterator[np.ndarray]:
        with self.path.open("rb") as file:
            stream, done = ArrayStream(file, 2), 0
            while len(rows := stream.read(min(BATCH_PINGS, max(16, BATCH_BYTES // stream.row_bytes)))):
                done += len(rows)
                self.progress = done / stream.shape[0]
                yield rows
        if done < stream.shape[0]:
            self._cut_off(done, stream.shape[0])


class ImageRecording(_Waterfall):
    def _rows(self) -> Iterator[np.ndarray]:
        import rasterio
        from rasterio.errors import NotGeoreferencedWarning, RasterioError

        with self.path.open("rb") as file:
            driver = _DRIVERS.get(file.read(2), "PNG")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", NotGeoreferencedWarning)
                image = rasterio.open(self.path.resolve(), driver=driver)
        except (RasterioError, UnicodeError):
            raise RecordingError("it is no readable PNG, JPEG or TIFF picture") from None
        with image:
            _check_size(image)
            palette = _palette(image)
            inverse, done = None, 0
            step = min(BATCH_PINGS, max(16, BATCH_BYTES // image.width))
            while done < image.height and step:
                try:
                    # GDAL's shortcut for whole PNG files overlooks that one is cut off.
                    with rasterio.Env(
                        GDAL_CACHEMAX=32 << 20, GDAL_PNG_WHOLE_IMAGE_OPTIM=False, GDAL_ERROR_ON_LIBJPEG_WARNING=True
                    ):
                        window = (done, min(done + step, image.height)), (0, image.width)
                        rows = image.read([1, 2, 3] if image.count >= 3 else 1, window=window)
                except RasterioError:
                    step //= 4  # Closes in on the last intact row.
                    continue
                if palette is not None or rows.ndim == 3:
                    rgb = np.moveaxis(rows, 0, -1) if palette is None else palette.take(rows, axis=0, mode="clip")
                    inverse = inverse or choose_inverse(rgb)
                    rows = inverse(rgb)
                done += len(rows)
                self.progress = done / image.height
                yield rows
            if done < image.height:
                self._cut_off(done, image.height)


def _check_size(image: Any) -> None:
    if image.width * image.height > MAX_IMAGE_PIXELS or image.width > 2 * MAX_SAMPLES:
        raise RecordingError(
            f"it is {image.width} x {image.height} pixels; the limit is {MAX_IMAGE_PIXELS:,} in all "
            f"and {MAX_SAMPLES:,} samples a side"
        )
    if image.dtypes[0].startswith("complex"):
        raise RecordingError("its pixels are complex numbers")


def _palette(image: Any) -> np.ndarray | None:
    if image.count > 1 or image.colorinterp[0].name != "palette":
        return None
    return np.array([colour[:3] for _, colour in sorted(image.colormap(1).items())], np.uint8)
