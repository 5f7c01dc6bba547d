"""8-bit PNG, written a few rows at a time. On labels, ISA-L's deflate takes a tenth of the time of libpng's."""

from collections.abc import Mapping
from struct import pack

import numpy as np
from isal import isal_zlib

_GREY, _RGB, _PALETTE = 0, 2, 3


class PngEncoder:
    """Rows are grey, or RGB if they have a third axis. With `colours`, other values are transparent."""

    def __init__(self, colours: Mapping[int, tuple[int, int, int]] | None = None) -> None:
        self.height = 0
        self._colours = colours
        self._row_shape: tuple[int, ...] = ()
        self._deflate = isal_zlib.compressobj(1)
        self._data: list[bytes] = []

    def add(self, rows: np.ndarray) -> "PngEncoder":
        lines = np.empty((len(rows), rows[0].size + 1), np.uint8)
        lines[:, 0] = 0  # no filter
        lines[:, 1:] = rows.reshape(len(rows), -1)
        self._data.append(self._deflate.compress(lines.data))
        self.height += len(rows)
        self._row_shape = rows.shape[1:]
        return self

    def finish(self) -> bytes:
        kind = _PALETTE if self._colours else _RGB if len(self._row_shape) == 2 else _GREY
        chunks = [(b"IHDR", pack(">IIBB3x", self._row_shape[0], self.height, 8, kind))]
        if self._colours:
            chunks.append((b"PLTE", b"".join(bytes(self._colours.get(value, 3)) for value in range(256))))
            chunks.append((b"tRNS", bytes(255 * (value in self._colours) for value in range(256))))
        chunks += [(b"IDAT", b"".join([*self._data, self._deflate.flush()])), (b"IEND", b"")]
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            pack(">I", len(data)) + name + data + pack(">I", isal_zlib.crc32(data, isal_zlib.crc32(name)))
            for name, data in chunks
        )


def overlay_png(values: np.ndarray, colours: Mapping[int, tuple[int, int, int]]) -> bytes:
    return PngEncoder(colours).add(values).finish()
