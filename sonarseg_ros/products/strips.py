"""Labels or classes as PNG strips, named by side and first ping."""

from dataclasses import dataclass
from math import nan
from pathlib import Path

import numpy as np

from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Side
from sonarseg_ros.products.png import PngEncoder
from sonarseg_ros.products.tables import number, write_csv

_MOST_ROWS = 4096
_MOST_PIXELS = 1 << 26  # Pillow warns of a decompression bomb not far above this.
_DIGITS = 6


@dataclass
class Strip:
    side: Side
    first_ping: int
    scale: Scale
    pings: int = 0

    def name(self, digits: int = _DIGITS) -> str:
        return f"{self.side.value}_{self.first_ping:0{digits}}.png"

    @property
    def ranges(self) -> tuple[float | None, float | None]:
        """To the start and the end of a ping."""
        samples, resolution, near = self.scale
        return number(near if self.scale.metric else nan, 3), number(near + samples * resolution, 3)

    @property
    def room(self) -> int:
        return min(_MOST_ROWS, _MOST_PIXELS // self.scale.samples) - self.pings


class StripWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[Side, tuple[Strip, PngEncoder]] = {}
        self.strips: list[Strip] = []
        folder.mkdir(parents=True)

    def add(
        self, side: Side, first_ping: int, rows: np.ndarray, resolution: float = nan, first_range: float = 0
    ) -> None:
        scale = Scale(rows.shape[1], resolution, first_range)
        while len(rows):
            if side in self._open and not (self._open[side][0].room and scale.matches(self._open[side][0].scale)):
                self._write(side)
            if side not in self._open:
                self._open[side] = Strip(side, first_ping, scale), PngEncoder()
            strip, encoder = self._open[side]
            count = min(strip.room, len(rows))
            encoder.add(rows[:count])
            strip.pings += count
            rows, first_ping = rows[count:], first_ping + count

    def close(self, *tables: Path) -> None:
        """Write what is left, and a list of the strips to each of `tables`."""
        for side in list(self._open):
            self._write(side)
        # Past a million pings all names grow, so that name order is still ping order.
        digits = max([_DIGITS, *(len(str(strip.first_ping)) for strip in self.strips)])
        for strip in self.strips if digits > _DIGITS else ():
            (self._folder / strip.name()).rename(self._folder / strip.name(digits))
        rows = [_row(strip, digits) for strip in sorted(self.strips, key=lambda strip: strip.name(digits))]
        columns = ["file", "side", "first_ping", "pings", "samples", "resolution_m", "first_range_m", "range_m"]
        for table in tables:
            write_csv(table, columns, (dict(zip(columns, row, strict=True)) for row in rows))

    def _write(self, side: Side) -> None:
        strip, encoder = self._open.pop(side)
        (self._folder / strip.name()).write_bytes(encoder.finish())
        self.strips.append(strip)


def _row(strip: Strip, digits: int) -> tuple:
    metres = number(strip.scale.resolution, 7), *strip.ranges
    return strip.name(digits), strip.side.value, strip.first_ping, strip.pings, strip.scale.samples, *metres
