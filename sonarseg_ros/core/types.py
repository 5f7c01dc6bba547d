"""What goes into the pipeline and what comes out. Units are SI, and NaN means unknown."""

from dataclasses import dataclass, field
from enum import Enum, IntEnum
from math import nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.coverage.verdicts import SHARE
from sonarseg_ros.core.locate.geodesy import Datum

MAX_SAMPLES = 100_000
MAX_BEAMS = 64


class Label(IntEnum):
    SEABED = 0
    HIGHLIGHT = 1
    SHADOW = 2
    WATER = 3
    NO_DATA = 255


class Side(str, Enum):
    PORT = "port"
    STARBOARD = "starboard"

    @property
    def sign(self) -> int:
        """The direction of this side along the vehicle's y axis, which points left."""
        return 1 if self is Side.PORT else -1


class Coding(str, Enum):
    """What a sample's value is."""

    UNKNOWN = "auto"
    AMPLITUDE = "amplitude"
    INTENSITY = "intensity"
    DECIBELS = "decibels"


class PingError(ValueError):
    """A ping that cannot be used. `cause` is a short, fixed phrase to count by."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause = cause


class Pose(NamedTuple):
    """A body (x forward, y left, z up) in an east-north-up frame. Yaw runs anticlockwise from east."""

    x: float
    y: float
    z: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0
    variance: float = nan
    """Of x and of y."""
    datum: Datum | None = None
    """What tied the frame to WGS 84 at the time."""
    yaw_variance: float = nan
    added_variance: float = 0.0
    """What the way that it was found adds to `variance`: a layback, rounding, or all of the odometry's leaps so far."""
    travelled: float = nan
    """Metres by dead reckoning so far."""
    continuous: tuple[float, float] | None = None
    """x and y in a frame that never jumps, if this one may."""


class Mount(NamedTuple):
    """One transducer, from the vehicle's body frame."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    yaw: float = 0.0


@dataclass(slots=True)
class Ping:
    """One side's echo of one transmission."""

    samples: np.ndarray
    """Near to far, any real dtype. A multi-beam ping is beams x samples, aftmost beam first."""
    time: float = nan
    resolution: float = nan
    """Slant range from one sample to the next."""
    first_range: float = 0.0
    """Slant range of the first sample."""
    altitude: float = nan
    """Of the vehicle. Where it is unknown, the pipeline asks its `Navigation`."""
    pose: Pose | None = None
    """Of the vehicle. Where it is unknown, the pipeline asks its `Navigation`."""
    coding: Coding = Coding.UNKNOWN
    """Where it is unknown, `samples.coding` serves, or else it is estimated from the speckle."""
    mount: Mount | None = None
    """It serves unless `mounting` is set."""


@dataclass(slots=True)
class Contact:
    """An object on the seabed. The box is inclusive and holds highlight and shadow together."""

    id: int
    """Counts from 1 in each pipeline, unless the pipeline was given other `ids`."""
    side: Side
    first_ping: int
    last_ping: int
    first_sample: int
    last_sample: int
    score: float
    kind: str
    """`object` (a highlight and its shadow), `highlight` or `shadow`."""
    time: float = nan
    slant_range: float = nan
    ground_range: float = nan
    length: float = nan
    """Along track."""
    width: float = nan
    """Across track."""
    height: float = nan
    """The greatest that the shadow shows."""
    offset: tuple[float, float, float] = (nan, nan, nan)
    """The object's foot from the sensor, at `time`: forward, left, up."""
    position: tuple[float, float, float] = (nan, nan, nan)
    """The object's foot in the east-north-up frame of the poses."""
    yaw: float = nan
    """The direction of `length` in that frame."""
    variance: float = nan
    """Of the position's x and of its y, from every known source."""
    lat: float = nan
    lon: float = nan
    datum_age: float = nan
    """Seconds since the fix on which `lat` and `lon` rest."""
    in_turn: bool = False
    continues: bool = False
    """A piece of something too long to wait for, such as a pipeline. Another piece follows."""
    resumed: bool = False
    """A flush reported this id already; this is the same object, grown, and replaces that report."""
    terrain: str = ""
    """The CNN's class for the surroundings."""
    height_is_least: bool = False
    """The shadow's end is not seen, so the object may be taller."""
    sonar_variance: float = nan
    """The part of `variance` that is not the navigation's."""
    orientation: float = nan
    """Of its long axis, like `yaw` but from 0 to pi, where the highlight shows one."""
    bearing: float = nan
    """The same in degrees clockwise from true north, from 0 to 180."""
    picture: np.ndarray | None = field(default=None, repr=False, compare=False)
    """The contact and its surroundings as 8-bit grey, at most 256 x 256: pings down, range to the right."""
    picture_span: tuple[float, float] = (nan, nan)
    """The ground that `picture` shows, along track and across."""
    ping_spacing: float = nan
    """From one of its pings to the next."""


@dataclass(slots=True)
class Block:
    """Consecutive rows of one side, labelled. They share one width and range scale."""

    side: Side
    first_ping: int
    labels: np.ndarray
    """Rows x samples, 8-bit values of `Label`."""
    level: np.ndarray
    """Rows x cells, an 8-bit picture with the range gain and beam pattern removed. A cell is `cell_size` samples."""
    cell_labels: np.ndarray
    """`labels` on the grid of `level`: the cheap form for drawing."""
    cell_size: int
    resolution: float
    first_range: float
    times: np.ndarray
    bottom: np.ndarray
    """For each row, the sample of the first seabed return; NaN where there is no bottom lock."""
    altitudes: np.ndarray
    """For each row, the sensor's height above the seabed: from `bottom`, or else from the altimeter."""
    poses: list[Pose | None]
    """For each row, the pose of the sensor (the vehicle's, with the mounting applied)."""
    verdicts: np.ndarray
    """For each row, where a contact could have been made, and if not, why: see `coverage/verdicts.py`."""
    contacts: list[Contact]
    """Those that closed since the block before. Their pings may lie in earlier blocks."""
    unsettled: int = 0
    """How many of the rows up to this block's last may yet be part of a contact."""
    altimeter: float = nan
    """The sensor's height by the altimeter, at about the last row."""

    @property
    def searched(self) -> np.ndarray:
        """For each row, whether it holds seabed in which a contact could have been made."""
        return self.verdicts[:, SHARE] > 0
