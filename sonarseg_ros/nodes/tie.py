"""Carries the tie to WGS 84 over a restart at depth, where no new fix will come."""

from math import hypot, inf, isfinite

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose
from sonarseg_ros.files.contact_log import LogWriter, Tie
from sonarseg_ros.messages.navigation import NavigationFeed

_SECONDS_BETWEEN_ENTRIES = 10.0
_LONGEST_RESTART = 300.0
_TOP_SPEED = 5.0


def carries_on(tie: Tie, frame: str, time: float, pose: Pose) -> bool:
    """Whether this odometry is the one that was tied. One that has itself restarted lies near its origin."""
    elapsed, moved = time - tie.time, hypot(pose.x - tie.x, pose.y - tie.y)
    plausible = 0 < elapsed < _LONGEST_RESTART and moved < _TOP_SPEED * elapsed
    return frame == tie.frame and plausible and moved < hypot(pose.x, pose.y)


class TieKeeper:
    def __init__(self, feed: NavigationFeed, log: LogWriter) -> None:
        self._feed, self._log = feed, log
        self._inherited = log.previous_tie
        self._entered = -inf

    def update(self) -> None:
        feed, navigation = self._feed, self._feed.navigation
        time = feed.latest.get("odom", -inf)
        if abs(time - self._entered) < _SECONDS_BETWEEN_ENTRIES or not isfinite(time):
            return
        if not (pose := navigation.pose_at(time)):
            return
        if self._inherited and not pose.datum and carries_on(self._inherited, feed.frame_id, time, pose):
            self._restore(Datum(*self._inherited.datum))
        self._inherited = None
        if datum := navigation.datum_at(time):
            self._entered = time
            if isfinite(datum.time):
                self._log.add_tie(Tie(time, feed.frame_id, pose.x, pose.y, datum))

    def _restore(self, datum: Datum) -> None:
        self._feed.navigation.add_pose(datum.time, Pose(datum.x, datum.y))
        self._feed.navigation.add_fix(datum.time, datum.lat, datum.lon)
