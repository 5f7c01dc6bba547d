"""Writes two-sided XTF with positions in degrees."""

from typing import BinaryIO

import numpy as np

from sonarseg_ros.readers.xtf import layout

_FORMATS = {"u1": 8, "u2": 3, "u4": 2, "f4": layout.IEEE_FLOAT}
_HALF_SOUND_SPEED = 750.0


def write_header(file: BinaryIO, dtype: np.dtype) -> None:
    header, infos = np.zeros(1, layout.FILE_HEADER), np.zeros(6, layout.CHANNEL_INFO)
    header[0] = layout.FILE_FORMAT, 1, b"sonarseg", layout.DEGREES, 2, 0, 0, 0, 0
    for number, kind in enumerate((layout.PORT, layout.STARBOARD)):
        infos[number] = kind, number, layout.SLANT_RANGE, 1, dtype.itemsize, 0, 0, 0, 0, 0, _FORMATS[dtype.str[1:]]
    file.writelines(part.view(np.uint8).data for part in (header, infos))


def write_pings(file: BinaryIO, fixes: np.ndarray, port: np.ndarray, starboard: np.ndarray, slant_range: float) -> None:
    """`fixes` are of `track.FIX`, and both sides run from near to far."""
    samples = (port.dtype.newbyteorder("<"), port.shape[1])
    channel = np.dtype([("header", layout.CHANNEL_HEADER), ("samples", *samples)])
    padding = -(layout.PING_HEADER.itemsize + 2 * channel.itemsize) % 64
    packets = np.zeros(len(fixes), [("ping", layout.PING_HEADER), ("channels", channel, 2), ("padding", "u1", padding)])
    pings, headers = packets["ping"], packets["channels"]["header"]
    pings["magic"], pings["channels"], pings["size"] = layout.MAGIC, 2, packets.itemsize
    pings["sound_speed"] = _HALF_SOUND_SPEED
    for name in "x", "y", "heading", "pitch", "roll", "depth", "altitude", "layback":
        pings[name] = np.nan_to_num(fixes[name])
    days, hundredths = np.divmod(np.round(fixes["time"] * 100).astype(np.int64), 8_640_000)
    months = days.astype("M8[D]").astype("M8[M]")
    pings["year"], pings["month"] = months.astype(int) // 12 + 1970, months.astype(int) % 12 + 1
    pings["day"] = days - months.astype("M8[D]").astype(int) + 1
    pings["hour"], pings["minute"], pings["second"], pings["fraction"] = np.unravel_index(hundredths, (24, 60, 60, 100))
    headers["number"], headers["sample_count"] = (0, 1), port.shape[1]
    headers["slant_range"], headers["duration"] = slant_range, slant_range / _HALF_SOUND_SPEED
    packets["channels"]["samples"][:, 0], packets["channels"]["samples"][:, 1] = port[:, ::-1], starboard
    file.write(packets.view(np.uint8).data)
