"""Listens to TF. `/tf` can carry hundreds of messages a second, each dear, so it is heard only while needed."""

from time import monotonic

from rclpy.node import Node

from sonarseg_ros.core.config import Mounting
from sonarseg_ros.core.types import Mount
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.tf import TF
from sonarseg_ros.nodes.inputs import Input

_SEARCH_FOR_A_MOUNT = 10.0
"""Seconds. Some publishers send a fixed link on `/tf`, but most frames that are missing never come."""


class Transforms:
    def __init__(self, node: Node, feed: NavigationFeed, mounting: Mounting) -> None:
        self._node, self._feed, self._wants_mounts = node, feed, mounting == Mounting()
        self._static = Input(node, "/tf_static", (TF,), latched=True)
        self._moving: Input | None = Input(node, "/tf", (TF,))
        self._mounts: dict[str, Mount | None] = {}
        self._search_until = monotonic() + _SEARCH_FOR_A_MOUNT
        self._has_pings = False

    def mount(self, frame: str) -> Mount | None:
        if not self._has_pings:
            self._has_pings, self._search_until = True, monotonic() + _SEARCH_FOR_A_MOUNT
            self._feed.sonar_frame = frame
        if frame not in self._mounts:
            self._mounts[frame] = self._feed.frames.mount(frame)
        return self._mounts[frame]

    def poll(self) -> None:
        for source in filter(None, (self._static, self._moving)):
            for message in source.take():
                self._feed.add_transforms(message, source is self._static)
                self._mounts.clear()

    def follow_needs(self) -> None:
        feed, sonar = self._feed, self._feed.sonar_frame
        lacks_mount = self._wants_mounts and sonar not in ("", feed.frames.body) and not feed.frames.mount(sonar)
        searching = monotonic() < self._search_until and (lacks_mount or not self._has_pings)
        self._mounts.clear()
        if feed.poses_from_tf or feed.frames.is_corrected or searching:
            self._moving = self._moving or Input(self._node, "/tf", (TF,))
            self._moving.follow_publishers()
        elif self._moving:
            self._moving.close()
            self._moving = None

    def close(self) -> None:
        for source in filter(None, (self._static, self._moving)):
            source.close()
