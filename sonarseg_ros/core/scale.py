"""How a ping's samples lie along range."""

from math import isnan
from typing import Any, NamedTuple

import numpy as np

_JITTER = 0.002


class Scale(NamedTuple):
    samples: int
    resolution: float
    first_range: float

    @property
    def metric(self) -> bool:
        return not isnan(self.resolution)

    def same_spacing(self, other: "Scale") -> bool:
        """Whether a sample lies at the same range in both, but for jitter."""
        if not (self.metric and other.metric):
            return self.metric == other.metric
        slack = _JITTER * self.resolution
        return (
            abs(self.resolution - other.resolution) <= slack
            and abs(self.first_range - other.first_range) <= slack * self.samples
        )

    def matches(self, other: "Scale") -> bool:
        return self.samples == other.samples and self.same_spacing(other)

    def position_in(self, other: "Scale", position: Any) -> Any:
        """Where a position counted in this scale's samples lies in the other's."""
        if self.same_spacing(other):
            return position
        return (self.first_range - other.first_range + position * self.resolution) / other.resolution

    def resample(self, rows: np.ndarray, target: "Scale", outside: float) -> np.ndarray:
        """Rows of this scale in the target's. Taking the nearest sample leaves speckle and labels as they are."""
        sources = np.floor(target.position_in(self, np.arange(target.samples)) + 0.5).astype(np.intp)
        out = rows.take(sources, axis=1, mode="clip")
        out[:, (sources < -1) | (sources > self.samples)] = outside
        return out
