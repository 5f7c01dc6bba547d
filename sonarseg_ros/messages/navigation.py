"""Odometry, altitude and fix messages into a `Navigation`."""

import re
from collections import Counter
from collections.abc import Callable
from math import inf, isfinite, nan
from typing import Any

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Pose
from sonarseg_ros.messages.checked_navigation import CheckedNavigation
from sonarseg_ros.messages.config import NavigationInput
from sonarseg_ros.messages.frames import euler_angles, swap_enu_ned
from sonarseg_ros.messages.stamps import JUMP, TopicClock

ODOMETRY, FIX = "nav_msgs/msg/Odometry", "sensor_msgs/msg/NavSatFix"
RANGE, FLOAT32, DVL = "sensor_msgs/msg/Range", "std_msgs/msg/Float32", "marine_acoustic_msgs/msg/Dvl"
NAVIGATION_TYPES = {"odom": (ODOMETRY,), "altitude": (RANGE, FLOAT32, DVL), "fix": (FIX,)}
"""The types that each of the node's navigation topics may carry, the usual one first."""
_TOPIC_OF = {name: topic for topic, names in NAVIGATION_TYPES.items() for name in names}
_NED_NAME = re.compile(r"(^|[_/])ned$", re.IGNORECASE)
_NO_FIX = -1
_LONGEST_PERIOD = 60.0


def _altitude(type_name: str, message: Any) -> float:
    if type_name == RANGE:
        return message.range if message.min_range <= message.range <= (message.max_range or inf) else nan
    return message.altitude if type_name == DVL else message.data


class NavigationFeed:
    """Fills `navigation` from messages, and keeps account of them.

    `datum` is the latitude and longitude of the odometry's origin, or 0, 0. `before_rewind` is told the time that
    the clock has jumped back to, while the track that is about to be forgotten can still be read.
    """

    def __init__(
        self,
        settings: NavigationInput,
        datum: tuple[float, ...] = (),
        before_rewind: Callable[[float], None] | None = None,
    ) -> None:
        self.navigation = CheckedNavigation(settings.max_age, Datum(*datum) if any(datum) else None)
        self.frame_id = ""
        """Of the odometry."""
        self.ned = False
        self.latest: dict[str, float] = {}
        """For each topic, the time of its last valid message."""
        self.invalid: Counter[str] = Counter()
        self._settings = settings
        self._before_rewind = before_rewind
        self._clocks = {topic: TopicClock() for topic in NAVIGATION_TYPES}
        self._sonar_lead = 0.0
        self._doubted: tuple[str, Any, float] | None = None

    def note_ping(self, time: float, received: float) -> None:
        """Learn the sonar's clock, by which unstamped altitudes are dated: in a replay it is not the receiver's."""
        if isfinite(time - received):
            self._sonar_lead = time - received

    def add(self, type_name: str, message: Any, received: float = nan) -> bool:
        """Take in a message of one of the `NAVIGATION_TYPES`, and say whether it was used."""
        topic = _TOPIC_OF[type_name]
        received += self._sonar_lead
        time = received if type_name == FLOAT32 else self._clocks[topic].time_of(message, received)
        if topic == ("odom" if "odom" in self.latest else "altitude"):
            # One stray stamp must not cost the track and its tie, so a jump back needs the next message's word too.
            doubted, self._doubted = self._doubted, None
            behind = time < self.latest.get(topic, time) - JUMP
            if behind and doubted and abs(time - doubted[2]) <= _LONGEST_PERIOD:
                self._rewind(topic, min(time, doubted[2]))
                self._keep(*doubted)
            else:
                self.invalid[topic] += doubted is not None
                if behind:
                    self._doubted = type_name, message, time
                    return False
        return self._keep(type_name, message, time)

    def _keep(self, type_name: str, message: Any, time: float) -> bool:
        topic = _TOPIC_OF[type_name]
        if topic == "odom":
            valid = self.navigation.add_pose(time, self._pose(message))
        elif topic == "altitude":
            valid = self.navigation.add_altitude(time, _altitude(type_name, message))
        else:
            # Jazzy's default status is "unknown", where Humble's is a fix: only an explicit "no fix" is refused.
            valid = message.status.status != _NO_FIX
            valid = valid and self.navigation.add_fix(time, message.latitude, message.longitude)
        if valid:
            self.latest[topic] = time
        else:
            self.invalid[topic] += 1
        return valid

    def _rewind(self, topic: str, time: float) -> None:
        if self._before_rewind:
            self._before_rewind(time)
        self.navigation.forget_after(time)
        self.latest[topic] = time

    def _pose(self, message: Any) -> Pose:
        self.frame_id = message.header.frame_id
        axes = self._settings.frame
        self.ned = bool(_NED_NAME.search(self.frame_id)) if axes == "auto" else axes == "ned"
        place, covariance = message.pose.pose.position, message.pose.covariance
        variance = float(covariance[0] + covariance[7]) / 2
        angles = euler_angles(message.pose.pose.orientation)
        pose = Pose(place.x, place.y, place.z, *angles, variance if 0 < variance < inf else nan)
        return swap_enu_ned(pose) if self.ned else pose
