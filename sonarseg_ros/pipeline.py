"""The streaming pipeline for one side of one sonar."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count
from math import inf, nan
from typing import Any

import numpy as np

from sonarseg_ros.cnn.detector import load_detector
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.rows import BLOCK, HISTORY_ROWS, LONGEST_PIECE
from sonarseg_ros.core.scale import Scale
from sonarseg_ros.core.stretch import Context, Stretch
from sonarseg_ros.core.types import MAX_BEAMS, MAX_SAMPLES, Block, Coding, Contact, Mount, Ping, PingError, Pose, Side

# A new scale gets a grid of its own once it has lasted this many rows. Auto-ranging sonars never get that far.
_SETTLED_ROWS = 256
_HEADROOM = 1.5


class Pipeline:
    """Pings in, `Block`s out. Each row comes out once, in order, less than 64 rows late.

    `nadir=False` is for crops that do not start at the transducer. `navigation` is asked for what pings lack, and
    `ids` numbers the contacts, so that two sides can share one series. Without `coverage` no row counts as searched.
    A detector that is missing or unfit raises `ModelError`.
    """

    def __init__(
        self,
        config: Config | None = None,
        side: Side = Side.STARBOARD,
        nadir: bool = True,
        navigation: Navigation | None = None,
        ids: Iterator[int] | None = None,
        coverage: bool = True,
    ) -> None:
        config = config or Config()
        start_detector = load_detector(config.detection.model).start if config.detection.model else None
        self._context = Context(config, Side(side), nadir, navigation, start_detector, coverage)
        self._ids = ids or count(1)
        self._stretch: Stretch | None = None
        self._scale = Scale(0, nan, 0.0)
        self._scale_since = 0
        self._rows = 0
        self._flushed: list[Contact] = []

    @property
    def pending(self) -> int:
        """Rows that were pushed and are not yet labelled."""
        return self._stretch.pending if self._stretch else 0

    def reconfigure(self, config: Config) -> None:
        """The detector stays the one that the pipeline started with."""
        self._context.config = config

    def push(self, ping: Ping) -> list[Block]:
        """Raises `PingError` for a ping that cannot be used, and is none the worse for it."""
        samples = np.asarray(ping.samples)
        samples = _checked(samples[None] if samples.ndim == 1 else samples)
        beams = len(samples)
        if not 0 < beams <= MAX_BEAMS:
            raise PingError("too large" if beams else "empty", f"{beams} beams; the limit is {MAX_BEAMS}")
        if not (abs(float(samples[0, 0])) < inf or np.isfinite(samples).any()):
            raise PingError("not finite", "every sample is NaN or infinite")
        times, altitudes, poses = [ping.time] * beams, [ping.altitude] * beams, [ping.pose] * beams
        self._context.mount = ping.mount
        return self._push(samples, times, ping.resolution, ping.first_range, altitudes, poses, ping.coding)

    def push_rows(
        self,
        samples: np.ndarray,
        times: Any = None,
        resolution: float = nan,
        first_range: float = 0.0,
        altitudes: Any = None,
        poses: Sequence[Pose | None] | None = None,
        coding: Coding = Coding.UNKNOWN,
        mount: Mount | None = None,
    ) -> list[Block]:
        """Push many pings at once, one a row. A row with no finite sample is labelled as no data."""
        samples = _checked(np.asarray(samples))
        unknown = np.full(len(samples), nan)
        times, altitudes = unknown if times is None else times, unknown if altitudes is None else altitudes
        poses = [None] * len(samples) if poses is None else poses
        if not len(samples) == len(times) == len(altitudes) == len(poses):
            raise ValueError(f"times, altitudes and poses must each have one item for each of the {len(samples)} rows")
        self._context.mount = mount
        return self._push(samples, times, resolution, first_range, altitudes, poses, coding)

    def flush(self) -> list[Block]:
        """Label the pending rows now. Later pings carry on as if nothing had happened.

        An object that they extend is reported again, with the same id and `resumed` set.
        """
        if not (self._stretch and self.pending):
            return []
        blocks = self._numbered(deepcopy(self._stretch).finish())
        self._stretch.skip_pending()
        self._flushed += [contact for block in blocks for contact in block.contacts]
        return blocks

    def new_line(self) -> list[Block]:
        """Label the pending rows and forget the seabed. Ping numbers carry on."""
        blocks = self._numbered(self._stretch.finish()) if self._stretch else []
        self._stretch, self._flushed = None, []
        return blocks

    def _push(
        self,
        samples: np.ndarray,
        times: Any,
        resolution: float,
        first_range: float,
        altitudes: Any,
        poses: Sequence[Pose | None],
        coding: Coding,
    ) -> list[Block]:
        self._context.coding = Coding(self._context.config.samples.coding if coding == Coding.UNKNOWN else coding)
        known = 1e-6 < resolution < 1e4 and abs(first_range) < 1e6
        scale = Scale(samples.shape[1], float(resolution) if known else nan, float(first_range) if known else 0.0)
        blocks: list[Block] = []
        start = 0
        while start < len(samples):
            stretch = self._stretch_for(scale, blocks)
            rows = slice(start, start + stretch.room)
            values = np.ascontiguousarray(samples[rows], np.float32)
            blocks += self._numbered(stretch.add(values, self._scale, times[rows], altitudes[rows], poses[rows]))
            self._rows += len(values)
            start = rows.stop
        return blocks

    def _stretch_for(self, scale: Scale, blocks: list[Block]) -> Stretch:
        """The present stretch if the scale fits its grid. If not, its last blocks are added and another begins."""
        stretch, grid = self._stretch, scale
        if stretch and scale.matches(stretch.grid):
            self._scale = stretch.grid
            return stretch
        if not scale.matches(self._scale):
            self._scale, self._scale_since = scale, self._rows
        if stretch:
            lasted = self._rows - self._scale_since
            settled = lasted >= (_SETTLED_ROWS if stretch.quiet else LONGEST_PIECE) and stretch.room == BLOCK
            if _fits(self._scale, stretch.grid) and not settled:
                return stretch
            if stretch.rows < _SETTLED_ROWS:
                grid = scale._replace(samples=int(scale.samples * _HEADROOM))
            blocks += self.new_line()
        self._scale = scale
        self._stretch = Stretch(self._context, grid, self._rows)
        return self._stretch

    def _numbered(self, blocks: list[Block]) -> list[Block]:
        for block in blocks:
            block.contacts = [contact for contact in block.contacts if self._number(contact)]
            self._flushed = [old for old in self._flushed if old.last_ping > block.first_ping - HISTORY_ROWS]
        return blocks

    def _number(self, contact: Contact) -> bool:
        """Give the contact its id. False if a flush has already reported all of it."""
        earlier = [old for old in self._flushed if _overlap(old, contact)]
        if not earlier:
            contact.id = next(self._ids)
            return True
        best = max(earlier, key=lambda old: old.score)
        if contact.last_ping <= max(old.last_ping for old in earlier):
            return False
        contact.id, contact.resumed = best.id, True
        self._flushed = [old for old in self._flushed if old is not best]
        return True


def _checked(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind not in "uifb":
        raise PingError("not real numbers", f"the samples are of type {samples.dtype}")
    if samples.ndim != 2:
        raise PingError("wrong shape", f"expected rows x samples, not {samples.shape}")
    if samples.shape[1] == 0:
        raise PingError("empty", "no samples")
    if samples.shape[1] > MAX_SAMPLES:
        raise PingError("too large", f"{samples.shape[1]} samples; the limit is {MAX_SAMPLES}")
    return samples


def _fits(scale: Scale, grid: Scale) -> bool:
    """Whether the grid holds all of such a ping, and is not mostly left empty by it."""
    start, end = scale.position_in(grid, 0), scale.position_in(grid, scale.samples)
    least = 0.2 if scale.metric else 0.6  # Without metres, a large change may as well be one of spacing.
    return (
        scale.metric == grid.metric and start > -0.02 * grid.samples and least * grid.samples < end <= grid.samples + 1
    )


def _overlap(a: Contact, b: Contact) -> bool:
    pings = a.first_ping <= b.last_ping and b.first_ping <= a.last_ping
    return pings and a.first_sample <= b.last_sample and b.first_sample <= a.last_sample


def compile_kernels(detector: str = Config.detection.model) -> None:
    """Compile every kernel, or load it from the cache, and load this detector, so that no ping has to wait."""
    image = np.random.default_rng(0).rayleigh(1.0, (96, 512)).astype(np.float32)
    image[:, :80] *= 0.02
    image[40:56, 240:260] *= 10
    image[40:56, 260:340] *= 0.02
    for model in detector, "":
        pipeline = Pipeline(Config().updated({"detection.model": model, "method.max_cells": 256}))
        pipeline.push_rows(image)
        pipeline.new_line()
