"""Sonar drivers' messages as pings: one small adapter for each type."""

from collections.abc import Iterator
from math import isfinite, nan
from typing import Any

import numpy as np

from sonarseg_ros.core.types import MAX_BEAMS, MAX_SAMPLES, Coding, Ping, PingError, Side
from sonarseg_ros.messages.config import Input
from sonarseg_ros.messages.stamps import TopicClock

RAW_SONAR_IMAGE = "marine_acoustic_msgs/msg/RawSonarImage"
SONAR_DTYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")
"""In the order of SonarImageData's constants."""
_IMAGE_DTYPES = {
    "mono8": "u1",
    "mono16": "u2",
    "8UC1": "u1",
    "8SC1": "i1",
    "16UC1": "u2",
    "16SC1": "i2",
    "32UC1": "u4",
    "32SC1": "i4",
    "32FC1": "f4",
    "64FC1": "f8",
}

Pings = Iterator[tuple[Side, Ping]]


def _check_size(beams: int, samples: int) -> None:
    if not samples:
        raise PingError("empty", "the message holds no samples")
    if samples > MAX_SAMPLES or beams > MAX_BEAMS:
        raise PingError("too large", f"{beams} x {samples} samples is past the limit of {MAX_BEAMS} x {MAX_SAMPLES}")


def _values(data: Any, code: str, big_endian: bool) -> np.ndarray:
    dtype = np.dtype((">" if big_endian else "<") + code)
    if len(data) % dtype.itemsize:
        raise PingError("wrong size", f"{len(data)} bytes are not a whole number of {dtype.name} samples")
    return np.frombuffer(data, dtype).astype(code, copy=False)


class SonarAdapter:
    """Reads the messages of one topic. `side` is that of its one-sided messages."""

    _coding = Coding.UNKNOWN

    def __init__(self, side: Side, settings: Input) -> None:
        self._side = side
        self._settings = settings
        self._clock = TopicClock()

    def pings(self, message: Any, received: float = nan) -> list[tuple[Side, Ping]]:
        """The message's pings, oldest first, or a `PingError`. `received` stands in for stamps that are never set."""
        return list(self._read(message, self._clock.time_of(message, received)))

    def _read(self, message: Any, time: float) -> Pings:
        raise NotImplementedError

    def _ping(self, samples: np.ndarray, time: float, resolution: float = nan, skipped: float = 0) -> Ping:
        """`skipped` counts the samples that would lie between the transducer and the first."""
        # Refused here already, before the rest of such a message, its stamp above all, is believed.
        if samples.dtype.kind == "f" and not np.isfinite(samples).any():
            raise PingError("not finite", "every sample is NaN or infinite")
        if not (isfinite(resolution) and resolution > 0):
            start = 0 if skipped else self._settings.first_range
            resolution = max(self._settings.range - start, 0) / (skipped + samples.shape[-1]) or nan
            skipped = skipped or start / resolution
        return Ping(samples, time, resolution, skipped * resolution if resolution > 0 else 0.0, coding=self._coding)


class _RawSonarImage(SonarAdapter):
    def _read(self, message: Any, time: float) -> Pings:
        image = message.image
        if image.dtype >= len(SONAR_DTYPES):
            raise PingError("unknown dtype", f"image.dtype is {image.dtype}, and SonarImageData defines 0 to 9")
        values = _values(image.data, SONAR_DTYPES[image.dtype], image.is_bigendian)
        beams = image.beam_count or 1
        width, spare = divmod(len(values), beams)
        # Drivers leave the count at zero, or count the gated samples too.
        if len(values) and (spare or message.samples_per_beam not in (0, width, width + message.sample0)):
            raise PingError("wrong size", f"{len(values)} samples came, not {beams} x {message.samples_per_beam}")
        _check_size(beams, width)
        if beams > 1:
            # The beams of one range lie together, and a transmit angle is positive forward.
            values = values.reshape(width, beams).T
            steered = len(message.tx_angles) == beams
            values = values[np.argsort(message.tx_angles, kind="stable") if steered else np.arange(beams)]
        speed = message.ping_info.sound_speed if message.ping_info.sound_speed > 0 else self._settings.sound_speed
        resolution = speed / (2 * message.sample_rate) if message.sample_rate else nan
        yield self._side, self._ping(values, time, resolution, message.sample0)


