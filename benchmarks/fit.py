"""Search for the constants of sonarseg_ros/core/fitted.py, one at a time, and print them.

It uses every other terrain picture, the effigy tiles of fold 0, the recordings, and scenes and surveys that no
table is measured on. Give it a detector that has not seen fold 0.
"""

import argparse
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks import real, steadiness
from benchmarks.detection import TUNING_HALF
from benchmarks.methods import ALONE, segmenter
from benchmarks.scoring import total
from benchmarks.simulated import scenarios, score_survey
from sonarseg_ros.core import fitted
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.seabed.first_return import CUES
from sonarseg_ros.core.types import Label
from sonarseg_ros.simulation.survey import simulate
from sonarseg_ros.training.detector.chance import Chance
from sonarseg_ros.training.detector.examples import scenes
from sonarseg_ros.training.detector.sources import folds, read_sources

Objective = Callable[[], float]


def bottom_objective(data: Path, _: Config) -> Objective:
    """Water IoU on real terrain, and on drawn scenes with wrecks, fish, sediments and nulls."""
    drawn = (
        scene for scene in scenes(read_sources(data, None), Chance(1)) if scene.nadir and scene.bottom.dtype.kind == "f"
    )
    drawn, segment = list(islice(drawn, 150)), segmenter(ALONE)

    def objective() -> float:
        errors = []
        for scene in drawn:
            labels = segment(scene.samples).labels
            wrong = (labels == Label.WATER) != (np.arange(labels.shape[1]) < scene.bottom[:, None])
            errors.append(wrong[labels != Label.NO_DATA].mean())
        return real.terrain(segment, data, TUNING_HALF)["water_iou"] - 3 * float(np.mean(errors))

    return objective


def label_objective(data: Path, config: Config) -> Objective:
    """The sum of the IoUs, less what the river's plain bed and boulder slope are out by."""
    cases = *scenarios(range(8), "calm", [1000, 7000], 600), *scenarios([8], "worst", pings=600)
    surveys = list(map(simulate, cases))  # Enough that some have strong ripples.
    segment, fold_of = segmenter(config), folds(data)

    def objective() -> float:
        simulated, river = total(score_survey(survey, config) for survey in surveys), steadiness.river(segment, data)
        steady = [steadiness.agreement(segment, data, name, "13 pings later") for name in steadiness.RECORDINGS]
        effigy = real.effigy(segment, data, lambda name: fold_of[name] == 0)
        return (
            5 * simulated.figures()["miou"]
            - simulated.figures()["height_error"]
            + 2 * effigy["highlight_iou"]
            + 2 * min(real.terrain(segment, data, slice(0, None, 4))["shadow_iou"], 0.75)
            + sum(min(iou, 0.8) for figures in steady for iou in figures.values()) / 2
            - 10 * max(river["plain_marked"] - 0.01, 0)
            - 10 * max(0.04 - river["least_slope"], 0)
            - max(river["most_slope"] / max(river["least_slope"], 0.01) - 2.5, 0) / 5
        )

    return objective


def search(objective: Objective, names: Sequence[str], steps: Sequence[float]) -> None:
    """A move is kept only if it gains more than noise would."""
    best = objective()
    for step in steps:
        for name in names:
            for factor in step, 1 / step:
                moved = False
                while True:
                    before = fitted.FITTED
                    fitted.FITTED = before._replace(**{name: float(f"{getattr(before, name) * factor:.2g}")})
                    if (value := objective()) < best + 5e-4:
                        fitted.FITTED = before
                        break
                    best, moved = value, True
                    print(f"# {name} = {getattr(fitted.FITTED, name)} gives {best:.4f}", flush=True)
                if moved:
                    break


def main() -> None:
    bottom = (*CUES, "move")
    groups = {
        "bottom": (bottom_objective, bottom),
        "labels": (label_objective, [name for name in fitted.Fitted._fields if name not in bottom]),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--detector", default="objects")
    parser.add_argument("--steps", nargs="+", type=float, default=[1.3, 1.12], help="the factors to try, in turn")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    config = Config().updated({"detection.model": arguments.detector})
    for make_objective, names in map(groups.get, arguments.groups):
        search(make_objective(real.data_folder(), config), names, arguments.steps)
    print(*(f"    {name}: float = {value}" for name, value in fitted.FITTED._asdict().items()), sep="\n")


if __name__ == "__main__":
    main()
