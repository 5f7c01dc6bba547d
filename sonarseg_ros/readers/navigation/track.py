"""From the positions that a file records to the poses of its pings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, pairwise, repeat
from math import nan
from typing import Any

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose
from sonarseg_ros.readers.navigation.clock_offset import clock_doubt, find_offset
from sonarseg_ros.readers.navigation.mending import (
    LONGEST_GAP,
    METRES_A_DEGREE,
    held_altitudes,
    metres_from,
    rounding_step,
    steady_clock,
    tame_positions,
    within_reach,
)
from sonarseg_ros.readers.rows import Batch, ReadOptions, RecordingError

_FIX_FIELDS = "time", "x", "y", "heading", "pitch", "roll", "depth", "altitude", "layback", "variance", "doubt"
FIX = np.dtype([(name, "f8") for name in _FIX_FIELDS])
"""x and y are longitude and latitude, or easting and northing. Angles are degrees: heading clockwise from true north,
pitch nose up, roll starboard down. The sonar is `layback` metres astern of the position. `variance` is what the
source states, and `doubt` a deviation in metres that its reading adds. NaN is unknown."""

_LONE_FIX_REACH = 0.2
_CONTEXT = 512
_COURSE_BASELINE = 5.0
_COURSE_DEVIATION, _NORTHERLY = np.radians(6), np.radians(5)
"""A vehicle crabs, so its course is not its heading."""
_LAYBACK_SHARE, _WANDER = 0.08, 0.1
"""Deviations: of a layback on a straight line, and in metres for each second from the nearest fix."""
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
        self.latency = 0.0
        """Seconds by which the recorded positions are old."""
        self._clock_offset: float | None = None
        self._note = note
        self._crs = options.crs
        self._correct = options.track
        self._datum: Datum | None = None
        self._yaw = nan

    def follow(self, stretches: Iterable[tuple[np.ndarray, Batch]]) -> Iterator[Batch]:
        """Give each batch the times, altitudes and poses of its fixes, which `Rows.order` indexes."""
        before = no_fixes(0)
        if correct := self._correct:
            stretches = ((self._corrected(fixes, correct), batch) for fixes, batch in stretches)
        for (fixes, batch), (after, _) in pairwise(chain(stretches, [(no_fixes(0), [])])):
            window = np.concatenate([before, fixes, after[:_CONTEXT]])
            own = slice(len(before), len(before) + len(fixes))
            altitudes, poses = held_altitudes(window)[own], self._poses(window, own)
            for rows in batch:
                rows.times, rows.altitudes = fixes["time"][rows.order], altitudes[rows.order]
                rows.poses = [poses[index] for index in rows.order.tolist()]
            before = window[: own.stop][-_CONTEXT:]
            yield batch

    def _corrected(self, fixes: np.ndarray, correct: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A wrong clock, a lost sign or the wrong projection would move the whole survey without a word."""
        recorded, (lon, lat) = fixes.copy(), (fixes["x"], fixes["y"])
        if self.projected:
            lon, lat = to_degrees(self._crs)(lon, lat) if self._crs else (lon * nan, lat * nan)
        given = (np.abs(lon) <= 360) & (np.abs(lat) <= 90) & (fixes["x"] != 0)
        astern = np.nan_to_num(fixes["layback"] * np.exp(1j * np.radians(fixes["heading"]))) / METRES_A_DEGREE
        recorded["y"] = np.where(given, lat - astern.real, nan)
        recorded["x"] = np.where(given, lon, nan) - astern.imag / np.cos(np.radians(recorded["y"]))
        if self._clock_offset is None:
            self._clock_offset = find_offset(recorded, correct)
            if self._clock_offset:
                self._note(f"the clock of --nav is {self._clock_offset:+g} s from the pings'; that was allowed for")
        shifted = fixes.copy()
        shifted["time"] += self._clock_offset or 0
        corrected = correct(shifted)
        corrected["time"], corrected["variance"], corrected["doubt"] = (
            fixes["time"],
            nan,
            clock_doubt(recorded, corrected),
        )
        if corrected["doubt"].max(initial=0) > 1:
            self._note("--nav only shifts the track along itself, as a wrong clock would; position errors allow for it")
        apart = np.hypot(*metres_from(recorded["y"], recorded["x"], corrected["y"], corrected["x"]))
        if np.isfinite(apart).any() and np.nanmin(apart) > _KILOMETRE:
            self._note("--nav lies over a kilometre from the recorded track; check its columns, signs and --crs")
        return corrected

    def _poses(self, fixes: np.ndarray, wanted: slice) -> list[Pose | None]:
        clock = steady_clock(fixes["time"])
        good, x, y = self._local_positions(fixes, clock)
        if not len(good):
            return [None] * len(clock[wanted])
        # Writers repeat the last fix until the next one comes, while the vehicle moves on.
        is_new = (np.diff(x, prepend=nan) != 0) | (np.diff(y, prepend=nan) != 0)
        fresh, step = clock[good][is_new], rounding_step(fixes[good][is_new], bool(self._correct) or not self.projected)
        period = float(np.median(np.diff(fresh))) if len(fresh) > 2 else 0.0
        longest = max(LONGEST_GAP, 3 * period) if step > 2 else LONGEST_GAP
        valid_at = clock + (0 if self._correct else self.latency)
        known = within_reach(clock, fresh, longest, 0)
        known |= (clock >= fresh[0] - _LONE_FIX_REACH) & (clock <= fresh[0])
        held_for = clock - fresh[np.maximum(np.searchsorted(fresh, clock, "right") - 1, 0)]
        is_held = np.isin(np.arange(len(clock)), good) & ~known
        known |= within_reach(clock, fresh, 0, _LONE_FIX_REACH) | (is_held & (held_for <= min(1.5 * period, longest)))
        if (is_held & ~known)[wanted].any():
            self._note("the recorded position is frozen in places, so those pings have none")
        x, y = (np.interp(valid_at, fresh, one[is_new]) for one in (x, y))
        others = (
            np.nan_to_num(fixes[name][good]) for name in ("layback", "depth", "roll", "pitch", "variance", "doubt")
        )
        layback, depth, roll, pitch, variance, doubt = (np.interp(clock, clock[good], one) for one in others)
        yaw, yaw_variance = self._yaws(fixes["heading"], clock, x, y, known)

        speed = np.hypot(np.diff(x), np.diff(y)).sum() / max(fresh[-1] - fresh[0], 1)
        # A fish swings wide of the ship's heading for as long as the turn takes to pass down the cable.
        swing = yaw - np.interp(clock - np.abs(layback) / max(speed, 0.5), clock, yaw)
        is_between = within_reach(valid_at, fresh, longest, 0)
        nearest = np.minimum(held_for, np.abs(fresh[np.minimum(np.searchsorted(fresh, clock), len(fresh) - 1)] - clock))
        added = doubt**2 + step**2 / 6 + (np.abs(nearest) * np.where(is_between, _WANDER, max(speed, 1))) ** 2
        added += layback**2 * (_LAYBACK_SHARE**2 + swing**2 / 4 + np.nan_to_num(yaw_variance))
        x, y = x - layback * np.cos(yaw), y - layback * np.sin(yaw)
        columns = np.array([x, y, -depth, np.radians(roll), -np.radians(pitch), (yaw + np.pi) % (2 * np.pi) - np.pi])
        known &= np.isfinite(columns).all(axis=0)
        errors = (
            np.where(variance > 0, variance, nan)[wanted].tolist(),
            repeat(self._datum),
            yaw_variance[wanted].tolist(),
        )
        parts = *columns[:, wanted].tolist(), *errors, added[wanted].tolist(), repeat(nan), repeat(None)
        poses: list[Pose | None] = list(map(Pose._make, zip(*parts, strict=False)))
        for index in np.flatnonzero(~known[wanted]):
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
        return good[tame], x[tame], y[tame]

    def _in_frame(self, lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def reach(datum: Datum) -> np.ndarray:
            return np.hypot(*metres_from(lat, lon, datum.lat, datum.lon)) < _FRAME_RADIUS

        if self._datum is None or reach(self._datum).mean() < 0.5:
            middle = np.argsort(lat + lon)[len(lat) // 2]
            self._datum = Datum(float(lat[middle]), float(lon[middle]))
        x, y = np.where(reach(self._datum), self._datum.to_local(lat, lon), nan)
        return x, y

    def _yaws(
        self, heading: np.ndarray, clock: np.ndarray, x: np.ndarray, y: np.ndarray, placed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Unwrapped, with their variances. Writers without a compass leave zeros, so north needs the course's word."""
        read = (np.abs(heading) <= 720) & (heading != 0)
        yaw, variance = np.radians(90 - heading), np.full(len(clock), nan)
        if self._datum:  # Away from the datum, true north leans toward the pole.
            yaw += np.radians(x / METRES_A_DEGREE) * np.tan(np.radians(self._datum.lat))
        if (lost := ~within_reach(clock, clock[read], LONGEST_GAP, 0) & placed).any():
            ends = clock + _COURSE_BASELINE / 2, clock - _COURSE_BASELINE / 2
            east, north = (np.interp(ends[0], clock, one) - np.interp(ends[1], clock, one) for one in (x, y))
            course, run = np.arctan2(north, east), np.hypot(east, north)
            is_north = lost & (heading == 0) & (np.abs(course - np.pi / 2) < _NORTHERLY) & (run > 0.5)
            by_course = lost & ~is_north & (run > 0.5)
            if (by_course & ~within_reach(clock, clock[read], 0, _COURSE_BASELINE)).any():
                self._note("where there is no heading, the course over ground stands in for it")
            yaw, read = np.where(by_course, course, yaw), read | is_north | by_course
            variance[lost & ~is_north] = _COURSE_DEVIATION**2 + (0.5 / np.maximum(run[lost & ~is_north], 0.5)) ** 2 / 4
        if not read.any():
            return np.full(len(clock), self._yaw), variance
        self._yaw = yaw[read][-1]
        return np.interp(clock, clock[read], np.unwrap(yaw[read])), variance
