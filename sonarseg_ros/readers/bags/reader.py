"""A bag as a stream of pings, through the same adapters as the node."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from math import degrees, nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.types import Mount, Ping, PingError, Pose, Side
from sonarseg_ros.messages.navigation import NavigationFeed, fix_variance
from sonarseg_ros.messages.sonar import SONAR_TYPES
from sonarseg_ros.messages.stamps import seconds
from sonarseg_ros.readers.bags.records import Damage
from sonarseg_ros.readers.bags.storage import Storage, missing_parts
from sonarseg_ros.readers.bags.ties import feed_message, first_tie, has_track
from sonarseg_ros.readers.bags.topics import Choice, Source, choose_topics
from sonarseg_ros.readers.kinds import bag_files
from sonarseg_ros.readers.navigation.mending import LONGEST_GAP
from sonarseg_ros.readers.navigation.track import Track, no_fixes
from sonarseg_ros.readers.rows import Batch, Recording, Skipped, batched, grouped

_MOST_WAITING = 1024
_NO_FIX = -1
_COMPARED = 16
"""One ping in this many gets its recorded position, to be held against `--nav`."""


class BagRecording(Recording):
    def batches(self) -> Iterator[Batch]:
        self.skipped.clear()
        with TemporaryDirectory(prefix="sonarseg-") as scratch:
            storage = Storage(files := bag_files(self.path), Path(scratch))
            for name in missing_parts(self.path, files):
                self.note(f"its part {name} is missing")
            choice = choose_topics(storage.topics, self.options, self.note)
            replay = _Replay(self, storage, choice)
            batches = batched(replay.pings())
            if replay.by_fixes or self.options.track:
                stretches = (_with_fixes(batch, replay.by_fixes) for batch in batches)
                batches = Track(self.note, self.options).follow(stretches)
            yield from batches


class _Replay:
    def __init__(self, recording: Recording, storage: Storage, choice: Choice) -> None:
        options = recording.options
        self._recording, self._storage, self._choice = recording, storage, choice
        by_tf = "odom" not in choice.navigation and options.odom_topic != "none"
        self.by_fixes = "fix" in choice.navigation and "odom" not in choice.navigation
        self.by_fixes = self.by_fixes and not (by_tf and has_track(storage, choice, options))
        """There is no odometry, and a pose's x and y are the longitude and latitude of the fixes."""
        self._sources = {source.topic: source for source in (*choice.sonar.values(), *choice.navigation.values())}
        self._roles = {source.topic: role for role, source in choice.navigation.items()}
        # `/tf` can be most of a bag's messages, and is not decoded if it has nothing to add.
        frames = {getattr(getattr(source.example, "header", None), "frame_id", "") for source in choice.sonar.values()}
        body = getattr(choice.navigation["odom"].example, "child_frame_id", "") if "odom" in choice.navigation else ""
        if by_tf or options.navigation.target_frame or frames - {"", body}:
            self._sources |= {source.topic: source for source in choice.transforms}
        self._adapters = {
            source.topic: SONAR_TYPES[source.type_name](side, options.input) for side, source in choice.sonar.items()
        }
        self._feed = NavigationFeed(options.navigation, options.datum, lambda _: self._release(len(self._waiting)))
        self._feed.poses_from_tf = by_tf and not self.by_fixes
        self._mounts: dict[str, Mount | None] = {}
        self._track = Navigation(LONGEST_GAP / 2) if self.by_fixes else self._feed.navigation
        self._located: tuple[float, Pose | None, float] = nan, None, nan
        self._waiting: deque[tuple[float, Side, Ping, str]] = deque()
        self._ready: list[tuple[Side, Ping]] = []
        self._counts: Counter[Side] = Counter()
        self._placed = 0
        self._unusable: Counter[tuple[str, str]] = Counter()

    def pings(self) -> Iterator[tuple[Side, Ping]]:
        total = sum(self._storage.topics[topic].count for topic in self._sources)
        items, waiting, done, received = self._storage.messages(set(self._sources)), self._waiting, 0, nan
        # Each stage takes a group in turn, which keeps its code in the processor's caches.
        for group in grouped(items, lambda item: 0 if isinstance(item, Damage) else len(item[1].data)):
            messages = [None if isinstance(item, Damage) else self._decoded(item[0], item[1].data) for item in group]
            for item, message in zip(group, messages, strict=True):
                if isinstance(item, Damage):
                    self._skip(item.what)
                else:
                    received = item[1].time
                    self._take(item[0], message, received)
            # Navigation may be recorded well after its ping.
            while waiting and (abs(received - waiting[0][0]) > LONGEST_GAP or len(waiting) > _MOST_WAITING):
                self._release(1)
            done += len(group)
            self._recording.progress = min(done / total, 1)
            self._mounts.clear()
            yield from self._ready
            self._ready.clear()
        self._release(len(waiting))
        yield from self._ready
        self._sum_up()

    def _sum_up(self) -> None:
        note, odometry = self._recording.note, self._choice.navigation.get("odom")
        for (topic, cause), count in self._unusable.items():
            note(f"{count} messages on {topic} were left out: {cause}")
        if lacking := self._feed.why_unplaced():
            note(f"positions are missing: {lacking}")
        elif odometry and self._counts and not self._placed and "odom" in self._feed.latest:
            lead = self._located[0] - self._feed.latest["odom"]
            note(f"no ping's stamp meets one on {odometry.topic}: their last ones are {abs(lead):.1f} s apart")

    def _decoded(self, topic: str, data: bytes) -> Any:
        try:
            return self._sources[topic].decode(data)
        except Exception:  # rosbags raises whatever its generated code runs into.
            return None

    def _take(self, topic: str, message: Any, received: float) -> None:
        source = self._sources[topic]
        try:
            if message is None:
                self._leave_out(topic, "corrupt")
            elif topic in self._adapters:
                self._hear(topic, message, received)
            else:
                self._navigate(source, message, received)
        except PingError as error:
            self._leave_out(topic, error.cause)
        except AttributeError:
            self._leave_out(topic, f"the bag's definition is not that of {source.type_name}")

    def _hear(self, topic: str, message: Any, received: float) -> None:
        for side, ping in self._adapters[topic].pings(message, received):
            self._feed.note_ping(ping.time, received)
            self._feed.sonar_frame = message.header.frame_id
            self._waiting.append((received, side, ping, message.header.frame_id))
            self._counts[side] += 1

    def _navigate(self, source: Source, message: Any, received: float) -> None:
        if self.by_fixes and hasattr(message, "latitude"):
            if message.status.status != _NO_FIX:
                place = Pose(message.longitude or nan, message.latitude, variance=fix_variance(message))
                self._track.add_pose(seconds(message.header.stamp) or received, place)
        else:
            feed_message(self._feed, source, self._roles.get(source.topic, ""), message, received)

    def _release(self, count: int) -> None:
        for _ in range(count):
            _, side, ping, frame = self._waiting.popleft()
            if frame not in self._mounts:
                self._mounts[frame] = self._feed.frames.mount(frame)
            ping.mount = self._mounts[frame]
            if ping.time != self._located[0]:  # The two sides mostly share a stamp.
                self._located = ping.time, self._pose_at(ping.time), self._feed.navigation.altitude_at(ping.time)
            _, ping.pose, ping.altitude = self._located
            self._ready.append((side, ping))

    def _pose_at(self, time: float) -> Pose | None:
        if not (pose := self._track.pose_at(time)):
            return None
        self._placed += 1
        if pose.datum or self.by_fixes or self._recording.options.track:
            return pose
        if cause := self._feed.navigation.why_untied(time):
            self._recording.note(f"positions are missing or in doubt: {cause}")
        elif (tie := self._first_tie) and time < tie.time:
            self._recording.note("pings from before the first fix are placed by it and the odometry")
            return pose._replace(datum=tie)
        return pose

    @cached_property
    def _first_tie(self) -> Datum | None:
        return first_tie(self._storage, self._choice, self._recording.options)

    def _leave_out(self, topic: str, cause: str) -> None:
        self._unusable[topic, cause] += 1
        if topic in self._adapters:
            self._skip(f"pings on {topic} are unusable: {cause}")

    def _skip(self, what: str) -> None:
        skipped = Skipped(max(self._counts.values(), default=0), what)
        if skipped not in self._recording.skipped[-4:]:
            self._recording.skipped.append(skipped)


def _with_fixes(batch: Batch, by_fixes: bool) -> tuple[np.ndarray, Batch]:
    """A fix for each run of pings that share a time, for a track that has still to be made or is to be replaced."""
    fixes = no_fixes(sum(len(rows.order) for rows in batch))
    for rows in batch:
        fixes["time"][rows.order], fixes["altitude"][rows.order] = rows.times, rows.altitudes
        for index, pose in zip(rows.order.tolist(), rows.poses, strict=True):
            fix = fixes[index]
            if pose and by_fixes:
                fix["x"], fix["y"], fix["variance"] = pose.x, pose.y, pose.variance
            elif pose:
                if pose.datum and index % _COMPARED == 0:
                    fix["y"], fix["x"] = pose.datum.to_wgs84(pose.x, pose.y)
                fix["heading"], fix["depth"] = 450 - degrees(pose.yaw + (pose.datum.turn if pose.datum else 0)), -pose.z
                fix["pitch"], fix["roll"] = -degrees(pose.pitch), degrees(pose.roll)
    is_new = np.diff(fixes["time"], prepend=nan) != 0
    for rows in batch:
        rows.order = (np.cumsum(is_new) - 1)[rows.order]
    return fixes[is_new], batch
