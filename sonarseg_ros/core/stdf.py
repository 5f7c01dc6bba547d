"""The standard deviation filter, STDF."""

import numpy as np

from sonarseg_ros.core.compiled import kernel


@kernel
def stdf_row(above: np.ndarray, row: np.ndarray, below: np.ndarray, out: np.ndarray) -> None:
    """The sample standard deviation of each 3 x 3 neighbourhood along `row`. The ends repeat their neighbours."""
    for left in range(len(row) - 2):
        centre = row[left + 1]
        total = squares = np.float32(0)
        for shift in range(3):
            # Differences from the centre keep float32 from cancelling where the level dwarfs the speckle.
            a, b, c = above[left + shift] - centre, row[left + shift] - centre, below[left + shift] - centre
            total += a + b + c
            squares += a * a + b * b + c * c
        out[left + 1] = np.sqrt(abs(squares - total * total * np.float32(1 / 9)) * np.float32(1 / 8))
    out[0], out[-1] = out[1], out[-2]


def stdf(image: np.ndarray) -> np.ndarray:
    """Filter a whole image of at least 3 x 3. The pipeline itself filters only one row of each strip."""
    image = np.array(image, np.float32, order="C")
    out = np.empty_like(image)
    for row in range(1, len(image) - 1):
        stdf_row(image[row - 1], image[row], image[row + 1], out[row])
    out[0], out[-1] = out[1], out[-2]
    return out
