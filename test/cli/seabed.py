"""Passes over an object at a given latitude and longitude, drawn with pyproj's geodesics and none of our geometry."""

import numpy as np
from results import GEOD

from sonarseg_ros.readers.navigation.track import no_fixes
from sonarseg_ros.readers.xtf.writer import write_header, write_pings

ALTITUDE, RANGE, STEP, SAMPLES, PINGS = 5.0, 30.0, 0.12, 400, 260


def sail_past(lat, lon, heading, abeam, pitch=0.0, start=1.7e9, seed=0):
    """Fixes, port and starboard of a pass with the object `abeam` metres to starboard (to port if negative)."""
    # Nose up, the fan meets the seabed ahead of the vehicle.
    along = (np.arange(PINGS) - PINGS // 2) * STEP - ALTITUDE * np.tan(np.radians(pitch))
    middle_lon, middle_lat, _ = GEOD.fwd(lon, lat, heading - 90, abeam)
    fixes = no_fixes(PINGS)
    fixes["x"], fixes["y"], _ = GEOD.fwd(*np.tile([[middle_lon], [middle_lat], [heading]], PINGS), along)
    fixes["time"], fixes["heading"], fixes["pitch"] = start + np.arange(PINGS) / 10, heading, pitch
    fixes["altitude"] = ALTITUDE

    slant, nadir = np.arange(SAMPLES) * RANGE / SAMPLES, ALTITUDE / np.cos(np.radians(pitch))
    ground = np.sqrt(np.maximum(slant**2 - nadir**2, 0))
    echo = np.tile(np.where(slant < nadir, 0.03, 1.0), (2, PINGS, 1))
    rows = echo[int(abeam > 0), PINGS // 2 - 6 : PINGS // 2 + 7]
    rows[:, np.abs(ground - abs(abeam)) < 0.4] = 8
    rows[:, np.abs(ground - abs(abeam) - 1.1) < 0.7] = 0.04
    return fixes, *(echo * np.random.default_rng(seed).gamma(8, 100, echo.shape)).astype("u2")


def save(path, *passes):
    with path.open("wb") as file:
        write_header(file, np.dtype("u2"))
        for one in passes:
            write_pings(file, *one, RANGE)
    return path
