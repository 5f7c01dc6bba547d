"""What the storage formats have in common, and a walk over length-prefixed records that survives damage.

rosbags' own readers need a bag's index and stop at its first bad byte, so they serve only for the messages' contents.
"""

import bz2
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard

LARGEST_RECORD = 1 << 29
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SEARCH_STEP = 1 << 18
_LONGEST_START = 256
_DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
}


class Channel(NamedTuple):
    id: int
    topic: str
    type_name: str
    definition: str
    """As in a .msg file, with those of its parts; empty if the bag has none."""
    is_ros1: bool = False


class Message(NamedTuple):
    channel: int
    time: float
    """When it was recorded."""
    data: bytes


class Damage(NamedTuple):
    what: str


Item = Channel | Message | Damage


class Record(NamedTuple):
    kind: int
    body: int
    stop: int
    fields: Any = None
    is_chunk: bool = False
    """A chunk holds records of its own, and gives some even if it is cut off."""


def walk(
    file: BinaryIO, at: int, end: int, read_head: Callable[[BinaryIO, int], Record | None], start: re.Pattern[bytes]
) -> Iterator[Record | Damage]:
    """The records from `at` on. `read_head` is None where none begins, and `start` finds likely beginnings."""
    damage_from = None
    record = read_head(file, at)
    while at < end:
        following = read_head(file, record.stop) if record and record.stop < end else None
        if record and not record.is_chunk and not following and record.stop != end:
            # Either the next record is corrupt, or this one's length is and it has swallowed others.
            swallows = record.stop > end or _search(file, record.body, record.stop, start) < record.stop
            record = None if swallows else record
        if not record:
            damage_from = at if damage_from is None else damage_from
            at = _search(file, at + 1, end, start)
            record = read_head(file, at)
            continue
        if damage_from is not None:
            yield Damage(f"{at - damage_from} bytes are corrupt")
            damage_from = None
        yield record
        at, record = record.stop, following
    if damage_from is not None:
        yield Damage(f"{end - damage_from} bytes hold no whole message")


def read_body(file: BinaryIO, record: Record) -> bytes:
    file.seek(record.body)
    return file.read(record.stop - record.body)


def decompressed(file: BinaryIO, compression: str) -> Iterator[bytes]:
    """As much as can be had from a stream that may be cut off or corrupt."""
    with suppress(EOFError, OSError, RuntimeError, zstandard.ZstdError):
        stream = _DECOMPRESSORS[compression](file)
        while piece := stream.read1(1 << 16):
            yield piece


def unpack_chunk(data: bytes, compression: str, size: int) -> bytes:
    """At most about `size` bytes, however much the data claims to hold."""
    if compression not in _DECOMPRESSORS:
        return data
    whole = BytesIO()
    for piece in decompressed(BytesIO(data), compression):
        if whole.write(piece) and whole.tell() >= size:
            break
    return whole.getvalue()


def _search(file: BinaryIO, at: int, end: int, start: re.Pattern[bytes]) -> int:
    step = 4096
    while at < end:
        file.seek(at)
        if found := start.search(file.read(step + _LONGEST_START)):
            return min(at + found.start(), end)
        at, step = at + step, min(2 * step, _SEARCH_STEP)
    return end
