"""The vehicle's contact log: JSON Lines, one file a run, readable wherever it was cut off.

docs/vehicle.md lists the records. Kinds and keys may be added within a version, so a reader passes over those that it
does not know. Unknown numbers are null.
"""

import json
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import chain
from math import isfinite, nan
from pathlib import Path
from typing import Any, NamedTuple, get_args

import cv2
import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Contact, Pose, Side
from sonarseg_ros.products.pictures import jpeg, small_picture
from sonarseg_ros.survey.records import Findings, Gap, Spot, Swath

VERSION = 1
Record = dict[str, Any]
_LONGEST_HEADER = 1 << 20


class Tie(NamedTuple):
    """Where the odometry was at `time`, and the fields of the `Datum` that tied it to WGS 84."""

    time: float
    frame: str
    x: float
    y: float
    datum: tuple[float, ...]


class Cleared(NamedTuple):
    """How many of each there were when the list was last cleared."""

    contacts: int
    swaths: int
    objects: int


@dataclass
class ContactLog(Findings):
    skipped_lines: int = 0
    unknown_kinds: Counter[str] = field(default_factory=Counter)
    place: Tie | None = None
    """Where the search had last got with a pose. It has no datum."""
    tie: Tie | None = None
    follows: str = ""
    """The name of the log whose dive this run carried on."""
    was_cut_off: bool = False
    run: int = 0
    settings: Record = field(default_factory=dict)
    changes: Record = field(default_factory=dict)
    """Those that it started with, and those that were set while it ran."""
    cleared: Cleared | None = None
    packets: int = 0
    """The modem's counter."""

    def unfinished(self) -> Iterator[Gap]:
        """What the run had in hand when it was killed, or has now."""
        for side, (pings, spot) in self.progress.items() if self.was_cut_off else ():
            yield Gap(side, pings, pings - 1, spot.time, nan, "unfinished", start_place=spot.place())

    def take(self, record: Record) -> None:
        kind = record["record"]
        if kind == "contact":
            if (contact := _contact(record)).id in self._contacts and not contact.resumed:
                raise ValueError  # Its id was altered, and it must not take the place of another.
            self.add_contact(contact)
        elif kind == "terrain":
            self._contacts[record["id"]].terrain = _typed(record["terrain"], str)
        elif kind == "gap":
            self.add_gap(_instance(Gap, record))
        elif kind == "swath":
            quads, epoch = np.array(record["quads"], float).reshape(-1, 9), _typed(record["epoch"], float)
            self.add_swath(Swath(Side(record["side"]), quads, _datum(record), epoch))
        elif kind == "progress":
            time, x, y = (_typed(record.get(name), float) for name in ("time", "x", "y"))
            spot = Spot(time, Pose(x, y, datum=_datum(record)) if isfinite(x + y) else None)
            self.add_progress(Side(record["side"]), _typed(record["pings"], int), spot)
            self.place = Tie(time, _typed(record.get("frame", ""), str), x, y, ()) if spot.pose else self.place
        elif kind == "tie":
            record["datum"] += record.get("errors", [])
            self.tie = Tie(*(_typed(record[name], its_type) for name, its_type in Tie.__annotations__.items()))
        elif kind == "follows":
            self.follows = Path(record["log"]).name
        elif kind == "parameters":
            self.changes |= _typed(record["values"], dict)
        elif kind == "clear":
            self.cleared = Cleared(len(self._contacts), len(self.swaths), _typed(record["objects"], int))
        elif kind == "packet":
            self.packets = _typed(record["counter"], int)
        elif kind == "run":
            self.run, self.settings = _typed(record["run"], int), _typed(record["settings"], dict)
            self.was_cut_off = bool(record.get("will_end"))
        elif kind == "end":
            self.was_cut_off = False
        else:
            self.unknown_kinds[str(kind)] += 1

    def take_lines(self, lines: Iterable[bytes]) -> None:
        for line in filter(bytes.strip, lines):
            try:
                self.take(json.loads(line))
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                self.skipped_lines += 1


def _to_json(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_to_json(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value


def encode(record: str, values: Record) -> bytes:
    return json.dumps({"record": record} | {name: _to_json(value) for name, value in values.items()}).encode() + b"\n"


def contact_values(contact: Contact) -> Record:
    values = {item.name: getattr(contact, item.name) for item in fields(contact)}
    picture = small_picture(contact)
    return values | {"picture": "" if picture is None else b64encode(jpeg(picture, 85)).decode()}


def _typed(value: Any, kind: Any) -> Any:
    """The value of a field of this type, or a `TypeError`."""
    if parts := get_args(kind):
        if not isinstance(value, list) or (... not in parts and len(value) != len(parts)):
            raise TypeError
        return tuple(_typed(item, float) for item in value)
    if kind is float and not isinstance(value, str):
        return nan if value is None else float(value)
    if not isinstance(value, kind):
        raise TypeError
    return value


def _instance(kind: Any, record: Record) -> Any:
    given = (item for item in fields(kind) if item.name in record and item.name not in ("side", "picture"))
    return kind(side=Side(record["side"]), **{item.name: _typed(record[item.name], item.type) for item in given})


def _datum(record: Record) -> Datum | None:
    return Datum(*_typed(record["datum"], tuple[float, ...])) if record.get("datum") else None


def _contact(record: Record) -> Contact:
    data = np.frombuffer(b64decode(record.get("picture", "")), np.uint8)
    contact: Contact = _instance(Contact, record)
    contact.picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if len(data) else None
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
    with Path(path).open("rb") as file:
        _check_header(header := file.readline(_LONGEST_HEADER))
        (log := ContactLog()).take_lines(chain([header], file))
    return log
