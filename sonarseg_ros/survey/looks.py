"""Sightings as looks at an object: whether two can be of one thing, and what several say together."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import atan2, cos, degrees, dist, exp, hypot, inf, isfinite, log, nan, pi, radians, sin, sqrt
from typing import NamedTuple

from sonarseg_ros.core.types import Contact

Point = tuple[float, ...]
EARTH = "earth"
"""Stands beside the names of odometry frames."""
FARTHEST = 25.0
"""Metres. Beyond this even the nearest match is a guess, and a wrong one would hide an object."""
_EARTH_RADIUS = 6_371_000.0
_GATE = 13.8
"""Of squared standard deviations: a true pair lies beyond it once in a thousand."""
_UNSHARED, _IN_A_TURN = 1.0, 1.5
"""Metres that the navigation may wander between any two passes, and that a turn may move a sighting."""
_SIZE_SCATTER = 0.5
"""Of the logarithm of a size plus one metre, from one aspect to another."""
_PASS_SECONDS, _PASS_PINGS, _FASTEST_ROWS = 20.0, 100, 400
_SURE = 9.0
_SEEN_AGAIN = 1.0
"""Log odds for lying just where something was seen before, which fish and interference seldom do."""


class Look(NamedTuple):
    contact: Contact
    source: Hashable
    """The recording or run, within which pings are counted."""
    frame: Hashable
    """That of `contact.position`."""
    points: dict[Hashable, Point]

    @classmethod
    def of(cls, contact: Contact, source: Hashable, frame: Hashable) -> "Look":
        lat, lon, points = radians(contact.lat), radians(contact.lon), dict[Hashable, Point]()
        if isfinite(lat + lon):  # A sphere is good to 0.6 % of a distance, and has no seam.
            points[EARTH] = tuple(_EARTH_RADIUS * axis for axis in (cos(lat) * cos(lon), cos(lat) * sin(lon), sin(lat)))
        if isfinite(sum(contact.position[:2])):
            points[frame] = contact.position[:2]
        return cls(contact, source, frame, points)


def extent(contact: Contact) -> float:
    return max((size for size in (contact.length, contact.width) if size > 0), default=0.0)


def distance(a: Look, b: Look) -> float:
    """The lesser of those on the Earth and in the odometry: a fix moves the one, and drift the other."""
    return min((dist(point, b.points[frame]) for frame, point in a.points.items() if frame in b.points), default=inf)


def mismatch(a: Look, b: Look) -> float:
    """For looks from different passes. Up to 1, they can be of one object."""
    one, other = a.contact, b.contact
    (sonar, navigation), (other_sonar, other_navigation) = _variances(one), _variances(other)
    apart = navigation + other_navigation
    if a.frame == b.frame and not abs(one.time - one.datum_age - other.time + other.datum_age) > 0.01:
        # On one tie, the drift before the first look moves both alike.
        apart = min(apart, 2 * _UNSHARED**2 + (sqrt(navigation) - sqrt(other_navigation)) ** 2)
    sizes, metres = sorted((extent(one), extent(other))), distance(a, b)
    unlike = 0 if one.in_turn or other.in_turn else log((sizes[1] + 1) / (sizes[0] + 1)) / _SIZE_SCATTER
    if metres > FARTHEST + sizes[0] / 2:
        return inf
    return (metres**2 / (sonar + other_sonar + apart + (sizes[0] / 4) ** 2) + unlike**2) / _GATE


def same_pass(a: Look, b: Look) -> bool:
    """By pings as well as time, since a bag that loops repeats its times."""
    one, other = a.contact, b.contact
    pings = max(one.first_ping, other.first_ping) - min(one.last_ping, other.last_ping)
    seconds = abs(one.time - other.time)
    is_soon = pings < _PASS_PINGS or (seconds < _PASS_SECONDS and pings < _FASTEST_ROWS * seconds)
    has_turned = pings > 0 and cos(one.yaw - other.yaw) < 0
    return a.source == b.source and is_soon and not has_turned


def are_neighbours(a: Look, b: Look) -> bool:
    """One pass sees a thing twice only if it lies across nadir, or a turn sweeps it again."""
    one, other = a.contact, b.contact
    if not same_pass(a, b):
        return False
    if one.in_turn or other.in_turn:
        return distance(a, b) > min(extent(one), extent(other)) / 2 + 2 * _IN_A_TURN
    return one.side is other.side or distance(a, b) > (extent(one) + extent(other)) / 2


def carries_on(piece: Contact, contact: Contact) -> bool:
    """Whether this is the next piece of something long."""
    overlap = min(piece.last_sample, contact.last_sample) >= max(piece.first_sample, contact.first_sample)
    return overlap and abs(contact.first_ping - piece.last_ping) < _PASS_PINGS and contact.last_ping > piece.last_ping


def joined(first: Look, second: Look) -> Look:
    """Two pieces as one look. Its box is the first's."""
    one, other = first.contact, second.contact
    share = other.length / (one.length + other.length) if one.length > 0 < other.length else 0.5
    whole = _placed(one, [first, second], [1 - share, share])
    whole.length, whole.score = one.length + other.length, max(one.score, other.score)
    return Look.of(_with_height(whole, [one, other]), first.source, first.frame)


