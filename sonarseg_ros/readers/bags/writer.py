"""Pings as a ROS 2 bag that can be played to the node."""

from collections.abc import Iterable, Iterator
from math import nan
from pathlib import Path
from typing import Final

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys.store import Typestore

from sonarseg_ros.core.types import Ping, Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.messages.typestore import build, make_typestore
from sonarseg_ros.readers.rows import grouped

_METADATA_VERSION: Final = 8  # The last that Humble can parse.
_PAUSE, _LONGEST_PAUSE = 3.0, 60.0


def write_bag(folder: Path, pings: Iterable[tuple[Side, Ping]], storage: str = "sqlite3") -> int:
    """Returns the number of pings."""
    store, connections, count = make_typestore(), {}, 0
    recorded, before, lead = 0, nan, 0.0
    with Writer(folder, version=_METADATA_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for topic, time, data in _serialized(store, pings):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    "/" + topic.lstrip("/"), DRIVER_TOPICS[topic], typestore=store
                )
            # Players go by the recorded time, which must not stall or run back where the stamps do.
            if abs(time - before) > _LONGEST_PAUSE or time < before - JUMP:
                lead = recorded / 1e9 + _PAUSE - time
            recorded, before = max(round((time + lead) * 1e9), recorded + 1), time
            writer.write(connections[topic], recorded, data)
            count += topic.endswith("/ping")
    return count


def _serialized(store: Typestore, pings: Iterable[tuple[Side, Ping]]) -> Iterator[tuple[str, float, memoryview]]:
    """Each stage takes a group in turn, which keeps its code in the processor's caches."""
    for group in grouped(driver_messages(pings), lambda sent: len(sent.fields.get("image", {}).get("data", ()))):
        messages = [build(store, DRIVER_TOPICS[topic], fields) for topic, _, fields in group]
        yield from [
            (topic, time, store.serialize_cdr(message, DRIVER_TOPICS[topic]))
            for (topic, time, _), message in zip(group, messages, strict=True)
        ]
