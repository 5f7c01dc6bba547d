"""A thinned copy of a line's pictures on disk, from which the waterfall and mosaic are drawn in bounded memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.products.mosaic.footprints import FOOTPRINT, Place, locate
from sonarseg_ros.products.pictures import at_width, stacked

_PIECE_ROWS, _PIECE_SAMPLES = 512, 8_000_000
_LEAST_COLUMNS, _MOST_COLUMNS = 256, 1536
_CELLS = 40_000_000


@dataclass(frozen=True)
class Piece:
    """Consecutive pings of one side. Each row spans its whole ping, whatever its range."""

    path: Path
    offset: int
    side: Side
    first_ping: int
    pings: int
    rows: int
    columns: int
    places: list[Place]
    span: tuple[float, float, str]
    """The near and far end of its last ping, and their unit."""

    def pictures(self) -> np.ndarray:
        """Level and labels, as 2 x rows x columns."""
        count = 2 * self.rows * self.columns
        return np.fromfile(self.path, np.uint8, count, offset=self.offset).reshape(2, self.rows, self.columns)

    def footprints(self) -> np.ndarray:
        return np.fromfile(self.path, FOOTPRINT, self.rows, offset=self.offset + 2 * self.rows * self.columns)


class Spool:
    def __init__(self, file: BinaryIO) -> None:
        self.pieces: list[Piece] = []
        self._file = file
        self._columns, self._stride = _MOST_COLUMNS, 1
        self._waiting: dict[Side, list[Block]] = {side: [] for side in Side}
        self._altitudes = dict.fromkeys(Side, 0.0)

    def expect(self, rows: float) -> None:
        """A long line is thinned more, as its pictures will be."""
        self._columns = int(min(max(_CELLS / rows, _LEAST_COLUMNS), _MOST_COLUMNS))
        self._stride = 2 if rows * self._columns > 1.25 * _CELLS else 1

    def add(self, block: Block) -> None:
        waiting = self._waiting[block.side]
        waiting.append(block)
        pings = block.first_ping + len(block.level) - waiting[0].first_ping
        if pings >= _PIECE_ROWS * self._stride or pings * block.labels.shape[1] >= _PIECE_SAMPLES:
            self._write(block.side)

    def flush(self) -> None:
        for side in Side:
            if self._waiting[side]:
                self._write(side)
        self._file.flush()

    def _write(self, side: Side) -> None:
        blocks, self._waiting[side] = self._waiting[side], []
        cells, kept = blocks[0].level.shape[1], slice(None, None, self._stride)
        columns = cells // max(round(cells / self._columns), 1)
        offset = self._file.tell()
        self._file.write(_joined([block.level for block in blocks], kept, columns, cv2.INTER_LINEAR).data)
        self._file.write(_joined([block.cell_labels for block in blocks], kept, columns, cv2.INTER_NEAREST).data)
        footprints, places = locate(blocks, kept, self._altitudes[side])
        self._file.write(footprints.tobytes())
        self._altitudes[side] = footprints["altitude"][-1]
        path, pings = Path(self._file.name), sum(len(block.level) for block in blocks)
        first_ping, span = blocks[0].first_ping, _span(blocks[-1])
        self.pieces.append(Piece(path, offset, side, first_ping, pings, len(footprints), columns, places, span))


def _span(block: Block) -> tuple[float, float, str]:
    samples = block.labels.shape[1]
    if not block.resolution > 0:
        return 0, samples, ""
    return block.first_range, block.first_range + samples * block.resolution, " m"


def _joined(parts: list[np.ndarray], kept: slice, columns: int, method: int) -> np.ndarray:
    return np.ascontiguousarray(at_width(stacked(parts, method)[kept], columns, method))
