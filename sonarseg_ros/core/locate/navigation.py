"""Poses, altitudes and fixes by time, whether they come before or after their pings."""

from collections.abc import Callable
from math import dist, hypot, isfinite, nan, remainder, tau

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.series import Series
from sonarseg_ros.core.types import Pose

_RECENT_FIX, _WILD_FIX = 30.0, 50.0  # Seconds, metres.
_FASTEST, _FASTEST_TURN = 6.0, 0.5  # Metres and radians a second.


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
        b.yaw_variance,
        b.added_variance,
        a.travelled + share * (b.travelled - a.travelled),
    )


def _agree(old: Datum, new: Datum) -> bool:
    x, y = old.to_local(new.lat, new.lon)
    return hypot(x - new.x, y - new.y) < _WILD_FIX


class Navigation:
    """The vehicle's recent track. Anything further than `max_age` seconds from the time asked for is unknown.

    A given `datum` ties the frame to WGS 84 for good. Without one, the last fix before the time asked for does.
    `correct` takes a pose from the frame in which it was added to the one in which it is wanted, or to None.
    """

    def __init__(
        self,
        max_age: float = 1.0,
        datum: Datum | None = None,
        capacity: int = 8192,
        correct: Callable[[float, Pose], Pose | None] = lambda _, pose: pose,
    ) -> None:
        self._correct = correct
        self._max_age = max_age
        self._datum = datum
        self._poses = Series[Pose](capacity)
        self._altitudes = Series[float](capacity)
        self._depths = Series[float](capacity)
        self._ties = Series[Datum](capacity)
        self._doubted: Datum | None = None
        self._untied_fixes: list[tuple[float, float, float, float]] = []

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

    def add_depth(self, time: float, depth: float) -> bool:
        """While it is fresh, it replaces the z of the poses."""
        valid = isfinite(time) and -10 < depth < 12_000
        if valid:
            self._depths.add(time, depth)
        return valid

    def add_fix(self, time: float, lat: float, lon: float, variance: float = nan) -> bool:
        """Tie the pose at this time to WGS 84. Receivers send 0, 0 for no position."""
        if not (isfinite(time) and abs(lat) <= 90 and abs(lon) <= 360) or lat == lon == 0:
            return False
        if any(stamp >= time for stamp, _ in self._poses.around(time)):
            self._tie(time, lat, lon, variance)
        else:
            self._untied_fixes = [*self._untied_fixes[-63:], (time, lat, lon, variance)]
        return True

    def forget_after(self, time: float) -> None:
        """Time has jumped back to here, as in a looped bag. What came from later on no longer holds."""
        self._poses.forget_after(time)
        self._altitudes.forget_after(time)
        self._depths.forget_after(time)
        self._ties.forget_after(time + self._max_age)
        self._untied_fixes = [fix for fix in self._untied_fixes if fix[0] <= time + self._max_age]

    def pose_at(self, time: float) -> Pose | None:
        if not (pose := self._in_target(time)):
            return None
        depths = [depth for stamp, depth in self._depths.around(time) if abs(time - stamp) <= self._max_age]
        return Pose(
            pose.x, pose.y, -depths[0] if depths else pose.z, *pose[3:7], pose.datum or self.datum_at(time), *pose[8:]
        )

    def altitude_at(self, time: float) -> float:
        """The last reading at or before this time: waiting for the next would tie labels to the order of arrival."""
        fresh = [value for stamp, value in self._altitudes.around(time) if 0 <= time - stamp <= self._max_age]
        return fresh[0] if fresh else nan

    def datum_at(self, time: float) -> Datum | None:
        ties = self._ties.around(time)
        return self._datum or (ties[0][1] if ties else None)

    def _in_target(self, time: float) -> Pose | None:
        pose = self._interpolated(time)
        return pose and self._correct(time, pose)

    def _accept(self, tie: Datum, recent: Datum | None) -> None:
        self._ties.add(tie.time, tie)

    def _tie(self, time: float, lat: float, lon: float, variance: float) -> None:
        """A fix that leaps away from a recent one waits for another to agree: the last before a dive is often wild."""
        if pose := self._in_target(time):
            travelled = pose.travelled if isfinite(pose.travelled) else 0.0
            tie = Datum(lat, lon, pose.x, pose.y, time, 0.0, 0.0, variance, travelled, pose.added_variance)
            recent = [old for stamp, old in self._ties.around(time) if 0 < time - stamp < _RECENT_FIX]
            if not recent or _agree(recent[0], tie) or (self._doubted and _agree(self._doubted, tie)):
                self._accept(tie, recent[0] if recent and _agree(recent[0], tie) else None)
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
