"""Pings as a ROS 2 bag that can be played to the node."""

from collections.abc import Iterable
from math import nan
from pathlib import Path
from typing import Final

from rosbags.rosbag2 import StoragePlugin, Writer

from sonarseg_ros.core.types import Ping, Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.messages.typestore import build, make_typestore

_METADATA_VERSION: Final = 8  # The last that Humble can parse.
_PAUSE, _LONGEST_PAUSE = 3.0, 60.0


def write_bag(folder: Path, pings: Iterable[tuple[Side, Ping]], storage: str = "sqlite3") -> int:
    """Returns the number of pings."""
    store, connections, count = make_typestore(), {}, 0
    recorded, before, lead = 0, nan, 0.0
    with Writer(folder, version=_METADATA_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for topic, time, fields in driver_messages(pings):
            type_name = DRIVER_TOPICS[topic]
            if topic not in connections:
                connections[topic] = writer.add_connection("/" + topic.lstrip("/"), type_name, typestore=store)
            # Players go by the recorded time, which must not stall or run back where the stamps do.
            if abs(time - before) > _LONGEST_PAUSE or time < before - JUMP:
                lead = recorded / 1e9 + _PAUSE - time
            recorded, before = max(round((time + lead) * 1e9), recorded + 1), time
            data = store.serialize_cdr(build(store, type_name, fields), type_name)
            writer.write(connections[topic], recorded, data)
            count += topic.endswith("/ping")
    return count
