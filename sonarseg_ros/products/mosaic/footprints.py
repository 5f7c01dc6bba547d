"""Where each ping lies on the map: a line from nadir to its farthest seabed."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, chain, groupby, pairwise
from math import isfinite, nan
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from pyproj import Transformer

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.types import Block, Pose

WGS84 = 4326
LOCAL = 0
"""Stands for an EPSG code where positions are metres in a frame that is tied to nothing."""
FOOTPRINT = np.dtype([("ends", "f8", (2, 2)), ("height", "f8"), ("altitude", "f8"), ("ranges", "f8", 2)])
"""`ends` are nadir and the far end. `height` is the slant range to nadir, and `ranges` those to a row's edges."""

_LONGEST_STEP = 15.0
_AXES = np.array([(0, 0), (1, 0), (0, 1)])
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


def locate(blocks: Sequence[Block], kept: slice, last_altitude: float) -> tuple[np.ndarray, list[Place]]:
    """The footprints of some rows of one side's consecutive blocks. Where the altitude is lost, the nearest serves."""
    poses = [pose or _NO_POSE for pose in list(chain.from_iterable(block.poses for block in blocks))[kept]]
    numbers = chain.from_iterable(map(attrgetter("x", "y", "pitch", "yaw"), poses))
    x, y, pitch, yaw = np.fromiter(numbers, float, 4 * len(poses)).reshape(-1, 4).T[..., None]
    footprints = np.empty(len(poses), FOOTPRINT)
    altitudes = np.concatenate([[last_altitude], *(block.altitudes for block in blocks)])
    altitudes[0] = last_altitude or altitudes[np.argmax(altitudes > 0)]
    altitudes = altitudes[np.maximum.accumulate(np.where(altitudes > 0, np.arange(len(altitudes)), 0))][1:][kept]
    footprints["altitude"], footprints["height"] = altitudes, altitudes / np.abs(np.cos(pitch[:, 0]))
    spans = [(0, block.level.shape[1] * block.cell_size * block.resolution) for block in blocks]
    ranges = np.array(spans) + [[block.first_range] for block in blocks]
    footprints["ranges"] = np.repeat(ranges, [len(block.level) for block in blocks], axis=0)[kept]
    slants = footprints["ranges"] * (0, 1)
    ends = np.stack(seabed_point(x, y, pitch, yaw, altitudes[:, None], slants, blocks[0].side), axis=-1)

    if not np.abs(ends).max() < 1e9:
        ends[~(np.abs(ends) < 1e9).all(axis=(1, 2))] = nan
    frames = np.full(len(poses), LOCAL)
    changes = accumulate(len(list(run)) for _, run in groupby(map(attrgetter("datum"), poses)))
    for start, stop in pairwise(sorted({0, *changes, *_jumps(ends).tolist()})):
        if (datum := poses[start].datum) and isfinite(ends[start, 0, 0]):
            ends[start:stop], frames[start:stop] = projected(ends[start:stop], datum)
    footprints["ends"] = ends
    return footprints, _places(ends, frames)


def projected(points: np.ndarray, datum: Datum) -> tuple[np.ndarray, int]:
    """Both frames keep angles, so over a run of pings the map between them is linear to a millimetre."""
    origin = points[len(points) // 2, 0]
    with np.errstate(invalid="ignore", over="ignore"):
        lat, lon = datum.to_wgs84(*(origin + _AXES).T)
        if not np.isfinite(lat).all():
            return points * nan, LOCAL
        zone = utm_zone(lon[0], lat[0])
        images = reprojected(np.column_stack([lon, lat]), WGS84, zone)
        images[~np.isfinite(images)] = nan
    return (points - origin) @ (images[1:] - images[0]) + images[0], zone


def _steps(ends: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(ends[:, 0], axis=0).T)


def _jumps(ends: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~(_steps(ends) <= _LONGEST_STEP)) + 1


def _places(ends: np.ndarray, frames: np.ndarray) -> list[Place]:
    steps, breaks = _steps(ends), np.union1d(_jumps(ends), np.flatnonzero(np.diff(frames)) + 1)
    places = []
    for start, stop in pairwise([0, *breaks.tolist(), len(ends)]):
        if stop - start > 1:
            run = ends[start:stop]
            bounds = run[..., 0].min(), run[..., 1].min(), run[..., 0].max(), run[..., 1].max()
            track = np.vstack([run[::32, 0], run[-1:, 0]])
            spacing, reach = steps[start : stop - 1].mean(), np.hypot(*(run[:, 1] - run[:, 0]).T).max()
            places.append(Place(slice(start, stop), int(frames[start]), bounds, track, float(spacing), float(reach)))
    return places
