"""A `Navigation` that keeps account of what the drivers' messages show: leaps, restarts, scatter and north."""

from collections.abc import Callable
from math import dist, hypot, inf, radians

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.locate.north import CHECKED, North, NorthFinder, grid_north
from sonarseg_ros.core.types import Pose
from sonarseg_ros.messages.config import NavigationInput

_RESTART_LEAP, _AT_ORIGIN = 10.0, 2.0  # Metres.
_LEAP, _TOP_SPEED = 1.0, 5.0
_MOST_EPOCHS = 64
_SCATTER_MEMORY = 16


class CheckedNavigation(Navigation):
    """Odometry that leaps to its origin has restarted, and begins an epoch. A tie holds only within its own."""

    def __init__(
        self, settings: NavigationInput, datum: Datum | None, correct: Callable[[float, Pose], Pose | None]
    ) -> None:
        super().__init__(settings.max_age, correct=correct)
        self._settings = settings
        self._newest = -inf, Pose(0.0, 0.0, travelled=0.0)
        self._epochs: tuple[tuple[float, float], ...] = ()  # From when each holds, and its first beginning.
        self._left: tuple[Pose, float] | None = None  # The last pose before the restart, and its epoch.
        self._finder, self._last_tie = NorthFinder(North()), Datum(0.0, 0.0)
        self._scatter, self._scattered = 0.0, 0
        self._given = datum and self._turned(datum._replace(travelled=0.0), North(variance=CHECKED**2))

    def add_pose(self, time: float, pose: Pose) -> bool:
        before, last = self._newest
        step = dist(pose[:2], last[:2]) if before > -inf and time > before else 0.0
        leap = step if step > _LEAP + _TOP_SPEED * (time - before) else 0.0
        restarts = step > _RESTART_LEAP and hypot(pose.x, pose.y) < _AT_ORIGIN
        # Then it only sent zeros for a while, and is back in its frame.
        left = (
            self._left if step > _RESTART_LEAP and self._left and dist(pose[:2], self._left[0][:2]) < step / 2 else None
        )
        travelled, leapt = last.travelled + step - leap, last.added_variance + (0 if restarts or left else leap**2 / 4)
        pose = Pose(*pose[:9], leapt, travelled)
        valid = super().add_pose(time, pose)
        if valid and time > before:
            self._newest = time, pose
            if restarts:
                self._left = last, self.epoch_at(before)
                self._epochs = (*self._epochs[-_MOST_EPOCHS:], (before, time))
            elif left:
                self._epochs, self._left = (*self._epochs, (time, left[1])), None
        return valid

    def add_fix(self, time: float, lat: float, lon: float, variance: float = inf) -> bool:
        tie = super().datum_at(time)
        if tie and (tie.lat, tie.lon) == (lat, lon):
            return True  # Under water some receivers repeat their last fix, which would drag the tie along.
        return super().add_fix(time, lat, lon, variance if variance < inf else 0.0)

    def inherit(self, tie: Datum) -> None:
        """An earlier run's, whose `travelled` and `added_variance` count back from where this one starts."""
        self._finder = NorthFinder(North(tie.turn, tie.turn_variance) if tie.turn_variance else North())
        self._ties.add(
            tie.time, self._turned(tie if tie.travelled <= 0 else tie._replace(travelled=0.0), self._finder.north)
        )

    def forget_after(self, time: float) -> None:
        super().forget_after(time)
        self._epochs = tuple(epoch for epoch in self._epochs if epoch[0] < time)
        self._newest, self._left = (-inf, self._newest[1]), None
        self._finder.end_run()

    def datum_at(self, time: float) -> Datum | None:
        epoch = self.epoch_at(time)
        if self._finder.north.is_mirrored:
            return None
        if self._given and epoch == -inf:
            return self._given
        tie = super().datum_at(time)
        return tie if tie and self.epoch_at(tie.time) == epoch else None

    def why_untied(self, time: float) -> str:
        """What took the datum away, if anything did."""
        if self._finder.north.is_mirrored:
            return "the odometry moves as if its x were north and its y east; set navigation.frame to ned"
        return "the odometry has restarted since it was tied" if self.epoch_at(time) > -inf else ""

    def epoch_at(self, time: float) -> float:
        """When the odometry of this time began, or minus infinity for the first."""
        for since, epoch in reversed(self._epochs):
            if since < time:
                return epoch
        return -inf

    def _accept(self, tie: Datum, recent: Datum | None) -> None:
        last, self._last_tie = self._last_tie, tie
        if self.epoch_at(tie.time) != self.epoch_at(last.time):
            self._finder = NorthFinder(North())
        elif tie.added_variance != last.added_variance:
            self._finder.end_run()
        elif recent:  # Fixes that state too little, or nothing, are no better than they agree.
            self._scattered = min(self._scattered + 1, _SCATTER_MEMORY)
            apart = dist(recent.to_local(tie.lat, tie.lon), (tie.x, tie.y))
            self._scatter += (apart**2 / 4 - self._scatter) / self._scattered
        self._finder.add(tie)
        north = self._finder.north
        if self._given:  # Its own north stands until the fixes contradict it.
            contradicted = north.turn**2 > 6 * north.variance
            self._given = self._turned(self._given, north if contradicted else North(variance=CHECKED**2))
        if self._scatter > (tie.variance or _LEAP**2 / 2):
            tie = tie._replace(variance=self._scatter)
        super()._accept(self._turned(tie, north), recent)

    def _turned(self, tie: Datum, north: North) -> Datum:
        settings = self._settings
        if settings.north == "utm":
            north = grid_north(tie.lat, tie.lon, settings.utm_zone)
        elif settings.north == "stated":
            north = North(radians(settings.turn), CHECKED**2)
        return tie._replace(turn=north.turn, turn_variance=north.variance)
