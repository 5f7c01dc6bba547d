"""Raw pings as pictures to label in LabelMe, and then to train on."""

from pathlib import Path

import cv2
import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.products.png import PngEncoder

_ROWS = 1024
_MOST_COLUMNS = 2048


class LabelMeWriter:
    """Range runs to the right on both sides, and the gain is left as it came: so the network will meet it."""

    def __init__(self, folder: Path, prefix: str) -> None:
        self._folder, self._prefix = folder, prefix
        self._waiting: dict[Side, list[np.ndarray]] = {side: [] for side in Side}
        self._first_ping = dict.fromkeys(Side, 0)
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, side: Side, samples: np.ndarray) -> None:
        waiting = self._waiting[side]
        columns = waiting[0].shape[1] if waiting else min(samples.shape[1], _MOST_COLUMNS)
        with np.errstate(over="ignore"):
            rows = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0)
        waiting.append(cv2.resize(rows, (columns, len(rows)), interpolation=cv2.INTER_AREA))
        while sum(map(len, self._waiting[side])) >= _ROWS:
            self._write(side)

    def close(self) -> None:
        for side in Side:
            if self._waiting[side]:
                self._write(side)

    def _write(self, side: Side) -> None:
        rows, rest = np.split(np.concatenate(self._waiting[side]), [_ROWS])
        self._waiting[side] = [rest] if len(rest) else []
        black, white = np.percentile(rows[::4], (0.1, 98))
        picture = np.clip((rows - black) * (255 / (white - black or 1)), 0, 255).astype(np.uint8)
        name = f"{self._prefix}_{side.value}_{self._first_ping[side]:06}.png"
        (self._folder / name).write_bytes(PngEncoder().add(picture).finish())
        self._first_ping[side] += len(rows)
