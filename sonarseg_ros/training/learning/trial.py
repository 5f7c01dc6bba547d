"""How a detector does on ground whose objects are known."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.products.review import Box
from sonarseg_ros.simulation.survey import Scenario, Survey, simulate
from sonarseg_ros.training.learning.windows import Window
from sonarseg_ros.whole_image import segment

_SURVEYS = 8
_CHANCE = 0.03
"""The share of many objects that may be lost, unless they were held back: some lie at the very cut."""


@dataclass(frozen=True)
class Tally:
    objects: int = 0
    found: int = 0
    rejected: int = 0
    repeated: int = 0
    """Rejected contacts that were made again."""
    unreviewed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Trial(NamedTuple):
    held_back: Tally
    learnt: Tally
    simulated: Tally


def _finds(contact: Box, mark: Box) -> bool:
    """People draw loosely, but a contact that is vastly the larger is of something else."""
    return contact.shared(mark) >= 0.3 * min(contact.area, mark.area) and contact.area <= 8 * mark.area + 400


def tally_window(window: Window, blocks: Sequence[Block]) -> Tally:
    contacts = [Box.of(contact).later(window.pings.start) for block in blocks for contact in block.contacts]
    true = [any(_finds(one, mark.box) for one in contacts) for mark in window.marks if mark.is_true]
    false = [any(one.shared(mark.box) for one in contacts) for mark in window.marks if not mark.is_true]
    known = [mark.box for mark in window.recording.marks if mark.side is window.side]
    unreviewed = sum(not any(map(one.shared, known)) for one in contacts)
    return Tally(len(true), sum(true), len(false), sum(false), unreviewed)


@cache
def _surveys() -> list[Survey]:
    scenario = Scenario(pings=800, samples=640, range_m=25, objects=16)
    return [simulate(replace(scenario, seed=seed, wreck=seed % 2 == 0)) for seed in range(_SURVEYS)]


def tally_simulated(detector: str) -> Tally:
    """On plain objects and wrecks, which no review should make a detector forget."""
    config, found = Config().updated({"detection.model": detector}), []
    for survey, side in product(_surveys(), Side):
        contacts = [Box.of(one) for one in segment(survey.samples[side], config=config).contacts]
        truths = (Box.of(one) for one in survey.objects if one.side is side and one.whole)
        found += [any(_finds(one, truth) for one in contacts) for truth in truths]
    return Tally(len(found), sum(found))


def _has_lost(before: Tally, after: Tally) -> bool:
    return after.found < before.found - _CHANCE * before.objects


def harm(before: Trial, after: Trial) -> str:
    """How a detector has become worse, if it has."""
    old, new = before.held_back, after.held_back
    if new.found < old.found or _has_lost(before.learnt, after.learnt):
        return "it finds fewer of the confirmed objects"
    if new.repeated > old.repeated:
        return "it makes more of the rejected contacts"
    # They may be real, so a few more are no harm where it has learnt to find more.
    if new.repeated + new.unreviewed > old.repeated + old.unreviewed + 2 * (new.found - old.found):
        return "it makes more contacts, and finds too few more objects for them"
    if _has_lost(before.simulated, after.simulated):
        return "it has forgotten plain objects that it knew"
    return ""
