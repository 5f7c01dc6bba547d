"""MCAP storage, read from front to back with no need of its index."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO
from zlib import crc32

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

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _LAST_KIND = 3, 4, 5, 6, 15
_HEAD = struct.Struct("<BQ")
_CHUNK_HEAD = struct.Struct("<16xQII")
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_LENGTH = rb"...[\0-\x1f]\0{4}"
_START = re.compile(
    b"|".join(
        [
            rb"\x03" + _LENGTH + rb"...\0\0\0\w+/",
            rb"\x04" + _LENGTH + rb".....\0\0\0[/\w]{2}",
            rb"\x05" + _LENGTH + rb".[\0-\x0f].{20}(?:\0[\0\x01]\0|\x28\xb5\x2f)",  # then CDR, or zstd
            rb"\x06" + _LENGTH + rb".{16}" + _LENGTH + rb".{4}(?:\0{4}|\x03\0\0\0lz4|\x04\0\0\0zstd)",
        ]
    ),
    re.DOTALL,
)


def read_mcap(file: BinaryIO, size: int) -> Iterator[Item]:
    file.seek(max(size - len(MAGIC), 0))
    is_closed = size >= 2 * len(MAGIC) and file.read() == MAGIC
    yield from _items(file, len(MAGIC), size - len(MAGIC) * is_closed, {})
    if not is_closed:
        yield Damage("the bag is cut off or was never closed")


def _items(
    file: BinaryIO, at: int, end: int, schemas: dict[int, tuple[str, str]], in_chunk: bool = False
) -> Iterator[Item]:
    for record in walk(file, at, end, _read_head, _START):
        if isinstance(record, Damage):
            yield record
        elif record.kind == _MESSAGE:
            channel, nanoseconds = record.fields
            yield Message(channel, nanoseconds / 1e9, read_body(file, record))
        elif record.kind == _CHUNK and not in_chunk:
            compression, size, crc = record.fields
            data = unpack_chunk(read_body(file, record), compression, size)
            if record.stop <= end and (len(data) != size or crc not in (0, crc32(data))):
                yield Damage("a chunk is corrupt: its pings may be missing or hold wrong samples")
            yield from _items(BytesIO(data), 0, len(data), schemas, in_chunk=True)
        elif record.kind in (_SCHEMA, _CHANNEL):
            yield from _declared(record.kind, BytesIO(read_body(file, record)), schemas)


def _declared(kind: int, body: BinaryIO, schemas: dict[int, tuple[str, str]]) -> Iterator[Item]:
    def number(size: int) -> int:
        return int.from_bytes(body.read(size), "little")

    def text() -> str:
        return body.read(number(4)).decode()

    try:
        key = number(2)
        if kind == _SCHEMA:
            name, encoding, definition = text(), text(), text()
            schemas[key] = name, definition if encoding in ("ros1msg", "ros2msg") else ""
        elif schema := schemas.get(number(2)):
            topic, encoding = text(), text()
            if encoding in ("cdr", "ros1"):
                yield Channel(key, topic, *schema, encoding == "ros1")
    except UnicodeDecodeError:
        yield Damage("the description of a topic is corrupt")


def _read_head(file: BinaryIO, at: int) -> Record | None:
    file.seek(at)
    head = file.read(64)
    try:
        kind, length = _HEAD.unpack_from(head)
        body = at + _HEAD.size
        if not (0 < kind <= _LAST_KIND and (_MESSAGE_HEAD.size if kind == _MESSAGE else 4) <= length <= LARGEST_RECORD):
            return None
        if kind == _MESSAGE:
            return Record(kind, body + _MESSAGE_HEAD.size, body + length, _MESSAGE_HEAD.unpack_from(head, _HEAD.size))
        if kind != _CHUNK:
            return Record(kind, body, body + length)
        size, crc, name_length = _CHUNK_HEAD.unpack_from(head, _HEAD.size)
        name, stored = struct.unpack_from(f"<{min(name_length, 8)}sQ", head, _HEAD.size + _CHUNK_HEAD.size)
    except struct.error:
        return None
    if name not in (b"", b"lz4", b"zstd") or length != _CHUNK_HEAD.size + len(name) + 8 + stored:
        return None
    return Record(kind, body + length - stored, body + length, (name.decode(), min(size, LARGEST_RECORD), crc), True)
