"""What the mosaic covers, in which projection and how finely."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, floor, log10, sqrt
from typing import NamedTuple

import numpy as np

from sonarseg_ros.products.mosaic.footprints import LOCAL, Place, reprojected
from sonarseg_ros.products.spool import Piece

MAX_PIXELS = 2_000_000_000
MAX_SIDE = 200_000

_USUAL_EXTENT = 250e6
_USUAL_SIDE = 50_000
_LEAST_PAINTED = 8e6
_CELLS_A_PIXEL = 3.5
_STRAY_ROWS = 2000
_FARTHEST = 50_000.0


class MosaicError(ValueError):
    """A mosaic past the limits."""


class Patch(NamedTuple):
    piece: Piece
    place: Place
    bounds: np.ndarray
    """In the mosaic's projection."""

    @property
    def rows(self) -> int:
        return self.place.rows.stop - self.place.rows.start


@dataclass(frozen=True)
class Plan:
    patches: list[Patch]
    epsg: int
    west: float
    north: float
    pixel: float
    width: int
    height: int

    def to_pixels(self, points: np.ndarray, epsg: int) -> np.ndarray:
        """Column and row, from the corner of the first pixel."""
        return (reprojected(points, epsg, self.epsg) - (self.west, self.north)) / (self.pixel, -self.pixel)


def plan_mosaic(pieces: Sequence[Piece], pixel: float | None, note: Callable[[str], None]) -> Plan | None:
    """None if nothing has a position."""
    placed = [(piece, place) for piece in pieces for place in piece.places if place.reach > 0]
    rows: Counter[int] = Counter()
    for _, place in placed:
        rows[place.epsg] += place.rows.stop - place.rows.start
    if not rows:
        return None
    epsg = max(rows, key=lambda epsg: (epsg != LOCAL, rows[epsg]))
    alike = [(piece, place) for piece, place in placed if (place.epsg == LOCAL) == (epsg == LOCAL)]
    patches = _without_strays([Patch(piece, place, _bounds(place, epsg)) for piece, place in alike])
    if strays := rows.total() - sum(patch.rows for patch in patches):
        share = max(round(100 * strays / rows.total()), 1)
        note(f"{share} % of the pings lie far from the rest, or have no fix, and were left off this map")

    bounds = np.array([patch.bounds for patch in patches])
    margin = max(patch.place.spacing for patch in patches)
    (west, south), (east, north) = bounds[:, :2].min(axis=0) - margin, bounds[:, 2:].max(axis=0) + margin
    pixel = pixel or _usual_pixel(patches, east - west, north - south)
    west, north = floor(west / pixel) * pixel, ceil(north / pixel) * pixel
    width, height = floor((east - west) / pixel) + 1, floor((north - south) / pixel) + 1
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise MosaicError(
            f"the mosaic would be {width} x {height} pixels, past the limit of {MAX_PIXELS:,} in all and "
            f"{MAX_SIDE:,} a side; give a larger --pixel"
        )
    return Plan(patches, epsg, west, north, pixel, width, height)


def _bounds(place: Place, epsg: int) -> np.ndarray:
    west, south, east, north = place.bounds
    corners = reprojected(np.array(list(product((west, east), (south, north)))), place.epsg, epsg)
    return np.clip(np.nan_to_num([*corners.min(axis=0), *corners.max(axis=0)], nan=1e9), -1e9, 1e9)


def _without_strays(patches: list[Patch]) -> list[Patch]:
    """Drops small islands, which are wild positions, and any island too far away to share a map."""
    size = max(np.median([np.ptp(patch.bounds.reshape(2, 2), axis=0).max() for patch in patches]), 50.0)
    squares: dict[tuple[int, int], list[Patch]] = {}
    for patch in patches:
        column, row = (patch.bounds[:2] + patch.bounds[2:]) / 2 // size
        squares.setdefault((int(column), int(row)), []).append(patch)
    islands = []
    while squares:
        frontier, island = [next(iter(squares))], list[Patch]()
        while frontier:
            column, row = frontier.pop()
            if found := squares.pop((column, row), None):
                island += found
                frontier += product(range(column - 2, column + 3), range(row - 2, row + 3))
        islands.append((sum(patch.rows for patch in island), island))
    most, mainland = max(islands, key=lambda island: island[0])
    return [
        patch
        for rows, island in islands
        if rows >= min(most / 4, _STRAY_ROWS) and np.abs(island[0].bounds - mainland[0].bounds).max() < _FARTHEST
        for patch in island
    ]


def _usual_pixel(patches: list[Patch], width: float, height: float) -> float:
    """As fine as the data for a short line. A long one is thinned, so that drawing stays a small part of the work."""
    finest = np.median([max(p.place.reach / p.piece.columns, p.place.spacing / 2) for p in patches])
    swept = sum(p.rows * p.place.spacing * p.place.reach for p in patches)
    # A survey's is an overview: each of its lines has a finer one.
    thinning = _CELLS_A_PIXEL * min(len({p.piece.path for p in patches}), 2)
    painted = max(_LEAST_PAINTED, sum(p.rows * p.piece.columns for p in patches) / thinning)
    pixel = max(finest, sqrt(swept / painted), sqrt(width * height / _USUAL_EXTENT), max(width, height) / _USUAL_SIDE)
    unit = 10.0 ** (floor(log10(max(pixel, 0.01))) - 1)
    return round(ceil(max(pixel, 0.01) / unit) * unit, 6)
