"""The report's maps. Their coordinates are metres east and south of the top left corner."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any

import cv2
import numpy as np

from sonarseg_ros.core.drawing import LABEL_COLOURS
from sonarseg_ros.products.coverage_map import Coverage
from sonarseg_ros.products.mosaic.footprints import LOCAL, WGS84, reprojected, utm_zone
from sonarseg_ros.products.mosaic.geotiff import Preview
from sonarseg_ros.products.pictures import data_url, jpeg, shrink_to_fit
from sonarseg_ros.products.png import overlay_png
from sonarseg_ros.survey.grid import CELL, TILE, Key

Spot = Sequence[float]
"""x, y, latitude and longitude."""
SEARCHED_COLOURS = {passes: (40, 220, 110) if passes == 1 else (0, 150, 255) for passes in range(1, 256)}
_SHEET_TILES, _OVERVIEW_PIXELS = 8, 4e6
_FARTHEST, _MARGIN = 50_000.0, 10.0
_GRATICULE = 17


@dataclass
class Chart:
    epsg: int
    west: float
    north: float
    width: float
    height: float
    sheets: dict[str, list[list[Any]]] = field(default_factory=dict)
    """For each layer, pictures with their left, top, width and height. Any after the first are its finer parts."""
    pixel: float = 0.0
    """Of the mosaic's sheet, if there is one."""

    def from_projected(self, points: np.ndarray, epsg: int) -> np.ndarray:
        return (reprojected(points, epsg, self.epsg) - (self.west, self.north)) * (1, -1)

    def places(self, spots: Sequence[Spot]) -> list[list[float] | None]:
        """None for those that are not on it."""
        columns, epsg = ([0, 1], LOCAL) if self.epsg == LOCAL else ([3, 2], WGS84)
        points = self.from_projected(np.array(spots, float).reshape(-1, 4)[:, columns], epsg)
        inside: Any = ((points >= -_MARGIN) & (points <= (self.width + _MARGIN, self.height + _MARGIN))).all(axis=1)
        return [point if is_on else None for point, is_on in zip(points.round(2).tolist(), inside, strict=True)]

    def graticule(self) -> list[list[list[float]]] | None:
        """Rows of points all over it, as directions from the Earth's centre, which have no seam at 180 degrees."""
        if self.epsg == LOCAL:
            return None
        steps = np.linspace(0, 1, _GRATICULE)
        points = np.stack(np.meshgrid(self.west + steps * self.width, self.north - steps * self.height), axis=-1)
        lon, lat = np.radians(reprojected(points, self.epsg, WGS84)).transpose(2, 0, 1)
        return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1).round(10).tolist()


def chart_of_mosaic(preview: Preview, coverage: Coverage) -> Chart:
    plan, pixel = preview.plan, preview.plan.pixel * preview.shrink
    height, width = (length * pixel for length in preview.level.shape)
    chart = Chart(plan.epsg, plan.west, plan.north, width, height, pixel=pixel)
    chart.sheets["level"] = [[data_url("jpeg", jpeg(preview.level)), 0, 0, width, height]]
    chart.sheets["labels"] = [[data_url("png", overlay_png(preview.labels, LABEL_COLOURS)), 0, 0, width, height]]
    chart.sheets["coverage"] = _coverage_sheets(chart, coverage)
    return chart


def chart_of_coverage(coverage: Coverage, spots: Sequence[Spot]) -> Chart | None:
    """It spans what was searched and these spots, but for any that lie very far from the rest."""
    epsg, known = coverage.epsg, np.array(spots, float).reshape(-1, 4)
    corners = np.array([corner for key in coverage.grid for corner in _searched_within(coverage, key)]).reshape(-1, 2)
    tied = known[np.isfinite(known[:, 2:]).all(axis=1)][:, :1:-1]
    if not len(corners) and len(tied):
        epsg = utm_zone(*tied[len(tied) // 2])
    points = np.vstack([corners, known[:, :2] if epsg == LOCAL else reprojected(tied, WGS84, epsg)])
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return None
    middle = points[np.argsort(points[:, 0])[len(points) // 2]]
    points = points[(np.abs(points - middle) < _FARTHEST).all(axis=1)]
    (west, south), (east, north) = (points.min(axis=0) - _MARGIN).tolist(), (points.max(axis=0) + _MARGIN).tolist()
    chart = Chart(epsg, west, north, east - west, north - south)
    chart.sheets["coverage"] = _coverage_sheets(chart, coverage)
    return chart


def _searched_within(coverage: Coverage, key: Key) -> np.ndarray:
    """Two corners around the tile's searched cells."""
    left, bottom, width, height = cv2.boundingRect(coverage.grid.passes(key))
    return (np.multiply(key, TILE) + np.array([(left, bottom), (left + width, bottom + height)])) * CELL


def _coverage_sheets(chart: Chart, coverage: Coverage) -> list[list[Any]]:
    side = TILE * CELL
    columns = range(floor(chart.west / side), ceil((chart.west + chart.width) / side))
    rows = range(floor((chart.north - chart.height) / side), ceil(chart.north / side))
    if not (keys := [key for key in coverage.grid if key[0] in columns and key[1] in rows]):
        return []
    shrink = min(shrink_to_fit(len(columns) * TILE, len(rows) * TILE, _OVERVIEW_PIXELS), TILE)
    parts = defaultdict(list)
    for key in keys if shrink > 1 else ():
        parts[key[0] // _SHEET_TILES, key[1] // _SHEET_TILES].append(key)
    return [_sheet(chart, coverage, keys, shrink), *(_sheet(chart, coverage, part, 1) for part in parts.values())]


def _sheet(chart: Chart, coverage: Coverage, keys: list[Key], shrink: int) -> list[Any]:
    """A pixel has the fewest passes of its cells, so that no view shows more as searched than was."""
    (left, bottom), (right, top) = np.min(keys, axis=0).tolist(), (np.max(keys, axis=0) + 1).tolist()
    size, side = TILE // shrink, TILE * CELL
    tiles = np.zeros((top - bottom, size, right - left, size), np.uint8)
    for column, row in keys:
        passes = coverage.grid.passes((column, row))
        tiles[row - bottom, :, column - left] = passes.reshape(size, shrink, size, shrink).min(axis=1).min(axis=2)
    url = data_url("png", overlay_png(tiles.reshape((top - bottom) * size, -1)[::-1], SEARCHED_COLOURS))
    return [url, left * side - chart.west, chart.north - top * side, (right - left) * side, (top - bottom) * side]
