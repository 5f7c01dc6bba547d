"""A bag's files as one stream of messages, whatever their format and with or without `metadata.yaml`."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from heapq import merge
from math import inf
from pathlib import Path
from typing import BinaryIO

from ruamel.yaml import YAML, YAMLError

from sonarseg_ros.readers.bags import mcap, ros1, sqlite
from sonarseg_ros.readers.bags.records import (
    LARGEST_RECORD,
    ZSTD_MAGIC,
    Channel,
    Damage,
    Item,
    Message,
    decompressed,
    unpack_chunk,
)
from sonarseg_ros.readers.kinds import format_of
from sonarseg_ros.readers.rows import RecordingError

_READERS: dict[str, Callable[[BinaryIO, int], Iterator[Item]]] = {
    "MCAP": mcap.read_mcap,
    "SQLite": sqlite.read_sqlite,
    "ROS 1": ros1.read_ros1,
}
_DISORDER = 1.0


@dataclass
class Topic:
    channel: Channel
    count: int = 0
    examples: list[bytes] = field(default_factory=list)


class Storage:
    """Reads the files once through to learn their topics. `scratch` takes what has to be unpacked."""

    def __init__(self, files: list[Path], scratch: Path) -> None:
        self.topics: dict[str, Topic] = {}
        self._files = [_unpacked(path, scratch / f"{index}") for index, path in enumerate(files)]
        self._names: list[dict[int, str]] = []
        self._by_topic = False
        for path in self._files:
            self._survey(path)

    def messages(self, topics: set[str]) -> Iterator[tuple[str, Message] | Damage]:
        """In the order in which they were recorded."""
        if not self._by_topic:
            return self._stream(topics, with_damage=True)
        streams = (self._stream({topic}, with_damage=not index) for index, topic in enumerate(sorted(topics)))
        return merge(*streams, key=lambda item: -inf if isinstance(item, Damage) else item[1].time)

    def _survey(self, path: Path) -> None:
        channels: dict[int, Channel] = {}
        counts: dict[int, int] = {}
        examples: dict[int, list[bytes]] = {}
        latest: dict[int, float] = {}
        newest, mixed, rewinds = -inf, False, False
        for item in _items(path):
            if isinstance(item, Message):
                counts[item.channel] = count = counts.get(item.channel, 0) + 1
                if count <= 3:
                    examples.setdefault(item.channel, []).append(_plain(item.data))
                mixed |= item.time < newest - _DISORDER
                rewinds |= item.time < latest.get(item.channel, -inf) - _DISORDER
                latest[item.channel], newest = item.time, max(newest, item.time)
            elif isinstance(item, Channel):
                channels[item.id] = item  # The index at the end repeats them, which mends damage at the start.
        # Scripts write bags one topic after another, and pings must not run ahead of their navigation.
        self._by_topic |= mixed and not rewinds
        self._names.append({key: channel.topic for key, channel in channels.items()})
        for key in channels.keys() & counts.keys():
            topic = self.topics.setdefault(channels[key].topic, Topic(channels[key], examples=examples[key]))
            topic.count += counts[key]

    def _stream(self, topics: set[str], with_damage: bool) -> Iterator[tuple[str, Message] | Damage]:
        for path, names in zip(self._files, self._names, strict=True):
            wanted = {key: name for key, name in names.items() if name in topics}
            for item in _items(path):
                if isinstance(item, Message) and item.channel in wanted:
                    yield (
                        wanted[item.channel],
                        item._replace(data=_plain(item.data)) if item.data[:4] == ZSTD_MAGIC else item,
                    )
                elif isinstance(item, Damage) and with_damage:
                    yield item


def missing_parts(folder: Path, files: list[Path]) -> list[str]:
    """Those that the bag's metadata lists, if it lists more than there are: its files may have been renamed."""
    with suppress(OSError, YAMLError, ValueError, KeyError, TypeError):
        listed = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        if len(listed) > len(files):
            return [name for name in listed if Path(name).name not in {file.name for file in files}]
    return []


def _plain(data: bytes) -> bytes:
    """rosbag2 can compress each message by itself."""
    return unpack_chunk(data, "zstd", LARGEST_RECORD) if data.startswith(ZSTD_MAGIC) else data


def _items(path: Path) -> Iterator[Item]:
    if not (found := format_of(path)) or found.name not in _READERS:
        raise RecordingError("it is no MCAP, SQLite or ROS 1 bag")
    with path.open("rb") as file:
        yield from _READERS[found.name](file, path.stat().st_size)


def _unpacked(path: Path, stem: Path) -> Path:
    """The file itself, or a copy that can be read as it stands."""
    journal = path.with_name(f"{path.name}-wal")
    copy = stem.with_suffix(Path(path.name.removesuffix(".zstd")).suffix)
    if path.suffix == ".zstd":
        with path.open("rb") as source, copy.open("wb") as target:
            target.writelines(decompressed(source, "zstd"))
    elif journal.is_file() and journal.stat().st_size:
        # A recorder that lost power leaves its last messages in the journal, and taking them in changes the file.
        shutil.copyfile(path, copy)
        shutil.copyfile(journal, f"{copy}-wal")
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    else:
        return path
    return copy
