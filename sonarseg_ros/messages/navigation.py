"""Odometry, TF, altitude, depth and fix messages into a `Navigation`."""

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
from sonarseg_ros.messages.tf import TF, Frames

ODOMETRY, FIX = "nav_msgs/msg/Odometry", "sensor_msgs/msg/NavSatFix"
RANGE, FLOAT32, DVL = "sensor_msgs/msg/Range", "std_msgs/msg/Float32", "marine_acoustic_msgs/msg/Dvl"
FLOAT64, PRESSURE = "std_msgs/msg/Float64", "sensor_msgs/msg/FluidPressure"
NAVIGATION_TYPES = {
    "odom": (ODOMETRY,),
    "altitude": (RANGE, FLOAT32, DVL),
    "depth": (FLOAT32, FLOAT64, PRESSURE),
    "fix": (FIX,),
}
"""The types that each of the node's navigation topics may carry, the usual one first."""
_TOPIC_OF = {name: topic for topic, names in reversed(NAVIGATION_TYPES.items()) for name in names}
_PRESSURE_AT_THE_SURFACE, _PRESSURE_A_METRE = 101_325.0, 1025 * 9.81
_NO_FIX = -1
_LONGEST_PERIOD = 60.0


def _altitude(type_name: str, message: Any) -> float:
    if type_name == RANGE:
        return message.range if message.min_range <= message.range <= (message.max_range or inf) else nan
    return message.altitude if type_name == DVL else message.data


def _depth(type_name: str, message: Any) -> float:
    if type_name == PRESSURE:
        return (message.fluid_pressure - _PRESSURE_AT_THE_SURFACE) / _PRESSURE_A_METRE
    return message.data


def _stated(variance: float) -> float:
    return float(variance) if 0 < variance < inf else nan


def fix_variance(message: Any) -> float:
    """Drivers fill in the covariance and forget its type, so any that is positive counts."""
    return _stated(max(message.position_covariance[0], message.position_covariance[4]))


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
        self.frames = Frames(settings)
        self.navigation = CheckedNavigation(settings, Datum(*datum) if any(datum) else None, self.frames.corrected)
        self.poses_from_tf = True
        """Until there is an odometry message."""
        self.sonar_frame = ""
        self.latest: dict[str, float] = {}
        """For each topic, the time of its last valid message."""
        self.invalid: Counter[str] = Counter()
        self._before_rewind = before_rewind
        self._clocks = {topic: TopicClock() for topic in NAVIGATION_TYPES}
        self._sonar_lead = 0.0
        self._doubted: tuple[str, str, Any, float] | None = None

    @property
    def frame_id(self) -> str:
        """Of positions."""
        return self.frames.published

    @property
    def odometry_time(self) -> float:
        """Of the last valid pose, or NaN."""
        return self.latest.get("odom", nan)

    @property
    def result_frame(self) -> str:
        """`frame_id`, or the usual name until there is one."""
        return self.frame_id or "odom"

    @property
    def ned(self) -> bool:
        return self.frames.ned

    def note_ping(self, time: float, received: float) -> None:
        """Learn the sonar's clock, by which unstamped altitudes are dated: in a replay it is not the receiver's."""
        if isfinite(time - received):
            self._sonar_lead = time - received

    def add(self, type_name: str, message: Any, received: float = nan, topic: str = "") -> bool:
        """Take in a message of one of the `NAVIGATION_TYPES`, and say whether it was used."""
        topic, received = topic or _TOPIC_OF[type_name], received + self._sonar_lead
        self.poses_from_tf &= topic != "odom"
        time = received if type_name in (FLOAT32, FLOAT64) else self._clocks[topic].time_of(message, received)
        return self._in_turn(topic, type_name, message, time)

    def add_transforms(self, message: Any, is_static: bool) -> None:
        moved = self.frames.add(message, is_static)
        path = self.frames.vehicle(self.sonar_frame) if self.poses_from_tf and moved else []
        times = [moved[frame] for frame in path[:-1] if frame in moved]
        if times and (link := self.frames.tree.lookup(path[-1], path[0], times[-1])):
            self.frames.name_odometry(path[-1], path[0])
            self._in_turn("odom", TF, Pose(*link[:3], *euler_angles(link)), times[-1])

    def why_unplaced(self) -> str:
        """What TF lacks, if anything."""
        frames = self.frames
        if "odom" in self.latest and not frames.corrected(self.latest["odom"], Pose(0.0, 0.0)):
            return f"TF does not lead from {frames.odometry} to navigation.target_frame, {frames.target}"
        return ""

    def _in_turn(self, topic: str, type_name: str, message: Any, time: float) -> bool:
        if topic == ("odom" if "odom" in self.latest else "altitude"):
            # One stray stamp must not cost the track and its tie, so a jump back needs the next message's word too.
            doubted, self._doubted = self._doubted, None
            behind = time < self.latest.get(topic, time) - JUMP
            if behind and doubted and abs(time - doubted[3]) <= _LONGEST_PERIOD:
                self._rewind(topic, min(time, doubted[3]))
                self._keep(*doubted)
            else:
                self.invalid[topic] += doubted is not None
                if behind:
                    self._doubted = topic, type_name, message, time
                    return False
        return self._keep(topic, type_name, message, time)

    def _keep(self, topic: str, type_name: str, message: Any, time: float) -> bool:
        if topic == "odom":
            pose = message if type_name == TF else self._pose(message)
            valid = self.navigation.add_pose(time, swap_enu_ned(pose) if self.frames.odometry_is_ned else pose)
        elif topic == "altitude":
            valid = self.navigation.add_altitude(time, _altitude(type_name, message))
        elif topic == "depth":
            valid = self.navigation.add_depth(time, _depth(type_name, message))
        else:
            # Jazzy's default status is "unknown", where Humble's is a fix: only an explicit "no fix" is refused.
            valid = message.status.status != _NO_FIX
            valid = valid and self.navigation.add_fix(time, message.latitude, message.longitude, fix_variance(message))
        if valid:
            self.latest[topic] = time
        else:
            self.invalid[topic] += 1
        return valid

    def _rewind(self, topic: str, time: float) -> None:
        if self._before_rewind:
            self._before_rewind(time)
        self.navigation.forget_after(time)
        self.frames.tree.forget_after(time + JUMP)
        self.latest[topic] = time

    def _pose(self, message: Any) -> Pose:
        self.frames.name_odometry(message.header.frame_id, message.child_frame_id)
        place, covariance = message.pose.pose.position, message.pose.covariance
        angles, variance = euler_angles(message.pose.pose.orientation), _stated(max(covariance[0], covariance[7]))
        return Pose(place.x, place.y, place.z, *angles, variance, None, _stated(covariance[35]))
