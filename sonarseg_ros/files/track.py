"""From the positions that a file records to the poses of its pings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, pairwise, repeat
from math import nan
from typing import Any

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose
from sonarseg_ros.files.mending import (
    LONGEST_GAP,
    METRES_A_DEGREE,
    held_altitudes,
    known_headings,
    metres_from,
    steady_clock,
    tame_positions,
    unheld,
    within_reach,
)
from sonarseg_ros.files.rows import Batch, ReadOptions, RecordingError

FIX = np.dtype(
    [(name, "f8") for name in ("time", "x", "y", "heading", "pitch", "roll", "depth", "altitude", "layback")]
)
"""x and y are longitude and latitude, or easting and northing. Angles are degrees: heading clockwise from true north,
pitch nose up, roll starboard down. The sonar is `layback` metres astern of the position. NaN is unknown."""

_LONE_FIX_REACH = 0.2
_CONTEXT = 512
_COURSE_BASELINE = 5.0
_KILOMETRE = 1000.0
_FRAME_RADIUS = 100_000.0


def no_fixes(count: int) -> np.ndarray:
    return np.full((count, FIX.itemsize // 8), nan).view(FIX)[:, 0]


@cache
def to_degrees(crs: str) -> Callable[[Any, Any], tuple[Any, Any]]:
    """The conversion from easting and northing to WGS 84 longitude and latitude."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    except ProjError:
        raise RecordingError(f"--crs {crs} is no known coordinate system; give one such as EPSG:32619") from None


class Track:
    """Mends a stream of fixes: drops zero and wild ones, bridges short gaps, and steers by course without a compass."""

    def __init__(self, note: Callable[[str], None], options: ReadOptions) -> None:
        self.projected = False
        self._note = note
        self._crs = options.crs
        self._correct = options.track
        self._datum: Datum | None = None
        self._yaw = nan

    def follow(self, stretches: Iterable[tuple[np.ndarray, Batch]]) -> Iterator[Batch]:
        """Give each batch the times, altitudes and poses of its fixes, which `Rows.order` indexes."""
        before = no_fixes(0)
        if correct := self._correct:
            stretches = ((self._compared(fixes, correct(fixes)), batch) for fixes, batch in stretches)
        for (fixes, batch), (after, _) in pairwise(chain(stretches, [(no_fixes(0), [])])):
            window = np.concatenate([before, fixes, after[:_CONTEXT]])
            own = slice(len(before), len(before) + len(fixes))
            altitudes, poses = held_altitudes(window)[own], self._poses(window, own)
            for rows in batch:
                rows.times, rows.altitudes = fixes["time"][rows.order], altitudes[rows.order]
                rows.poses = [poses[index] for index in rows.order.tolist()]
            before = window[: own.stop][-_CONTEXT:]
            yield batch

    def _compared(self, recorded: np.ndarray, corrected: np.ndarray) -> np.ndarray:
        """A lost sign, swapped columns or the wrong projection would move the whole survey without a word."""
        lon, lat = recorded["x"], recorded["y"]
        if self.projected:
            lon, lat = to_degrees(self._crs)(lon, lat) if self._crs else (lon * nan, lat * nan)
        both = np.isfinite(corrected["x"]) & (np.abs(lon) <= 360) & (np.abs(lat) <= 90) & (recorded["x"] != 0)
        apart = np.hypot(*metres_from(lat[both], lon[both], corrected["y"][both], corrected["x"][both]))
        if both.any() and apart.min() > _KILOMETRE:
            self._note("--nav lies over a kilometre from the recorded track; check its columns, signs and --crs")
        return corrected

    def _poses(self, fixes: np.ndarray, wanted: slice) -> list[Pose | None]:
        clock = steady_clock(fixes["time"])
        good, x, y = self._local_positions(fixes, clock)
        if not len(good):
            return [None] * len(clock[wanted])
        others = (np.nan_to_num(fixes[name][good]) for name in ("layback", "depth", "roll", "pitch"))
        x, y, layback, depth, roll, pitch = (np.interp(clock, clock[good], one) for one in (x, y, *others))
        yaw = self._yaws(known_headings(fixes["heading"], good, clock), clock, x, y)
        x, y = x - layback * np.cos(yaw), y - layback * np.sin(yaw)
        columns = np.array([x, y, -depth, np.radians(roll), -np.radians(pitch), yaw])[:, wanted]
        columns[5] = (columns[5] + np.pi) % (2 * np.pi) - np.pi
        known = within_reach(clock[wanted], clock[good], LONGEST_GAP, _LONE_FIX_REACH)
        known &= np.isfinite(columns).all(axis=0)
        poses: list[Pose | None] = list(map(Pose._make, zip(*columns.tolist(), repeat(nan), repeat(self._datum))))
        for index in np.flatnonzero(~known):
            poses[index] = None
        return poses

    def _local_positions(self, fixes: np.ndarray, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which fixes are sound, and their east and north in metres."""
        x, y = fixes["x"], fixes["y"]
        given = (np.abs(x) < 1e9) & (np.abs(y) < 1e9) & ((x != 0) | (y != 0))
        projected = self.projected and not self._correct
        if projected and self._crs:
            x, y = to_degrees(self._crs)(x, y)
        in_degrees = bool(self._crs) or not projected
        good = np.flatnonzero(given & (np.abs(x) <= 360) & (np.abs(y) <= 90) if in_degrees else given)
        x, y = x[good], y[good]
        if not len(good):
            if projected and given.any():
                self._note(f"the recorded positions do not fit --crs {self._crs}")
            return good, x, y
        if in_degrees:
            x, y = self._in_frame(y, x)
        else:
            self._note("positions are projected, so latitude and longitude are empty; name the projection with --crs")
        tame = tame_positions(x, y)
        if not tame.all():
            self._note("wild positions were left out of the track")
        good, x, y = good[tame], x[tame], y[tame]
        return good, *unheld(x, y, clock[good])

    def _in_frame(self, lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def reach(datum: Datum) -> np.ndarray:
            return np.hypot(*metres_from(lat, lon, datum.lat, datum.lon)) < _FRAME_RADIUS

        if self._datum is None or reach(self._datum).mean() < 0.5:
            middle = np.argsort(lat + lon)[len(lat) // 2]
            self._datum = Datum(float(lat[middle]), float(lon[middle]))
        x, y = np.where(reach(self._datum), self._datum.to_local(lat, lon), nan)
        return x, y

    def _yaws(self, heading: np.ndarray, clock: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Unwrapped, so that they can be interpolated."""
        known = np.isfinite(heading)
        # Writers without a compass leave zeros, and no compass reads exactly north throughout.
        if heading[known].any():
            yaw = np.radians(90 - heading)
            if self._datum:
                # Away from the datum, true north leans toward the pole.
                yaw += np.radians(x / METRES_A_DEGREE) * np.tan(np.radians(self._datum.lat))
        else:
            self._note("there is no heading, so the course over ground stands in for it")
            ends = clock + _COURSE_BASELINE / 2, clock - _COURSE_BASELINE / 2
            east, north = (np.interp(ends[0], clock, one) - np.interp(ends[1], clock, one) for one in (x, y))
            yaw, known = np.arctan2(north, east), np.hypot(east, north) > 0.5
        if not known.any():
            return np.full(len(clock), self._yaw)
        self._yaw = yaw[known][-1]
        return np.interp(clock, clock[known], np.unwrap(yaw[known]))
