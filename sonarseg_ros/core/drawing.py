"""Pictures for people: labels tinted over the level."""

from collections.abc import Mapping

import cv2
import numpy as np

from sonarseg_ros.core.types import Label

Colour = tuple[int, int, int]
LABEL_COLOURS: dict[int, Colour] = {
    Label.HIGHLIGHT: (255, 120, 0),
    Label.SHADOW: (0, 110, 255),
    Label.WATER: (0, 90, 90),
    Label.NO_DATA: (110, 0, 110),
}
CONTACT_COLOUR: Colour = (255, 255, 0)


def tint(
    picture: np.ndarray, labels: np.ndarray, colours: Mapping[int, Colour] = LABEL_COLOURS, strength: float = 0.35
) -> np.ndarray:
    """An RGB copy of a grey or RGB picture, with each label that has a colour blended in."""
    rgb = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()
    palette, coloured = np.zeros((256, 1, 3), np.uint8), np.zeros(256, np.uint8)
    for label, colour in colours.items():
        palette[label], coloured[label] = colour, 1
    blend = cv2.addWeighted(rgb, 1 - strength, cv2.applyColorMap(labels, palette), strength, 0)
    return cv2.copyTo(blend, cv2.LUT(labels, coloured), rgb)
