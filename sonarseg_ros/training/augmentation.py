"""Random training windows, of the size that the stream gives the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sonarseg_ros.cnn.preprocessing import Grid, features, shrink
from sonarseg_ros.training.dataset import Example
from sonarseg_ros.training.flat_seabed import CLASSES, flat_seabed
from sonarseg_ros.training.noise import factor, field
from sonarseg_ros.training.recipes import Recipe

Pair = tuple[np.ndarray, np.ndarray]
# cv2.remap takes fewer than 32,767 rows.
LONGEST_PIECE = 32_000


@dataclass(frozen=True)
class _Source:
    """An example held at up to twice the grid's resolution, which leaves room to stretch it."""

    image: np.ndarray
    mask: np.ndarray
    pings: int

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray, grid: Grid) -> "_Source":
        rows = min(len(image), -(-2 * len(image) // grid.pings_per_row))
        columns = min(image.shape[1], 2 * grid.columns)
        cells = shrink(image, rows, columns)
        mask = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
        return cls(cells - cells.min(), mask, len(image))

    def sample(self, pings: np.ndarray, ranges: np.ndarray) -> Pair:
        """Cells and classes at these pings and shares of the range, given for 2 x 2 points in each cell."""
        y = np.broadcast_to(pings * (len(self.image) / self.pings) - 0.5, ranges.shape).astype(np.float32)
        x = (ranges * self.image.shape[1] - 0.5).astype(np.float32)
        image = cv2.remap(self.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        centre_x, centre_y = ((points[::2, ::2] + points[1::2, 1::2]) / 2 for points in (x, y))
        mask = cv2.remap(self.mask, centre_x, centre_y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        return shrink(image, *mask.shape), mask


class Windows:
    def __init__(self, examples: Sequence[Example], recipe: Recipe) -> None:
        grid, names = recipe.grid, examples[0].class_names
        if recipe.flat_seabed and not set(CLASSES) <= set(names):
            raise ValueError(f"--flat-seabed needs classes named {', '.join(CLASSES)}")
        self._flat_share = recipe.flat_seabed
        self._flat_classes = np.array([names.index(name) for name in CLASSES if name in names], np.uint8)
        self._sources = [_Source.of(*piece, grid) for example in examples for piece in _pieces(*example.read())]
        lengths = np.array([max(source.pings, grid.window) for source in self._sources])
        self._chances = lengths / lengths.sum()
        self._grid = grid
        self._draw = self._as_any_sonar if recipe.augmentation == "sonar" else self._as_in_paper
        self._along = (np.arange(2 * grid.rows, dtype=np.float32)[:, None] + 0.5) / (2 * grid.rows)
        self._across = (np.arange(2 * grid.columns, dtype=np.float32)[None] + 0.5) / (2 * grid.columns)

    def batch(self, size: int, rng: Generator) -> Pair:
        """Features and masks, both on the grid."""
        pairs = [self._flat(rng) if rng.random() < self._flat_share else self._draw(rng) for _ in range(size)]
        return np.stack([features(cells) for cells, _ in pairs]), np.stack([mask for _, mask in pairs])

    def _flat(self, rng: Generator) -> Pair:
        cells, mask = flat_seabed(rng, self._grid.rows, self._grid.columns)
        return _as_another_receiver(cells, rng), self._flat_classes[mask]

    def _cut(self, rng: Generator, stretch: float, ranges: np.ndarray) -> Pair:
        source = self._sources[rng.choice(len(self._sources), p=self._chances)]
        length = self._grid.window * stretch
        # Starting a little outside the image gives its ends their fair share of windows.
        low, high = sorted((-0.15 * length, source.pings - 0.85 * length))
        first = rng.uniform(low, high)
        pings = first + length * self._along[:: rng.choice((-1, 1))]
        return source.sample(pings, np.broadcast_to(ranges, (self._along.size, self._across.size)))

    def _as_in_paper(self, rng: Generator) -> Pair:
        """Flips, a shift, and a crop to as little as 860 of 960."""
        crop = rng.uniform(860 / 960, 1)
        ranges = rng.uniform(-0.05, 1.05 - crop) + crop * self._across[:, :: rng.choice((-1, 1))]
        return self._cut(rng, crop, ranges)

    def _as_any_sonar(self, rng: Generator) -> Pair:
        cells, mask = self._as_another_pass(rng)
        if rng.random() < 0.4:
            other_cells, other_mask = self._as_another_pass(rng)
            cut = rng.integers(len(cells) // 4, 3 * len(cells) // 4)
            cells[cut:], mask[cut:] = other_cells[cut:], other_mask[cut:]
        return _as_another_receiver(cells, rng), mask

    def _as_another_pass(self, rng: Generator) -> Pair:
        """Another speed, range and altitude. The near edge stays near, as it always is in use."""
        near, far = rng.uniform(-0.06, 0.1), rng.uniform(0.75, 1.1)
        heave = field(rng, (self._along.size, 1), (4, 1)) * 0.025
        return self._cut(rng, factor(rng, 1.5), near + (far - near) * self._across ** factor(rng, 1.2) + heave)


def _pieces(image: np.ndarray, mask: np.ndarray) -> Iterator[Pair]:
    count = -(-len(image) // LONGEST_PIECE)
    return zip(np.array_split(image, count), np.array_split(mask, count), strict=True)


def _as_another_receiver(cells: np.ndarray, rng: Generator) -> np.ndarray:
    """Another gain by range and by ping, another response curve, and more speckle."""
    rows, columns = cells.shape
    strength = 1.0 if rng.random() < 0.4 else 0.35
    cells = cells ** factor(rng, 1.9**strength)
    gain = 0.3 * field(rng, (1, columns), (1, 5)) + np.linspace(0, rng.uniform(-1.5, 0.7), columns, dtype=np.float32)
    noise = rng.uniform(0, 0.2) * rng.standard_normal(cells.shape, np.float32)
    stripes = rng.uniform(0, 0.1) * rng.standard_normal((rows, 1), np.float32)
    return cells * np.exp(strength * (gain + noise + stripes))
