"""When and where each recent row was taken."""

from collections.abc import Sequence
from itertools import pairwise
from math import dist, isfinite, nan, radians, remainder, tau
from statistics import median_low
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.locate.geometry import sensor_pose
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.rows import HISTORY_ROWS, History
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Mount, Pose

# Stamps come in bunches and positions in steps, so motion is measured over legs of this many rows.
_LEG = 16
_SHORTEST_BASELINE = 4 * _LEG
_STEADY_SHARE, _STEADY_METRES = 0.3, 0.5
_WIDEST_TURN_RADIUS = 50.0
_SMALLEST_TURN = radians(6)


class Motion(NamedTuple):
    advance: float
    """Metres a row."""
    turning: bool
    leap: float = 0.0
    """Metres by which the track jumped, near enough to this to leave its place in doubt."""


class Track:
    """Rows are added a block at most at a time."""

    def __init__(self, scale: Scale) -> None:
        self.rows = 0
        self.scales, self.poses = History(HISTORY_ROWS, scale), History(HISTORY_ROWS, None)
        self.times = History(HISTORY_ROWS, nan, float)
        self.altitudes = History(HISTORY_ROWS, nan, float)
        """The altimeter's, until the rows are labelled; then the sensor's own height."""
        self._located = 0

    def add(
        self, scale: Scale, times: Sequence[float], altitudes: Sequence[float], poses: Sequence[Pose | None]
    ) -> None:
        self.scales.append([scale] * len(times))
        self.times.append(times)
        self.altitudes.append(altitudes)
        self.poses.append(poses)
        self.rows += len(times)

    def altimeter(self, row: int, navigation: Navigation | None, mount: Mount) -> float:
        """The sensor's height by the altimeter."""
        altitude = float(self.altitudes[row])
        if not 0 < altitude < np.inf:
            altitude = navigation.altitude_at(float(self.times[row])) if navigation else nan
        return altitude + mount.up

    def locate(self, start: int, stop: int, navigation: Navigation | None, mount: Mount) -> None:
        """Settle the sensor's pose for these rows. This comes late, so that odometry has had time to arrive."""
        poses = self.poses.between(start, stop)
        if navigation:
            times = self.times.between(start, stop).tolist()
            poses = [pose or navigation.pose_at(time) for pose, time in zip(poses, times, strict=True)]
        if any(poses):
            poses = [pose if pose and isfinite(pose.x + pose.y + pose.yaw) else None for pose in poses]
            if any(mount):
                poses = [pose and sensor_pose(pose, mount) for pose in poses]
            self.poses.replace(start, poses)
        self._located = stop

    def turned(self, first_row: int, last_row: int) -> float:
        """Radians to the left, which may be over half a turn."""
        poses = filter(None, (self.poses[row] for row in (*range(first_row, last_row, _LEG), last_row)))
        return sum(remainder(b.yaw - a.yaw, tau) for a, b in pairwise(poses))

    def motion(self, first_row: int, last_row: int) -> Motion:
        """A leg that is out of step with the others is a jump of the navigation, and no part of an object's length."""
        last = min(last_row + _LEG, self._located - 1)
        first = max(min(first_row, last - _SHORTEST_BASELINE), 0)
        known = [(row, pose) for row in range(last, first - _LEG // 2, -_LEG) if row >= 0 and (pose := self.poses[row])]
        if len(known) < 2:
            return Motion(nan, False)
        legs = list(pairwise(known))
        steps = [dist(a.continuous or a[:2], b.continuous or b[:2]) for (_, a), (_, b) in legs]
        times = [float(self.times[later] - self.times[earlier]) for (later, _), (earlier, _) in legs]
        times = times if all(time > 0 for time in times) else [later - earlier for (later, _), (earlier, _) in legs]
        speed, distance, leap = median_low(step / time for step, time in zip(steps, times, strict=True)), 0.0, 0.0
        for step, time in zip(steps, times, strict=True):
            steady = abs(step - speed * time) <= _STEADY_METRES + _STEADY_SHARE * speed * time
            distance, leap = (
                distance + (step if steady else speed * time),
                max(leap, 0 if steady else abs(step - speed * time)),
            )
        turn = abs(sum(remainder(b.yaw - a.yaw, tau) for (_, a), (_, b) in legs))
        advance = distance / (known[0][0] - known[-1][0])
        return Motion(advance or nan, turn > max(_SMALLEST_TURN, distance / _WIDEST_TURN_RADIUS), leap)
