"""Pings that were stored by ground range, put back into the slant range that every stage expects."""

import numpy as np

from sonarseg_ros.readers.pictures.profiles import first_return
from sonarseg_ros.survey.rows import Rows

_ROOM = 1.125
"""Of slant range over ground range: enough for an altitude of half the range."""
_WATER = 0.03
_PLAIN_RETURN = 0.6


def has_water_column(samples: np.ndarray) -> bool:
    """Some writers set the flag on pings that were never corrected."""
    near = samples[:, 2 : max(samples.shape[1] // 25, 3)]
    return first_return(samples) > _PLAIN_RETURN and bool(np.median(near) < np.median(samples[::8]) / 2)


def to_slant_range(rows: Rows) -> None:
    """They keep their number of samples. The water column is made up, from the seabed's own speckle."""
    count, step = rows.samples.shape[1], rows.resolution * _ROOM
    squares = ((np.arange(count, dtype=np.float32) + 0.5) * step) ** 2 - rows.altitudes.astype(np.float32)[:, None] ** 2
    sources = np.sqrt(np.nan_to_num(np.maximum(squares, 0), nan=1e30)) / rows.resolution
    slant = np.take_along_axis(rows.samples, np.minimum(sources, count - 1).astype(np.intp), axis=1).astype(np.float32)
    slant[sources >= count] = 0
    rows.samples = np.where(squares < 0, np.roll(rows.samples, count // 2, axis=1) * np.float32(_WATER), slant)
    rows.resolution, rows.first_range = step, 0.0
