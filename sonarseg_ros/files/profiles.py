"""Which way range runs, judged from the mean echo, for files that do not say."""

import cv2
import numpy as np


def range_profile(samples: np.ndarray, length: int = 128) -> np.ndarray:
    """The mean log echo at each of `length` ranges, about its own mean and with unit norm."""
    rows = np.nan_to_num(samples[:: max(1, len(samples) // 256)].astype(np.float32), posinf=0, neginf=0)
    mean = rows.mean(axis=0, dtype=np.float64)
    mean = mean - min(mean.min(), 0)
    profile = cv2.resize(np.log(mean + mean.mean() / 20 + 1e-30)[None], (length, 1), interpolation=cv2.INTER_AREA)[0]
    profile -= profile.mean()
    return profile / (np.linalg.norm(profile) + 1e-6)


def likeness(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """How alike two sides are in range, from -1 to 1: as they stand, and with one reversed."""
    first, second = range_profile(one), range_profile(other)
    return float(first @ second), float(first[::-1] @ second)


def nadir_is_first(samples: np.ndarray) -> bool:
    """The seabed's first return is the sharpest edge in range. In doubt, range runs to the right."""
    profile = range_profile(samples)
    edges = profile[3:] - profile[:-3]
    half = len(edges) // 2
    # Seen from nadir, it is a rise. Seen from the far end, it is a fall.
    return bool(-edges[half:].min() <= 1.5 * max(edges[:half].max(), 0.03))
