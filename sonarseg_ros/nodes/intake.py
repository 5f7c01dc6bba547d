"""From the input topics to the backlog of pings and to the navigation."""

from collections import Counter, deque
from math import nan
from statistics import median_low
from time import monotonic
from typing import Any

from rclpy.node import Node

from sonarseg_ros.core.coverage.sweep import SHORTEST_SILENCE, SILENT_PERIODS
from sonarseg_ros.core.types import Ping, PingError, Side
from sonarseg_ros.messages.navigation import NAVIGATION_TYPES, NavigationFeed
from sonarseg_ros.messages.sonar import SONAR_TYPES
from sonarseg_ros.messages.stamps import seconds, stamp_fields
from sonarseg_ros.nodes.backlog import Arrival, Backlog
from sonarseg_ros.nodes.inputs import Input
from sonarseg_ros.nodes.transforms import Transforms
from sonarseg_ros.parameters import Parameters

_SECONDS_BETWEEN_WARNINGS = 5.0


class Flow:
    """How one side's pings arrive."""

    def __init__(self) -> None:
        self.pings = 0
        self.drops: Counter[str] = Counter()
        self.missing: set[str] = set()
        """Why pings are missing since the last one that was queued."""
        self._last = nan
        self._intervals = deque([0.0], maxlen=9)

    def note_arrival(self, now: float) -> None:
        if now >= self._last:
            self._intervals.append(now - self._last)
        self._last = now
        self.pings += 1

    def has_paused(self, now: float) -> bool:
        silence = now - self._last
        return silence >= SHORTEST_SILENCE and silence >= SILENT_PERIODS * median_low(self._intervals)


class Intake:
    def __init__(self, node: Node, parameters: Parameters, feed: NavigationFeed) -> None:
        self.backlog = Backlog(parameters.queue)
        self.flows = {side: Flow() for side in Side}
        self.sonars: dict[Side, Input] = {}
        self.navigation: dict[str, Input] = {}
        self._node, self._parameters, self._feed = node, parameters, feed
        self._adapters = {
            (side, name): adapter(side, parameters.input) for side in Side for name, adapter in SONAR_TYPES.items()
        }
        self._warned: dict[tuple[Side, str], float] = {}
        self._one_topic = node.resolve_topic_name("port/ping") == node.resolve_topic_name("starboard/ping")

    def open(self) -> None:
        # Navigation first: whoever waits for the ping subscriptions can then send everything.
        self.navigation = {name: Input(self._node, name, types) for name, types in NAVIGATION_TYPES.items()}
        self._feed.poses_from_tf = not self._has_odometry()
        self.transforms = Transforms(self._node, self._feed, self._parameters.mounting)
        port = Input(self._node, "port/ping", SONAR_TYPES)
        starboard = port if self._one_topic else Input(self._node, "starboard/ping", SONAR_TYPES)
        self.sonars = {Side.PORT: port, Side.STARBOARD: starboard}

    def close(self) -> None:
        for source in self._inputs():
            source.close()
        self.transforms.close()
        self.sonars, self.navigation = {}, {}

    def follow_publishers(self) -> None:
        for source in self._inputs():
            source.follow_publishers()
        self.transforms.follow_needs()

    def poll(self, now: float) -> None:
        """Take what has come. Navigation is last, so that whatever was sent before a queued ping is known."""
        self.poll_sonars(now)
        # At once: odometry that came behind TF's poses would be taken for a jump back in time.
        self._feed.poses_from_tf = self._feed.poses_from_tf and not self._has_odometry()
        self.transforms.poll()
        for topic, source in self.navigation.items():
            for message in source.take():
                self._feed.add(source.type_name, message, now, topic)

    def poll_sonars(self, now: float) -> None:
        for side in [Side.PORT] if self._one_topic else Side:
            for message in self.sonars[side].take():
                self._take_pings(side, self.sonars[side], message, now)

    def count_drop(self, side: Side, cause: str, detail: str, count: int = 1) -> None:
        drops = self.flows[side].drops
        drops[cause] += count
        if monotonic() >= self._warned.get((side, cause), 0):
            self._warned[side, cause] = monotonic() + _SECONDS_BETWEEN_WARNINGS
            self._node.get_logger().warning(f"dropped a {side.value} ping ({drops[cause]} so far): {detail}")

    def _has_odometry(self) -> bool:
        return self.navigation["odom"].has_publisher

    def _inputs(self) -> set[Input]:
        return {*self.sonars.values(), *self.navigation.values()}

    def _drop(self, side: Side, error: PingError) -> None:
        self.count_drop(side, error.cause, str(error))
        self.flows[side].missing.add(f"dropped: {error.cause}")

    def _take_pings(self, topic_side: Side, source: Input, message: Any, now: float) -> None:
        try:
            pings = self._adapters[topic_side, source.type_name].pings(message, now)
            if self._one_topic and len({side for side, _ in pings}) == 1:
                raise PingError("unknown side", f"{source.topic} is given for both sides, but carries one at a time")
        except PingError as error:
            self._drop(topic_side, error)
            pings = []
        for side, ping in pings:
            # A message with both sides serves the other side too, unless that has a source of its own.
            if side is topic_side or self._one_topic or not self.sonars[side].has_publisher:
                self._queue(side, ping, message.header, now)

    def _queue(self, side: Side, ping: Ping, header: Any, now: float) -> None:
        flow, stamp = self.flows[side], header.stamp
        flow.note_arrival(now)
        self._feed.note_ping(ping.time, now)
        exact = {"sec": stamp.sec, "nanosec": stamp.nanosec} if seconds(stamp) == ping.time else stamp_fields(ping.time)
        if self.backlog.add(Arrival(side, ping, {"stamp": exact, "frame_id": header.frame_id}, tuple(flow.missing))):
            flow.missing.clear()
        else:
            self._drop(side, PingError("overload", "pings come faster than they can be labelled"))
