"""How many simulated objects are found on ground that counts as searched, and on ground that does not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from math import cos, dist, pi, sin, tau

import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import Block, Ping, Side
from sonarseg_ros.simulation.survey import Body, Scenario, Survey, simulate
from sonarseg_ros.survey.grid import CoverageGrid
from sonarseg_ros.survey.line import Line
from sonarseg_ros.survey.records import Book, Findings
from sonarseg_ros.survey.rows import Rows

Pings = Iterable[tuple[Side, Ping]]
_PINGS, _STEP = 1200, 0.1


class _Deaf:
    def taking(self, rows: Rows, first_row: int) -> None: ...

    def labelled(self, block: Block) -> None: ...

    def failed(self, side: Side) -> None: ...

    def paused(self, side: Side) -> None: ...


def new_line(book: Book, config: Config | None = None) -> Line:
    return Line(config or Config(), book, _Deaf(), count(1))


def follow(pings: Pings, config: Config | None = None) -> Findings:
    line = new_line(findings := Findings(), config)
    for side, ping in pings:
        line.push(Rows.of(side, ping))
    line.close()
    return findings


def grid_of(findings: Findings) -> CoverageGrid:
    grid = CoverageGrid()
    for swath in findings.swaths:
        grid.add(swath.quads)
    return grid


def strewn(seed: int) -> Survey:
    """Objects of 1 to 1.5 m every 5 m on each side, anywhere from under the vehicle to the end of the range."""
    rng = np.random.default_rng(seed)
    heading, bodies = rng.uniform(0, tau), []
    for ahead in np.arange(6, _PINGS * _STEP - 5, 2.5):
        left, length = rng.uniform(0.5, 29) * (-1) ** len(bodies), rng.uniform(1, 1.5)
        x, y = ahead * cos(heading) - left * sin(heading), ahead * sin(heading) + left * cos(heading)
        size = length, length * rng.uniform(0.4, 0.8), length * rng.uniform(0.25, 0.45)
        bodies.append(
            Body(rng.choice(["box", "cylinder", "rock"]), x, y, *size, rng.uniform(0, pi), rng.uniform(5, 10))
        )
    return simulate(Scenario(seed, _PINGS, heading=heading, altitude=rng.uniform(3, 6), objects=tuple(bodies)))


def _changed(survey: Survey, change: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> Pings:
    rng = np.random.default_rng(survey.scenario.seed)
    return replace(survey, samples={side: change(rows.copy(), rng) for side, rows in survey.samples.items()}).pings()


def _noisy(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.hypot(rows, rng.rayleigh(np.median(rows) * rng.uniform(0.6, 1.5), rows.shape))


def _noisy_under_gain(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    reach = np.arange(1, rows.shape[1] + 1) / rows.shape[1]
    return np.hypot(rows * np.exp(-4 * reach**2), rng.rayleigh(np.median(rows) / 5, rows.shape)) * reach**2


def _dead(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    first = rng.integers(200, 700)
    rows[first : first + 400] = rng.rayleigh(np.median(rows) * rng.choice([0.03, 1]), rows[:400].shape)
    return rows


def _frozen(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    first = rng.integers(200, 700)
    rows[first : first + 400] = rows[first]
    return rows


def _saturated(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows[400:800] *= rng.uniform(20, 100)
    return np.minimum(rows, 65535)


def _lossy(survey: Survey) -> Pings:
    return (pair for index, pair in enumerate(survey.pings()) if index // 2 % 43 < 22)


FLAWS: dict[str, Callable[[Survey], Pings]] = {
    "None": Survey.pings,
    "Noise over the far range": lambda survey: _changed(survey, _noisy),
    "The same, under a range gain": lambda survey: _changed(survey, _noisy_under_gain),
    "A side dies for a while": lambda survey: _changed(survey, _dead),
    "A side freezes for a while": lambda survey: _changed(survey, _frozen),
    "Saturation": lambda survey: _changed(survey, _saturated),
    "Half the pings are lost, 1.4 s at a time": _lossy,
}


def are_found(survey: Survey, findings: Findings) -> np.ndarray:
    places = [contact.position[:2] for contact in findings.contacts]
    return np.array([any(dist((body.x, body.y), place) < 2 for place in places) for body in survey.scenario.objects])


def are_searched(survey: Survey, findings: Findings) -> np.ndarray:
    grid = grid_of(findings)
    return np.array([grid.passes_at(body.x, body.y) > 0 for body in survey.scenario.objects])


def coverage_table(seeds: Iterable[int]) -> Iterator[list[str]]:
    """The ground is judged on the same survey without its objects, whose shadows and contacts would sway that."""
    pairs = [(survey, simulate(replace(survey.scenario, objects=0))) for survey in map(strewn, seeds)]
    yield ["Flaw", "Objects on searched ground", "Found", "On unsearched ground", "Found"]
    for title, flaw in FLAWS.items():
        searched = np.concatenate([are_searched(survey, follow(flaw(bare))) for survey, bare in pairs])
        found = np.concatenate([are_found(survey, follow(flaw(survey))) for survey, _ in pairs])
        yield [title, *(cell for own in (searched, ~searched) for cell in (str(own.sum()), f"{found[own].mean():.2f}"))]
