"""Made-up windows of flat seabed as raw pings show it, for labelled sets that have none.

In the terrain images, all that is smooth is shadow, so a network that saw only those would call plain sand shadow.
This is not the survey simulator: it must give a new, wider-ranging sonar for every window, in milliseconds.
"""

import cv2
import numpy as np
from numpy.random import Generator

from sonarseg_ros.training.noise import factor, field

CLASSES = ("land", "water", "shadow")
LAND, WATER, SHADOW = range(3)


def flat_seabed(rng: Generator, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Cells, and indices into `CLASSES`."""
    shape = rows, columns
    ranges = np.linspace(0.002, 1, columns, dtype=np.float32)
    altitude = _altitude(rng, rows)
    mask = np.where(ranges < altitude, WATER, LAND).astype(np.uint8)
    echo = np.exp(_beam(rng, ranges, altitude) + _sediment(rng, shape)).astype(np.float32)
    echo /= np.median(echo[mask == LAND]) if (mask == LAND).any() else 1
    for _ in range(rng.choice((0, 0, 1, 3, 8))):
        _add_object(rng, echo, mask)

    # Little of the beam points straight down, so the seabed fades in.
    onset = 1 - rng.uniform(0.3, 1) * np.exp(-np.abs(ranges - altitude) / (0.03 * factor(rng, 4)))
    clouds = np.exp(0.8 * rng.random() ** 2 * field(rng, shape, (8, 20)) * (mask == WATER))
    cells = np.hypot(echo * onset * (mask == LAND), 0.06 * factor(rng, 4) * clouds)
    cells += rng.uniform(0, 4) * (ranges < 0.12 * rng.random() ** 6)  # The transmit pulse and its ringing.
    return _as_recorded(rng, cells), mask


def _altitude(rng: Generator, rows: int) -> np.ndarray:
    """Rows x 1, as a share of the range."""
    if rng.random() < 0.08:
        return np.full((rows, 1), 2, np.float32)  # No seabed in range.
    dive, swell, jitter = (field(rng, (rows, 1), (knots, 1)) for knots in (3, 8, 32))
    change = 0.4 * rng.random() * dive + 0.1 * rng.random() ** 2 * swell + 0.05 * rng.random() ** 3 * jitter
    return 0.18 * factor(rng, 2.5) * np.exp(change)


def _beam(rng: Generator, ranges: np.ndarray, altitude: np.ndarray) -> np.ndarray:
    """Log gain. The beam pattern follows the angle, so its bands move with the altitude and with roll."""
    sine = np.minimum(altitude / ranges, 1)
    roll = 0.06 * rng.random() ** 2 * field(rng, (len(altitude), 1), (int(rng.integers(3, 24)), 1))
    lobes = field(rng, (1, 256), (1, int(rng.integers(4, 16))))[0]
    bands = np.interp(np.arcsin(sine) + roll, np.linspace(-0.1, 1.7, 256), lobes)
    return rng.uniform(0.05, 0.5) * bands * (sine < 1) + rng.uniform(-0.4, 1.6) * np.log(sine)


def _sediment(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    """Log backscatter: changes at every scale, patches with edges, and ground that is rough in places."""
    stretch = factor(rng, 2.5)
    octaves = [field(rng, shape, (int(size * stretch) + 2, int(2 * size / stretch) + 2)) for size in (2, 5, 12, 30, 70)]
    patches, rough = (field(rng, shape, (int(rng.integers(2, 7)), int(rng.integers(2, 9)))) for _ in range(2))
    everywhere, in_places = (np.tensordot(most * rng.random(5) ** 2, octaves, 1) for most in (0.17, 0.3))
    edges = 0.4 * rng.random() ** 2 * np.tanh(6 * (patches + 0.2 * octaves[2]))
    stones = rng.random() * np.maximum(octaves[4] * octaves[3] - 2, 0) / 2
    return everywhere + edges + (in_places + stones) / (1 + np.exp(2 - 3 * rough))


def _as_recorded(rng: Generator, cells: np.ndarray) -> np.ndarray:
    """With speckle that neighbours share, the blur of pulse and beam, clipping, and at times a logarithm."""
    rows, columns = cells.shape
    speckle = field(rng, (rows, columns), (int(rows * rng.uniform(0.4, 1)), int(columns * rng.uniform(0.4, 1))))
    cells = (cells * np.exp(0.09 * factor(rng, 3) * speckle)).astype(np.float32)
    cells = cv2.GaussianBlur(cells, (5, 5), rng.uniform(0.2, 0.8), sigmaY=rng.uniform(0.2, 0.8))
    cells = np.minimum(cells, np.percentile(cells[::2, ::2], rng.uniform(88, 100)))
    return np.log1p(cells * 30 * factor(rng, 5)) if rng.random() < 0.25 else cells


def _add_object(rng: Generator, echo: np.ndarray, mask: np.ndarray) -> None:
    row, column = (int(rng.integers(size)) for size in mask.shape)
    half_length, half_width = int(4 * factor(rng, 6)) + 1, int(2 * factor(rng, 3)) + 1
    shadow, body = np.zeros((2, *mask.shape), np.uint8)
    cv2.ellipse(shadow, (column, row), (int(half_width * rng.uniform(2, 10)), half_length), 0, -90, 90, (1,), -1)
    cv2.ellipse(body, (column, row), (half_width, half_length), 0, 0, 360, (1,), -1)
    if mask[row, column] == LAND:
        mask[(shadow > body) & (mask == LAND)] = SHADOW
        echo[body > 0] *= rng.uniform(1.2, 4)
