"""The vehicle's contact log: JSON Lines, one file a run, readable wherever it was cut off.

Each line is an object whose `record` is `run` (first, with the format's `version`), `contact`, `terrain`, `gap`,
`tie` or `progress`. A later line about the same contact or gap replaces the earlier one. Unknown numbers are null.
"""

import json
import os
from base64 import b64decode, b64encode
from collections import OrderedDict
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timezone
from heapq import nlargest
from math import isfinite, nan
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np

from sonarseg_ros.core.types import Contact, Side

VERSION = 1
_PICTURE_SIZE = 128
_MOST_UNWRITTEN = 2000
_TAIL_BYTES = 1 << 20
_LOGS_RECALLED = 8


@dataclass
class Gap:
    """A stretch that was not searched. Where its pings have no rows, `last_ping` is `first_ping` - 1."""

    side: Side
    first_ping: int
    last_ping: int
    start: float
    end: float
    reason: str


class Tie(NamedTuple):
    """Where the odometry was at `time`, and the fields of the `Datum` that tied it to WGS 84."""

    time: float
    frame: str
    x: float
    y: float
    datum: tuple[float, ...]


@dataclass
class ContactLog:
    contacts: list[Contact]
    gaps: list[Gap]
    skipped_lines: int


def _to_json(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_to_json(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value


def _from_json(value: Any) -> Any:
    return tuple(map(_from_json, value)) if isinstance(value, list) else nan if value is None else value


def _line(record: str, values: dict[str, Any]) -> bytes:
    return json.dumps({"record": record} | {name: _to_json(value) for name, value in values.items()}).encode() + b"\n"


def _jpeg_text(picture: np.ndarray) -> str:
    if (scale := _PICTURE_SIZE / max(picture.shape)) < 1:
        size = [max(round(length * scale), 1) for length in picture.shape[::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return b64encode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()).decode()


class LogWriter:
    """Hands each record to the operating system before it returns, and never raises for the disk's sake.

    While writing fails, `error` says why, and the latest records wait in memory for room. Without a
    directory, nothing is kept.
    """

    def __init__(self, directory: Path | None, node: str, run: int, settings: dict[str, Any]) -> None:
        started = datetime.now(timezone.utc)
        self.path = directory / f"{node}-{started:%Y%m%dT%H%M%SZ}-{run}.jsonl" if directory else None
        self.error = ""
        self.lost = 0
        self.previous_time = _last_record(directory, node, "progress").get("time", nan)
        """How far this node's previous log got."""
        tie = _last_record(directory, node, "tie")
        self.previous_tie = Tie(*map(tie.__getitem__, Tie._fields)) if tie.keys() >= set(Tie._fields) else None
        self._file: BinaryIO | None = None
        self._unsynced = False
        about = {"version": VERSION, "node": node, "run": run, "started": started.isoformat(), "settings": settings}
        self._in_hand = _line("run", about)  # What is left of the line that is being written.
        self._unwritten: OrderedDict[tuple[Any, ...], bytes] = OrderedDict()
        self.write_waiting()

    def add_contact(self, contact: Contact, frame: str) -> None:
        values = {item.name: getattr(contact, item.name) for item in fields(contact)}
        values["picture"] = "" if contact.picture is None or not contact.picture.size else _jpeg_text(contact.picture)
        self._add("contact", values | {"frame": frame}, contact.id)

    def add_terrain(self, contact: Contact) -> None:
        self._add("terrain", {"id": contact.id, "terrain": contact.terrain}, contact.id)

    def add_gap(self, gap: Gap) -> None:
        self._add("gap", asdict(gap), gap.side, gap.first_ping, gap.reason)

    def add_tie(self, tie: Tie) -> None:
        self._add("tie", tie._asdict())

    def add_progress(self, side: Side, pings: int, time: float) -> None:
        self._add("progress", {"side": side, "pings": pings, "time": time}, side)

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
        self.write_waiting()
        self.sync()
        if self._file:
            self._file.close()

    def _add(self, record: str, values: dict[str, Any], *subject: Any) -> None:
        """A record takes the place of a waiting one on its subject, so that routine ones crowd out no contact."""
        self._unwritten[(record, *subject)] = _line(record, values)
        if len(self._unwritten) > _MOST_UNWRITTEN:
            self._unwritten.popitem(last=False)
            self.lost += 1
        self.write_waiting()


def _last_record(directory: Path | None, node: str, record: str) -> dict[str, Any]:
    """The last record of this kind in the node's latest logs, or nothing. A run may die before it writes one."""
    logs = directory.glob(f"{node}-*.jsonl") if directory else []
    start = _line(record, {}).removesuffix(b"}\n")
    with suppress(OSError, ValueError):
        for path in nlargest(_LOGS_RECALLED, logs, key=os.path.getmtime):
            with path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                for line in reversed(file.readlines()):
                    if line.startswith(start) and line.endswith(b"}\n"):
                        return {name: _from_json(value) for name, value in json.loads(line).items()}
    return {}


def _instance(kind: Any, record: dict[str, Any]) -> Any:
    values = {item.name: _from_json(record[item.name]) for item in fields(kind) if item.name in record}
    return kind(**values | {"side": Side(record["side"])})


def _contact(record: dict[str, Any]) -> Contact:
    jpeg = np.frombuffer(b64decode(record.pop("picture", "")), np.uint8)
    contact: Contact = _instance(Contact, record)
    contact.picture = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE) if len(jpeg) else None
    return contact


def _check_header(line: bytes) -> None:
    try:
        header = json.loads(line)
        version = int({"run": header["version"]}[header["record"]])
    except (ValueError, KeyError, TypeError):
        raise ValueError("it is no contact log: its first line is not a `run` record") from None
    if version > VERSION:
        raise ValueError(f"the log has format version {version}, and this release reads up to {VERSION}")


def read_log(path: str | Path) -> ContactLog:
    """Every intact record. Damaged lines, such as one cut by a loss of power, are counted and skipped."""
    contacts: dict[int, Contact] = {}
    gaps: dict[tuple[Side, int, str], Gap] = {}
    skipped = 0
    with Path(path).open("rb") as file:
        _check_header(file.readline(_TAIL_BYTES))
        for line in filter(bytes.strip, file):
            try:
                record = json.loads(line)
                if record["record"] == "contact":
                    contacts[record["id"]] = _contact(record)
                elif record["record"] == "terrain":
                    contacts[record["id"]].terrain = record["terrain"]
                elif record["record"] == "gap":
                    gap = _instance(Gap, record)
                    gaps[gap.side, gap.first_ping, gap.reason] = gap
            except (ValueError, KeyError, TypeError):
                skipped += 1
    return ContactLog(list(contacts.values()), list(gaps.values()), skipped)
