"""What a run has found, in the form that the writers take."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from sonarseg_ros.core.types import Contact, Side

if TYPE_CHECKING:  # It brings pyproj, which a vehicle may lack.
    from sonarseg_ros.files.spool import Piece


@dataclass
class Sighting:
    contact: Contact
    line: str
    samples: int
    """In each of its pings."""
    picture: bytes = b""
    """JPEG."""


class Unsearched(NamedTuple):
    side: Side | None
    first_ping: int
    pings: int
    """0 for what is missing from the recording, just before `first_ping`."""
    time: float
    cause: str


@dataclass
class Line:
    """One recording."""

    name: str
    folder: str = ""
    """Within a survey's results."""
    pings: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    unsearched: list[Unsearched] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pieces: list["Piece"] = field(default_factory=list)
    is_complete: bool = True
    """False if an output that was asked for had to be refused."""
    class_names: tuple[str, ...] = ()
