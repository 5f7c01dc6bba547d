"""What is said of each ping: a row of floats, so that kernels can write it."""

from enum import IntEnum


class Hindrance(IntEnum):
    """Why ground was not searched."""

    NONE = 0
    NO_DATA = 1
    FROZEN = 2
    SATURATED = 3
    LOST_BOTTOM = 4
    NOISE = 5
    SHADOW = 6
    SAMPLES_TOO_FAR_APART = 7
    PINGS_TOO_FAR_APART = 8
    NO_POSITION = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


NONE, NO_DATA, FROZEN, SATURATED, LOST_BOTTOM, NOISE, SHADOW, COARSE, SPARSE, NO_POSITION = map(int, Hindrance)
HINDRANCES = len(Hindrance)

# The columns: the chief hindrance; the share of the seabed that was searched, not counting the strip below the vehicle;
# how far out the echo is usable; and the near and far ends of each searched span, which are 0 where there are fewer.
# Ranges are slant, in metres, or in samples for pings with no scale.
CAUSE, SHARE, REACH, SPANS = range(4)
MOST_SPANS = 4
COLUMNS = SPANS + 2 * MOST_SPANS
