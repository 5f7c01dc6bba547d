"""The pipeline's settings under comparison."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import sonarseg_ros
from benchmarks.real import HeldOut, Segmenter
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import MAX_SAMPLES
from sonarseg_ros.parameters import read_parameter_file
from sonarseg_ros.training.detector.sources import folds

ALONE = Config().updated({"detection.model": ""})
RGLT_II = read_parameter_file(Path(__file__).parents[1] / "config/paper.yaml")
RGLT_I = RGLT_II.updated({"method.stdf": False})


def ablations() -> dict[str, Config]:
    """The default with each of its stages taken out, by the name of the setting that does it."""
    changes = {name: False for name, value, _ in Config().method.walk("method.") if value is True}
    changes["method.max_cells"] = MAX_SAMPLES
    changes["detection.model"] = ""
    return {f"{name}: {json.dumps(value)}": Config().updated({name: value}) for name, value in changes.items()}


def segmenter(config: Config) -> Segmenter:
    return partial(sonarseg_ros.segment, config=config)


def held_out(config: Config, models: Sequence[Path], data: Path) -> Segmenter:
    """`models` are detectors that have not seen fold 0 and fold 1."""
    if not config.detection.model:
        return segmenter(config)
    by_fold = [segmenter(config.updated({"detection.model": str(model)})) for model in models]
    return HeldOut(segmenter(config), {name: by_fold[fold] for name, fold in folds(data).items()})
