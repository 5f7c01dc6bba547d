"""Things that stand on the seabed, as heights over their footprints."""

from collections.abc import Callable
from dataclasses import dataclass
from math import cos, isfinite, sin

import numpy as np


def _dome(radius_squared: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(1 - radius_squared, 0))


def _box(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.ones_like(along)


def _cylinder(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * _dome(across**2)


def _rock(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    lumps = 1 - 0.2 * np.sin(3 * along + 2 * across) ** 2 * np.sin(4 * across - along) ** 2
    return _dome(along**2 + across**2) ** 0.7 * lumps


def _wreck(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    inboard = 1 - np.maximum(along, 0) ** 3 - np.abs(across)
    deck = 0.35 + 0.08 * np.sin(25 * along) + 0.05 * np.sin(9 * across + 7 * along)
    deckhouse = (np.abs(along + 0.35) < 0.2) & (np.abs(across) < 0.45)
    return np.select([inboard < 0, inboard < 0.12, deckhouse], [0.0, 0.6 + 0.15 * along, 1.0], deck)


# Each maps a footprint that runs from -1 to 1 both ways to a share of the body's height.
_SHAPES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "box": _box,
    "cylinder": _cylinder,
    "rock": _rock,
    "wreck": _wreck,
    "pipeline": _cylinder,
}


@dataclass(frozen=True)
class Body:
    """A `box`, lying `cylinder`, `rock`, `wreck` or `pipeline`, centred on (x, y) in the east-north-up frame."""

    kind: str
    x: float
    y: float
    length: float
    width: float
    height: float
    yaw: float = 0.0
    """The direction of `length`, anticlockwise from east."""
    strength_db: float = 9.0
    """Backscatter over that of average seabed at the same incidence."""

    def __post_init__(self) -> None:
        if self.kind not in _SHAPES:
            raise ValueError(f"a body's kind must be one of {', '.join(_SHAPES)}, not {self.kind!r}")
        sizes = (self.length, self.width, self.height)
        if not all(map(isfinite, (self.x, self.y, self.yaw, self.strength_db, *sizes))) or min(sizes) <= 0:
            raise ValueError(f"a body needs a finite position and a size above 0: {self}")

    def to_footprint(self, east: np.ndarray, north: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A vector of the world along and across the body, in half-lengths and half-widths."""
        along, across = east * cos(self.yaw) + north * sin(self.yaw), north * cos(self.yaw) - east * sin(self.yaw)
        return 2 * along / self.length, 2 * across / self.width

    def heights(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        return self.height * _SHAPES[self.kind](along, across)

    def extent(self, direction: float) -> float:
        """The footprint's size, measured in this direction."""
        along, across = np.meshgrid(*2 * [np.linspace(-1, 1, 101)])
        turn = self.yaw - direction
        reach = (along * self.length * cos(turn) - across * self.width * sin(turn)) / 2
        return float(np.ptp(reach[self.heights(along, across) > 0]))
