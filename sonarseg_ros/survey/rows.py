"""Pings in bulk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np

from sonarseg_ros.core.types import Coding, Mount, Ping, Pose, Side

_FIRST = np.zeros(1, int)


@dataclass(slots=True)
class Rows:
    """Consecutive pings of one side that share a shape and a range scale."""

    side: Side
    samples: np.ndarray
    """Pings x samples, or pings x beams x samples."""
    order: np.ndarray
    """Each ping's place in its batch."""
    resolution: float
    first_range: float
    times: np.ndarray
    altitudes: np.ndarray
    poses: list[Pose | None]
    coding: Coding = Coding.UNKNOWN
    mount: Mount | None = None
    source: Any = None
    """Whatever the caller wants back with them."""

    @classmethod
    def bare(
        cls, side: Side, samples: np.ndarray, order: np.ndarray, resolution: float = nan, first_range: float = 0.0
    ) -> "Rows":
        """Rows with no time or navigation yet."""
        unknown = np.full(len(samples), nan)
        return cls(side, samples, order, resolution, first_range, unknown, unknown, [None] * len(samples))

    @classmethod
    def of(cls, side: Side, ping: Ping, source: Any = None) -> "Rows":
        scale, navigation = (ping.resolution, ping.first_range), (np.array([ping.altitude]), [ping.pose])
        return cls(
            side,
            ping.samples[None],
            _FIRST,
            *scale,
            np.array([ping.time]),
            *navigation,
            ping.coding,
            ping.mount,
            source,
        )

    def part(self, start: int, stop: int) -> "Rows":
        names = "samples", "order", "times", "altitudes", "poses"
        return replace(self, **{name: getattr(self, name)[start:stop] for name in names})

    def by_beam(self) -> "Rows":
        """With a row for each beam."""
        if self.samples.ndim == 2:
            return self
        beams, samples = self.samples.shape[1:]
        columns: Any = {name: np.repeat(getattr(self, name), beams) for name in ("order", "times", "altitudes")}
        poses = [pose for pose in self.poses for _ in range(beams)]
        return replace(self, samples=self.samples.reshape(-1, samples), poses=poses, **columns)

    def pings(self) -> Iterator[tuple[Side, Ping]]:
        for samples, time, altitude, pose in zip(
            self.samples, self.times.tolist(), self.altitudes.tolist(), self.poses, strict=True
        ):
            yield (
                self.side,
                Ping(samples, time, self.resolution, self.first_range, altitude, pose, self.coding, self.mount),
            )
