"""Finds the intact sonar packets of an XTF file, and picks up the thread again after damage."""

import re
from collections.abc import Callable, Iterator
from io import BufferedReader
from struct import Struct

import numpy as np

from sonarseg_ros.readers.rows import BATCH_BYTES
from sonarseg_ros.readers.xtf.layout import MAGIC, PING_HEADER, SONAR_PACKET

_LARGEST_PACKET = 16 << 20
_LONGEST_OTHER = 64
_START = Struct("<HB7xI")
_MAGIC_BYTES = MAGIC.to_bytes(2, "little")
# The magic number, type 0, 1 to 32 channels, a size under 16 MB, and a month, day, hour and minute that could be.
_SONAR_START = re.compile(
    rb"\xce\xfa\x00.[\x01-\x20]\x00.{7}\x00.[\x00-\x08][\x00-\x0c][\x00-\x1f][\x00-\x18][\x00-\x3c]", re.DOTALL
)
_SONAR_START_BYTES = 20
_PADDING = re.compile(rb"\0{1,63}(?=\xce\xfa)")  # Some writers leave it out of the size.


def sonar_packets(
    file: BufferedReader,
    start: int,
    end: int,
    on_damage: Callable[[int, int, int], None],
    on_other: Callable[[int, bytearray], None],
) -> Iterator[tuple[bytearray, np.ndarray]]:
    """Pieces of the file, each with the offsets of its sonar packets. The next one reuses the memory.

    `on_damage` gets the first and last byte of each stretch that is skipped, and the number of packets before it.
    `on_other` gets the type and the start of each other packet.
    """
    seen_sizes: set[int] = set()
    damage_from: int | None = None
    count, length, piece = 0, BATCH_BYTES, bytearray()
    while start < end:
        file.seek(start)
        if len(piece) != min(length, end - start):
            piece = bytearray(min(length, end - start))
        del piece[file.readinto(piece) :]
        is_last = len(piece) < length
        at, offsets, length = 0, list[int](), BATCH_BYTES
        while at + _START.size <= len(piece):
            magic, kind, size = _START.unpack_from(piece, at)
            stop = at + size
            least = PING_HEADER.itemsize if kind == SONAR_PACKET else _START.size
            sound = magic == MAGIC and least <= size <= _LARGEST_PACKET
            if sound and stop + _SONAR_START_BYTES > len(piece) and not is_last:
                length = max(length, size + BATCH_BYTES // 2)
                break
            # A packet that has lost bytes, or whose size is corrupt, swallows the start of the next.
            if sound and not (size in seen_sizes and piece.startswith(_MAGIC_BYTES, stop)):
                inner = _SONAR_START.search(piece, at + 1, stop + _SONAR_START_BYTES - 1)
                sound = stop <= len(piece) and not inner
                if sound and len(seen_sizes) < 4096:
                    seen_sizes.add(size)
            if not sound and damage_from is None and (padding := _PADDING.match(piece, at)):
                at = padding.end()
                continue
            if not sound:
                damage_from = start + at if damage_from is None else damage_from
                found = _SONAR_START.search(piece, at + 1)
                at = found.start() if found else max(at + 1, len(piece) - _SONAR_START_BYTES)
                continue
            if damage_from is not None:
                on_damage(damage_from, start + at - 1, count + len(offsets))
                damage_from = None
            if kind == SONAR_PACKET:
                offsets.append(at)
            else:
                on_other(kind, piece[at : min(stop, at + _LONGEST_OTHER)])
            at = stop
        if offsets:
            yield piece, np.array(offsets)
        count += len(offsets)
        start += at
        if is_last:
            break
    if damage_from is not None or start < end:
        on_damage(start if damage_from is None else damage_from, end - 1, count)


def gather(piece: bytearray, offsets: np.ndarray, dtype: np.dtype, count: int = 1) -> np.ndarray:
    """`count` items at each byte offset, as a new array of offsets x count."""
    size = dtype.itemsize * count
    windows: np.ndarray = np.ndarray((len(piece) - size + 1, size), np.uint8, piece, strides=(1, 1))
    return windows[offsets].view(dtype)
