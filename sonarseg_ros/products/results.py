"""What a run has found, in the form that the writers take."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sonarseg_ros.core.types import Contact
from sonarseg_ros.survey.records import Gap, Swath

if TYPE_CHECKING:  # It brings pyproj, which a vehicle may lack.
    from sonarseg_ros.products.spool import Piece


@dataclass
class Sighting:
    contact: Contact
    line: str
    samples: int
    """In each of its pings."""
    picture: bytes = b""
    """JPEG."""
    frame: str = ""
    """Names the odometry, if other lines share it."""


@dataclass
class LineResults:
    """One recording."""

    name: str
    folder: str = ""
    """Within a survey's results."""
    pings: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    swaths: list[Swath] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pieces: list["Piece"] = field(default_factory=list)
    area: float = 0.0
    """Square metres searched."""
    is_complete: bool = True
    """False if an output that was asked for had to be refused."""
    class_names: tuple[str, ...] = ()
