"""What a run has found, in the form that the writers take."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sonarseg_ros.core.types import Contact
from sonarseg_ros.survey.records import Gap, Swath

if TYPE_CHECKING:  # They bring libraries that a vehicle may lack.
    from sonarseg_ros.products.report.chart import Chart
    from sonarseg_ros.products.spool import Piece
    from sonarseg_ros.products.strips import Strip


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
    """One recording, or one log."""

    name: str
    path: Path
    folder: str = ""
    """Within a survey's results."""
    fingerprint: str = ""
    checksum: str = ""
    """Of its first pings, and of them all."""
    pings: int = 0
    cells: int = 0
    """The most in a ping's picture."""
    strips: list["Strip"] = field(default_factory=list)
    chart: "Chart | None" = None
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
