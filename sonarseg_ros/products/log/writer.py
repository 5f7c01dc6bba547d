"""Writes the contact log."""

import os
from collections import OrderedDict
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, BinaryIO

from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.log.records import VERSION, Record, Tie, contact_values, encode
from sonarseg_ros.survey.records import Gap, Spot, Swath

_MOST_UNWRITTEN = 2000


class LogWriter:
    """A `Book` that hands each record to the operating system before it returns, and never raises for the disk's sake.

    While writing fails, `error` says why, and the latest records wait in memory for room. Without a
    directory, nothing is kept.
    """

    def __init__(self, directory: Path | None, node: str, run: int, settings: dict[str, Any]) -> None:
        started = datetime.now(timezone.utc)
        self.path = directory / f"{node}-{started:%Y%m%dT%H%M%SZ}-{run}.jsonl" if directory else None
        self.node, self.frame = node, "odom"
        self.error = ""
        self.lost = 0
        self._file: BinaryIO | None = None
        self._unsynced = False
        about = {"version": VERSION, "node": node, "run": run, "started": started.isoformat(), "will_end": True}
        self._in_hand = encode("run", about | {"settings": settings})  # What is left of the line being written.
        self._unwritten: OrderedDict[tuple[Any, ...], bytes] = OrderedDict()
        self._swaths = 0
        self.write_waiting()

    def add_contact(self, contact: Contact) -> None:
        self.add("contact", contact_values(contact) | {"frame": self.frame}, contact.id)

    def add_terrain(self, contact: Contact) -> None:
        self.add("terrain", {"id": contact.id, "terrain": contact.terrain}, contact.id)

    def add_gap(self, gap: Gap) -> None:
        self.add("gap", asdict(gap), gap.side, gap.first_ping, gap.reason)

    def add_swath(self, swath: Swath) -> None:
        self._swaths += 1
        self.add("swath", swath._asdict() | {"quads": swath.quads.round(2).tolist()}, self._swaths)

    def add_tie(self, tie: Tie) -> None:
        self.add("tie", tie._asdict() | {"datum": tie.datum[:5], "errors": tie.datum[5:]})

    def add_progress(self, side: Side, pings: int, spot: Spot) -> None:
        place = {"x": spot.pose.x, "y": spot.pose.y, "datum": spot.pose.datum, "frame": self.frame} if spot.pose else {}
        self.add("progress", {"side": side, "pings": pings, "time": spot.time} | place, side)

    def add(self, record: str, values: Record, *subject: Any) -> None:
        """A record takes the place of a waiting one on its subject, so that routine ones crowd out no contact."""
        self._unwritten[(record, *subject)] = encode(record, values)
        if len(self._unwritten) > _MOST_UNWRITTEN:
            # Swaths go first, so that none claims ground whose contact was lost.
            oldest = next((key for key in self._unwritten if key[0] == "swath"), next(iter(self._unwritten)))
            del self._unwritten[oldest]
            self.lost += 1
        self.write_waiting()

    def write_waiting(self) -> None:
        if not self.path:
            self._unwritten.clear()
            return
        try:
            if not self._file:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.path.open("xb", buffering=0)
            while self._in_hand or self._unwritten:
                self._in_hand = self._in_hand or self._unwritten.popitem(last=False)[1]
                self._in_hand = self._in_hand[self._file.write(self._in_hand) :]
                self._unsynced = True
            self.error = ""
        except OSError as error:
            self.error = f"cannot write {self.path}: {error.strerror}"

    def sync(self) -> None:
        """Put what was written on the disk itself, against a loss of power. Slow, so for another thread to call."""
        if self._file and self._unsynced:
            self._unsynced = False
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                self.error = f"cannot save {self.path}: {error.strerror}"

    def close(self) -> None:
        self.add("end", {})
        self.sync()
        if self._file:
            self._file.close()
