"""How classes are shown to people. Class 0 is the background, and has no colour."""

from itertools import cycle

from sonarseg_ros.core.drawing import Colour

_PALETTE = [
    (60, 180, 75),
    (0, 150, 170),
    (220, 50, 80),
    (130, 60, 200),
    (190, 170, 40),
    (240, 130, 200),
    (150, 100, 50),
    (170, 240, 200),
    (30, 40, 150),
    (250, 215, 180),
]
CLASS_COLOURS: dict[int, Colour] = dict(zip(range(1, 255), cycle(_PALETTE)))
TERRAIN_MEANINGS = {
    "background": "unsure",
    "land": "level bottom",
    "water": "the water column",
    "mountain": "slopes and large relief",
    "shadow": "large shadows",
}
"""The shipped model keeps the names that its data came with."""
