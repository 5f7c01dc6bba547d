"""What `sonarseg process` was asked to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonarseg_ros.parameters import Parameters
from sonarseg_ros.products.report.settings import Setting
from sonarseg_ros.readers.rows import ReadOptions


@dataclass(frozen=True)
class Job:
    parameters: Parameters
    options: ReadOptions
    nadir: bool = True
    pixel: float | None = None
    merge_radius: float | None = None
    labelme: Path | None = None
    settings: tuple[Setting, ...] = ()
    review: dict[str, Any] | None = None
    """That of earlier results in the same folder."""
