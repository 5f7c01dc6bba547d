"""Waterfall pictures, read a few rows at a time through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from sonarseg_ros.core.types import MAX_SAMPLES
from sonarseg_ros.readers.kinds import format_of
from sonarseg_ros.readers.pictures.colour_maps import choose_inverse
from sonarseg_ros.readers.pictures.profiles import has_bright_water
from sonarseg_ros.readers.pictures.samples_only import SamplesOnly
from sonarseg_ros.readers.rows import BATCH_BYTES, BATCH_PINGS, RecordingError

MAX_IMAGE_PIXELS = 500_000_000
_LIGHT = 160
_ERRORS = (RasterioError, OSError, UnicodeError)
_GDAL = {
    "GDAL_CACHEMAX": 32 << 20,
    # Or else the missing part of a cut file comes back blank.
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",
}


class ImageRecording(SamplesOnly):
    def _rows(self) -> Iterator[np.ndarray]:
        with self._open() as image:
            _check(image)
            if (pages := len(image.subdatasets)) > 1:
                self.note(f"only the first of its {pages} pages was read")
            palette, height, inverse, done = _palette(image), image.height, None, 0
            for bands in self._bands(image):
                rows = bands[0]
                if palette is not None or len(bands) == 3:
                    rgb = np.moveaxis(bands, 0, -1) if palette is None else palette.take(rows, axis=0, mode="clip")
                    if not inverse:
                        name, inverse = choose_inverse(rgb)
                        if np.ptp(rgb[::8, ::8], axis=-1).any():
                            self.note(f"its colours were read {f'as {name}' if name else 'by their brightness'}")
                    rows = inverse(rgb)
                if self.options.negative:
                    rows = ~rows if rows.dtype.kind == "u" else -rows
                elif not done and has_bright_water(rows):
                    self.note("its water column seems to be the bright part; if it is a negative, add --negative")
                elif not done and rows.dtype == np.uint8 and np.median(rows[::8, ::8]) > _LIGHT:
                    self.note("it is mostly light; if its shadows are white, add --negative")
                done += len(rows)
                self.progress = done / height
                yield rows
        if done < height:
            self._cut_off(done, height)

    def _bands(self, image: Any) -> Iterator[np.ndarray]:
        step = min(BATCH_PINGS, max(16, BATCH_BYTES // image.width))
        for top in range(0, image.height, step):
            try:
                yield _read(image, top, step)
            except _ERRORS:
                # Row by row up to the damage, with a decoder that has not yet met it.
                intact = []
                with self._open() as again, suppress(*_ERRORS):
                    for row in range(top, min(top + step, image.height)):
                        intact.append(_read(again, row, 1))
                if intact:
                    yield np.concatenate(intact, axis=1)
                return

    def _open(self) -> Any:
        driver = found.name if (found := format_of(self.path)) else "PNG"
        try:
            with rasterio.Env(**_GDAL), warnings.catch_warnings():
                warnings.simplefilter("ignore", NotGeoreferencedWarning)
                return rasterio.open(self.path.resolve(), driver=driver)
        except UnicodeEncodeError:
            raise RecordingError("its path is not UTF-8, which GDAL needs; rename it") from None
        except _ERRORS:
            raise RecordingError("it is no readable PNG, JPEG or TIFF picture") from None


def _read(image: Any, top: int, count: int) -> np.ndarray:
    window = (top, min(top + count, image.height)), (0, image.width)
    with rasterio.Env(**_GDAL):
        return image.read([1, 2, 3] if image.count >= 3 else [1], window=window)


def _check(image: Any) -> None:
    if image.width * image.height > MAX_IMAGE_PIXELS or image.width > 2 * MAX_SAMPLES:
        raise RecordingError(
            f"it is {image.width} x {image.height} pixels; the limit is {MAX_IMAGE_PIXELS:,} in all "
            f"and {MAX_SAMPLES:,} samples a side"
        )
    if image.dtypes[0].startswith("complex"):
        raise RecordingError("its pixels are complex numbers")
    if image.tags().get("EXIF_Orientation", "1") not in ("0", "1"):
        raise RecordingError("its EXIF tag turns or mirrors it, so its sides are unclear; save it upright, as PNG")


def _palette(image: Any) -> np.ndarray | None:
    if image.count > 1 or image.colorinterp[0].name != "palette":
        return None
    return np.array([colour[:3] for _, colour in sorted(image.colormap(1).items())], np.uint8)
