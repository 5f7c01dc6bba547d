"""Hold labels and contacts against the truth of a simulated survey."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import hypot, inf, isnan, nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.types import Contact, Label, Side
from sonarseg_ros.products.review import Box
from sonarseg_ros.simulation.survey import Scenario, Sighting, Survey

CLASSES = (Label.SEABED, Label.HIGHLIGHT, Label.SHADOW)
LARGEST_BOX = 8
"""A contact whose box is more than this many times the object's has not singled it out."""


class Hit(NamedTuple):
    scenario: Scenario
    sighting: Sighting
    contact: Contact

    @property
    def position_error(self) -> float:
        return hypot(self.contact.position[0] - self.sighting.x, self.contact.position[1] - self.sighting.y)

    @property
    def height_error(self) -> float:
        return abs(self.contact.height / self.sighting.height - 1)


class Miss(NamedTuple):
    scenario: Scenario
    sighting: Sighting


class FalseContact(NamedTuple):
    scenario: Scenario
    contact: Contact
    on_object: bool
    """It lies on an object, but as a second contact or in far too large a box."""


def confusion(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts of true value (rows) by given label (columns)."""
    return np.bincount((truth.astype(np.uint16) * 256 + labels).ravel(), minlength=256 * 256).reshape(256, 256)


def iou(counts: np.ndarray, row: int, column: int) -> float:
    return float(counts[row, column] / max(counts[row].sum() + counts[:, column].sum() - counts[row, column], 1))


def class_ious(counts: np.ndarray) -> dict[str, float]:
    """The IoU of seabed, highlight and shadow, and their mean."""
    ious = {f"{label.name.lower()}_iou": iou(counts, label, label) for label in CLASSES}
    return {"miou": float(np.mean(list(ious.values()))), **ious}


def _median_error(errors: list[float]) -> float:
    """An unknown counts as the worst error, so that leaving hard cases empty gains nothing."""
    return float(np.median([inf if isnan(error) else error for error in errors])) if errors else nan


@dataclass
class Score:
    """Hits and misses are among whole objects on straight legs. False contacts count everywhere."""

    hits: list[Hit] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    false_contacts: list[FalseContact] = field(default_factory=list)
    contacts: int = 0
    counts: np.ndarray = field(default_factory=lambda: np.zeros((256, 256), np.int64))

    def __add__(self, other: "Score") -> "Score":
        return Score(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def figures(self) -> dict[str, float]:
        objects = len(self.hits) + len(self.misses)
        return {
            "objects": objects,
            "recall": len(self.hits) / objects if objects else nan,
            "false_contacts": len(self.false_contacts),
            "false_share": len(self.false_contacts) / max(self.contacts, 1),
            **class_ious(self.counts),
            "position_error": _median_error([hit.position_error for hit in self.hits]),
            "height_error": _median_error([hit.height_error for hit in self.hits]),
        }


def total(scores: Iterable[Score]) -> Score:
    return sum(scores, Score())


def _shared_area(a: Contact | Sighting, b: Contact | Sighting) -> int:
    return Box.of(a).shared(Box.of(b))


def _agreement(contact: Contact, sighting: Sighting) -> float:
    """The IoU of their boxes, or 0 if the contact's is far too large."""
    given, true = _shared_area(contact, contact), _shared_area(sighting, sighting)
    shared = _shared_area(contact, sighting)
    return shared / (given + true - shared) if given <= LARGEST_BOX * true or not sighting.whole else 0.0


def score_side(survey: Survey, side: Side, labels: np.ndarray, contacts: Sequence[Contact]) -> Score:
    """Each object takes the one contact that fits it best; a pipeline takes all its pieces. The rest are false."""
    score = Score(contacts=len(contacts), counts=confusion(survey.labels[side], labels))
    sightings = [sighting for sighting in survey.objects if sighting.side is side]
    unclaimed = list(contacts)
    for sighting in sorted(sightings, key=lambda sighting: sighting.body.kind == "pipeline"):
        fitting = [contact for contact in unclaimed if _agreement(contact, sighting)]
        fitting.sort(key=lambda contact: _agreement(contact, sighting), reverse=True)
        for contact in fitting if sighting.body.kind == "pipeline" else fitting[:1]:
            unclaimed.remove(contact)
        if sighting.whole and not sighting.in_turn:
            if fitting:
                score.hits.append(Hit(survey.scenario, sighting, fitting[0]))
            else:
                score.misses.append(Miss(survey.scenario, sighting))
    for contact in unclaimed:
        on_object = any(_shared_area(contact, sighting) for sighting in sightings)
        score.false_contacts.append(FalseContact(survey.scenario, contact, on_object))
    return score
