"""The pipeline's settings under comparison."""

from functools import partial

import sonarseg_ros
from benchmarks.real import Segmenter
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import MAX_SAMPLES

_BEYOND_THE_PAPER = {
    "method.max_cells": MAX_SAMPLES,
    "method.flicker": False,
    "method.local_background": False,
    "method.pooling": False,
    "method.clutter_test": False,
}
RGLT_II = Config().updated(_BEYOND_THE_PAPER)
RGLT_I = RGLT_II.updated({"method.stdf": False})


def ablations() -> dict[str, Config]:
    """The default with each of its stages taken out, by the name of the setting that does it."""
    changes = {name: False for name, value, _ in Config().method.walk("method.") if value is True}
    changes["method.max_cells"] = MAX_SAMPLES
    return {f"{name}: {str(value).lower()}": Config().updated({name: value}) for name, value in changes.items()}


def segmenter(config: Config) -> Segmenter:
    return partial(sonarseg_ros.segment, config=config)
