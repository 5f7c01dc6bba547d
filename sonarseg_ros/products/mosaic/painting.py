"""Lays pings onto one tile of the map."""

from collections.abc import Iterable

import cv2
import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.products.mosaic.plan import Patch, Plan

EMPTY = 255
_STRIDE = 0.7  # In pixels: under 1 / sqrt(2), so that no heading leaves holes.
_BEST_SHARE = 0.4
_WIDEST_SWEEP = 0.25
_PADDING = 16


def paint_tile(plan: Plan, patches: Iterable[Patch], column: int, row: int, width: int, height: int) -> np.ndarray:
    """Level and labels, as 2 x height x width. Where passes overlap, the look nearest to mid-range wins."""
    # A pixel's bytes lie together, and rows are no power of two apart, or a line down the tile would thrash the cache.
    tile = np.full((height, width + _PADDING, 4), EMPTY, np.uint8)
    for piece, place, _ in patches:
        level, labels = piece.pictures()[:, place.rows]
        footprints = piece.footprints()[place.rows]
        across = round(plan.pixel * piece.columns / place.reach)
        along = round(plan.pixel / max(place.spacing, plan.pixel / 16))
        if max(across, along) > 1:
            level = cv2.blur(level, (max(across, 1), max(along, 1)))
        ends = plan.to_pixels(footprints["ends"], place.epsg) - (column, row)
        ranges = np.column_stack([footprints["height"], footprints["ranges"]])
        _paint(tile, np.ascontiguousarray(level), np.ascontiguousarray(labels), _edges(ends), ranges)
    return np.stack(cv2.split(tile)[:2])[..., :width]


def _edges(ends: np.ndarray) -> np.ndarray:
    """The lines between rows, each as x and y of nadir and of the far end. A row fills the space between two."""
    lines = ends.reshape(-1, 4)
    lines = np.vstack([2 * lines[0] - lines[1], lines, 2 * lines[-1] - lines[-2]])
    return (lines[:-1] + lines[1:]) / 2


@kernel
def _paint(tile: np.ndarray, level: np.ndarray, labels: np.ndarray, edges: np.ndarray, ranges: np.ndarray) -> None:
    """`ranges` has each row's slant ranges to nadir, to its start and to its end. A pixel's third byte is demerit."""
    due = 0.0
    for row in range(len(level)):
        a, b = edges[row], edges[row + 1]
        sweep = max(np.hypot(b[0] - a[0], b[1] - a[1]), np.hypot(b[2] - a[2], b[3] - a[3]))
        length = np.hypot(a[2] - a[0], a[3] - a[1])
        # A jump in heading is no sweep over the seabed.
        if not sweep <= _WIDEST_SWEEP * length + np.hypot(b[0] - a[0], b[1] - a[1]):
            continue
        while due < sweep:
            share = due / sweep
            x, y = a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])
            east, south = a[2] + share * (b[2] - a[2]) - x, a[3] + share * (b[3] - a[3]) - y
            _paint_line(tile, level[row], labels[row], x, y, east, south, ranges[row])
            due += _STRIDE
        due -= sweep


@kernel
def _paint_line(
    tile: np.ndarray,
    level: np.ndarray,
    labels: np.ndarray,
    x: float,
    y: float,
    east: float,
    south: float,
    ranges: np.ndarray,
) -> None:
    height, width, _ = tile.shape
    first, last = 0.0, 1.0
    for start, extent, size in ((x, east, width), (y, south, height)):
        if abs(extent) > 1e-9:
            enters, leaves = -start / extent, (size - start) / extent
            first, last = max(first, min(enters, leaves)), min(last, max(enters, leaves))
        elif not 0 <= start < size:
            return
    if first >= last:
        return
    nadir, near, far = ranges[0], ranges[1], ranges[2]
    steps = int(np.hypot(east, south) / _STRIDE) + 1
    cells_a_metre, ground_squared = len(level) / (far - near), max(far * far - nadir * nadir, 0.0)
    stride = 1 / steps
    for step in range(int(first * steps), int(last * steps) + 1):
        share = step * stride
        column, row = x + share * east, y + share * south
        cell = (np.sqrt(share * share * ground_squared + nadir * nadir) - near) * cells_a_metre
        if 0 <= column < width and 0 <= row < height and 0 <= cell < len(level):
            i, j, k = np.uint32(row), np.uint32(column), np.uint32(cell)
            demerit = int(abs(share - _BEST_SHARE) * 100)
            if demerit <= tile[i, j, 2] and labels[k] != EMPTY:
                tile[i, j, 0], tile[i, j, 1], tile[i, j, 2] = min(level[k], EMPTY - 1), labels[k], demerit


def load_painter() -> None:
    rows = np.zeros((1, 1), np.uint8)
    _paint(np.zeros((1, 1, 4), np.uint8), rows, rows, np.zeros((2, 4)), np.zeros((1, 3)))
