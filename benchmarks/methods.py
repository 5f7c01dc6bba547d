"""The pipeline's settings under comparison."""

from functools import partial
from pathlib import Path

import sonarseg_ros
from benchmarks.real import Segmenter
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import MAX_SAMPLES
from sonarseg_ros.parameters import read_parameter_file

RGLT_II = read_parameter_file(Path(__file__).parents[1] / "config/paper.yaml")
RGLT_I = RGLT_II.updated({"method.stdf": False})


def ablations() -> dict[str, Config]:
    """The default with each of its stages taken out, by the name of the setting that does it."""
    changes = {name: False for name, value, _ in Config().method.walk("method.") if value is True}
    changes["method.max_cells"] = MAX_SAMPLES
    return {f"{name}: {str(value).lower()}": Config().updated({name: value}) for name, value in changes.items()}


def segmenter(config: Config) -> Segmenter:
    return partial(sonarseg_ros.segment, config=config)