def passes(looks: Sequence[Look]) -> list[float]:
    """The best log odds of each pass among looks that are in order."""
    best: list[float] = []
    for before, look in zip([None, *looks], looks, strict=False):
        score = min(max(look.contact.score, exp(-_SURE)), 1 - exp(-_SURE))
        odds = log(score / (1 - score))
        best.append(max(best.pop(), odds) if before and same_pass(before, look) else odds)
    return best


def evidence(odds: Sequence[float]) -> float:
    """Further passes count half, as a stone that fooled the detector once will do so again."""
    best, *others = sorted(odds, reverse=True)
    return best + sum(_SEEN_AGAIN + max(other, 0) / 2 for other in others)


def best_of(looks: Sequence[Look]) -> Look:
    return max(looks, key=lambda look: (not look.contact.in_turn, look.contact.score))


def fused(looks: Sequence[Look]) -> Look:
    """The best look, with the position, error, height and orientation of them all. It is in the latest one's frame."""
    if len(looks) == 1:
        return looks[0]
    contacts, variances = [look.contact for look in looks], [_variances(look.contact) for look in looks]
    total = sum(1 / sum(pair) for pair in variances)
    weights = [1 / sum(pair) / total for pair in variances]
    whole = _with_height(_placed(best_of(looks).contact, looks, weights), contacts)
    result = Look.of(whole, looks[-1].source, looks[-1].frame)
    # The navigation's errors may all be one and the same, so only the sonar's average out.
    whole.sonar_variance = sum(weight**2 * pair[0] for weight, pair in zip(weights, variances, strict=True))
    navigation = sum(weight * sqrt(pair[1]) for weight, pair in zip(weights, variances, strict=True)) ** 2
    scatter = sum(
        weight * min(distance(look, result), FARTHEST) ** 2 for weight, look in zip(weights, looks, strict=True)
    )
    whole.variance = whole.sonar_variance + max(navigation, scatter / 2)
    whole.orientation = _axis([look.contact.orientation for look in looks if look.frame == result.frame])
    whole.bearing = degrees(_axis([radians(contact.bearing) for contact in contacts]))
    whole.terrain = whole.terrain or next((contact.terrain for contact in contacts if contact.terrain), "")
    return result


def _variances(contact: Contact) -> tuple[float, float]:
    """The sonar's and the navigation's."""
    sonar = contact.sonar_variance if contact.sonar_variance > 0 else _UNSHARED**2 / 4
    navigation = max(contact.variance - sonar, 0) if isfinite(contact.variance) else _UNSHARED**2
    return sonar + contact.in_turn * _IN_A_TURN**2, navigation


def _placed(contact: Contact, looks: Sequence[Look], weights: Sequence[float]) -> Contact:
    def mean(frame: Hashable) -> list[float]:
        known = [
            (weight, look.points[frame]) for weight, look in zip(weights, looks, strict=True) if frame in look.points
        ]
        total = sum(weight for weight, _ in known)
        return [sum(axis) / total for axis in zip(*([w * v for v in point] for w, point in known), strict=True)]

    (x, y, z), place = mean(EARTH) or (nan,) * 3, mean(looks[-1].frame) or (nan, nan)
    position = place[0], place[1], looks[-1].contact.position[2]
    return replace(contact, position=position, lat=degrees(atan2(z, hypot(x, y))), lon=degrees(atan2(y, x)))


def _with_height(whole: Contact, contacts: Sequence[Contact]) -> Contact:
    """The greatest, which is a lower bound if that shadow was cut off."""
    if measured := [contact for contact in contacts if isfinite(contact.height)]:
        tallest = max(measured, key=lambda contact: contact.height)
        whole.height, whole.height_is_least = tallest.height, tallest.height_is_least
    return whole


def _axis(angles: Sequence[float]) -> float:
    """The mean of directions that have no front, if they agree within about 25 degrees."""
    known = [2 * angle for angle in angles if isfinite(angle)]
    x, y = sum(map(cos, known)), sum(map(sin, known))
    return atan2(y, x) / 2 % pi if hypot(x, y) > 0.65 * len(known) else nan
