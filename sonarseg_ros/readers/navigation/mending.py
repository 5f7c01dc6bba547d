"""The usual flaws of recorded navigation: gaps, zeros, repeats and wild values."""

from math import nan
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonarseg_ros.messages.stamps import JUMP

LONGEST_GAP = 10.0
"""Seconds between two positions. Acoustic fixes come several seconds apart."""
METRES_A_DEGREE = 111_000.0
_ALTITUDE_REACH = 1.0
_WILD_JUMP = 3.0
_FAR_AWAY = 1e6
_DEGREE_GRIDS = 1 / 3600, 1 / 6000, 1e-4, 1 / 36_000, 1 / 60_000, 1e-5


def metres_from(lat: np.ndarray, lon: np.ndarray, origin_lat: Any, origin_lon: Any) -> tuple[np.ndarray, np.ndarray]:
    """East and north, roughly."""
    east = ((lon - origin_lon + 180) % 360 - 180) * np.cos(np.radians(origin_lat))
    return east * METRES_A_DEGREE, (lat - origin_lat) * METRES_A_DEGREE


def held_altitudes(fixes: np.ndarray) -> np.ndarray:
    """Each fix's altitude, or the last one while it is fresh."""
    known = (fixes["altitude"] > 0) & (fixes["altitude"] < 12_000)
    last = np.maximum.accumulate(np.where(known, np.arange(len(fixes)), 0))
    fresh = known[last] & (np.abs(fixes["time"] - fixes["time"][last]) <= _ALTITUDE_REACH)
    return np.where(known | fresh, fixes["altitude"][last], nan)


def steady_clock(times: np.ndarray) -> np.ndarray:
    """Seconds that always rise: repeated and missing stamps are spread out, and a jump back becomes a long gap."""
    index = np.arange(len(times))
    stamped = np.flatnonzero(np.isfinite(times))
    ticks = stamped[np.diff(times[stamped], prepend=nan) != 0]
    if len(ticks) < 2:
        return index / 10
    steps = np.diff(times[ticks])
    elapsed = np.append(0, np.cumsum(np.where(steps > -JUMP, np.maximum(steps, 0), 3600)))
    return np.interp(index, ticks, elapsed) + index * 1e-7


def tame_positions(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which positions agree with the median of their neighbours. A lasting step, such as a new fix, does."""
    steps = np.hypot(np.diff(x), np.diff(y))
    if (steps < _WILD_JUMP).all():
        return np.isfinite(x)
    is_new = np.append(True, steps != 0)
    points = np.nan_to_num([x[is_new], y[is_new]], nan=_FAR_AWAY)
    if points.shape[1] < 3:
        return np.isfinite(x)
    half = min(15, points.shape[1] - 1)
    windows = sliding_window_view(np.pad(points, ((0, 0), (half, half)), "reflect"), 2 * half + 1, axis=1)
    nearby_steps = sliding_window_view(np.pad(np.hypot(*np.diff(points)), half, "symmetric"), 2 * half)
    usual_step = np.partition(nearby_steps, half // 2)[:, half // 2]
    near = np.hypot(*(points - np.median(windows, axis=2))) <= _WILD_JUMP + half * usual_step
    return near[np.cumsum(is_new) - 1] & np.isfinite(x)


def rounding_step(fixes: np.ndarray, in_degrees: bool) -> float:
    """In metres, of the coarsest grid that holds all these positions: decimals of a degree, a minute or a metre."""
    values = np.concatenate([fixes["x"], fixes["y"]])
    if len(fixes) < 4:
        return 0.0
    for step in _DEGREE_GRIDS if in_degrees else (10.0, 1.0):
        if (np.abs(values / step - np.round(values / step)) < 1e-3).all():
            return step * (METRES_A_DEGREE if in_degrees else 1)
    coarse = np.spacing(np.float32(np.abs(values).max())) if (values.astype(np.float32) == values).all() else 0
    return float(coarse) * (METRES_A_DEGREE if in_degrees else 1) * (np.ptp(fixes["x"]) * np.ptp(fixes["y"]) > 0)


def within_reach(times: np.ndarray, known: np.ndarray, gap: float, reach: float) -> np.ndarray:
    """Which times lie between known ones at most `gap` apart, or within `reach` of one."""
    edges = np.concatenate([[-np.inf], known, [np.inf]])
    after = np.searchsorted(edges, times)
    since, until = times - edges[after - 1], edges[after] - times
    return (since + until <= gap) | (np.minimum(since, until) <= reach)
