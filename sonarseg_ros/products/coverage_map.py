"""`coverage.tif`: how many passes searched each cell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import ceil, floor, isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from rasterio.windows import Window

from sonarseg_ros.core.types import Contact
from sonarseg_ros.products.mosaic.footprints import LOCAL, WGS84, projected, reprojected, transform
from sonarseg_ros.products.mosaic.plan import Plan
from sonarseg_ros.survey.grid import CELL, TILE, CoverageGrid
from sonarseg_ros.survey.records import Swath

_SWATHS_AT_ONCE = 16
_FARTHEST_TILES = 780
"""50 km from the middle."""
_COLOURS = {0: (255, 255, 255, 0), **{n: (40, max(230 - 40 * n, 70), 110, 255) for n in range(1, 256)}}


class Coverage(NamedTuple):
    grid: CoverageGrid
    epsg: int
    area: float
    """Square metres that were searched, on the map or off it."""

    def passes_at(self, contact: Contact) -> float:
        x, y = contact.position[:2] if self.epsg == LOCAL else transform(WGS84, self.epsg)(contact.lon, contact.lat)
        return self.grid.passes_around(x, y) if isfinite(x + y) else 0


def gather_coverage(swaths: Sequence[Swath], plan: Plan | None = None) -> Coverage:
    """In the mosaic's projection, or without one, in the zone of most of the ground."""
    parts, zones = list(_in_zones(swaths)), Counter[int]()
    for quads, zone in parts:
        zones[zone] += len(quads)
    epsg = plan.epsg if plan else max(zones, key=lambda zone: (zone != LOCAL, zones[zone]), default=LOCAL)
    grid, other = CoverageGrid(), None
    for quads, zone in parts:
        if (zone == LOCAL) == (epsg == LOCAL):
            quads[:, 1:] = reprojected(quads[:, 1:].reshape(-1, 4, 2), zone, epsg).reshape(-1, 8)
            grid.add(quads)
        else:
            (other := other or CoverageGrid()).add(quads)
    return Coverage(grid, epsg, grid.area + (other.area if other else 0))


def _in_zones(swaths: Iterable[Swath]) -> Iterator[tuple[np.ndarray, int]]:
    for datum, run in groupby(swaths, lambda swath: swath.datum and (*swath.datum[:4], swath.datum.turn)):
        alike = list(run)
        for start in range(0, len(alike), _SWATHS_AT_ONCE):
            quads, zone = np.vstack([swath.quads for swath in alike[start : start + _SWATHS_AT_ONCE]]), LOCAL
            if datum and alike[0].datum and len(quads):
                corners, zone = projected(quads[:, 1:].reshape(-1, 4, 2), alike[0].datum)
                quads[:, 1:] = corners.reshape(-1, 8)
            yield quads, zone


def write_coverage(path: Path, coverage: Coverage, plan: Plan | None = None) -> None:
    """It spans the mosaic, or else what was searched. Nothing is written for ground that is not tied to the Earth."""
    keys, side = np.array(list(coverage.grid)).reshape(-1, 2), TILE * CELL
    if coverage.epsg == LOCAL or not (plan or len(keys)):
        return
    if plan:
        east, south = plan.west + plan.width * plan.pixel, plan.north - plan.height * plan.pixel
        low, high = (floor(plan.west / side), floor(south / side)), (ceil(east / side), ceil(plan.north / side))
    else:
        near = keys[(np.abs(keys - keys[len(keys) // 2]) <= _FARTHEST_TILES).all(axis=1)]
        low, high = near.min(axis=0).tolist(), (near.max(axis=0) + 1).tolist()
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=(high[0] - low[0]) * TILE,
        height=(high[1] - low[1]) * TILE,
        count=1,
        dtype="uint8",
        crs=f"EPSG:{coverage.epsg}",
        transform=rasterio.Affine(CELL, 0, low[0] * side, 0, -CELL, high[1] * side),
        tiled=True,
        blockxsize=TILE,
        blockysize=TILE,
        compress="deflate",
        zlevel=1,
        sparse_ok=True,
    ) as file:
        file.descriptions = ("passes",)
        file.update_tags(searched_square_metres=f"{coverage.area:.0f}")
        file.write_colormap(1, _COLOURS)
        for column, row in keys[((keys >= low) & (keys < high)).all(axis=1)].tolist():
            window = Window((column - low[0]) * TILE, (high[1] - 1 - row) * TILE, TILE, TILE)
            file.write(coverage.grid.passes((column, row))[::-1], 1, window=window)
