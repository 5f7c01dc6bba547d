"""The constants that cannot be derived. `python -m benchmarks.fit` proposes moves; try them on new seeds."""

from typing import NamedTuple


class Fitted(NamedTuple):
    # The weights of the first return's cues, and the cost of moving it by a bin.
    edge: float = 6.8
    relative_edge: float = 4.0
    lasting: float = 2.0
    slope: float = 1.0
    dim: float = 2.5
    far: float = 3.5
    pulse: float = 9.6
    past_seabed: float = 2.5
    past_step: float = 6.0
    waking: float = 5.0
    move: float = 0.72
    # Unlit ground, in log amplitude: how near to the water's level it is, how far below the ridge, the power of range
    # by which lit ground may fade, and how far below the water's level the background stops.
    above_water: float = 2.3
    fall: float = 1.2
    range_loss: float = 2.0
    below_water: float = 1.0
    # A sudden change of log amplitude that no sediment makes.
    sediment_step: float = 1.2
    # And how far from their median tiles count in the background.
    scatter: float = 0.5
    # Growth, outside objects and within them: the least contrasts, the limit of pooling, and the cells to a region.
    bright: float = 0.36
    dark: float = 0.34
    limit: float = 0.66
    least_area: float = 16.0
    hinted_bright: float = 0.53
    hinted_dark: float = 0.2
    hinted_limit: float = 0.76
    least_hinted_area: float = 12.0
    # The log odds of an object at which its floors apply in full.
    certain: float = 1.3


FITTED = Fitted()
