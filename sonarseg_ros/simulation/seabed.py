"""The seabed's backscatter, fixed in the world: sediment patches, ripples and gravel."""

from math import cos, sin, tau

import cv2
import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.track import Track

_MAP_CELLS, _MAP_CELL = 256, 0.7
_GRAIN_CELLS, _GRAIN_CELL = 384, 0.05


def _field(cells: int, smoothness: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random field of unit deviation that tiles without a seam."""
    frequency = np.hypot(np.fft.fftfreq(cells)[:, None], np.fft.rfftfreq(cells))
    spectrum = np.fft.rfft2(rng.standard_normal((cells, cells))) / (1 + (tau * smoothness * frequency) ** 2) ** 1.5
    field = np.fft.irfft2(spectrum)
    return (field - field.mean()) / field.std()


def _look_up(tile: np.ndarray, cell: float, track: Track, bearing: np.ndarray, ground: np.ndarray) -> np.ndarray:
    # Each ping's origin is wrapped first, as remap has only 16 bits for a coordinate.
    east, north = (
        _column(origin / cell % len(tile)) + ground * _column(direction / cell)
        for origin, direction in ((track.x, np.cos(bearing)), (track.y, np.sin(bearing)))
    )
    pieces = [slice(first, first + 32_000) for first in range(0, ground.shape[1], 32_000)]
    return np.hstack(
        [cv2.remap(tile, east[:, p], north[:, p], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) for p in pieces]
    )


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]


class Seabed:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        patches, mottle, rippled, bends, stony = (_field(_MAP_CELLS, cells, rng) for cells in (10, 1.5, 14, 4, 8))
        sediment_db = rng.uniform(1.5, 3.5) * np.tanh(8 * patches) + 0.5 * mottle
        layers = (
            10 ** (sediment_db * scenario.sediment / 20),
            rng.uniform(0.06, 0.14) * np.clip(2 * rippled - 0.4, 0, 1) * scenario.ripples,
            5 * bends,
            (0.3 + 0.7 * np.clip(2 * stony - 0.6, 0, 1)) * scenario.gravel,
        )
        self._map = np.dstack(layers).astype(np.float32)
        self._ripple_direction, self._ripple_wavenumber = rng.uniform(0, tau), tau / rng.uniform(0.4, 1.0)
        # Stones are a cell or two across: far smaller than any object.
        stones = (rng.random((_GRAIN_CELLS, _GRAIN_CELLS)) < 0.006) * rng.uniform(2, 7, (_GRAIN_CELLS, _GRAIN_CELLS))
        grain = 0.2 * _field(_GRAIN_CELLS, 0.5, rng) + cv2.GaussianBlur(stones, (0, 0), 0.7)
        self._grain = (grain - grain.mean()).astype(np.float32)

    def backscatter(self, track: Track, side: Side, ground: np.ndarray) -> np.ndarray:
        """Intensity at these ground ranges (pings x samples), where average level seabed has 1."""
        bearing = track.bearing(side)
        sediment, steepness, bend, stoniness = cv2.split(_look_up(self._map, _MAP_CELL, track, bearing, ground))
        grain = _look_up(self._grain, _GRAIN_CELL, track, bearing, ground)
        facing = _column(np.cos(bearing - self._ripple_direction))
        travelled = track.x * cos(self._ripple_direction) + track.y * sin(self._ripple_direction)
        phase = _column(travelled * self._ripple_wavenumber % tau) + self._ripple_wavenumber * facing * ground + bend
        # By Lambert's law a slope counts for more as the grazing angle falls; crests then begin to hide troughs.
        tilt = steepness * facing * np.sin(phase) * ground / _column(track.altitude)
        return (sediment * (1 + 0.7 * np.tanh(tilt / 0.7)) * (1 + stoniness * grain)) ** 2
