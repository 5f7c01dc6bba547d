"""What RGLT alone proposes, and how it scores that."""

from math import log, sqrt

import numpy as np

from sonarseg_ros.core.arithmetic import INF
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import PATCH

_DIM_TOP = 4
"""Patches of an object's dim top that may lie between its highlight and its shadow."""
_LEAST_PAIR, _LEAST_ALONE = 40, 400
"""Cells that just make a contact."""


@kernel
def propose(labels: np.ndarray, log_odds: np.ndarray) -> None:
    """Every patch with a label in it, or with a highlight just before it."""
    words, ones, patches = labels.view(np.uint32), np.uint32(0x01010101), labels.shape[1] // PATCH
    lit = np.zeros(patches + _DIM_TOP, np.uint32)
    for row in range(len(log_odds)):
        rows, out = words[PATCH * row : PATCH * (row + 1)], log_odds[row]
        for patch in range(patches):
            labelled = bright = np.uint32(0)
            for other in range(PATCH):
                word = rows[other, patch]
                differ = np.uint32((word ^ (word >> 1)) & ones)  # Water and no data have both of the low bits.
                labelled, bright = np.uint32(labelled | differ), np.uint32(bright | (differ & word))
            lit[patch + _DIM_TOP], out[patch] = bright, INF if labelled else -INF
        for patch in range(patches):
            bright = np.uint32(0)
            for before in range(_DIM_TOP):
                bright = np.uint32(bright | lit[patch + before])
            out[patch] = INF if bright else out[patch]


def log_odds(lit: int, unlit: int) -> float:
    """From the areas of highlight and shadow. As a pair they count without limit; either alone only just counts.

    >>> round(log_odds(40, 40), 1), round(log_odds(400, 400), 1), round(log_odds(0, 5000), 1)
    (0.0, 1.2, 0.1)
    """
    return log(sqrt(lit * unlit) / _LEAST_PAIR + min(max(lit, unlit) / _LEAST_ALONE, 1.2)) / 2
