"""Time and navigation from XTF ping headers."""

from collections.abc import Callable
from math import nan

import numpy as np

from sonarseg_ros.files.track import no_fixes


def read_fixes(pings: np.ndarray, note: Callable[[str], None]) -> np.ndarray:
    fixes = no_fixes(len(pings))
    fixes["time"] = _times(pings)
    for name in ("x", "y", "heading", "altitude"):
        fixes[name] = pings[name]
    for name, limit in (("pitch", 80), ("roll", 180), ("depth", 12_000), ("layback", 20_000)):
        fixes[name] = np.where(np.abs(pings[name]) <= limit, pings[name], 0)
    if not pings["heading"].any():
        fixes["heading"] = pings["ship_heading"]
    ship_known = (pings["ship_x"] != 0) | (pings["ship_y"] != 0)
    if ship_known.any() and not (pings["x"].any() or pings["y"].any()):
        note("the sonar has no position of its own, so the ship's stands in for it")
        fixes["x"], fixes["y"] = pings["ship_x"], pings["ship_y"]
    # A sonar position that differs from the ship's has had its layback applied already.
    fixes["layback"][ship_known & ((fixes["x"] != pings["ship_x"]) | (fixes["y"] != pings["ship_y"]))] = 0
    if fixes["layback"].any():
        note("positions were moved astern by the recorded layback")
    return fixes


def are_projected(fixes: np.ndarray, says_degrees: bool) -> bool | None:
    """Whether positions are metres, which the header does not always get right. None while there are none."""
    points = np.column_stack([fixes["x"], fixes["y"]])
    points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    if not len(points):
        return None
    if (np.median(np.abs(points), axis=0) > (360, 90)).any():
        return True
    # As metres, degrees would have the vehicle move less than a centimetre.
    spread = np.ptp(np.percentile(points, [10, 90], axis=0), axis=0).max()
    return not (says_degrees or 0 < spread < 0.01)


def _times(pings: np.ndarray) -> np.ndarray:
    year, month, day, hour, minute, second, hundredths = (
        pings[name].astype(np.int64) for name in ("year", "month", "day", "hour", "minute", "second", "hundredths")
    )
    valid = (year >= 1970) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    valid &= (hour < 24) & (minute < 60) & (second <= 60) & (hundredths <= 100)
    days = ((year - 1970) * 12 + month - 1).astype("M8[M]").astype("M8[D]").astype(np.int64) + day - 1
    return np.where(valid, ((days * 24 + hour) * 60 + minute) * 60 + second + hundredths / 100, nan)
