"""A `Navigation` that gives no latitude or longitude once the drivers' messages show that they would be wrong."""

from math import dist, hypot, inf

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.types import Pose

_LEAP, _AT_ORIGIN = 10.0, 2.0  # Metres.
_MOST_LEAPS = 64
_LEG, _LONGEST_LEG_TIME = 20.0, 120.0  # Metres, seconds.
_BAD_LEGS = 2


class CheckedNavigation(Navigation):
    """Odometry that leaps to its origin has restarted, and begins an epoch. A tie holds only within its own."""

    def __init__(self, max_age: float, datum: Datum | None) -> None:
        super().__init__(max_age)
        self._given = datum
        self._newest = -inf, Pose(0.0, 0.0)
        self._epochs: tuple[tuple[float, float], ...] = ()  # From when each holds, and its first beginning.
        self._left: tuple[Pose, float] | None = None  # The last pose before the restart, and its epoch.
        self._leg_start: Datum | None = None
        self._bad_legs = 0

    def add_pose(self, time: float, pose: Pose) -> bool:
        valid = super().add_pose(time, pose)
        before, last = self._newest
        if valid and time > before:
            self._newest = time, pose
            if (leap := dist(pose[:2], last[:2])) > _LEAP:
                if hypot(pose.x, pose.y) < _AT_ORIGIN:
                    self._left = last, self.epoch_at(before)
                    self._epochs = (*self._epochs[-_MOST_LEAPS:], (before, time))
                elif self._left and dist(pose[:2], self._left[0][:2]) < leap / 2:
                    # It only sent zeros for a while, and is back in its frame.
                    self._epochs, self._left = (*self._epochs, (time, self._left[1])), None
        return valid

    def add_fix(self, time: float, lat: float, lon: float) -> bool:
        tie = super().datum_at(time)
        if tie and (tie.lat, tie.lon) == (lat, lon):
            return True  # Under water some receivers repeat their last fix, which would drag the tie along.
        valid = super().add_fix(time, lat, lon)
        if tie := super().datum_at(time):
            self._check_axes(tie)
        return valid

    def forget_after(self, time: float) -> None:
        super().forget_after(time)
        self._epochs = tuple(epoch for epoch in self._epochs if epoch[0] < time)
        self._newest, self._left = (-inf, Pose(0.0, 0.0)), None

    def datum_at(self, time: float) -> Datum | None:
        epoch = self.epoch_at(time)
        if self._bad_legs >= _BAD_LEGS:
            return None
        if self._given and epoch == -inf:
            return self._given
        tie = super().datum_at(time)
        return tie if tie and self.epoch_at(tie.time) == epoch else None

    def why_untied(self, time: float) -> str:
        """What took the datum away, if anything did."""
        if self._bad_legs >= _BAD_LEGS:
            return "the odometry moves in another direction than the fixes; check navigation.frame, and its north"
        return "the odometry has restarted since it was tied" if self.epoch_at(time) > -inf else ""

    def epoch_at(self, time: float) -> float:
        """When the odometry of this time began, or minus infinity for the first."""
        for since, epoch in reversed(self._epochs):
            if since < time:
                return epoch
        return -inf

    def _check_axes(self, tie: Datum) -> None:
        """Turned or mirrored axes get a leg's length right and its direction wrong. Wild fixes get both wrong."""
        start = self._leg_start
        if start and 0 <= tie.time - start.time < _LONGEST_LEG_TIME:
            origin, by_odometry = (start.x, start.y), (tie.x, tie.y)
            if (length := dist(origin, by_odometry)) < _LEG:
                return
            by_fixes = start.to_local(tie.lat, tie.lon)
            if abs(dist(origin, by_fixes) - length) < length / 5:
                self._bad_legs = self._bad_legs + 1 if dist(by_odometry, by_fixes) > length / 3 else 0
        self._leg_start = tie
