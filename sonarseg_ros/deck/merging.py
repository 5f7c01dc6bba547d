"""Sightings of one object on several passes."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from math import cos, dist, isfinite, radians, sin

from sonarseg_ros.files.results import Sighting

_EARTH_RADIUS = 6_371_000.0
_PASS_PINGS = 100
_PASS_SECONDS = 20.0
Point = tuple[float, float, float]


def merge_sightings(sightings: Iterable[Sighting], radius: float) -> list[list[Sighting]]:
    """Groups that lie within `radius` of their first sighting. Neighbours on one pass are different objects.

    `sightings` come line by line, each in the order of its pings.
    """
    groups: list[list[Sighting]] = []
    cubes: dict[tuple[int, ...], list[tuple[Point, list[Sighting]]]] = defaultdict(list)
    for newcomer in sightings:
        sighting: Sighting | None = newcomer
        while sighting:
            point = _point(sighting) if radius else None
            cube = tuple(int(axis // radius) for axis in point or ())
            near = [
                (dist(point, centre), centre, group)
                for other in product(*((index - 1, index, index + 1) for index in cube))
                for centre, group in cubes.get(other, ())
                if point and dist(point, centre) <= radius
            ]
            for distance, centre, group in sorted(near, key=lambda candidate: candidate[0]):
                if not _same_pass(group[-1], sighting):
                    group.append(sighting)
                    sighting = None
                    break
                # Of two on one pass the nearer belongs, and the other looks again.
                if len(group) > 1 and distance < dist(_point(group[-1]) or centre, centre):
                    sighting, group[-1] = group[-1], sighting
                    break
            else:
                groups.append([sighting])
                if point:
                    cubes[cube].append((point, groups[-1]))
                sighting = None
    return groups


def _point(sighting: Sighting) -> Point | None:
    """On a sphere, which is good to 0.6 % of a distance, and has no seam at a pole or the date line."""
    lat, lon = radians(sighting.contact.lat), radians(sighting.contact.lon)
    if not isfinite(lat + lon):
        return None
    return _EARTH_RADIUS * cos(lat) * cos(lon), _EARTH_RADIUS * cos(lat) * sin(lon), _EARTH_RADIUS * sin(lat)


def _same_pass(one: Sighting, other: Sighting) -> bool:
    a, b = one.contact, other.contact
    pings_apart = max(a.first_ping, b.first_ping) - min(a.last_ping, b.last_ping)
    return one.line == other.line and (pings_apart < _PASS_PINGS or 0 < abs(a.time - b.time) < _PASS_SECONDS)
