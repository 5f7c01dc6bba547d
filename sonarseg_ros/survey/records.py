"""What a line leaves on record beside its contacts, and the book that takes it."""

from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple, Protocol

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Contact, Pose, Side


class Spot(NamedTuple):
    """A moment on the track."""

    time: float = nan
    pose: Pose | None = None
    odometer: float = nan

    def place(self) -> tuple[float, float, float, float]:
        """x, y, latitude and longitude."""
        x, y, datum = (self.pose.x, self.pose.y, self.pose.datum) if self.pose else (nan, nan, None)
        lat, lon = datum.to_wgs84(x, y) if datum else (nan, nan)
        return x, y, float(lat), float(lon)


@dataclass
class Gap:
    """A stretch that was not searched. Where its pings have no rows, `last_ping` is `first_ping` - 1."""

    side: Side | None
    """None for both."""
    first_ping: int
    last_ping: int
    start: float
    end: float
    reason: str
    length: float = nan
    start_place: tuple[float, ...] = (nan,) * 4
    end_place: tuple[float, ...] = (nan,) * 4
    """Of the vehicle, as `Spot.place` gives it."""
    share: float = 0.0
    """Of the swath that was searched all the same."""
    missed: int = 0
    """About how many pings are missing."""


class Swath(NamedTuple):
    """Ground that was searched, and whose contacts are on record."""

    side: Side
    quads: np.ndarray
    """A row has the time, and then x and y of four corners in order."""
    datum: Datum | None
    epoch: float = nan
    """When the odometry last restarted, if it has. Only swaths of one epoch share a frame."""


class Book(Protocol):
    """A later entry on the same contact, or on a gap of the same side, first ping and reason, replaces the earlier."""

    def add_contact(self, contact: Contact) -> None: ...

    def add_terrain(self, contact: Contact) -> None: ...

    def add_gap(self, gap: Gap) -> None: ...

    def add_swath(self, swath: Swath) -> None: ...

    def add_progress(self, side: Side, pings: int, spot: Spot) -> None: ...


@dataclass
class Findings:
    """A book in memory."""

    swaths: list[Swath] = field(default_factory=list)
    progress: dict[Side, tuple[int, Spot]] = field(default_factory=dict)
    _contacts: dict[int, Contact] = field(default_factory=dict)
    _gaps: dict[tuple[Side | None, int, str], Gap] = field(default_factory=dict)

    @property
    def contacts(self) -> list[Contact]:
        return list(self._contacts.values())

    @property
    def gaps(self) -> list[Gap]:
        """But for those that were taken back, which have a share of 1."""
        return [gap for gap in self._gaps.values() if gap.share < 1]

    def add_contact(self, contact: Contact) -> None:
        self._contacts[contact.id] = contact

    def add_terrain(self, contact: Contact) -> None:
        self._contacts[contact.id].terrain = contact.terrain

    def add_gap(self, gap: Gap) -> None:
        self._gaps[gap.side, gap.first_ping, gap.reason] = gap

    def add_swath(self, swath: Swath) -> None:
        self.swaths.append(swath)

    def add_progress(self, side: Side, pings: int, spot: Spot) -> None:
        self.progress[side] = pings, spot
