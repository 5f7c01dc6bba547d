"""Poses, altitudes and fixes by time, whether they come before or after their pings."""

from bisect import bisect_left, bisect_right
from math import dist, hypot, isfinite, nan, remainder, tau
from threading import Lock
from typing import Generic, TypeVar

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose

Value = TypeVar("Value")
_RECENT_FIX, _WILD_FIX = 30.0, 50.0  # Seconds, metres.
_FASTEST, _FASTEST_TURN = 6.0, 0.5  # Metres and radians a second.


class _Series(Generic[Value]):
    """The latest values in time order. One thread may add while another reads."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._times: list[float] = []
        self._values: list[Value] = []
        self._lock = Lock()

    def add(self, time: float, value: Value) -> None:
        with self._lock:
            index = bisect_right(self._times, time)
            self._times.insert(index, time)
            self._values.insert(index, value)
            if len(self._times) > 2 * self._capacity:
                del self._times[: self._capacity], self._values[: self._capacity]

    def forget_after(self, time: float) -> None:
        with self._lock:
            index = bisect_right(self._times, time)
            del self._times[index:], self._values[index:]

    def latest(self, count: int) -> list[tuple[float, Value]]:
        with self._lock:
            return list(zip(self._times[-count:], self._values[-count:], strict=True))

    def around(self, time: float) -> list[tuple[float, Value]]:
        """The value at this time, or else those just before and just after it."""
        with self._lock:
            index = bisect_left(self._times, time)
            first = index if self._times[index : index + 1] == [time] else max(index - 1, 0)
            return list(zip(self._times[first : index + 1], self._values[first : index + 1], strict=True))


def _between(a: Pose, b: Pose, share: float) -> Pose:
    return Pose(
        a.x + share * (b.x - a.x),
        a.y + share * (b.y - a.y),
        a.z + share * (b.z - a.z),
        a.roll + share * remainder(b.roll - a.roll, tau),
        a.pitch + share * (b.pitch - a.pitch),
        a.yaw + share * remainder(b.yaw - a.yaw, tau),
        b.variance,
        a.datum,
    )


def _agree(old: Datum, new: Datum) -> bool:
    x, y = old.to_local(new.lat, new.lon)
    return hypot(x - new.x, y - new.y) < _WILD_FIX


class Navigation:
    """The vehicle's recent track. Anything further than `max_age` seconds from the time asked for is unknown.

    A given `datum` ties the frame to WGS 84 for good. Without one, the last fix before the time asked for does.
    """

    def __init__(self, max_age: float = 1.0, datum: Datum | None = None, capacity: int = 8192) -> None:
        self._max_age = max_age
        self._datum = datum
        self._poses = _Series[Pose](capacity)
        self._altitudes = _Series[float](capacity)
        self._ties = _Series[Datum](capacity)
        self._doubted: Datum | None = None
        self._untied_fixes: list[tuple[float, float, float]] = []

    def add_pose(self, time: float, pose: Pose) -> bool:
        """Keep the pose if it is valid, and say whether it was."""
        if not all(map(isfinite, (time, *pose[:6]))):
            return False
        self._poses.add(time, pose)
        while self._untied_fixes and self._untied_fixes[0][0] <= time:
            self._tie(*self._untied_fixes.pop(0))
        return True

    def add_altitude(self, time: float, altitude: float) -> bool:
        valid = isfinite(time) and isfinite(altitude) and altitude > 0
        if valid:
            self._altitudes.add(time, altitude)
        return valid

    def add_fix(self, time: float, lat: float, lon: float) -> bool:
        """Tie the pose at this time to WGS 84. Receivers send 0, 0 for no position."""
        if not (isfinite(time) and abs(lat) <= 90 and abs(lon) <= 360) or lat == lon == 0:
            return False
        if any(stamp >= time for stamp, _ in self._poses.around(time)):
            self._tie(time, lat, lon)
        else:
            self._untied_fixes = [*self._untied_fixes[-63:], (time, lat, lon)]
        return True

    def forget_after(self, time: float) -> None:
        """Time has jumped back to here, as in a looped bag. What came from later on no longer holds."""
        self._poses.forget_after(time)
        self._altitudes.forget_after(time)
        self._ties.forget_after(time + self._max_age)
        self._untied_fixes = [fix for fix in self._untied_fixes if fix[0] <= time + self._max_age]

    def pose_at(self, time: float) -> Pose | None:
        pose = self._interpolated(time)
        if pose is None or pose.datum is not None:
            return pose
        return Pose(*pose[:7], self.datum_at(time))

    def altitude_at(self, time: float) -> float:
        """The last reading at or before this time: waiting for the next would tie labels to the order of arrival."""
        fresh = [value for stamp, value in self._altitudes.around(time) if 0 <= time - stamp <= self._max_age]
        return fresh[0] if fresh else nan

    def datum_at(self, time: float) -> Datum | None:
        ties = self._ties.around(time)
        return self._datum or (ties[0][1] if ties else None)

    def _tie(self, time: float, lat: float, lon: float) -> None:
        """A fix that leaps away from a recent one waits for another to agree: the last before a dive is often wild."""
        if pose := self._interpolated(time):
            tie = Datum(lat, lon, pose.x, pose.y, time)
            recent = [old for stamp, old in self._ties.around(time) if 0 < time - stamp < _RECENT_FIX]
            if not recent or _agree(recent[0], tie) or (self._doubted and _agree(self._doubted, tie)):
                self._ties.add(time, tie)
                self._doubted = None
            else:
                self._doubted = tie

    def _interpolated(self, time: float) -> Pose | None:
        near = self._poses.around(time)
        if len(near) == 2 and near[1][0] - near[0][0] <= 2 * self._max_age:
            (before, a), (after, b) = near
            return _between(a, b, (time - before) / (after - before))
        latest = self._poses.latest(2) if len(near) == 1 and 0 < time - near[0][0] <= self._max_age else []
        if len(latest) == 2:  # Slow odometry, whose next pose has yet to come, is carried on unless it has leapt.
            (before, a), (after, b) = latest
            period = after - before
            steady = (
                dist(a[:2], b[:2]) < _FASTEST * period and abs(remainder(b.yaw - a.yaw, tau)) < _FASTEST_TURN * period
            )
            if steady and self._max_age / 5 < period <= 2 * self._max_age:
                return _between(a, b, (time - before) / period)
        # Beside a gap the vehicle has moved on, so a lone pose serves only for a moment.
        return next((pose for stamp, pose in near if abs(stamp - time) <= self._max_age / 5), None)
