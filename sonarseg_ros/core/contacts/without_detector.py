"""What RGLT alone proposes, and how it scores that."""

from math import log, sqrt

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import PATCH
from sonarseg_ros.core.types import Label

_HIGHLIGHT, _SHADOW = np.uint8(Label.HIGHLIGHT), np.uint8(Label.SHADOW)
_DIM_TOP = 4
"""Patches of an object's dim top that may lie between its highlight and its shadow."""
_LEAST_PAIR, _LEAST_ALONE = 40, 400
"""Cells that just make a contact."""


@kernel
def propose(labels: np.ndarray, log_odds: np.ndarray) -> None:
    """Every patch with a label in it, or with a highlight just before it."""
    words, ones = labels.view(np.uint32), np.uint32(0x01010101)
    for row in range(len(log_odds)):
        since_highlight = _DIM_TOP + 1
        for patch in range(log_odds.shape[1]):
            lit = unlit = np.uint32(0)
            for other in range(PATCH):
                word = words[PATCH * row + other, patch]  # Water and no data have both of the low bits.
                lit, unlit = lit | (word & ~(word >> 1) & ones), unlit | (~word & (word >> 1) & ones)
            since_highlight = 0 if lit else since_highlight + 1
            log_odds[row, patch] = np.inf if unlit or since_highlight <= _DIM_TOP else -np.inf


def log_odds(lit: int, unlit: int) -> float:
    """From the areas of highlight and shadow. As a pair they count without limit; either alone only just counts.

    >>> round(log_odds(40, 40), 1), round(log_odds(400, 400), 1), round(log_odds(0, 5000), 1)
    (0.0, 1.2, 0.1)
    """
    return log(sqrt(lit * unlit) / _LEAST_PAIR + min(max(lit, unlit) / _LEAST_ALONE, 1.2)) / 2
