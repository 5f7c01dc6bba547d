"""The survey that most node tests play, and what the pipeline makes of it without ROS."""

from dataclasses import replace
from functools import cache
from math import cos, hypot, sin

import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import Side
from sonarseg_ros.pipeline import Pipeline
from sonarseg_ros.simulation.survey import Body, Scenario, simulate

PINGS, HEADING = 300, 0.6


def _box(ahead, left):
    x, y = ahead * cos(HEADING) - left * sin(HEADING), ahead * sin(HEADING) + left * cos(HEADING)
    return Body("box", x, y, 2.0, 1.5, 0.9, HEADING)


BODIES = {Side.PORT: _box(9, 12), Side.STARBOARD: _box(20, -16)}


@cache
def survey():
    """In 8 bits, which every driver can carry."""
    calm = {"ripples": False, "gravel": False, "sediment": False, "altitude_swing": 0.0}
    made = simulate(Scenario(seed=3, pings=PINGS, samples=500, heading=HEADING, objects=tuple(BODIES.values()), **calm))
    gain = 250 / np.percentile(made.samples[Side.PORT], 99.5)
    return replace(made, samples={s: np.clip(v * gain, 1, 255).astype(np.uint8) for s, v in made.samples.items()})


def pings(first=0, last=PINGS):
    return list(survey().pings())[2 * first : 2 * last]


def expected(side, played=None, settings=None):
    """Labels, and the sorted boxes of contacts."""
    pipeline = Pipeline(Config().updated(settings or {}), side)
    blocks = [
        block for its, ping in played or pings() if its is side for block in pipeline.push(ping)
    ] + pipeline.flush()
    boxes = [(c.first_ping, c.last_ping, c.first_sample, c.last_sample) for block in blocks for c in block.contacts]
    return np.vstack([block.labels for block in blocks]), sorted(boxes)


def nearest(contacts, x, y):
    """The distance to the nearest Detection3D, and that detection."""
    distances = {id: hypot(c.bbox.center.position.x - x, c.bbox.center.position.y - y) for id, c in contacts.items()}
    best = min(distances, key=distances.get)
    return distances[best], contacts[best]
