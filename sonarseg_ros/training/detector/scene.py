"""A stretch of one side to learn from, and what is known of it."""

from dataclasses import dataclass, field

import numpy as np

ROWS, COLUMNS = 384, 512
SHAPE = ROWS, COLUMNS
UNSURE = 255
"""In `Scene.objects`: neither object nor bare."""
FALSE = 254
"""In `Source.objects`: a contact that was rejected. In a scene it is an object that deserves no score."""


@dataclass
class Scene:
    samples: np.ndarray
    """Float32 amplitudes; 0 for none."""
    bottom: np.ndarray
    """For each row, the first sample of seabed."""
    nadir: bool
    objects: np.ndarray = field(default_factory=lambda: np.zeros(SHAPE, np.uint8))
    """0 for bare ground, and otherwise UNSURE or the number of the object, from 1."""
    scores: list[float] = field(default_factory=list)
    """For each object, what it deserves. A lone highlight is less certain than one with a shadow."""
    strays: np.ndarray = field(default_factory=lambda: np.zeros(SHAPE, bool))
    """Bright echoes that come from no seabed."""
    trust: float = 1.0
    """How far unmarked ground is really bare."""

    def number(self, score: float) -> int:
        self.scores.append(score)
        return len(self.scores)
