"""Takes out what a modem or another sonar adds to a ping: brightness that goes on for longer than any object."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK

_SEGMENT = 32
_SHORTEST_RUN = 5
# The range gain lifts interference most at the far end, where a weak streak may be all that shows.
_SHORTEST_RUN_AT_THE_END = 3
_FAINTEST = 0.05


@kernel
def remove_streaks(recent: np.ndarray, end: int) -> None:
    """Lower the contrast of the block of rows before `end` wherever it stays high along range."""
    width = recent.shape[1]
    segments = width // _SEGMENT
    means = np.empty(segments, np.float32)
    for row in range(end - BLOCK, end):
        values = recent[row % len(recent)]
        for segment in range(segments):
            total = np.float32(0)
            for cell in range(_SEGMENT):
                total += values[width % _SEGMENT + segment * _SEGMENT + cell]
            means[segment] = total / _SEGMENT
        first = 0
        for stop in range(segments + 1):
            if stop < segments and means[stop] > _FAINTEST:
                continue
            if stop - first >= (_SHORTEST_RUN if stop < segments else _SHORTEST_RUN_AT_THE_END):
                for segment in range(first, stop):
                    # The median of three leaves an object that lies on the streak.
                    a, b, c = means[max(segment - 1, first)], means[segment], means[min(segment + 1, stop - 1)]
                    streak = min(b, max(a, c))
                    part = values[width % _SEGMENT + segment * _SEGMENT :][:_SEGMENT]
                    for cell in range(_SEGMENT):
                        part[cell] = max(part[cell] - streak, min(part[cell], np.float32(0)))
            first = stop + 1
