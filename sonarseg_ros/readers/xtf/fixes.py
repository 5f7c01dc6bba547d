"""Time and navigation from XTF ping headers."""

from collections.abc import Callable
from math import nan

import numpy as np

from sonarseg_ros.readers.navigation.mending import metres_from
from sonarseg_ros.readers.navigation.track import no_fixes

_CABLE_SHARE, _UNKNOWN_DEPTH_SHARE = 0.1, 0.25
"""Deviations of a layback that is reckoned from the cable, which sags."""


def read_fixes(pings: np.ndarray, note: Callable[[str], None]) -> np.ndarray:
    fixes = no_fixes(len(pings))
    fixes["time"] = stamps(pings, 0.01)
    for name in ("x", "y", "heading", "altitude"):
        fixes[name] = pings[name]
    for name, limit in (("pitch", 80), ("roll", 180), ("depth", 12_000), ("layback", 20_000)):
        fixes[name] = np.where(np.abs(pings[name]) <= limit, pings[name], 0)
    if not pings["heading"].any():
        fixes["heading"] = pings["ship_heading"]
    if (pings["ship_x"].any() or pings["ship_y"].any()) and not (pings["x"].any() or pings["y"].any()):
        note("the sonar has no position of its own, so the ship's stands in for it")
        fixes["x"], fixes["y"] = pings["ship_x"], pings["ship_y"]
    return fixes


def settle_layback(fixes: np.ndarray, pings: np.ndarray, projected: bool, note: Callable[[str], None]) -> None:
    """The specification has a layback applied to the sonar's position, but some writers have done so already."""
    cable = pings["cable_out"] + pings["cable_hundredths"] / 100
    by_cable = (fixes["layback"] == 0) & (cable > fixes["depth"])
    layback = np.where(by_cable, np.sqrt(np.maximum(cable**2 - fixes["depth"] ** 2, 0)), fixes["layback"])
    if not layback.any():
        return
    apart = fixes["x"] - pings["ship_x"], fixes["y"] - pings["ship_y"]
    apart = apart if projected else metres_from(fixes["y"], fixes["x"], pings["ship_y"], pings["ship_x"])
    ship_known = (pings["ship_x"] != 0) | (pings["ship_y"] != 0)
    is_applied = ship_known & (np.hypot(*apart) > np.abs(layback) / 2)
    # With a cable and one position, nothing says whose that is.
    unsure = by_cable & ~ship_known & ((pings["x"] != 0) | (pings["y"] != 0))
    fixes["layback"] = np.where(is_applied | unsure, 0, layback)
    share = np.where(unsure, 0.4, np.where(fixes["depth"] > 0, _CABLE_SHARE, _UNKNOWN_DEPTH_SHARE))
    fixes["doubt"] = np.where(by_cable & ~is_applied, layback * share, 0)
    for rows, text in (
        (~by_cable & (fixes["layback"] != 0), "positions were moved astern by the recorded layback"),
        (by_cable & (fixes["layback"] != 0), "positions were moved astern by the cable out and the depth"),
        (unsure, "there is cable out, but no ship's position; the sonar's was believed, with a wider error"),
    ):
        if rows.any():
            note(text)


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


def stamps(packets: np.ndarray, unit: float) -> np.ndarray:
    """`unit` is the seconds in one of their fraction."""
    year, month, day, hour, minute, second, fraction = (
        packets[name].astype(np.int64) for name in ("year", "month", "day", "hour", "minute", "second", "fraction")
    )
    valid = (year >= 1970) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    valid &= (hour < 24) & (minute < 60) & (second <= 60) & (fraction * unit <= 1)
    days = ((year - 1970) * 12 + month - 1).astype("M8[M]").astype("M8[D]").astype(np.int64) + day - 1
    return np.where(valid, ((days * 24 + hour) * 60 + minute) * 60 + second + fraction / round(1 / unit), nan)
