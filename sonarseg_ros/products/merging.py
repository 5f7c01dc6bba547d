"""Sightings on deck as objects, by the vehicle's own code."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sonarseg_ros.core.types import Contact
from sonarseg_ros.products.contacts import Record, record
from sonarseg_ros.products.results import Sighting
from sonarseg_ros.survey.objects import Object, Objects


class Merged(NamedTuple):
    object: Object
    sightings: list[Sighting]

    @property
    def best(self) -> Sighting:
        return next(one for one in self.sightings if (one.line, one.contact.id) == self.object.best)

    def numbered(self, number: int) -> "Merged":
        return self._replace(object=self.object._replace(number=number))

    def record(self) -> Record:
        found, seen_in = self.object, "; ".join(f"{one.line} #{one.contact.id}" for one in self.sightings)
        best_score = round(max(one.contact.score for one in self.sightings), 3)
        counts = {"looks": found.looks, "missed": found.missed, "best_score": best_score}
        row = record(found.contact, id=found.number, file=self.best.line, sightings=len(self.sightings))
        return row | {"seen_in": seen_in} | counts


def merge_sightings(
    sightings: Iterable[Sighting], radius: float | None, passes_at: Callable[[Contact], float] = lambda _: 0
) -> list[Merged]:
    """Best first. `sightings` come line by line, each in the order of its pings."""
    objects, sightings, groups = Objects(radius), list(sightings), defaultdict(list)
    for one in sightings:
        objects.add(one.contact, one.line, one.frame or one.line)
    for one in sightings:
        objects.searched(one.line, one.contact.id, passes_at(one.contact))
        groups[objects.of(one.line, one.contact.id).number].append(one)
    return [Merged(found, groups[found.number]) for found in objects]
