"""The constants that cannot be derived. `python -m benchmarks.fit` searches for them, and prints these lines."""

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
    # Unlit ground, in log amplitude: how near to the water's level it is, and how far below the ridge.
    above_water: float = 1.6
    fall: float = 1.2
    still_fallen: float = 0.8
    range_loss: float = 2.0
    least_lit: float = 0.2
    # A sudden change of log amplitude that no sediment makes.
    sediment_step: float = 1.0
    # Growth, in roots of the ratio to the background: the least contrast, and that where the detector sees an object.
    bright: float = 0.3
    dark: float = 0.3
    hinted_bright: float = 0.2
    hinted_dark: float = 0.22
    limit: float = 0.6
    # Cells to a region.
    least_area: float = 20.0
    least_hinted_area: float = 8.0


FITTED = Fitted()
