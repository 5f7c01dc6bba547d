"""Carries a dive over a restart of the node: its tie to WGS 84, for which no new fix will come, and what it found."""

from collections.abc import Callable
from math import hypot, inf, isfinite

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose, Side
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.products.log.history import read_dive, recall
from sonarseg_ros.products.log.records import ContactLog, Tie
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.survey.records import Spot

_SECONDS_BETWEEN_TIES = 10.0
_LONGEST_RESTART, _LONGEST_PAUSE = 300.0, 3600.0
"""Seconds for which odometry can be recognised, and within which a run is of the same dive."""
_TOP_SPEED, _SAME_PLACE = 5.0, 2.0


def carries_on(tie: Tie, frame: str, time: float, pose: Pose) -> bool:
    """Whether this odometry is the one that was logged. One that has itself restarted lies near its origin."""
    elapsed, moved = time - tie.time, hypot(pose.x - tie.x, pose.y - tie.y)
    plausible = 0 < elapsed < _LONGEST_RESTART and moved < _TOP_SPEED * elapsed
    return frame == tie.frame and plausible and moved < max(hypot(pose.x, pose.y), _SAME_PLACE)


class Restart:
    """`resume` gets the dive's earlier logs, if the first odometry shows that it carries on."""

    def __init__(
        self, feed: NavigationFeed, log: LogWriter, resume: Callable[[list[ContactLog]], None], is_replay: bool
    ) -> None:
        self._feed, self._log, self._resume = feed, log, resume
        self._past = recall(None if is_replay else log.path, log.node)
        self._decided = False
        self._entered = -inf

    def searched_until(self, time: float) -> dict[Side, Spot]:
        """How far each side had got, if this first ping is of the same dive."""
        return {side: spot for side, spot in self._past.spots.items() if 0 <= time - spot.time < _LONGEST_PAUSE}

    def update(self) -> None:
        feed, navigation = self._feed, self._feed.navigation
        time = feed.latest.get("odom", -inf)
        if abs(time - self._entered) < _SECONDS_BETWEEN_TIES or not isfinite(time):
            return
        if not (pose := navigation.pose_at(time)):
            return
        if not self._decided:
            self._decided = True
            self._inherit(time, pose)
        if datum := navigation.datum_at(time):
            self._entered = time
            if isfinite(datum.time):
                since = (datum.travelled - pose.travelled, datum.added_variance - pose.added_variance)
                datum = datum._replace(travelled=since[0], added_variance=since[1])
                self._log.add_tie(Tie(time, feed.frame_id, pose.x, pose.y, datum))

    def _inherit(self, time: float, pose: Pose) -> None:
        past, feed = self._past, self._feed
        if past.tie and not pose.datum and carries_on(past.tie, feed.frame_id, time, pose):
            feed.navigation.inherit(Datum(*past.tie.datum))
        marks = [past.place] if past.place else []
        # The last tie is later than the last ping if the sonar was off, but it may be of a later dive that pinged none.
        if past.tie and any(0 < past.tie.time - spot.time < _LONGEST_PAUSE for spot in past.spots.values()):
            marks.append(past.tie)
        if past.path and marks and carries_on(max(marks), feed.frame_id, time, pose):
            self._log.add("follows", {"log": past.path.name})
            if logs := read_dive(past.path):
                self._resume(logs)
