"""A body's echo and shadow, by tracing each ping's fan over it."""

from math import radians
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.bodies import Body
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.sonar import flat_seabed_echo
from sonarseg_ros.simulation.track import Track

BEAM_WIDTH = radians(0.4)
_APERTURE = 0.1
# The beam's width along track is five fans side by side: their offsets, in beam widths, and their weights.
_FANS = ((-0.6, 0.11), (-0.3, 0.24), (0.0, 0.30), (0.3, 0.24), (0.6, 0.11))


class Imprint(NamedTuple):
    """What a body does to some pings (rows) over a run of samples (columns)."""

    pings: np.ndarray
    samples: slice
    lit: np.ndarray
    """The share of the seabed's echo that is left."""
    echo: np.ndarray
    """The body's own intensity, where average level seabed at that range has 1."""


class _Cut(NamedTuple):
    """Where fans cross a body's bounding rectangle. Each array has a row for each ping."""

    origin: np.ndarray
    direction: np.ndarray
    near: np.ndarray
    far: np.ndarray


def _cut(body: Body, track: Track, side: Side, offset: np.ndarray | float, reach: float) -> _Cut:
    bearing = track.bearing(side)
    east, north = track.x + offset * np.cos(track.yaw) - body.x, track.y + offset * np.sin(track.yaw) - body.y
    origin = np.column_stack(body.to_footprint(east, north))
    direction = np.column_stack(body.to_footprint(np.cos(bearing), np.sin(bearing)))
    direction[direction == 0] = 1e-12
    edges = np.sort([(-1 - origin) / direction, (1 - origin) / direction], axis=0)
    near, far = np.clip(edges[0].max(axis=1), 0, reach), np.clip(edges[1].min(axis=1), 0, reach)
    return _Cut(origin, direction, near, np.maximum(far, near))


def _spread(start: np.ndarray, end: np.ndarray, energy: np.ndarray, width: int) -> np.ndarray:
    """Share each facet's energy among the samples that it spans. Positions are in samples."""
    span = np.maximum(np.abs(end - start), 1.0)
    steps = np.zeros(len(energy) * (width + 2))
    for sign in (1, -1):
        edge = np.clip((start + end + 1 - sign * span) / 2, 0, width)
        index, share = edge.astype(int) + (width + 2) * np.arange(len(edge))[:, None], edge % 1
        for shift, weight in ((0, 1 - share), (1, share)):
            steps += np.bincount((index + shift).ravel(), (sign * weight * energy / span).ravel(), len(steps))
    return np.maximum(np.cumsum(steps.reshape(-1, width + 2), axis=1)[:, :width], 0)


def _trace(
    body: Body, cut: _Cut, altitude: np.ndarray, slant: np.ndarray, resolution: float
) -> tuple[np.ndarray, np.ndarray]:
    """Whether one fan lights the seabed at each slant range, and the energy that the body returns there."""
    chord = (cut.far - cut.near)[:, None]
    points = int(np.clip(chord.max() / max(resolution, 0.01), 24, 400))
    # The first point is the foot of the near face.
    ground = cut.near[:, None] + chord * np.append(0, np.linspace(0, 1, points))
    along, across = (cut.origin[:, [axis]] + cut.direction[:, [axis]] * ground for axis in (0, 1))
    height = body.heights(along, across) * (chord > 0)
    height[:, 0] = 0
    distance, off_nadir = np.hypot(ground, altitude - height), np.arctan2(ground, altitude - height)
    horizon = np.maximum.accumulate(off_nadir, axis=1)

    # Lambert's law: a facet returns the sound that it intercepts, times the cosine of the incidence.
    intercepted = np.diff(horizon) * distance[:, 1:] * (height[:, 1:] > 0)
    incidence = np.diff(off_nadir) * distance[:, 1:] / np.maximum(np.hypot(np.diff(ground), np.diff(height)), 1e-9)
    position = (distance - slant[0]) / resolution
    energy = _spread(position[:, :-1], position[:, 1:], intercepted * np.maximum(incidence, 0), len(slant))

    seabed = np.sqrt(np.maximum(slant**2 - altitude**2, 0))
    passed = np.clip((seabed - cut.near[:, None]) / np.maximum(chord, 1e-9) * (points - 1) + 1, 0, points).astype(int)
    hidden = (passed > 0) & (np.take_along_axis(horizon, passed, axis=1) > np.arctan2(seabed, altitude) + 1e-9)
    return ~hidden, energy / resolution


def imprint(body: Body, track: Track, side: Side, scenario: Scenario) -> Imprint | None:
    """None if no ping of this track sees the body on this side."""
    reach, resolution = scenario.range_m, scenario.resolution
    # The range to a long body's axis, not to its centre, decides how wide the beam is there.
    along, across = body.to_footprint(track.x - body.x, track.y - body.y)
    distance = np.hypot(np.maximum(np.abs(along) - 1, 0) * body.length / 2, across * body.width / 2)
    beam = np.hypot(_APERTURE, BEAM_WIDTH * distance)
    cuts = [_cut(body, track, side, offset * beam, reach) for offset, _ in _FANS]
    crossed = np.array([cut.far > cut.near for cut in cuts])
    pings = np.flatnonzero(crossed.any(axis=0))
    if not len(pings):
        return None

    near, far = np.array([cut.near for cut in cuts])[crossed].min(), np.array([cut.far for cut in cuts])[crossed].max()
    altitude = track.altitude[pings, None]
    clearance = max(altitude.min() - body.height, 1e-3)
    first = max(int(np.hypot(near, clearance) / resolution) - 2, 1)
    last = min(int(np.hypot(far * altitude.min() / clearance, altitude.max()) / resolution) + 3, scenario.samples)
    if first >= last:
        return None

    slant = np.arange(first, last) * resolution
    lit, echo = np.zeros((2, len(pings), len(slant)))
    for cut, (_, weight) in zip(cuts, _FANS, strict=True):
        fan_lit, fan_echo = _trace(body, _Cut(*(column[pings] for column in cut)), altitude, slant, resolution)
        lit += weight * fan_lit
        echo += weight * fan_echo
    echo *= 10 ** (body.strength_db / 10) / flat_seabed_echo(np.minimum(altitude / slant, 1))
    return Imprint(pings, slice(first, last), lit, echo)
