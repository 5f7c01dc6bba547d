"""What to simulate."""

from dataclasses import dataclass
from math import isfinite, pi
from numbers import Integral

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import MAX_SAMPLES
from sonarseg_ros.simulation.bodies import Body

MAX_SURVEY_SAMPLES = 500_000_000
_LIMITS = {
    "seed": (0, 2**63),
    "pings": (1, 1_000_000),
    "samples": (16, MAX_SAMPLES),
    "legs": (1, 1000),
    "range_m": (5, 1000),
    "speed": (0.1, 10),
    "ping_rate": (0.5, 10_000),
    "speckle": (0.05, 0.523),
}


@dataclass(frozen=True)
class Scenario:
    """A run over a level seabed, from the origin of an east-north-up frame whose z is 0 at the sea surface.

    The same scenario always gives the same survey.
    """

    seed: int = 0
    pings: int = 1000
    samples: int = 1000
    """A side."""
    range_m: float = 30.0
    heading: float = 0.0
    """The first leg's yaw: radians anticlockwise from east."""
    speed: float = 1.5
    ping_rate: float = 15.0
    start_time: float = 1_700_000_000.0
    datum: Datum = Datum(43.5, 7.5)
    altitude: float | None = None
    """The mean; 15 % of the range unless given."""
    altitude_swing: float = 0.25
    """How far the vehicle climbs and dives, as a share of the mean altitude."""
    altimeter: bool = True
    speckle: float = 0.36
    """Deviation over mean of the amplitude on smooth seabed. A single look has 0.523."""

    objects: int | tuple[Body, ...] | None = None
    """How many boxes, cylinders and rocks to scatter (one in 8 m of track unless given), or the bodies themselves.
    Fewer are scattered if there is no room to keep them apart."""
    wreck: bool = False
    pipeline: bool = False

    sediment: bool = True
    ripples: bool = True
    gravel: bool = True

    turns: bool = False
    roll: bool = False
    surface_echo: bool = False
    interference: bool = False
    """From a DVL and an acoustic modem."""
    fish: bool = False
    gain_steps: bool = False
    flicker: bool = False
    dropouts: bool = False

    legs: int = 1
    """Of a lawnmower that works to the left, and shares the pings among its legs and turns."""
    leg_spacing: float | None = None
    """Two thirds of the range unless given, so that a leg covers the strip below the last."""

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must be from {low:g} to {high:g}, not {getattr(self, name)}")
        if not all(isinstance(count, Integral) for count in (self.seed, self.pings, self.samples)):
            raise ValueError("seed, pings and samples must be whole numbers")
        if self.pings * self.samples > MAX_SURVEY_SAMPLES:
            raise ValueError(f"a survey is held in memory: pings x samples must be at most {MAX_SURVEY_SAMPLES:,}")
        if not (isfinite(self.heading) and isfinite(self.start_time)):
            raise ValueError("heading and start_time must be finite")
        if not (0.5 <= self.mean_altitude <= 10_000 and 0 <= self.altitude_swing <= 0.9):
            raise ValueError("altitude must be from 0.5 to 10000, and altitude_swing from 0 to 0.9")
        if not (self.turn_length > 0 and self.leg_length > 0):
            raise ValueError(f"{self.pings} pings are too few for {self.legs} legs, or leg_spacing is not above 0")
        if isinstance(self.objects, int) and self.objects < 0:
            raise ValueError(f"objects must be 0 or more, not {self.objects}")

    @property
    def turn_length(self) -> float:
        return pi / 2 * (2 / 3 * self.range_m if self.leg_spacing is None else self.leg_spacing)

    @property
    def leg_length(self) -> float:
        return (self.pings * self.speed / self.ping_rate - (self.legs - 1) * self.turn_length) / self.legs

    @property
    def mean_altitude(self) -> float:
        return 0.15 * self.range_m if self.altitude is None else self.altitude

    @property
    def resolution(self) -> float:
        """Sample n lies at n times this slant range."""
        return self.range_m / self.samples
