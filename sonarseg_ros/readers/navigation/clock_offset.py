"""How far a corrected track's clock is ahead of the pings', from where it meets the recorded track."""

from collections.abc import Callable

import numpy as np

from sonarseg_ros.readers.navigation.mending import metres_from

GPS_LEAD = 18.0
_ZONES = np.arange(-14 * 4, 14 * 4 + 1) * 900.0
_KNOWN = (_ZONES[:, None] + (0, GPS_LEAD, -GPS_LEAD, 37)).ravel()
"""Time zones, with GPS time on either side, or atomic time."""
_FINE = np.arange(-60, 60.1, 0.25)
_POINTS, _NEAR, _LEAST_MOVE = 48, 50.0, 10.0


def find_offset(recorded: np.ndarray, correct: Callable[[np.ndarray], np.ndarray]) -> float | None:
    """In seconds; None while the recorded fixes, which are in degrees, do not move enough to tell.

    On a straight line a clock's offset looks like a correction along it. So only an offset that clocks really have is
    believed, and any other only if the track's bends show it.
    """
    good = recorded[np.isfinite(recorded["x"] + recorded["y"] + recorded["time"])]
    points = good[:: max(len(good) // _POINTS, 1)]
    if (
        not len(points)
        or np.ptp(metres_from(points["y"], points["x"], points["y"][0], points["x"][0]), 1).max() < _LEAST_MOVE
    ):
        return None

    def misfits(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far apart the tracks are, and how far once one is moved onto the other."""
        tried = np.tile(points, len(offsets))
        tried["time"] += offsets.repeat(len(points))
        found = correct(tried)
        east, north = metres_from(found["y"], found["x"], tried["y"], tried["x"])
        apart = (east + 1j * north).reshape(len(offsets), -1)
        known = np.isfinite(apart)
        mean = np.where(known, apart, 0).sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
        whole, shape = (np.quantile(np.where(known, abs(v), 1e9), 0.7, axis=1) for v in (apart, apart - mean))
        return whole, shape

    whole, offset = misfits(_KNOWN)[0], 0.0
    if whole.min() < min(whole[_KNOWN == 0][0] / 5, _NEAR):
        offset = float(_KNOWN[whole.argmin()])
    shape = misfits(offset + _FINE)[1]
    if 3 * max(shape.min(), 0.3) < shape[_FINE == 0][0] < 1e9:
        offset += float(_FINE[shape.argmin()])
    return offset


def clock_doubt(recorded: np.ndarray, corrected: np.ndarray) -> float:
    """The deviation in metres, if the correction is only a shift along the track, as a wrong clock would make."""
    both = np.isfinite(recorded["x"] + recorded["y"] + corrected["x"] + corrected["y"] + recorded["time"])
    was, now = recorded[both], corrected[both]
    if len(was) < 16:
        return 0.0
    lag = len(was) // 8
    shift, step = (
        np.array([1, 1j]) @ np.array(metres_from(a["y"], a["x"], b["y"], b["x"]))
        for a, b in ((now[:-lag], was[:-lag]), (now[lag:], now[:-lag]))
    )
    aligned = shift * np.exp(-1j * np.angle(step))
    along, across = abs(np.median(aligned.real)), np.median(abs(aligned.imag))
    speed = np.median(abs(step)) / max(abs(np.median(was["time"][lag:] - was["time"][:-lag])), 0.01)
    return float(along / 2.5) if 3 * across < along < 3 * GPS_LEAD * speed else 0.0
