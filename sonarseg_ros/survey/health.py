"""What is wrong with the sonar, in words, from its latest blocks."""

from collections import Counter
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.coverage.verdicts import CAUSE, REACH, SHARE, Hindrance
from sonarseg_ros.core.types import Block, Side

_ALTIMETER_SHARE, _ALTIMETER_METRES = 0.2, 1.0
_STEADY_BLOCKS = 3


class Reading(NamedTuple):
    """Of a side's latest block. Ranges are slant."""

    altitude: float
    """As the pings show it."""
    altimeter: float
    usable_range: float
    full_range: float
    share: float
    cause: Hindrance


class Health:
    def __init__(self) -> None:
        self._blocks: dict[Side, Block] = {}
        self._disagreements: Counter[Side] = Counter()
        self.disagreeing_rows = 0

    def add(self, block: Block) -> None:
        self._blocks[block.side] = block
        seen = block.altitudes[-1] if isfinite(block.bottom[-1]) else nan
        disagrees = abs(seen - block.altimeter) > max(_ALTIMETER_SHARE * seen, _ALTIMETER_METRES)
        self._disagreements[block.side] = (self._disagreements[block.side] + 1) * disagrees
        self.disagreeing_rows += len(block.times) * (self._disagreements[block.side] >= _STEADY_BLOCKS)

    def reading(self, side: Side) -> Reading | None:
        return read(self._blocks[side]) if side in self._blocks else None

    def troubles(self, side: Side) -> list[str]:
        own, other = self.reading(side), self.reading(next(other for other in Side if other is not side))
        if not own:
            return []
        troubles = []
        if own.cause in (Hindrance.LOST_BOTTOM, Hindrance.NOISE, Hindrance.NO_DATA) and not own.share:
            there = own.altimeter < own.full_range or (other and other.altitude < own.full_range)
            troubles.append("dead: no bottom lock, though the seabed is in range" if there else "no bottom lock")
        elif own.cause is Hindrance.NOISE and own.usable_range < 0.75 * own.full_range:
            troubles.append("the far range is noise")
        elif own.cause not in (Hindrance.NONE, Hindrance.SHADOW) and own.share < 0.5:
            troubles.append(own.cause.words)
        if self._disagreements[side] >= _STEADY_BLOCKS:
            troubles.append("the altimeter disagrees with the pings")
        return troubles


def read(block: Block) -> Reading:
    """What holds for most of its rows."""
    verdicts = block.verdicts
    cause = Hindrance(int(np.bincount(verdicts[:, CAUSE].astype(int)).argmax()))
    share, reach = np.sort(verdicts[:, (SHARE, REACH)], axis=0)[len(verdicts) // 2].tolist()
    seen = float(block.altitudes[-1]) if isfinite(block.bottom[-1]) and share else nan
    full_range = block.first_range + block.labels.shape[1] * block.resolution
    return Reading(seen, block.altimeter, reach if block.resolution > 0 else nan, full_range, share, cause)
