"""Random factors and smooth random fields, for varying training windows."""

import cv2
import numpy as np
from numpy.random import Generator


def factor(rng: Generator, most: float) -> float:
    """Between 1 / most and most, as often below 1 as above."""
    return most ** rng.uniform(-1, 1)


def field(rng: Generator, shape: tuple[int, int], knots: tuple[int, int]) -> np.ndarray:
    """Rows x columns with a deviation of about 1, curving through this many random values each way."""
    return cv2.resize(rng.standard_normal(knots, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
