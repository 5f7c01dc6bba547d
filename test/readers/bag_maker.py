"""Bags by other writers than ours: rosbags' and the MCAP project's."""

from functools import cache

from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from xtf_maker import echoes

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Ping, Pose, Side
from sonarseg_ros.messages.declarations import DECLARATIONS
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages
from sonarseg_ros.messages.typestore import build

LEFT, RIGHT = echoes(pings=120, samples=1500)
DATUM = Datum(48.0, -68.5)


@cache
def store(kind=Stores.ROS2_JAZZY):
    types = get_typestore(kind)
    for name, text in DECLARATIONS.items():
        if name not in types.types:
            types.register(get_types_from_msg(text, name))
    return types


def messages(names=None):
    """Topic, type, time and fields of a run to the north. `names` renames topics, or with None leaves them out."""
    pings = [
        (side, Ping(samples[index], 1.7e9 + index / 10, 0.02, 0, 5.0, Pose(0, index / 8, yaw=1.57, datum=DATUM)))
        for index in range(len(LEFT))
        for side, samples in zip(Side, (LEFT, RIGHT), strict=True)
    ]
    names = {topic: f"/auv/{topic}" for topic in DRIVER_TOPICS} | {"/tf": None} | (names or {})
    return [(names[topic], DRIVER_TOPICS[topic], *rest) for topic, *rest in driver_messages(pings) if names[topic]]


def _write(writer, items, types, serialize):
    connections = {}
    for topic, type_name, time, fields in items:
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, type_name, typestore=types)
        writer.write(connections[topic], round(time * 1e9), serialize(build(types, type_name, fields), type_name))


def ros2_bag(path, items=None, storage="SQLITE3", compression=None, types=Stores.ROS2_JAZZY):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        _write(writer, items or messages(), store(types), store(types).serialize_cdr)
    return path


def ros1_bag(path, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 60_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        _write(writer, messages(), store(Stores.ROS1_NOETIC), store(Stores.ROS1_NOETIC).serialize_ros1)
    return path


def mcap_file(path, items=None, **options):
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **{"chunk_size": 60_000} | options), {}
        writer.start()
        for topic, type_name, time, fields in items or messages():
            if topic not in channels:
                definition = store().generate_msgdef(type_name, ros_version=2)[0].encode()
                channels[topic] = writer.register_channel(
                    topic, "cdr", writer.register_schema(type_name, "ros2msg", definition)
                )
            data = bytes(store().serialize_cdr(build(store(), type_name, fields), type_name))
            writer.add_message(channels[topic], round(time * 1e9), data, round(time * 1e9))
        writer.finish()
    return path
