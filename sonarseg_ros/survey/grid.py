"""How many passes searched each half metre of seabed, in tiles that are packed away once the vehicle has left them."""

import zlib
from collections import OrderedDict
from collections.abc import Iterator

import numpy as np

from sonarseg_ros.core.compiled import helper, kernel

CELL, TILE = 0.5, 128
Key = tuple[int, int]
"""A tile's column and row, counted east and north."""
_MOST_OPEN, _MOST_PACKED = 96, 40_000
"""The second is 160 square kilometres, in about 40 MB."""
_TICK, _TICKS_IN_A_PASS = 4.0, 5
"""A cell that is swept again within 20 s, as inside a turn, is on the same pass."""
_LONGEST_EDGE, _FARTHEST = 5000.0, 1e8
_MOST_TOUCHED = 4096
_AROUND = (-0.75, -0.25, 0.25, 0.75)


@helper
def _is_sound(quad: np.ndarray) -> bool:
    for index in range(1, 9):
        if not (abs(quad[index]) < _FARTHEST and abs(quad[index] - quad[2 - index % 2]) < _LONGEST_EDGE):
            return False
    return True


@helper
def _crossing(quad: np.ndarray, third: int, y: float) -> tuple[float, float]:
    """Where a line of this y enters and leaves the triangle of the first corner and two later ones."""
    low, high = np.inf, -np.inf
    for a, b in (1, third - 2), (third - 2, third), (1, third):
        if (quad[a + 1] <= y) != (quad[b + 1] <= y):
            x = quad[a] + (y - quad[a + 1]) * (quad[b] - quad[a]) / (quad[b + 1] - quad[a + 1])
            low, high = min(low, x), max(high, x)
    return low, high


@helper
def _rows(quad: np.ndarray) -> tuple[int, int]:
    low, high = min(quad[2], quad[4], quad[6], quad[8]), max(quad[2], quad[4], quad[6], quad[8])
    return int(np.ceil(low / CELL - 0.5)), int(np.floor(high / CELL - 0.5)) + 1


@kernel
def _runs(quads: np.ndarray, first: int, runs: np.ndarray, keys: np.ndarray) -> tuple[int, int, int]:
    """List the runs of cells whose middles lie in the quads, as index of key, row, start, end and tick.

    Returns the first quad that found no room, and the counts of runs and of keys.
    """
    count = tiles = 0
    for index in range(first, len(quads)):
        quad = quads[index]
        if count > len(runs) // 2 or tiles > len(keys) // 2:
            return index, count, tiles
        low, high = _rows(quad) if _is_sound(quad) else (0, 0)
        tick = int(quad[0] / _TICK % 65536) if abs(quad[0]) < np.inf else 0
        for line in range(2 * low, 2 * high):
            left, right = _crossing(quad, 5 + 2 * (line % 2), (line // 2 + 0.5) * CELL)
            start, end = (int(np.ceil(left / CELL - 0.5)), int(np.ceil(right / CELL - 0.5))) if left < right else (0, 0)
            while start < end and count < len(runs) and tiles < len(keys):
                column, row, key = start // TILE, line // 2 // TILE, tiles - 1
                while key >= 0 and (keys[key, 0] != column or keys[key, 1] != row):
                    key -= 1
                if key < 0:
                    keys[tiles, 0], keys[tiles, 1], key, tiles = column, row, tiles, tiles + 1
                run = runs[count]
                run[0], run[1], run[2], run[3], run[4] = key, line // 2 % TILE, start % TILE, end - column * TILE, tick
                start, count = (column + 1) * TILE, count + 1
    return len(quads), count, tiles


@kernel
def _paint(runs: np.ndarray, key: int, tile: np.ndarray) -> int:
    """A tile holds passes, and the tick of the last. Returns how many cells were searched for the first time."""
    fresh = 0
    for run in runs:
        for cell in range(run[2], min(run[3], TILE) if run[0] == key else 0):
            passes, apart = tile[0, run[1], cell], (run[4] - np.int64(tile[1, run[1], cell]) + _TICKS_IN_A_PASS) % 65536
            tile[0, run[1], cell] = min(passes + (passes == 0 or apart > 2 * _TICKS_IN_A_PASS), 255)
            tile[1, run[1], cell], fresh = run[4], fresh + (passes == 0)
    return fresh


def key_at(x: float, y: float) -> Key:
    return int(x // CELL) // TILE, int(y // CELL) // TILE


class CoverageGrid:
    """In any flat frame of metres. With `bounded`, the tiles that were left longest ago are forgotten past a limit."""

    def __init__(self, bounded: bool = False) -> None:
        self.area = 0.0
        """Searched at least once."""
        self._bounded = bounded
        self._open: OrderedDict[Key, np.ndarray] = OrderedDict()
        self._packed: OrderedDict[Key, bytes] = OrderedDict()
        self._runs, self._keys = (
            np.empty((8 * int(_LONGEST_EDGE / CELL), 5), np.int32),
            np.empty((_MOST_TOUCHED, 2), int),
        )

    def add(self, quads: np.ndarray) -> set[Key]:
        """Those of a `Swath`. Returns the tiles that they touch."""
        done, touched, quads = 0, set(), np.ascontiguousarray(quads, float)
        while done < len(quads):
            done, count, tiles = _runs(quads, done, self._runs, self._keys)
            for index, (column, row) in enumerate(self._keys[:tiles].tolist()):
                self.area += CELL**2 * _paint(self._runs[:count], index, self._opened((column, row)))
                touched.add((column, row))
        return touched

    def __iter__(self) -> Iterator[Key]:
        yield from (*self._open, *self._packed)

    def passes(self, key: Key) -> np.ndarray:
        """Rows run north, and columns east."""
        return (self._open[key] if key in self._open else _unpacked(self._packed.get(key)))[0].astype(np.uint8)

    def passes_at(self, x: float, y: float) -> int:
        key = key_at(x, y)
        return int(self._opened(key)[0, int(y // CELL) % TILE, int(x // CELL) % TILE]) if key in self else 0

    def passes_around(self, x: float, y: float) -> float:
        """The mean within a metre, since an object at the edge of a swath may as well have lain outside it."""
        return sum(self.passes_at(x + east, y + north) for east in _AROUND for north in _AROUND) / len(_AROUND) ** 2

    def __contains__(self, key: Key) -> bool:
        return key in self._open or key in self._packed

    def _opened(self, key: Key) -> np.ndarray:
        if key not in self._open:
            self._open[key] = _unpacked(self._packed.pop(key, None))
            if len(self._open) > _MOST_OPEN:
                oldest, tile = self._open.popitem(last=False)
                self._packed[oldest] = zlib.compress(tile.data, 1)
            if self._bounded and len(self._packed) > _MOST_PACKED:
                self._packed.popitem(last=False)
        self._open.move_to_end(key)
        return self._open[key]


def _unpacked(data: bytes | None) -> np.ndarray:
    shape = 2, TILE, TILE
    return np.frombuffer(zlib.decompress(data), np.uint16).reshape(shape).copy() if data else np.zeros(shape, np.uint16)