class _Omniscan(SonarAdapter):
    """Each ping is scaled between its own two levels in decibels; amplitude makes pings comparable."""

    _coding = Coding.AMPLITUDE

    def _read(self, message: Any, time: float) -> Pings:
        counts = np.asarray(message.pwr_data if hasattr(message, "pwr_data") else message.pwr_results, np.float32)
        _check_size(1, len(counts))
        if message.num_results not in (0, len(counts)):
            raise PingError("wrong size", f"{len(counts)} samples came, not {message.num_results}")
        low, high = message.min_pwr_db, message.max_pwr_db
        if not -700 < low < high < 700:
            raise PingError("bad levels", f"min_pwr_db is {low:g} and max_pwr_db is {high:g}")
        amplitude = np.float32(10) ** ((low + counts * ((high - low) / 65535)) / 20)
        step_mm = message.length_mm / len(counts)
        yield self._side, self._ping(amplitude, time, step_mm / 1000, message.start_mm / step_mm if step_mm else 0)


class _Smarc(SonarAdapter):
    def _read(self, message: Any, time: float) -> Pings:
        channels = {side: np.frombuffer(getattr(message, f"{side.value}_channel"), np.uint8) for side in Side}
        _check_size(1, max(map(len, channels.values())))
        reach = message.max_duration * self._settings.sound_speed / (1 if self._settings.smarc_one_way else 2)
        for side, samples in channels.items():
            if len(samples):
                yield side, self._ping(samples, time, reach / len(samples))


class _Image(SonarAdapter):
    """One row a ping, or a whole waterfall each time with its newest row first, as Stonefish sends."""

    _previous: tuple[np.ndarray, float] | None = None

    def _read(self, message: Any, time: float) -> Pings:
        rows = self._rows(message)
        both = {"auto": len(rows) > 1, "one": False, "both": True}[self._settings.image_sides]
        width = rows.shape[1] // 2 if both else rows.shape[1]
        _check_size(1, width)
        for row, row_time in self._new_rows(rows, time):
            halves = {Side.PORT: row[:width][::-1], Side.STARBOARD: row[-width:]} if both else {self._side: row}
            for side, samples in halves.items():
                # A copy, so that a waiting ping does not keep a whole waterfall alive.
                yield side, self._ping(samples.copy(), row_time)

    @staticmethod
    def _rows(message: Any) -> np.ndarray:
        if message.encoding not in _IMAGE_DTYPES:
            raise PingError("unknown dtype", f"encoding {message.encoding!r} is not one of {', '.join(_IMAGE_DTYPES)}")
        if not message.height * message.width:
            raise PingError("empty", "the image has no pixels")
        code = _IMAGE_DTYPES[message.encoding]
        used = message.width * np.dtype(code).itemsize
        step = message.step or used
        if step < used or len(message.data) != message.height * step:
            raise PingError(
                "wrong size", f"{len(message.data)} bytes came for {message.height} x {message.width} pixels"
            )
        packed = np.frombuffer(message.data, np.uint8).reshape(-1, step)[:, :used].ravel()
        return _values(packed, code, message.is_bigendian).reshape(message.height, -1)

    def _new_rows(self, rows: np.ndarray, time: float) -> list[tuple[np.ndarray, float]]:
        """The rows above the one that was newest last time. Large images get lost, and the next one makes it good."""
        count, before = 1, time
        if self._previous and len(rows) > 1 and self._previous[0].shape == rows[0].shape:
            newest, before = self._previous
            places = np.flatnonzero((rows == newest).all(axis=1))
            if len(places):
                count = int(places[min(1, len(places) - 1)] if places[0] == 0 else places[0])
        self._previous = rows[0].copy(), time
        return [(rows[age], time - (time - before) * age / count if age else time) for age in reversed(range(count))]


SONAR_TYPES: dict[str, type[SonarAdapter]] = {
    RAW_SONAR_IMAGE: _RawSonarImage,
    "omniscan_sidescan_msgs/msg/SonarProfile": _Omniscan,
    "blueboat_interfaces/msg/OmniscanProfile": _Omniscan,
    "smarc_msgs/msg/Sidescan": _Smarc,
    "sensor_msgs/msg/Image": _Image,
}
"""The adapter for each supported type: `SONAR_TYPES[type_name](side, settings).pings(message)`."""
