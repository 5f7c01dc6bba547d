"""A line's waterfall at full resolution and in ever coarser copies, as files that the report loads when it needs them.

A tile is `SIDE_LAYER_LEVEL_INDEX`, with pings down and range to the right. Each row spans its whole ping.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.cnn.colours import CLASS_COLOURS
from sonarseg_ros.core.drawing import LABEL_COLOURS
from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.products.pictures import at_width, jpeg, stacked
from sonarseg_ros.products.png import overlay_png

FOLDER = "tiles"
ROWS, SHRINK = 512, 4
"""Of a tile, and from one level to the next. The last level has a single tile."""
_CLASS_COLUMNS = 256


class _Layer(NamedTuple):
    name: str
    suffix: str
    encode: Callable[[np.ndarray], bytes]
    shrinking: int


_LEVEL = _Layer("level", "jpg", jpeg, cv2.INTER_LINEAR)  # The mean of two by two is much quicker than of all.
_LABELS = _Layer("labels", "png", partial(overlay_png, colours=LABEL_COLOURS), cv2.INTER_NEAREST)
_CLASSES = _Layer("classes", "png", partial(overlay_png, colours=CLASS_COLOURS), cv2.INTER_NEAREST)


class _Level:
    def __init__(self, stem: Path, layer: _Layer, level: int = 0) -> None:
        self._stem, self._layer, self._level = stem, layer, level
        self._waiting: list[np.ndarray] = []
        self._rows = self._written = 0
        self._coarser: _Level | None = None

    def add(self, rows: np.ndarray) -> None:
        while len(rows):
            if self._rows == ROWS:
                self._write(is_only=False)
            part, rows = rows[: ROWS - self._rows], rows[ROWS - self._rows :]
            self._waiting.append(part)
            self._rows += len(part)

    def close(self) -> None:
        if self._rows:
            self._write(is_only=not self._written)
        if self._coarser:
            self._coarser.close()

    def _write(self, is_only: bool) -> None:
        tile, layer = stacked(self._waiting, self._layer.shrinking), self._layer
        Path(f"{self._stem}_{layer.name}_{self._level}_{self._written}.{layer.suffix}").write_bytes(layer.encode(tile))
        self._waiting, self._rows, self._written = [], 0, self._written + 1
        if not is_only:
            self._coarser = self._coarser or _Level(self._stem, layer, self._level + 1)
            size = [-(-length // SHRINK) for length in tile.shape[::-1]]
            self._coarser.add(cv2.resize(tile, size, interpolation=layer.shrinking))


class TileWriter:
    def __init__(self, results: Path) -> None:
        (results / FOLDER).mkdir(parents=True)
        layers = _LEVEL, _LABELS, _CLASSES
        self._levels = {(side, one): _Level(results / FOLDER / side.value, one) for side in Side for one in layers}

    def add(self, block: Block) -> None:
        self._levels[block.side, _LEVEL].add(block.level)
        self._levels[block.side, _LABELS].add(block.cell_labels)

    def add_classes(self, side: Side, classes: np.ndarray) -> None:
        self._levels[side, _CLASSES].add(at_width(classes, _CLASS_COLUMNS, cv2.INTER_NEAREST))

    def close(self) -> None:
        for level in self._levels.values():
            level.close()
