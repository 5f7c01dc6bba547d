"""Takes out what a modem or another sonar adds to a ping: brightness that goes on for longer than any object."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK

_SEGMENT = 32
_LEAST_SHARE = 0.4
# The range gain lifts interference most at the far end, where a weak streak may be all that shows.
_SHORTEST_RUN_AT_THE_END = 3
_FAINTEST = 0.05
# What lasts for more rows than this is on the seabed.
_LONGEST_BURST = 16


@kernel
def _remove_streaks(recent: np.ndarray, end: int, ages: np.ndarray) -> None:
    segments, start = len(ages), recent.shape[1] % _SEGMENT
    shortest_run = max(_LEAST_SHARE * segments, 5)
    means = np.empty(segments, np.float32)
    for row in range(end - BLOCK, end):
        values = recent[row % len(recent), start:]
        for segment in range(segments):
            total = np.float32(0)
            for cell in range(_SEGMENT):
                total += values[segment * _SEGMENT + cell]
            means[segment] = total / _SEGMENT
            ages[segment] = min(ages[segment] + 1, 2 * _LONGEST_BURST) if means[segment] > 3 * _FAINTEST else 0
        first = 0
        for stop in range(segments + 1):
            if stop < segments and means[stop] > _FAINTEST and ages[stop] <= _LONGEST_BURST:
                continue
            if stop - first >= (shortest_run if stop < segments else _SHORTEST_RUN_AT_THE_END):
                for segment in range(max(first - 1, 0), min(stop + 1, segments)):
                    inner = min(max(segment, first + 1), stop - 2)  # Its ends fill only part of a segment.
                    # The median of three leaves an object that lies on the streak.
                    streak = min(means[inner], max(means[inner - 1], means[inner + 1]))
                    part = values[segment * _SEGMENT :][:_SEGMENT]
                    for cell in range(_SEGMENT):
                        part[cell] = max(part[cell] - streak, min(part[cell], np.float32(0)))
            first = stop + 1


class Interference:
    def __init__(self, width: int) -> None:
        self._ages = np.zeros(width // _SEGMENT, np.int64)

    def remove(self, recent: np.ndarray, end: int) -> None:
        """Lower the contrast of the block of rows before `end` wherever it is briefly high over a long range."""
        _remove_streaks(recent, end, self._ages)
