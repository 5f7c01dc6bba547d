"""A bag as a stream of pings, through the same adapters as the node."""

from collections import Counter, deque
from collections.abc import Iterator
from math import degrees, nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sonarseg_ros.core.types import Ping, PingError, Pose, Side
from sonarseg_ros.files.bags.records import Damage
from sonarseg_ros.files.bags.storage import Storage
from sonarseg_ros.files.bags.topics import Choice, choose_topics
from sonarseg_ros.files.kinds import bag_files
from sonarseg_ros.files.rows import Batch, Recording, Skipped, batched
from sonarseg_ros.files.track import Track, no_fixes
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.sonar import SONAR_TYPES
from sonarseg_ros.messages.stamps import seconds

# Navigation may be recorded well after its ping.
_WAIT = 5.0
_MOST_WAITING = 1024
_NO_FIX = -1


class BagRecording(Recording):
    def batches(self) -> Iterator[Batch]:
        self.skipped.clear()
        with TemporaryDirectory(prefix="sonarseg-") as scratch:
            storage = Storage(bag_files(self.path), Path(scratch))
            choice = choose_topics(storage.topics, self.options, self.note)
            by_fixes = "fix" in choice.navigation and "odom" not in choice.navigation
            batches = batched(_Replay(self, choice, by_fixes).pings(storage))
            if by_fixes or self.options.track:
                batches = Track(self.note, self.options).follow(_with_fixes(batch, by_fixes) for batch in batches)
            yield from batches


class _Replay:
    """With `by_fixes` there is no odometry, and a pose's x and y are the longitude and latitude of the fixes."""

    def __init__(self, recording: Recording, choice: Choice, by_fixes: bool) -> None:
        options = recording.options
        self._recording, self._by_fixes = recording, by_fixes
        self._sources = {source.topic: source for source in (*choice.sonar.values(), *choice.navigation.values())}
        self._adapters = {
            source.topic: SONAR_TYPES[source.type_name](side, options.input) for side, source in choice.sonar.items()
        }
        self._feed = NavigationFeed(options.navigation, options.datum, lambda _: self._release(len(self._waiting)))
        self._waiting: deque[tuple[float, Side, Ping]] = deque()
        self._ready: list[tuple[Side, Ping]] = []
        self._counts: Counter[Side] = Counter()
        self._unusable: Counter[tuple[str, str]] = Counter()

    def pings(self, storage: Storage) -> Iterator[tuple[Side, Ping]]:
        total = sum(storage.topics[topic].count for topic in self._sources)
        for index, item in enumerate(storage.messages(set(self._sources))):
            if isinstance(item, Damage):
                self._skip(item.what)
                continue
            topic, (_, received, data) = item
            self._take(topic, data, received)
            while self._waiting and (abs(received - self._waiting[0][0]) > _WAIT or len(self._waiting) > _MOST_WAITING):
                self._release(1)
            yield from self._ready
            self._ready.clear()
            self._recording.progress = index / total
        self._release(len(self._waiting))
        yield from self._ready
        for (topic, cause), count in self._unusable.items():
            self._recording.note(f"{count} messages on {topic} were left out: {cause}")

    def _take(self, topic: str, data: bytes, received: float) -> None:
        source = self._sources[topic]
        try:
            message = source.decode(data)
        except Exception:  # rosbags raises whatever its generated code runs into.
            self._leave_out(topic, "corrupt")
            return
        try:
            if topic in self._adapters:
                self._hear(topic, message, received)
            else:
                self._navigate(source.type_name, message, received)
        except PingError as error:
            self._leave_out(topic, error.cause)
        except AttributeError:
            self._leave_out(topic, f"the bag's definition is not that of {source.type_name}")

    def _hear(self, topic: str, message: Any, received: float) -> None:
        for side, ping in self._adapters[topic].pings(message, received):
            if ping.samples.dtype.kind == "f" and not np.isfinite(ping.samples).any():
                raise PingError("not finite", "every sample is NaN or infinite")
            self._feed.note_ping(ping.time, received)
            self._waiting.append((received, side, ping))
            self._counts[side] += 1

    def _navigate(self, type_name: str, message: Any, received: float) -> None:
        if self._by_fixes and hasattr(message, "latitude"):
            if message.status.status != _NO_FIX:
                place = Pose(message.longitude or nan, message.latitude)
                self._feed.navigation.add_pose(seconds(message.header.stamp) or received, place)
        else:
            self._feed.add(type_name, message, received)

    def _release(self, count: int) -> None:
        for _ in range(count):
            _, side, ping = self._waiting.popleft()
            ping.pose = self._feed.navigation.pose_at(ping.time)
            ping.altitude = self._feed.navigation.altitude_at(ping.time)
            self._ready.append((side, ping))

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
                fix["x"], fix["y"] = pose.x, pose.y
            elif pose:
                fix["heading"], fix["depth"] = 450 - degrees(pose.yaw), -pose.z
                fix["pitch"], fix["roll"] = -degrees(pose.pitch), degrees(pose.roll)
    is_new = np.diff(fixes["time"], prepend=nan) != 0
    for rows in batch:
        rows.order = (np.cumsum(is_new) - 1)[rows.order]
    return fixes[is_new], batch
