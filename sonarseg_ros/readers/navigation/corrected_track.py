"""A track from `--nav`, in place of the recorded one."""

from math import nan
from pathlib import Path

import numpy as np

from sonarseg_ros.products.tables import utc
from sonarseg_ros.readers.navigation.mending import LONGEST_GAP, metres_from, tame_positions, within_reach
from sonarseg_ros.readers.navigation.nav_table import NavTableError, read_nav_table
from sonarseg_ros.readers.navigation.spellings import DAY
from sonarseg_ros.readers.navigation.track import to_degrees

_END_REACH = 1.0


class CorrectedTrack:
    """Where the file's times are ambiguous, as 01/02/2024 is, the reading that meets the pings' own times is right."""

    def __init__(self, path: Path, crs: str | None) -> None:
        table = read_nav_table(path)
        lon, lat = table.x, table.y
        given = np.isfinite(lon + lat) & ((lon != 0) | (lat != 0))
        if table.projected and not crs:
            raise NavTableError(
                f"--nav {path} has eastings and northings; name their projection with --crs (EPSG:4326 for degrees)"
            )
        if table.projected:
            lon, lat = to_degrees(crs)(lon, lat)
        given &= np.isfinite(lon + lat)
        times, columns = table.times[given], np.array([lon, lat, table.heading])[:, given]
        if len(times) < 2:
            raise NavTableError(f"--nav {path} has fewer than two positions")
        times[:, 2] = _through_midnight(times[:, 2])
        self._readings = [
            (_ordered(reading, columns, path), is_time_of_day)
            for reading, is_time_of_day in zip(times.T, (False, False, True), strict=True)
            if np.isfinite(reading).all()
        ]
        if not self._readings:
            raise NavTableError(f"--nav {path}: its times are not all written alike")

    def __call__(self, fixes: np.ndarray) -> np.ndarray:
        fixes = fixes.copy()
        options = [(_on_clock(fixes["time"], rows[0], of_day), rows) for rows, of_day in self._readings]
        times, (known, lon, lat, heading) = max(options, key=lambda option: _covered(option[0], option[1][0]).sum())
        covered = _covered(times, known)
        fixes["x"] = np.where(covered, (np.interp(times, known, lon) + 180) % 360 - 180, nan)
        fixes["y"], fixes["layback"] = np.where(covered, np.interp(times, known, lat), nan), 0
        if heading[steered := np.isfinite(heading)].any():
            # From 360 up, as all zeros would mean that there is no compass.
            fixes["heading"] = np.interp(times, known[steered], np.unwrap(heading[steered], period=360)) % 360 + 360
        return fixes

    def __str__(self) -> str:
        first, last = self._readings[0][0][0][[0, -1]]
        return f"from {utc(first) or f'{first:g} s'} to {utc(last) or f'{last:g} s'}"


def _on_clock(times: np.ndarray, known: np.ndarray, is_time_of_day: bool) -> np.ndarray:
    start = known[0] - _END_REACH
    return (times - start) % DAY + start if is_time_of_day else times


def _through_midnight(seconds: np.ndarray) -> np.ndarray:
    return np.unwrap(seconds, period=DAY) if np.isfinite(seconds).all() else seconds


def _ordered(times: np.ndarray, columns: np.ndarray, path: Path) -> np.ndarray:
    """Time, longitude, latitude and heading, in time order and without wild positions."""
    rows = np.vstack([times, columns])
    rows = rows[:, ::-1] if times[0] > times[-1] else rows
    rows = rows[:, np.argsort(rows[0], kind="stable")]
    rows = rows[:, np.append(True, (np.diff(rows[:3]) != 0).any(axis=0))]
    stamps, firsts, counts = np.unique(rows[0], return_index=True, return_counts=True)
    if np.median(counts) > 1:
        step = np.median(np.diff(stamps)) if len(stamps) > 1 else np.inf
        if step > 1.5:
            raise NavTableError(f"--nav {path}: many positions share each time; save the times with their seconds")
        rows[0] += (np.arange(len(rows[0])) - firsts.repeat(counts)) * step / counts.repeat(counts)
    rows = rows[:, tame_positions(*metres_from(rows[2], rows[1], np.median(rows[2]), np.median(rows[1])))]
    rows[1] = np.unwrap(rows[1], period=360)
    return rows


def _covered(times: np.ndarray, known: np.ndarray) -> np.ndarray:
    usual_step = np.median(np.diff(known)) if len(known) > 1 else 0
    return within_reach(times, known, max(LONGEST_GAP, 3 * usual_step), _END_REACH)
