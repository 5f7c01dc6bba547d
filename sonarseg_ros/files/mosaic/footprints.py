"""Where each ping lies on the map: a line from nadir to its farthest seabed."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, groupby, pairwise
from math import nan
from typing import Any, NamedTuple

import numpy as np
from pyproj import Transformer

from sonarseg_ros.core.geometry import seabed_point
from sonarseg_ros.core.types import Block, Pose

WGS84 = 4326
LOCAL = 0
"""Stands for an EPSG code where positions are metres in a frame that is tied to nothing."""
FOOTPRINT = np.dtype([("ends", "f8", (2, 2)), ("height", "f8"), ("altitude", "f8"), ("ranges", "f8", 2)])
"""`ends` are nadir and the far end. `height` is the slant range to nadir, and `ranges` those to a row's edges."""

_LONGEST_STEP = 15.0
_NO_POSE = Pose(nan, nan)


class Place(NamedTuple):
    """An unbroken run of rows that have a position."""

    rows: slice
    epsg: int
    bounds: tuple[float, float, float, float]
    """West, south, east, north."""
    track: np.ndarray
    """A few of its nadir points."""
    spacing: float
    """From row to row."""
    reach: float


@cache
def transform(source: int, target: int) -> Callable[[Any, Any], tuple[Any, Any]]:
    return Transformer.from_crs(source, target, always_xy=True).transform


def reprojected(points: np.ndarray, source: int, target: int) -> np.ndarray:
    """Points with x and y on their last axis."""
    return points if source == target else np.stack(transform(source, target)(points[..., 0], points[..., 1]), axis=-1)


def utm_zone(lon: float, lat: float) -> int:
    """Or the polar stereographic system, beyond UTM's reach."""
    return (32600 if lat >= 0 else 32700) + (int((lon + 180) // 6) % 60 + 1 if -80 <= lat <= 84 else 61)


def locate(blocks: Sequence[Block], last_altitude: float) -> tuple[np.ndarray, list[Place]]:
    """The footprints of one side's consecutive blocks. Where the altitude is lost, the nearest serves."""
    poses = [pose or _NO_POSE for pose in chain.from_iterable(block.poses for block in blocks)]
    *numbers, datums = zip(*poses, strict=True)
    x, y, pitch, yaw = (np.array(numbers[index])[:, None] for index in (0, 1, 4, 5))
    footprints = np.empty(len(poses), FOOTPRINT)
    altitudes = np.concatenate([[last_altitude], *(block.altitudes for block in blocks)])
    altitudes[0] = last_altitude or altitudes[np.argmax(altitudes > 0)]
    altitudes = altitudes[np.maximum.accumulate(np.where(altitudes > 0, np.arange(len(altitudes)), 0))][1:]
    footprints["altitude"], footprints["height"] = altitudes, altitudes / np.abs(np.cos(pitch[:, 0]))
    spans = [(0, block.level.shape[1] * block.cell_size * block.resolution) for block in blocks]
    ranges = np.array(spans) + [[block.first_range] for block in blocks]
    footprints["ranges"] = np.repeat(ranges, [len(block.level) for block in blocks], axis=0)
    slants = footprints["ranges"] * (0, 1)
    ends = np.stack(seabed_point(x, y, pitch, yaw, altitudes[:, None], slants, blocks[0].side), axis=-1)

    frames, start = np.full(len(poses), LOCAL), 0
    for datum, run in groupby(datums):
        rows = slice(start, start := start + len(list(run)))
        if datum:
            with np.errstate(invalid="ignore", over="ignore"):
                ends[rows, :, 1], ends[rows, :, 0] = datum.to_wgs84(ends[rows, :, 0], ends[rows, :, 1])
            frames[rows] = WGS84
    known = (np.abs(ends) < 1e9).all(axis=(1, 2))
    if (tied := known & (frames == WGS84)).any():
        frames[tied] = zone = utm_zone(*np.median(ends[tied, 0], axis=0))
        ends[tied] = reprojected(ends[tied], WGS84, zone)
        known &= (np.abs(ends) < 1e9).all(axis=(1, 2))
    footprints["ends"] = np.where(known[:, None, None], ends, nan)
    return footprints, _places(footprints["ends"], frames)


def _places(ends: np.ndarray, frames: np.ndarray) -> list[Place]:
    steps = np.hypot(*np.diff(ends[:, 0], axis=0).T)
    breaks = np.flatnonzero(~(steps <= _LONGEST_STEP) | (np.diff(frames) != 0)) + 1
    places = []
    for start, stop in pairwise([0, *breaks.tolist(), len(ends)]):
        if stop - start > 1:
            run = ends[start:stop]
            bounds = (*run.min(axis=(0, 1)).tolist(), *run.max(axis=(0, 1)).tolist())
            track = np.vstack([run[::32, 0], run[-1:, 0]])
            spacing, reach = steps[start : stop - 1].mean(), np.hypot(*(run[:, 1] - run[:, 0]).T).max()
            places.append(Place(slice(start, stop), int(frames[start]), bounds, track, float(spacing), float(reach)))
    return places
