"""`review.json`: what a person made of the contacts. The report writes it, and docs/review.md has the format."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from sonarseg_ros.core.types import Side

NAME, VERSION = "review.json", 1
VERDICTS = "confirmed", "rejected", "added"
EDGES = "first_ping", "last_ping", "first_sample", "last_sample"
_MOST_BYTES = 100 << 20


class ReviewError(ValueError):
    """A review that cannot be read, or that does not fit its recordings."""


class Box(NamedTuple):
    """Inclusive, as in `contacts.csv`."""

    first_ping: int
    last_ping: int
    first_sample: int
    last_sample: int

    @classmethod
    def of(cls, contact: Any) -> "Box":
        return cls(*(getattr(contact, edge) for edge in EDGES))

    @property
    def area(self) -> int:
        return self.shared(self)

    def shared(self, other: "Box") -> int:
        pings, samples = (min(self[at + 1], other[at + 1]) + 1 - max(self[at], other[at]) for at in (0, 2))
        return max(pings, 0) * max(samples, 0)

    def later(self, pings: int) -> "Box":
        return self._replace(first_ping=self.first_ping + pings, last_ping=self.last_ping + pings)


class Mark(NamedTuple):
    number: int
    """Its place in the file, from 1."""
    verdict: str
    file: str
    side: Side
    box: Box
    recording: str
    """The fingerprint of the pings on which it was made, if it says."""

    @property
    def is_true(self) -> bool:
        return self.verdict != "rejected"


def read_review(path: Path) -> dict[str, Any]:
    """The whole file, with its marks checked and spelt in one way. Keys that are not known are kept."""
    if path.stat().st_size > _MOST_BYTES:
        raise ReviewError(f"{path} is larger than the limit of {_MOST_BYTES >> 20} MB")
    try:
        review = json.loads(path.read_bytes(), parse_constant=lambda _: None)  # pandas writes NaN for an empty cell.
        if not (isinstance(review, dict) and isinstance(review.get("marks"), list)):
            raise ValueError('it has no list of "marks"')
        if str(review.get("version")) not in (str(VERSION), str(float(VERSION))):
            raise ValueError(f"its version is {review.get('version')!r}, and this release reads {VERSION}")
        review["version"] = VERSION
        json.dumps(review, allow_nan=False)  # Such as 1e999, which no page could be given.
        for key, verdicts in ("marks", VERDICTS), ("notes", ("",)):
            review[key] = [_checked(mark, number, verdicts) for number, mark in enumerate(review.get(key) or [], 1)]
    except (ValueError, TypeError, RecursionError) as error:
        raise ReviewError(f"{path} cannot be read as a review: {error}") from None
    return review


def read_marks(path: Path) -> list[Mark]:
    return [
        Mark(
            number,
            mark["verdict"],
            mark["file"],
            Side(mark["side"]),
            Box(*(mark[edge] for edge in EDGES)),
            str(mark.get("recording") or ""),
        )
        for number, mark in enumerate(read_review(path)["marks"], 1)
    ]


def _checked(mark: Any, number: int, verdicts: tuple[str, ...]) -> dict[str, Any]:
    if not (isinstance(mark, dict) and isinstance(mark.get("file"), str)):
        raise ValueError(f'mark {number} names no "file"')
    for key, choices in ("verdict", verdicts), ("side", tuple(side.value for side in Side)):
        mark[key] = str(mark.get(key) or "").strip().lower()
        if mark[key] not in choices:
            raise ValueError(f'the {key} of mark {number} is "{mark[key]}", not one of {", ".join(choices)}')
    for edge in EDGES:
        try:  # A script that copies from contacts.csv leaves them as text.
            value = float(mark.get(edge, ""))
        except (ValueError, TypeError):
            value = -1
        if not (value >= 0 and value.is_integer()):
            raise ValueError(f"the {edge} of mark {number} is {mark.get(edge)!r}, not a whole number from 0 up")
        mark[edge] = int(value)
    if mark["first_ping"] > mark["last_ping"] or mark["first_sample"] > mark["last_sample"]:
        raise ValueError(f"the box of mark {number} ends before it begins")
    return mark
