"""Rows straight from the leaf pages of a damaged SQLite file, after https://www.sqlite.org/fileformat.html."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

_TABLE_LEAF = 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 7: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}


def table_rows(file: BinaryIO, size: int) -> Iterator[tuple]:
    """The whole rows of all tables, in the order of the file, with the row's id in place of its first column."""
    file.seek(16)
    page_size = int.from_bytes(file.read(2), "big")
    page_size = 65536 if page_size == 1 else page_size if page_size.bit_count() == 1 and page_size > 256 else 4096
    for offset in range(page_size, size, page_size):
        file.seek(offset)
        page = file.read(page_size)
        cells = _whole(page, 3, 2) if page[0] == _TABLE_LEAF else 0
        for index in range(cells if cells < page_size // 8 else 0):
            with suppress(IndexError, ValueError):
                row_id, payload = _cell(file, size, page, page_size, _whole(page, 8 + 2 * index, 2))
                yield row_id, *_columns(payload)[1:]


def _whole(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "big")


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    raise ValueError("no length or id in a bag is this large")


def _cell(file: BinaryIO, size: int, page: bytes, page_size: int, at: int) -> tuple[int, bytes]:
    length, at = _varint(page, at)
    row_id, at = _varint(page, at)
    most, least = page_size - 35, (page_size - 12) * 32 // 255 - 23
    local = length if length <= most else least + (length - least) % (page_size - 4)
    local = local if local <= most else least
    payload, overflow = bytearray(page[at : at + local]), _whole(page, at + local, 4)
    while len(payload) < length <= size and 0 < overflow <= size // page_size:
        file.seek((overflow - 1) * page_size)
        more = file.read(page_size)
        payload += more[4:]
        overflow = _whole(more, 0, 4)
    if len(payload) < length:
        raise ValueError("the row is cut off")
    return row_id, bytes(payload[:length])


def _columns(payload: bytes) -> list[Any]:
    header_size, at = _varint(payload, 0)
    start, values = header_size, list[Any]()
    while at < header_size and len(values) < 16:
        kind, at = _varint(payload, at)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_SIZES.get(kind, 0)
        data, start = payload[start : start + size], start + size
        if kind >= 12:
            values.append(data.decode() if kind % 2 else data)
        else:
            values.append(_CONSTANTS.get(kind, int.from_bytes(data, "big", signed=True)))
    if start != len(payload):
        raise ValueError("the row contradicts its length")
    return values
