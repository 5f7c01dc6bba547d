"""Objects on simulated lawnmowers: how well sightings are fused and ranked, and how soon they get up a lossy modem."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import degrees, dist, isfinite, pi, remainder, tau

import numpy as np

from benchmarks.coverage import Pings, follow, grid_of
from sonarseg_ros.core.config import Config
from sonarseg_ros.products.merging import merge_sightings
from sonarseg_ros.products.results import Sighting
from sonarseg_ros.simulation.survey import Body, Scenario, Survey, simulate
from sonarseg_ros.survey.modem import Sender
from sonarseg_ros.survey.objects import Object
from sonarseg_ros.survey.packets import Status, decode

_EAGER = Config().updated({"detection.sensitivity": 1.0})
_NEAR = 2.5
"""Half of the least distance between two objects."""


def lawnmower(seed: int, pings: int = 3600, samples: int = 500, **switches: bool) -> Survey:
    heading = np.random.default_rng(seed).uniform(0, tau)
    return simulate(Scenario(seed, pings, samples, heading=heading, legs=4, **switches))  # type: ignore[arg-type]


def wandering(survey: Survey, error: float) -> Pings:
    """Navigation that wanders by this many metres, as the root of the mean square, and says so."""
    phases, seconds = np.random.default_rng(survey.scenario.seed).uniform(0, tau, 2), survey.track.seconds
    offsets = error * np.sin(tau * seconds[:, None] / (97, 131) + phases)
    poses = [
        pose._replace(x=pose.x + x, y=pose.y + y, variance=error**2)
        for pose, (x, y) in zip(survey.poses, offsets.tolist(), strict=True)
    ]
    return replace(survey, poses=poses).pings()


def objects_of(pings: Pings, config: Config | None = None) -> list[Object]:
    findings = follow(pings, config)
    grid, sightings = grid_of(findings), [Sighting(contact, "", 0) for contact in findings.contacts]
    merged = merge_sightings(sightings, None, lambda contact: grid.passes_around(*contact.position[:2]))
    return [one.object for one in merged]


def entries(survey: Survey, objects: list[Object]) -> dict[Body, list[Object]]:
    bodies = {seen.body for seen in survey.objects}
    return {b: [one for one in objects if dist(one.contact.position[:2], (b.x, b.y)) < _NEAR] for b in bodies}


def _false_above_median(survey: Survey, objects: list[Object]) -> list[bool]:
    true = {one.number: one.log_odds for own in entries(survey, objects).values() for one in own}
    return [one.log_odds > np.median(list(true.values())) for one in objects if one.number not in true]


def heard_in_time(objects: list[Object], rng: np.random.Generator, packets: int = 15, lost: float = 0.3) -> bool:
    sender, heard = Sender(0), set[int]()
    for _ in range(packets):
        _, content = decode(sender.next_packet(objects, 0, 32))
        if rng.random() > lost and not isinstance(content, Status):
            heard |= {entry.number for entry in content}
    return {one.number for one in objects[:10]} <= heard


def objects_table(seeds: Iterable[int]) -> Iterator[list[str]]:
    counts, above, eager, turns, within, heard = [], [], [], [], [], []
    for seed in seeds:
        survey = lawnmower(seed, fish=True, interference=True)
        objects = objects_of(wandering(survey, 1.0))
        found = entries(survey, objects)
        true = {one.number: (body, one) for body, own in found.items() for one in own}
        counts += map(len, found.values())
        above += _false_above_median(survey, objects)
        eager += _false_above_median(survey, objects_of(wandering(survey, 1.0), _EAGER))
        for body, one in true.values():
            within.append(dist(one.contact.position[:2], (body.x, body.y)) / one.contact.variance**0.5)
            if isfinite(one.contact.orientation):
                turns.append(abs(degrees(remainder(one.contact.orientation - body.yaw, pi))))
        rng = np.random.default_rng(seed)
        heard += [heard_in_time(objects, rng) for _ in range(40)]
    yield ["", "Of", "Share"]
    for title, cases in (
        ("Objects with exactly one entry", np.equal(counts, 1)),
        ("With none", np.equal(counts, 0)),
        ("With several", np.greater(counts, 1)),
        ("Entries within two stated deviations of their object", np.less(within, 2)),
        ("Orientations that are right within 20 degrees", np.less(turns, 20)),
        ("False entries that rank above the median true one", above),
        ("The same at full sensitivity", eager),
        ("Runs in which the ten best are heard within 15 packets, with 30 % lost", heard),
    ):
        yield [title, str(len(cases)), f"{np.mean(cases):.3f}" if len(cases) else ""]
