"""Score the pipeline on simulated surveys. Without --seed, every run draws fresh ones.

From Python: `score = evaluate(scenarios(range(3), "hazards"))`, then `score.figures()` or `faults(score)`.
"""

import argparse
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import pi, tau

import cv2
import numpy as np

from benchmarks.scoring import Score, score_side, total
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.pipeline import Pipeline
from sonarseg_ros.simulation.survey import Scenario, Sighting, Survey, simulate

SONARS = {500: (30.0, 15.0), 1000: (30.0, 15.0), 2000: (50.0, 14.0), 7000: (75.0, 10.0)}
"""Samples a side: range, and a ping rate that the sound's travel time allows."""
_HAZARDS = ("turns", "roll", "surface_echo", "interference")
CONDITIONS = {"calm": (), "hazards": _HAZARDS, "worst": (*_HAZARDS, "fish", "gain_steps", "flicker", "dropouts")}


def scenarios(
    seeds: Iterable[int], condition: str = "calm", widths: Sequence[int] = tuple(SONARS), pings: int = 1000
) -> Iterator[Scenario]:
    """A survey for each seed and width. Heading, altitude and speckle vary, and one survey in four has a wreck."""
    for seed in seeds:
        for samples in widths:
            range_m, ping_rate = SONARS[samples]
            rng = np.random.default_rng([seed, samples])
            yield Scenario(
                seed=int(rng.integers(2**31)),
                pings=pings,
                samples=samples,
                range_m=range_m,
                ping_rate=ping_rate,
                heading=rng.random() * tau - pi,
                altitude=range_m * rng.uniform(0.1, 0.2),
                speckle=rng.uniform(0.24, 0.5),
                wreck=rng.random() < 0.25,
                **dict.fromkeys(CONDITIONS[condition], True),
            )


def without_altimeter(survey: Survey) -> Survey:
    scenario = replace(survey.scenario, altimeter=False)
    return replace(survey, scenario=scenario, altitudes=np.full_like(survey.altitudes, np.nan))


def run_side(survey: Survey, side: Side, config: Config | None = None) -> tuple[np.ndarray, list[Contact]]:
    """Stream one side through the pipeline, with navigation, as the node would."""
    pipeline = Pipeline(config or Config(), side)
    blocks = pipeline.push_rows(
        survey.samples[side], survey.times, survey.resolution, altitudes=survey.altitudes, poses=survey.poses
    )
    blocks += pipeline.flush()
    return np.vstack([block.labels for block in blocks]), [contact for block in blocks for contact in block.contacts]


def score_survey(survey: Survey, config: Config | None = None) -> Score:
    return total(score_side(survey, side, *run_side(survey, side, config)) for side in Side)


def evaluate(cases: Iterable[Scenario], config: Config | None = None) -> Score:
    return total(score_survey(simulate(scenario), config) for scenario in cases)


def with_and_without_altimeter(cases: Iterable[Scenario], config: Config | None = None) -> tuple[Score, Score]:
    aided, unaided = Score(), Score()
    for survey in map(simulate, cases):
        aided += score_survey(survey, config)
        unaided += score_survey(without_altimeter(survey), config)
    return aided, unaided


def _where(scenario: Scenario, box: Contact | Sighting) -> str:
    return (
        f"survey {scenario.seed} ({scenario.samples} samples, speckle {scenario.speckle:.2f}) {box.side.value} "
        f"pings {box.first_ping}-{box.last_ping} samples {box.first_sample}-{box.last_sample}"
    )


def faults(score: Score) -> Iterator[str]:
    """A line for each miss and each false contact. `simulate(score.misses[0].scenario)` brings the survey back."""
    for scenario, seen in score.misses:
        size = f"{seen.length:.1f} x {seen.width:.1f} x {seen.height:.2f} m"
        yield f"miss   {_where(scenario, seen)}: {seen.body.kind} {size} at {seen.ground_range:.0f} m"
    for scenario, contact, on_object in score.false_contacts:
        notes = ", on an object" * on_object + ", in a turn" * contact.in_turn
        yield f"false  {_where(scenario, contact)}: {contact.kind}, score {contact.score:.2f}{notes}"


def _report(name: str, score: Score) -> None:
    print(f"{name:28}", *(f"{key}={round(value, 3)}" for key, value in score.figures().items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="the first seed")
    parser.add_argument("--seeds", type=int, default=2, help="how many surveys of each width and condition")
    parser.add_argument("--samples", type=int, nargs="+", choices=SONARS, default=list(SONARS))
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--list", action="store_true", help="list each miss and false contact")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    print(f"--seed {arguments.seed} --seeds {arguments.seeds}")
    for condition in arguments.conditions:
        pairs = {
            samples: with_and_without_altimeter(scenarios(seeds, condition, [samples])) for samples in arguments.samples
        }
        for samples, pair in pairs.items():
            _report(f"{condition}, {samples} samples", total(pair))
        for name, scores in zip(("altimeter", "no altimeter"), zip(*pairs.values(), strict=True), strict=True):
            _report(f"{condition}, {name}", total(scores))
            if arguments.list:
                print(*(f"    {line}\n" for line in faults(total(scores))), sep="", end="")


if __name__ == "__main__":
    main()
