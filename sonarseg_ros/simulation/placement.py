"""Where the bodies of a scenario lie."""

from dataclasses import replace
from math import cos, hypot, pi, sin, sqrt

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.bodies import Body
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.track import Track

SMALLEST_OBJECT = 0.4
_METRES_PER_OBJECT = 8.0
_CLEARANCE = 2.0
_BETWEEN_LEGS = 5.0
"""Metres from one body to the next where swaths overlap."""


def _small_body(rng: np.random.Generator) -> Body:
    kind = ("box", "cylinder", "rock")[rng.integers(3)]
    width = SMALLEST_OBJECT * (1.5 if kind == "cylinder" else 3.0) ** rng.random()
    if kind == "cylinder":
        length, height = width * rng.uniform(2, 4.5), width * rng.uniform(0.7, 1.0)
    else:
        length, height = width * rng.uniform(1, 1.8), width * rng.uniform(0.5, 0.9)
    strength = rng.uniform(5, 9) if kind == "rock" else rng.uniform(6, 12)
    return Body(kind, 0.0, 0.0, length, width, height, rng.uniform(0, pi), strength)


def _abeam(body: Body, track: Track, ping: int, side: Side, ground_range: float) -> Body:
    bearing = track.part(slice(ping, ping + 1)).bearing(side)[0]
    x, y = track.x[ping] + ground_range * cos(bearing), track.y[ping] + ground_range * sin(bearing)
    return replace(body, x=float(x), y=float(y))


def _in_swath(body: Body, track: Track, ping: int, side: Side, range_m: float, share: float) -> Body | None:
    """Put the body between 45 degrees from nadir and the range at which its shadow would leave the record."""
    altitude, radius = track.altitude[ping], body.extent(track.yaw[ping] + pi / 2) / 2
    body = replace(body, height=float(min(body.height, 0.4 * altitude)))
    nearest = altitude + radius
    furthest = sqrt(max((0.97 * range_m) ** 2 - altitude**2, 0)) * (1 - body.height / altitude) - radius
    return _abeam(body, track, ping, side, nearest + share * (furthest - nearest)) if furthest > nearest else None


def _lie_apart(body: Body, other: Body) -> bool:
    reach = other.length / 2 if other.kind == "wreck" else 0
    return hypot(body.x - other.x, body.y - other.y) >= _BETWEEN_LEGS + reach


def _scattered(
    scenario: Scenario,
    count: int,
    track: Track,
    free: dict[Side, np.ndarray],
    fixed: list[Body],
    rng: np.random.Generator,
) -> list[Body]:
    """Bodies that each have a stretch of one side to themselves, so that none lies in another's shadow."""
    bodies: list[Body] = []
    ping_spacing = scenario.speed / scenario.ping_rate
    for _ in range(min(20 * count, scenario.pings)):
        body, side, ping = _small_body(rng), list(Side)[rng.integers(2)], int(rng.integers(scenario.pings))
        reach = int((hypot(body.length, body.width) + _CLEARANCE) / 2 / ping_spacing) + 1
        if not (reach <= ping < scenario.pings - reach and free[side][ping - reach : ping + reach].all()):
            continue
        placed = _in_swath(body, track, ping, side, scenario.range_m, rng.random())
        if placed and (scenario.legs == 1 or all(_lie_apart(placed, other) for other in fixed + bodies)):
            free[side][ping - reach : ping + reach] = False
            bodies.append(placed)
        if len(bodies) == count:
            break
    return bodies


def place_bodies(scenario: Scenario, track: Track, rng: np.random.Generator) -> list[Body]:
    """The wreck lies to starboard, halfway. The pipeline has the port side of the first leg to itself."""
    ping_spacing = scenario.speed / scenario.ping_rate
    distance, halfway = scenario.pings * ping_spacing, scenario.pings // 2
    free = {side: np.ones(scenario.pings, bool) for side in Side}
    bodies = []
    if scenario.wreck:
        length = min(rng.uniform(11, 16), scenario.range_m / 2)
        hull = Body("wreck", 0.0, 0.0, length, length / 3.5, length / 7, track.yaw[halfway] + rng.uniform(-0.6, 0.6))
        if wreck := _in_swath(hull, track, halfway, Side.STARBOARD, scenario.range_m, 0.5):
            reach = int((length / 2 + _CLEARANCE) / ping_spacing)
            free[Side.STARBOARD][max(halfway - reach, 0) : halfway + reach] = False
            bodies.append(wreck)
    if scenario.pipeline:
        slant = 0.15 * scenario.range_m / max(distance, scenario.range_m)
        pipe = Body("pipeline", 0.0, 0.0, 2 * (distance + scenario.range_m), 0.5, 0.45, scenario.heading + slant)
        bodies.append(_abeam(pipe, track, 0, Side.PORT, 0.4 * scenario.range_m))
        free[Side.PORT][:] = False
    if scenario.objects is None or isinstance(scenario.objects, int):
        count = round(distance / _METRES_PER_OBJECT) if scenario.objects is None else scenario.objects
        return bodies + _scattered(scenario, count, track, free, bodies, rng)
    return bodies + list(scenario.objects)
