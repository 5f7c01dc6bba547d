"""Sightings gathered into objects, and those kept in order of rank. The node and the deck both use this."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import exp
from typing import NamedTuple

from sonarseg_ros.core.settings import Group, setting
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.survey import looks as judge
from sonarseg_ros.survey.looks import Look

_MISSED = 2.0
"""Log odds lost for a pass that searched the place in vain. About one pass in seven misses a real object."""
_MOST_DISPLACED, _MOST_LOOKS = 3, 64
_CELL = 32.0
Name = tuple[Hashable, int]
"""A sighting's source and id."""


@dataclass(frozen=True)
class Limits(Group):
    min_length: float = setting(
        0.0, "Shorter objects are left out of the list.", unit="m", limits=(0.0, 1e4), live=True
    )
    max_length: float = setting(0.0, "So are longer ones. 0 is no limit.", unit="m", limits=(0.0, 1e4), live=True)
    min_height: float = setting(0.0, "So are those known to be lower.", unit="m", limits=(0.0, 1e3), live=True)
    max_height: float = setting(0.0, "So are taller ones. 0 is no limit.", unit="m", limits=(0.0, 1e3), live=True)

    def admit(self, contact: Contact) -> bool:
        """What was not measured passes, and so does a length that was measured only in a turn."""
        length = 0 if contact.in_turn else judge.extent(contact)
        too_small = 0 < length < self.min_length or (contact.height < self.min_height and not contact.height_is_least)
        return not (too_small or 0 < self.max_length < length or 0 < self.max_height < contact.height)


class Object(NamedTuple):
    number: int
    """Counts from 1 in the order of discovery."""
    contact: Contact
    """Its best sighting, but with the id of its first, and the score, position, error and height of them all."""
    frame: Hashable
    log_odds: float
    looks: int
    missed: int
    """Passes that saw it, and those that searched its place and did not."""
    best: Name


class _Group:
    def __init__(self, number: int, look: Look) -> None:
        self.number, self.id, self.looks, self.searches = number, look.contact.id, [look], 0.0
        self.whole = look
        self.cells: list[tuple[Hashable, ...]] = []
        self.object: Object | None = None


class Objects:
    """With a `radius` in metres, that alone decides whether sightings on different passes are of one object."""

    def __init__(self, radius: float | None = None, counted: int = 0) -> None:
        self.counted = counted
        self.changes = 0
        self._radius, self._cell = radius, max(_CELL, radius or 0)
        self._groups: dict[Name, _Group] = {}
        self._cells: dict[tuple[Hashable, ...], list[_Group]] = defaultdict(list)
        self._ranking: list[tuple[float, int, Object]] = []
        self._pieces: dict[tuple[Hashable, Side], list[Contact]] = defaultdict(list)
        self._first_pieces: dict[Name, Name] = {}

    def __len__(self) -> int:
        return len(self._ranking)

    def __iter__(self) -> Iterator[Object]:
        """Best first."""
        return (entry[2] for entry in self._ranking)

    def of(self, source: Hashable, id: int) -> Object:
        found = self._group_of((source, id)).object
        assert found
        return found

    def add(self, contact: Contact, source: Hashable, frame: Hashable) -> None:
        """Each source's come in the order of their pings. One whose id is known replaces the earlier."""
        name, look = (source, contact.id), Look.of(contact, source, frame)
        pieces = self._pieces[source, contact.side]
        if name in self._groups:
            self._swap(self._groups[name], name, look)
        elif piece := next((piece for piece in pieces if judge.carries_on(piece, contact)), None):
            pieces[:] = [other for other in pieces if other is not piece]
            first = self._first_pieces[name] = self._first_pieces.get((source, piece.id), (source, piece.id))
            group = self._groups[first]
            self._swap(group, first, judge.joined(next(one for one in group.looks if _name(one) == first), look))
        elif name not in self._first_pieces:
            self._place(look, _MOST_DISPLACED)
        if contact.continues:
            pieces[:] = [*pieces[-15:], contact]

    def searched(self, source: Hashable, id: int, passes: float) -> None:
        """This many passes have searched the place of that sighting."""
        group = self._group_of((source, id))
        if passes > group.searches:
            group.searches = passes
            self._rank(group)

    def refresh(self, source: Hashable, id: int) -> None:
        """That sighting, if it is known, has been altered."""
        if group := self._groups.get((source, id)):
            self._enter(group, group.looks[-1])

    def _group_of(self, name: Name) -> _Group:
        return self._groups[self._first_pieces.get(name, name)]

    def _mismatch(self, a: Look, b: Look) -> float:
        if self._radius is None:
            return judge.mismatch(a, b)
        return judge.distance(a, b) / self._radius if self._radius else 2.0

    def _place(self, look: Look, may_displace: int) -> None:
        near = {group.number: group for cell in self._cells_of(look, True) for group in self._cells.get(cell, ())}
        for mismatch, number in sorted((self._mismatch(group.whole, look), number) for number, group in near.items()):
            group = near[number]
            if mismatch > 1:
                break
            rivals = [other for other in group.looks[-_MOST_LOOKS:] if judge.are_neighbours(other, look)]
            if not rivals:
                group.looks.append(look)
                return self._enter(group, look)
            # Of two neighbours the one that fits the earlier passes better belongs, and the other looks again.
            earlier = [other for other in group.looks[-_MOST_LOOKS:] if not judge.same_pass(other, look)]
            if may_displace and earlier and len(rivals) == 1 and rivals[0].contact.id != group.id:
                whole = judge.fused(earlier)
                if self._mismatch(whole, look) < self._mismatch(whole, rivals[0]):
                    self._swap(group, _name(rivals[0]), look)
                    return self._place(rivals[0], may_displace - 1)
        self.counted += 1
        self._enter(_Group(self.counted, look), look)

    def _swap(self, group: _Group, old: Name, look: Look) -> None:
        group.looks = [look if _name(other) == old else other for other in group.looks]
        self._enter(group, look)

    def _enter(self, group: _Group, look: Look) -> None:
        self._groups[_name(look)] = group
        for cell in group.cells:
            self._cells[cell].remove(group)
        group.whole = judge.fused(group.looks[-_MOST_LOOKS:])
        group.cells = list(self._cells_of(group.whole, False))
        for cell in group.cells:
            self._cells[cell].append(group)
        self._rank(group)

    def _rank(self, group: _Group) -> None:
        if old := group.object:
            del self._ranking[bisect_left(self._ranking, (-old.log_odds, old.number))]
        odds, whole = judge.passes(group.looks), group.whole
        missed = max(group.searches - len(odds), 0)
        log_odds = judge.evidence(odds) - _MISSED * missed
        contact = replace(whole.contact, id=group.id, score=1 / (1 + exp(-log_odds)), picture=None)
        best = _name(judge.best_of(group.looks[-_MOST_LOOKS:]))
        group.object = Object(group.number, contact, whole.frame, log_odds, len(odds), round(missed), best)
        insort(self._ranking, (-log_odds, group.number, group.object))
        self.changes += 1

    def _cells_of(self, look: Look, with_neighbours: bool) -> Iterator[tuple[Hashable, ...]]:
        """Large things, whose middles may lie far apart, share a coarser grid as well."""
        steps = (-1, 0, 1) if with_neighbours else (0,)
        for size in [self._cell] + [16 * self._cell] * (judge.extent(look.contact) > 2 * (_CELL - judge.FARTHEST)):
            for frame, point in look.points.items():
                yield from product([frame], [size], *([int(axis // size) + step for step in steps] for axis in point))


def _name(look: Look) -> Name:
    return look.source, look.contact.id
