"""Made-up windows of flat seabed as raw pings show it, for labelled sets that have none.

In the terrain images, all that is smooth is shadow, so a network that saw only those would call plain sand shadow.
This is not the survey simulator: it must give a new, wider-ranging sonar for every window, in a millisecond.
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
    heave = 0.2 * field(rng, (rows, 1), (3, 1)) + 0.05 * rng.random() ** 3 * field(rng, (rows, 1), (24, 1))
    altitude = 0.18 * factor(rng, 2.8) * np.exp(rng.uniform(0, 1.3) * heave)
    if rng.random() < 0.08:
        altitude += 1  # No seabed in range.
    mask = np.where(ranges < altitude, WATER, LAND).astype(np.uint8)

    # The beam pattern follows the angle, so its bands move with the altitude.
    angle = np.arccos(np.minimum(altitude / ranges, 1)) / (np.pi / 2)
    beam = np.interp(angle, np.linspace(0, 1, 64), field(rng, (1, 64), (1, int(rng.integers(3, 10))))[0])
    fall = rng.uniform(-1.6, 0.3) * np.log(np.maximum(ranges / altitude, 1))
    echo = np.exp(rng.uniform(0.05, 0.5) * beam + fall + _sediment(rng, shape)).astype(np.float32)
    echo /= np.median(echo[mask == LAND]) if (mask == LAND).any() else 1
    for _ in range(rng.choice((0, 0, 1, 3, 8))):
        _add_object(rng, echo, mask)

    clouds = np.exp(0.8 * rng.random() ** 2 * field(rng, shape, (8, 20)) * (mask == WATER))
    cells = np.hypot(echo * (mask == LAND), 0.08 * factor(rng, 4) * clouds)
    cells[:, : rng.integers(4)] = rng.uniform(0, 4)  # The transmit pulse, or blanking.
    cells *= np.exp(0.08 * factor(rng, 3) * rng.standard_normal(shape, np.float32))
    cells = np.minimum(cells, np.percentile(cells[::2, ::2], rng.uniform(88, 100)))
    if rng.random() < 0.25:
        cells = np.log1p(cells * 30 * factor(rng, 5))
    return cells, mask


def _sediment(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    """Log backscatter: slow changes, patches with edges, and a grain that is rough in places."""
    slow, patches, rough = (field(rng, shape, (int(rng.integers(2, 7)), int(rng.integers(2, 9)))) for _ in range(3))
    grain = field(rng, shape, (int(24 * factor(rng, 4)), int(40 * factor(rng, 4))))
    edges = np.tanh(6 * (patches + 0.2 * grain))
    return rng.uniform(0, 0.25) * slow + 0.4 * rng.random() ** 2 * (edges + grain / (1 + np.exp(-2 * rough)))


def _add_object(rng: Generator, echo: np.ndarray, mask: np.ndarray) -> None:
    row, column = (int(rng.integers(size)) for size in mask.shape)
    half_length, half_width = int(4 * factor(rng, 5)) + 1, int(2 * factor(rng, 3)) + 1
    shadow, body = np.zeros((2, *mask.shape), np.uint8)
    cv2.ellipse(shadow, (column, row), (int(half_width * rng.uniform(2, 10)), half_length), 0, -90, 90, (1,), -1)
    cv2.ellipse(body, (column, row), (half_width, half_length), 0, 0, 360, (1,), -1)
    if mask[row, column] == LAND:
        mask[(shadow > body) & (mask == LAND)] = SHADOW
        echo[body > 0] *= rng.uniform(1.2, 4)
