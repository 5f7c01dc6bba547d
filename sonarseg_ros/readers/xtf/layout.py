"""The fields of XTF's structures that side-scan needs, at their offsets in the specification."""

import numpy as np

FILE_FORMAT = 0x7B
MAGIC = 0xFACE
SONAR_PACKET = 0
PORT, STARBOARD = 1, 2
DEGREES = 3
SLANT_RANGE, GROUND_RANGE = 1, 2
IBM_FLOAT, IEEE_FLOAT = 1, 5


def _structure(size: int, /, **fields: tuple[str, int]) -> np.dtype:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


_DATE = {"year": ("<u2", 14)} | {
    name: ("u1", offset) for offset, name in enumerate(("month", "day", "hour", "minute", "second"), 16)
}
NAVIGATION_PACKETS = {
    42: (_structure(49, **_DATE, fraction=("<u4", 21), y=("<f8", 33), x=("<f8", 41)), 1e-6),
    107: (_structure(39, **_DATE, fraction=("<u2", 21), y=("<f8", 23), x=("<f8", 31)), 1e-4),
}
"""By type: the structure, and the seconds in one of its fraction."""
FILE_HEADER = _structure(
    256,
    file_format=("u1", 0),
    system_type=("u1", 1),
    program=("S8", 2),
    nav_units=("<u2", 164),
    sonar_channels=("<u2", 166),
    bathymetry_channels=("<u2", 168),
    latency_ms=("<i4", 204),
    forward=("<f4", 216),
    starboard=("<f4", 220),
)
CHANNEL_INFO = _structure(
    128,
    kind=("u1", 0),
    number=("u1", 1),
    correction=("<u2", 2),
    unipolar=("<u2", 4),
    sample_bytes=("<u2", 6),
    old_sample_count=("<u4", 8),
    frequency=("<f4", 32),
    starboard=("<f4", 48),
    forward=("<f4", 52),
    yaw=("<f4", 60),
    sample_format=("u1", 74),
)
PING_HEADER = _structure(
    256,
    magic=("<u2", 0),
    channels=("<u2", 4),
    size=("<u4", 10),
    **_DATE,
    fraction=("u1", 21),
    sound_speed=("<f4", 32),
    ship_heading=("<f4", 124),
    ship_y=("<f8", 128),
    ship_x=("<f8", 136),
    y=("<f8", 160),
    x=("<f8", 168),
    cable_out=("<u2", 182),
    layback=("<f4", 184),
    depth=("<f4", 192),
    altitude=("<f4", 196),
    pitch=("<f4", 204),
    roll=("<f4", 208),
    heading=("<f4", 212),
    cable_hundredths=("u1", 249),
)
CHANNEL_HEADER = _structure(
    64,
    number=("<u2", 0),
    slant_range=("<f4", 4),
    ground_range=("<f4", 8),
    delay=("<f4", 12),
    duration=("<f4", 16),
    frequency=("<u2", 26),
    sample_count=("<u4", 42),
    weight=("<i2", 58),
)


def file_header_size(channels: int) -> int:
    """The header grows by whole kilobytes to hold every channel's description."""
    return -(-(FILE_HEADER.itemsize + channels * CHANNEL_INFO.itemsize) // 1024) * 1024
