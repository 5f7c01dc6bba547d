"""A thinned copy of a line's pictures on disk, from which the waterfall and mosaic are drawn in bounded memory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.files.mosaic.footprints import FOOTPRINT, Place, locate

_PIECE_ROWS = 512
_MOST_COLUMNS = 1536


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one side. Each row spans its whole ping, whatever its range."""

    path: Path
    offset: int
    side: Side
    first_ping: int
    rows: int
    columns: int
    places: list[Place]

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
        self._waiting: dict[Side, list[Block]] = {side: [] for side in Side}
        self._altitudes = dict.fromkeys(Side, 0.0)

    def add(self, block: Block) -> None:
        waiting = self._waiting[block.side]
        waiting.append(replace(block, labels=block.cell_labels, contacts=[]))  # Full labels are most of its size.
        if block.first_ping + len(block.level) - waiting[0].first_ping >= _PIECE_ROWS:
            self._write(block.side)

    def flush(self) -> None:
        for side in Side:
            if self._waiting[side]:
                self._write(side)
        self._file.flush()

    def _write(self, side: Side) -> None:
        blocks, self._waiting[side] = self._waiting[side], []
        cells = blocks[0].level.shape[1]
        columns = cells // -(-cells // _MOST_COLUMNS)
        offset = self._file.tell()
        self._file.writelines(_fitted(block.level, columns, cv2.INTER_AREA).data for block in blocks)
        self._file.writelines(_fitted(block.cell_labels, columns, cv2.INTER_NEAREST).data for block in blocks)
        footprints, places = locate(blocks, self._altitudes[side])
        self._file.write(footprints.tobytes())
        self._altitudes[side] = footprints["altitude"][-1]
        path = Path(self._file.name)
        self.pieces.append(Piece(path, offset, side, blocks[0].first_ping, len(footprints), columns, places))


def _fitted(rows: np.ndarray, columns: int, method: int) -> np.ndarray:
    if rows.shape[1] == columns:
        return np.ascontiguousarray(rows)
    return cv2.resize(rows, (columns, len(rows)), interpolation=method)
