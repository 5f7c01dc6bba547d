"""What `sonarseg process` was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from sonarseg_ros.parameters import Parameters
from sonarseg_ros.readers.rows import ReadOptions


@dataclass(frozen=True)
class Job:
    parameters: Parameters
    options: ReadOptions
    nadir: bool = True
    pixel: float | None = None
    merge_radius: float | None = None
    labelme: Path | None = None
    settings: dict[str, object] = field(default_factory=dict)
    """As the report lists them."""
