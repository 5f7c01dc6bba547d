"""What TF says of the vehicle: where its sonar sits, where it is, and how its odometry is corrected."""

from math import atan2, cos, inf, isfinite, pi, remainder, sin
from typing import Any

from sonarseg_ros.core.locate.transforms import Transform, TransformTree
from sonarseg_ros.core.types import Mount, Pose
from sonarseg_ros.messages.config import NavigationInput
from sonarseg_ros.messages.frames import euler_angles, is_ned
from sonarseg_ros.messages.stamps import seconds

TF = "tf2_msgs/msg/TFMessage"
_SWAP = Transform(x=0.5**0.5, y=0.5**0.5, w=0.0)
"""Between east-north-up and north-east-down."""
_LATELY = 30.0


def _name(frame: str) -> str:
    return frame.lstrip("/")  # As tf2 does, for ROS 1's sake.


class Frames:
    def __init__(self, settings: NavigationInput) -> None:
        self.tree = TransformTree()
        self.target = _name(settings.target_frame)
        self.odometry = self.body = ""
        self.odometry_is_ned = False
        self._settings = settings

    @property
    def published(self) -> str:
        """The frame of positions."""
        return self.target or self.odometry

    @property
    def is_corrected(self) -> bool:
        return self.target not in ("", _name(self.odometry))

    @property
    def ned(self) -> bool:
        return is_ned(self.target) if self.is_corrected else self.odometry_is_ned

    def name_odometry(self, frame: str, body: str) -> None:
        if (frame, body) != (self.odometry, self.body):
            axes = self._settings.frame
            self.odometry, self.body, self.odometry_is_ned = (
                frame,
                body,
                is_ned(frame) if axes == "auto" else axes == "ned",
            )

    def add(self, message: Any, is_static: bool) -> dict[str, float]:
        """Returns the time of each frame that it moved."""
        moved: dict[str, float] = {}
        for link in message.transforms:
            place, turn, child = link.transform.translation, link.transform.rotation, _name(link.child_frame_id)
            transform = Transform(place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w)
            if isfinite(sum(transform) + sum(euler_angles(turn))) and child:
                time = None if is_static else seconds(link.header.stamp)
                self.tree.add(_name(link.header.frame_id), child, transform.normalised(), time)
                moved |= {} if time is None else {child: time}
        return moved

    def vehicle(self, sonar: str) -> list[str]:
        """The frames from the body to the continuous one, as far as the tree shows them."""
        lineage, base = list(self.tree.lineage(_name(sonar))), self._settings.base_frame
        named = [frame for frame in (*lineage, *self.tree.frames()) if frame == base or frame.endswith(f"/{base}")]
        path = list(self.tree.lineage(named[0])) if named else lineage
        if not (moving := [index for index, frame in enumerate(path[:-1]) if self.tree.moves(frame)]):
            return []
        if any("odom" in frame for frame in self.tree.frames()) and not any("odom" in frame for frame in path):
            return []  # Its link has yet to come.
        odometry = next(
            (index for index, frame in enumerate(path) if "odom" in frame and index > moving[0]), moving[0] + 1
        )
        return path[0 if named else moving[0] : odometry + 1]

    def mount(self, sonar: str) -> Mount | None:
        """A sonar's frame may face any way, so the array is taken to lie along whichever axis is nearest to forward."""
        body, sonar = _name(self.body) or self._settings.base_frame, _name(sonar)
        if sonar == body or not (found := self.tree.lookup(body, sonar, inf)):
            return None
        ahead, aside, _ = max(
            (found.rotated(*axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))), key=lambda v: abs(v[0])
        )
        sign = -1 if self.odometry_is_ned else 1
        return Mount(found.tx, sign * found.ty, sign * found.tz, sign * remainder(atan2(aside, ahead), pi))

    def corrected(self, time: float, pose: Pose) -> Pose | None:
        """From the odometry's frame to the target, both as east-north-up. While TF corrects it, it does not drift."""
        if not self.is_corrected:
            return pose
        now, before = (self.tree.lookup(self.target, _name(self.odometry), at) for at in (time, time - _LATELY))
        if not now:
            return None
        link = now.then(_SWAP) if self.odometry_is_ned else now
        link = _SWAP.then(link) if self.ned else link
        turn = euler_angles(link)[2]
        x, y = pose.x * cos(turn) - pose.y * sin(turn) + link.tx, pose.x * sin(turn) + pose.y * cos(turn) + link.ty
        pose = pose._replace(x=x, y=y, z=pose.z + link.tz, yaw=pose.yaw + turn, continuous=(pose.x, pose.y))
        return pose if now == before else pose._replace(travelled=float("nan"))
