"""When and where each recent row was taken."""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot, isfinite, nan, radians, remainder, tau
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.config import Mounting
from sonarseg_ros.core.locate.geometry import sensor_pose
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.rows import HISTORY_ROWS, History
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.types import Pose, Side

# Stamps come in bunches and positions in steps, so motion is measured over at least this many rows.
_SHORTEST_BASELINE = 32
_WIDEST_TURN_RADIUS = 50.0
_SMALLEST_TURN = radians(6)


class Motion(NamedTuple):
    advance: float
    """Metres a row."""
    turning: bool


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

    def altimeter(self, row: int, navigation: Navigation | None, mounting: Mounting) -> float:
        """The sensor's height by the altimeter."""
        altitude = float(self.altitudes[row])
        if not 0 < altitude < np.inf:
            altitude = navigation.altitude_at(float(self.times[row])) if navigation else nan
        return altitude + mounting.position[2]

    def locate(self, start: int, stop: int, navigation: Navigation | None, mounting: Mounting, side: Side) -> None:
        """Settle the sensor's pose for these rows. This comes late, so that odometry has had time to arrive."""
        poses = self.poses.between(start, stop)
        if navigation:
            times = self.times.between(start, stop).tolist()
            poses = [pose or navigation.pose_at(time) for pose, time in zip(poses, times, strict=True)]
        if any(poses):
            poses = [pose if pose and isfinite(pose.x + pose.y + pose.yaw) else None for pose in poses]
            if any(mounting.position) or mounting.separation or mounting.yaw:
                poses = [pose and sensor_pose(pose, mounting, side) for pose in poses]
            self.poses.replace(start, poses)
        self._located = stop

    def motion(self, first_row: int, last_row: int) -> Motion:
        last = min(last_row + _SHORTEST_BASELINE // 2, self._located - 1)
        first = max(min(first_row, last - _SHORTEST_BASELINE), 0)
        rows = [*range(first, last, _SHORTEST_BASELINE // 2), last]
        known = [(row, pose) for row in rows if (pose := self.poses[row])]
        if len(known) < 2:
            return Motion(nan, False)
        legs = list(pairwise(known))
        distance = sum(hypot(b.x - a.x, b.y - a.y) for (_, a), (_, b) in legs)
        turn = abs(sum(remainder(b.yaw - a.yaw, tau) for (_, a), (_, b) in legs))
        advance = distance / (known[-1][0] - known[0][0])
        return Motion(advance or nan, turn > max(_SMALLEST_TURN, distance / _WIDEST_TURN_RADIUS))
