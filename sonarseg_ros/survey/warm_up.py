"""Compiles all that a line needs, so that no ping has to wait."""

import numpy as np

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.types import Pose, Side
from sonarseg_ros.pipeline import Pipeline, compile_kernels
from sonarseg_ros.survey.grid import CoverageGrid
from sonarseg_ros.survey.ledger import Ledger
from sonarseg_ros.survey.records import Findings


def warm_up(detector: str = Config.detection.model) -> None:
    compile_kernels(detector)
    pipeline, ledger = Pipeline(Config().updated({"detection.model": ""})), Ledger(Side.PORT, Findings())
    for block in pipeline.push_rows(np.ones((1, 64)), poses=[Pose(0.0, 0.0)]) + pipeline.flush():
        ledger.add(block, 1.0)
    CoverageGrid().add(np.array([[0, 0, 0, 1, 0, 1, 1, 0, 1]]))
