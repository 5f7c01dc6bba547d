"""What a perfect segmenter would report."""

from collections import defaultdict
from dataclasses import dataclass
from math import hypot, pi

import numpy as np

from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.bodies import Body
from sonarseg_ros.simulation.rays import Imprint
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.track import Track


@dataclass(frozen=True)
class Sighting:
    """One pass over a body, in the terms of a `Contact`. Around a turn a body may be passed more than once."""

    body: Body
    side: Side
    first_ping: int
    last_ping: int
    first_sample: int
    last_sample: int
    x: float
    y: float
    lat: float
    lon: float
    ground_range: float
    length: float
    """Along track."""
    width: float
    """Across track."""
    height: float
    in_turn: bool
    whole: bool
    """Clear of nadir, and cut neither by the range nor by the start or end of the survey."""


def label_imprint(imprint: Imprint) -> np.ndarray:
    """Highlight where the body outshines average seabed; shadow where less than half of the echo is left."""
    conditions = [imprint.echo >= 1, imprint.lit + imprint.echo < 0.5]
    return np.select(conditions, [Label.HIGHLIGHT, Label.SHADOW], Label.SEABED).astype(np.uint8)


class Sightings:
    """Gathers the pings in which each body shows, and joins consecutive ones."""

    def __init__(self) -> None:
        self._rows: dict[tuple[Body, Side], list[np.ndarray]] = defaultdict(list)

    def add(self, body: Body, side: Side, pings: np.ndarray, first_sample: int, marked: np.ndarray) -> None:
        first = first_sample + marked.argmax(axis=1)
        last = first_sample + marked.shape[1] - 1 - marked[:, ::-1].argmax(axis=1)
        if marked.any():
            self._rows[body, side].append(np.column_stack([pings, first, last])[marked.any(axis=1)])

    def in_order(self, track: Track, scenario: Scenario) -> list[Sighting]:
        sightings = []
        for (body, side), parts in self._rows.items():
            rows = np.vstack(parts)
            for run in np.split(rows, np.flatnonzero(np.diff(rows[:, 0]) > 1) + 1):
                sightings.append(_sighting(body, side, run, track, scenario))
        return sorted(sightings, key=lambda sighting: sighting.first_ping)


def _sighting(body: Body, side: Side, rows: np.ndarray, track: Track, scenario: Scenario) -> Sighting:
    first_ping, first_sample, _ = map(int, rows.min(axis=0))
    last_ping, _, last_sample = map(int, rows.max(axis=0))
    middle = (first_ping + last_ping) // 2
    ground_range = hypot(body.x - track.x[middle], body.y - track.y[middle])
    lat, lon = scenario.datum.to_wgs84(body.x, body.y)
    cut = first_ping == 0 or last_ping == scenario.pings - 1 or last_sample == scenario.samples - 1
    return Sighting(
        body,
        side,
        first_ping,
        last_ping,
        first_sample,
        last_sample,
        body.x,
        body.y,
        float(lat),
        float(lon),
        ground_range,
        length=body.extent(track.yaw[middle]),
        width=body.extent(track.yaw[middle] + pi / 2),
        height=body.height,
        in_turn=bool(track.turning[first_ping : last_ping + 1].any()),
        whole=bool(not cut and ground_range >= track.altitude[middle]),
    )
