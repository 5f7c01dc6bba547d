"""From pings to the network's input. Training and inference both call this, and model files name its version."""

from dataclasses import dataclass

import cv2
import numpy as np

PREPROCESSING = "relative-log-1"
CHANNELS = 3
# As a share of the mean level. The logarithm stops here, so that noise in shadows is not taken for texture.
FLOOR = 0.15


@dataclass(frozen=True)
class Grid:
    """How the network sees a side: the whole range in `columns`, whatever the sonar, and `window` pings at a time."""

    columns: int = 240
    pings_per_row: int = 4
    window: int = 512

    def __post_init__(self) -> None:
        for name, low, high in (("columns", 32, 4096), ("pings_per_row", 1, 16), ("window", 32, 512)):
            value = getattr(self, name)
            if type(value) is not int or not low <= value <= high:
                raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
        if self.window % (2 * self.pings_per_row) or self.rows < 32:
            raise ValueError(f"window must be an even number of rows of {self.pings_per_row} pings, and 32 or more")

    @property
    def rows(self) -> int:
        return self.window // self.pings_per_row


def shrink(samples: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Means over cells, as float32. Samples that are not finite count as zero."""
    with np.errstate(over="ignore"):
        samples = np.ascontiguousarray(samples, np.float32)
    cells = cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)
    if np.isfinite(cells).all():
        return cells
    finite = np.nan_to_num(samples, posinf=0, neginf=0).clip(-1e30, 1e30)
    return cv2.resize(finite, (columns, rows), interpolation=cv2.INTER_AREA)


def features(cells: np.ndarray) -> np.ndarray:
    """Channels x rows x columns: the log level, the same less its mean at that range, and the range.

    Neither the gain nor the offset of the samples changes the result.
    """
    black, white = np.percentile(cells[::2, ::2], (2, 99))
    level = np.maximum(cells.astype(np.float64) - black, 0)
    # Clipped, as a transmit pulse can outweigh the whole seabed.
    mean = np.minimum(level, white - black).mean()
    log_level = np.log(np.minimum(level / (mean or 1.0), 20).astype(np.float32) + np.float32(FLOOR))
    ranges = np.broadcast_to(np.linspace(-1, 1, cells.shape[1], dtype=np.float32), cells.shape)
    return np.stack([log_level, log_level - log_level.mean(axis=0), ranges])
