"""Packets for an acoustic modem. docs/objects.md lays out their bits."""

from binascii import crc_hqx
from collections.abc import Iterable, Sequence
from math import ceil, cos, hypot, isfinite, log, nan, radians, remainder
from typing import NamedTuple

from sonarseg_ros.survey.looks import extent
from sonarseg_ros.survey.objects import Object

VERSION = 1
COUNTER_END, DIVE_END = 2**13, 2**6
_STATUS, _NEAR, _FAR = range(3)
_HEADER, _PLACE, _OFFSET, _TOTALS = (2, 2, 1, 6, 13), (25, 26), (12, 12), (32, 16)
_BODY = (14, 5, 4, 6, 3, 6, 1)
_CHECK_BITS = 16
_DEGREES, _METRES, _OFFSET_STEP = 180 / 2**25, 0.6, 1.5
_ROUNDING = 0.26
"""The standard deviation that rounding adds to a position, in metres."""


class PacketError(ValueError):
    """Damaged, or of a later version."""


class Header(NamedTuple):
    dive: int
    counter: int


class Entry(NamedTuple):
    """An object as a packet holds it."""

    is_local: bool
    north: float
    east: float
    """Latitude and longitude, or metres in the odometry's frame."""
    number: int
    score_code: int
    error_code: int
    length_code: int
    width_code: int
    height_code: int
    height_is_least: int

    @classmethod
    def of(cls, found: Object) -> "Entry":
        """Errors and heights are rounded up, which is the safe way."""
        contact, length = found.contact, extent(found.contact)
        is_local = not isfinite(contact.lat + contact.lon)
        north, east = contact.position[1::-1] if is_local else (contact.lat, contact.lon)
        error, width = hypot(contact.variance**0.5, _ROUNDING), min(contact.length, contact.width)
        height = max(ceil(log(max(contact.height, 0.1) / 0.1, 1.1)) + 1, 1) if isfinite(contact.height) else 0
        codes = (
            (found.number - 1) % (2 ** _BODY[0] - 1) + 1,
            _within(round(2 * found.log_odds) + 8, 31),
            _within(ceil(log(error / 0.5, 1.5)), 15) if isfinite(error) else 15,
            max(_within(round(log(length / 0.1, 1.14)), 63), 1) if length else 0,
            max(round(7 * width / length), 1) if contact.length > 0 < contact.width else 0,
            min(height, 63),
            int(contact.height_is_least or height > 63),
        )
        return cls(is_local, north, east, *codes)

    @property
    def log_odds(self) -> float:
        return self.score_code / 2 - 4

    @property
    def error(self) -> float:
        return 0.5 * 1.5**self.error_code if self.error_code < 15 else nan

    @property
    def length(self) -> float:
        return 0.1 * 1.14**self.length_code if self.length_code else nan

    @property
    def width(self) -> float:
        return self.length * self.width_code / 7 if self.width_code else nan

    @property
    def height(self) -> float:
        return 0.1 * 1.1 ** (self.height_code - 1) if self.height_code else nan

    @property
    def unit(self) -> float:
        return _METRES if self.is_local else _DEGREES

    def offset_from(self, other: "Entry") -> tuple[float, float]:
        """North and east, in steps of about 0.9 m."""
        east = self.east - other.east if self.is_local else remainder(self.east - other.east, 360)
        return (self.north - other.north) / (_OFFSET_STEP * self.unit), east / other.east_step

    @property
    def east_step(self) -> float:
        return _OFFSET_STEP * self.unit / (1 if self.is_local else max(cos(radians(self.north)), 1e-6))


class Status(NamedTuple):
    area: int
    """Square metres searched."""
    objects: int


def _within(code: int, most: int) -> int:
    return min(max(code, 0), most)


