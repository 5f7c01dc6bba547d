"""Random numbers and fields, in the forms that the scenes ask for."""

from math import exp, log

import cv2
import numpy as np

Shape = tuple[int, ...]


class Chance:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        # Windows of one sheet are far cheaper than fresh noise.
        self._sheet = self.rng.standard_normal((2048, 2048), np.float32)

    def __call__(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """Even in its logarithm."""
        return exp(self.between(log(low), log(high)))

    def below(self, count: float) -> int:
        return int(self.rng.random() * count)

    def noise(self, shape: Shape) -> np.ndarray:
        top, left = (self.below(len(self._sheet) - size + 1) for size in shape)
        return self._sheet[top : top + shape[0], left : left + shape[1]]

    def field(self, shape: Shape, rows: float, columns: float | None = None) -> np.ndarray:
        """Smooth, of about unit deviation, with features of so many rows and columns."""
        coarse = int(shape[0] / max(rows, 1)) + 2, int(shape[1] / max(columns or rows, 1)) + 2
        return cv2.resize(self.noise(coarse), shape[::-1], interpolation=cv2.INTER_CUBIC) * np.float32(1.15)

    def rough_field(self, shape: Shape, rows: float, columns: float) -> np.ndarray:
        """The same with a ragged outline."""
        return self.field(shape, rows, columns) + self.between(0, 0.4) * self.field(shape, rows / 5, columns / 5)

    def speckle(self, shape: Shape, looks: float, rows: float = 0, columns: float = 0) -> np.ndarray:
        """Amplitudes of mean square 1, correlated over Gaussians of these deviations."""
        parts = [blurred(self.noise(shape), rows, columns) for _ in range(2 if looks == 1 else 1)]
        parts = [part / float(part[::4, ::4].std()) for part in parts]
        if looks == 1:
            return cv2.magnitude(*parts) * np.float32(0.5**0.5)
        root = np.abs(parts[0] * (9 * looks) ** -0.5 + (1 - 1 / (9 * looks)))
        return root * np.sqrt(root)


def blurred(image: np.ndarray, rows: float, columns: float | None = None) -> np.ndarray:
    columns = rows if columns is None else columns
    if max(rows, columns) < 0.3:
        return image
    return cv2.GaussianBlur(image, (0, 0), sigmaX=max(columns, 0.1), sigmaY=max(rows, 0.1))
