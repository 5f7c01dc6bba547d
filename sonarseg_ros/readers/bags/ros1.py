"""ROS 1 bags, read from front to back with no need of their index."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from sonarseg_ros.readers.bags.records import (
    LARGEST_RECORD,
    Channel,
    Damage,
    Item,
    Message,
    Record,
    read_body,
    unpack_chunk,
    walk,
)

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = 2, 5, 6, 7
_LONGEST_HEAD = 4096
_START = re.compile(rb".[\0-\x0f]\0\0.\0\0\0(?:op|conn|time|topic|compression|size)=", re.DOTALL)


def read_ros1(file: BinaryIO, size: int) -> Iterator[Item]:
    return _items(file, len(MAGIC), size)


def _items(file: BinaryIO, at: int, end: int, in_chunk: bool = False) -> Iterator[Item]:
    is_closed = in_chunk
    for record in walk(file, at, end, _read_head, _START):
        if isinstance(record, Damage):
            yield record
            continue
        fields = record.fields
        channel = _number(fields.get(b"conn", b""))
        if record.kind == _MESSAGE:
            stamp = fields.get(b"time", b"")
            yield Message(channel, _number(stamp[:4]) + _number(stamp[4:8]) / 1e9, read_body(file, record))
        elif record.kind == _CONNECTION:
            about = _fields(read_body(file, record)) or {}
            texts = fields.get(b"topic", b""), about.get(b"type", b""), about.get(b"message_definition", b"")
            topic, type_name, definition = (text.decode(errors="replace") for text in texts)
            yield Channel(channel, topic, type_name.replace("/", "/msg/"), definition, is_ros1=True)
        elif record.kind == _CHUNK and not in_chunk:
            size, compression = _number(fields.get(b"size", b"")), fields.get(b"compression", b"")
            data = unpack_chunk(read_body(file, record), compression.decode("latin-1"), size or LARGEST_RECORD)
            if record.stop <= end and len(data) != size:
                yield Damage("a chunk is corrupt: its pings may be missing or hold wrong samples")
            yield from _items(BytesIO(data), 0, len(data), in_chunk=True)
        is_closed |= record.kind == _CHUNK_INFO
    if not is_closed:
        yield Damage("the bag is cut off or was never closed")


def _number(data: bytes) -> int:
    return int.from_bytes(data[:4], "little")


def _fields(data: bytes) -> dict[bytes, bytes] | None:
    fields, at = {}, 0
    while at < len(data):
        stop = at + 4 + _number(data[at : at + 4])
        name, equals, fields[name] = data[at + 4 : stop].partition(b"=")
        if not equals or stop > len(data):
            return None
        at = stop
    return fields


def _read_head(file: BinaryIO, at: int) -> Record | None:
    file.seek(at)
    head_length = _number(file.read(4))
    head = file.read(head_length + 4) if head_length <= _LONGEST_HEAD else b""
    fields = _fields(head[:-4]) if len(head) == head_length + 4 else None
    if not fields or len(fields.get(b"op", b"")) != 1:
        return None
    kind, body, (length,) = fields[b"op"][0], at + head_length + 8, struct.unpack("<I", head[-4:])
    if kind == _CHUNK:
        if fields.get(b"compression") == b"none":
            # Its records follow in the clear, so its length, which an open chunk lacks, need not be trusted.
            return Record(0, body, body, fields, is_chunk=True)
        length = length or LARGEST_RECORD >> 4  # Still open when the power went.
    return Record(kind, body, body + length, fields, kind == _CHUNK) if length <= LARGEST_RECORD else None