def choose(wanted: Sequence[Entry], size: int) -> list[Entry]:
    """The first, and as many others as fit, in their order. More fit if they lie within 1.8 km of it."""
    alike = [entry for entry in wanted if entry.is_local == wanted[0].is_local]
    spare = 8 * size - _CHECK_BITS - sum(_HEADER + _PLACE + _BODY)
    near = [entry for entry in alike if _is_near(entry, wanted[0])][: 1 + spare // sum(_OFFSET + _BODY)]
    far = alike[: 1 + spare // sum(_PLACE + _BODY)]
    return near if len(near) > len(far) else far


def _is_near(entry: Entry, first: Entry) -> bool:
    return max(map(abs, entry.offset_from(first))) < 2 ** (_OFFSET[0] - 1) - 2


def encode(header: Header, content: Sequence[Entry] | Status) -> bytes:
    if isinstance(content, Status):
        totals = (min(value, 2**width - 1) for value, width in zip(content, _TOTALS, strict=True))
        return _sealed([*zip((VERSION, _STATUS, 0, *header), _HEADER, strict=True), *zip(totals, _TOTALS, strict=True)])
    first = content[0]
    kind = _NEAR if all(_is_near(entry, first) for entry in content) else _FAR
    fields = list(zip((VERSION, kind, first.is_local, *header), _HEADER, strict=True))
    origin = first._replace(north=_place(first)[0] * first.unit, east=_place(first)[1] * first.unit)
    for index, entry in enumerate(content):
        fields += zip(entry[3:], _BODY, strict=True)
        if index and kind == _NEAR:
            fields += zip(map(round, entry.offset_from(origin)), _OFFSET, strict=True)
        else:
            fields += zip(_place(entry), _PLACE, strict=True)
    return _sealed(fields)


def _place(entry: Entry) -> tuple[int, int]:
    return min(round(entry.north / entry.unit), 2 ** (_PLACE[0] - 1) - 1), round(entry.east / entry.unit)


def _sealed(fields: Iterable[tuple[int, int]]) -> bytes:
    """The check leads, and passes over zeros at the end, as modems pad their frames."""
    bits = "".join(f"{value % 2**width:0{width}b}" for value, width in fields)
    body = int(bits + "0" * (-len(bits) % 8), 2).to_bytes(ceil(len(bits) / 8), "big")
    return _check(body) + body


def _check(body: bytes) -> bytes:
    return crc_hqx(body.rstrip(b"\0"), 0xFFFF).to_bytes(2, "big")


class _Bits:
    def __init__(self, body: bytes) -> None:
        self._bits, self._at = "".join(f"{byte:08b}" for byte in body), 0

    def take(self, widths: Sequence[int], signed: bool = False) -> list[int]:
        """Past the end are zeros."""
        values = []
        for width in widths:
            value, self._at = int(self._bits[self._at : self._at + width].ljust(width, "0"), 2), self._at + width
            values.append(value - 2**width * (signed and value >= 2 ** (width - 1)))
        return values


def decode(packet: bytes) -> tuple[Header, list[Entry] | Status]:
    if len(packet) < 3 or packet[:2] != _check(packet[2:]):
        raise PacketError("its check fails")
    bits = _Bits(packet[2:])
    version, kind, is_local, *header = bits.take(_HEADER)
    if version != VERSION or kind > _FAR:
        raise PacketError(f"it is of version {version} and kind {kind}, and this release reads version {VERSION}")
    if kind == _STATUS:
        return Header(*header), Status(*bits.take(_TOTALS))
    entries: list[Entry] = []
    while (codes := bits.take(_BODY))[0]:
        entry = Entry(bool(is_local), 0.0, 0.0, *codes)
        if entries and kind == _NEAR:
            first, steps = entries[0], bits.take(_OFFSET, signed=True)
            north, east = first.north + steps[0] * _OFFSET_STEP * entry.unit, first.east + steps[1] * first.east_step
        else:
            north, east = (code * entry.unit for code in bits.take(_PLACE, signed=True))
        entries.append(entry._replace(north=north, east=east if is_local else remainder(east, 360)))
    return Header(*header), entries
