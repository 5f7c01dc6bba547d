"""What a line's data leaves in doubt, and where it could not be searched."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import nan

import numpy as np

from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.files.results import Unsearched
from sonarseg_ros.files.rows import Rows

_NO_SEABED = "no seabed was found"
_LEAST_SILENCE = 2.0
_SILENT_PERIODS = 5
_RECENT_PINGS = 32
_CLIPPED_SHARE = 0.02


class Quality:
    def __init__(self) -> None:
        self.unsearched: list[Unsearched] = []
        self.rows: Counter[Side] = Counter()
        self._counts: Counter[str] = Counter()
        self._recent_times = {side: np.empty(0) for side in Side}
        self._open: dict[Side, int] = {}

    def see_rows(self, rows: Rows) -> None:
        counts, count = self._counts, len(rows.samples)
        beams = rows.samples[0].size // rows.samples.shape[-1]
        counts["pings"] += count
        counts["no pose"] += rows.poses.count(None)
        counts["no fix"] += [pose.datum for pose in rows.poses if pose].count(None)
        counts["no range"] += count * (not rows.resolution > 0)
        sample = rows.samples[::32]
        counts["samples"] += sample.size
        counts["clipped"] += int(np.count_nonzero(sample == sample.max())) - 1 if sample.min() < sample.max() else 0

        before = self._recent_times[rows.side]
        times = np.append(before, np.where(rows.times == 0, nan, rows.times))  # Zero is a stamp that was never set.
        steps = np.diff(times, prepend=nan)
        for index in np.flatnonzero(steps[len(before) :] > _LEAST_SILENCE).tolist():
            if (step := steps[len(before) + index]) > _SILENT_PERIODS * np.nanmedian(steps):
                ping, start = self.rows[rows.side] + index * beams, rows.times[index] - step
                self.unsearched.append(Unsearched(rows.side, ping, 0, start, f"no pings for {step:.1f} s"))
        self._recent_times[rows.side] = times[-_RECENT_PINGS:]
        self.rows[rows.side] += count * beams

    def see_block(self, block: Block) -> None:
        if block.searched.all():
            self._open.pop(block.side, None)
            return
        row = 0
        for searched, run in groupby(block.searched.tolist()):
            count = len(list(run))
            if searched:
                self._open.pop(block.side, None)
            elif block.side in self._open:
                stretch = self.unsearched[self._open[block.side]]
                self.unsearched[self._open[block.side]] = stretch._replace(pings=stretch.pings + count)
            else:
                self._open[block.side] = len(self.unsearched)
                self.unsearched.append(
                    Unsearched(block.side, block.first_ping + row, count, block.times[row], _NO_SEABED)
                )
            row += count

    def warnings(self) -> Iterator[str]:
        counts = self._counts

        def share(part: int, whole: int) -> str:
            return "all" if part == whole else f"{min(max(100 * part / whole, 0.1), 99.9):.3g} % of the"

        if len(self.rows) == 1:
            yield f"there is only a {next(iter(self.rows)).value} side"
        if blind := sum(stretch.pings for stretch in self.unsearched):
            yield f"{share(blind, self.rows.total())} pings show no seabed, and were not searched"
        if counts["no pose"]:
            yield f"{share(counts['no pose'], counts['pings'])} pings lack navigation, and so positions"
        if counts["no fix"]:
            yield f"{share(counts['no fix'], counts['pings'])} pings lack a tie to WGS 84, and so a latitude"
        if counts["no range"]:
            yield f"{share(counts['no range'], counts['pings'])} pings lack a range; --range gives sizes in metres"
        if counts["clipped"] > _CLIPPED_SHARE * counts["samples"]:
            yield f"{share(counts['clipped'], counts['samples'])} samples are clipped, which hides highlights"
        if silences := sum(stretch.side is not None and not stretch.pings for stretch in self.unsearched):
            gaps = -(-silences // len(self.rows))
            yield f"the pings have {gaps} gap{'s' * (gaps > 1)} in time"
