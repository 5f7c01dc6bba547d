"""What a line's data leaves in doubt."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from sonarseg_ros.survey.records import Gap
from sonarseg_ros.survey.rows import Rows

_CLIPPED_SHARE = 0.02


def _share(part: float, whole: float) -> str:
    return "all" if part == whole else f"{min(max(100 * part / whole, 0.1), 99.9):.3g} % of the"


class Quality:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def see_rows(self, rows: Rows) -> None:
        counts, count = self._counts, len(rows.samples)
        counts["pings"] += count
        counts["no pose"] += rows.poses.count(None)
        counts["no fix"] += [pose.datum for pose in rows.poses if pose].count(None)
        counts["no range"] += count * (not rows.resolution > 0)
        sample = rows.samples[::32]
        counts["samples"] += sample.size
        counts["clipped"] += int(np.count_nonzero(sample == sample.max())) - 1 if sample.min() < sample.max() else 0

    def warnings(self) -> Iterator[str]:
        counts = self._counts
        if counts["no pose"]:
            yield f"{_share(counts['no pose'], counts['pings'])} pings lack navigation, and so positions"
        if counts["no fix"]:
            yield f"{_share(counts['no fix'], counts['pings'])} pings lack a tie to WGS 84, and so a latitude"
        if counts["no range"]:
            yield f"{_share(counts['no range'], counts['pings'])} pings lack a range; --range gives sizes in metres"
        if counts["clipped"] > _CLIPPED_SHARE * counts["samples"]:
            yield f"{_share(counts['clipped'], counts['samples'])} samples are clipped, which hides highlights"


def gap_warnings(gaps: Sequence[Gap], rows: dict[str, int]) -> Iterator[str]:
    """`rows` counts those of each side."""
    hindered, breaks = Counter[tuple[str, str, bool]](), Counter[str]()
    for gap in gaps:
        side = gap.side.value if gap.side else "both"
        if count := gap.last_ping + 1 - gap.first_ping:
            hindered[side, gap.reason, gap.share > 0] += count
        elif gap.reason == "missing side":
            yield f"there is no {side} side, so it was not searched"
        elif gap.reason in ("silence", "lost pings"):
            breaks[side] += 1
    for (side, reason, partly), count in hindered.items():
        yield f"{_share(count, rows[side])} {side} pings were {'only partly' if partly else 'not'} searched: {reason}"
    for side, count in breaks.items():
        yield f"the {side} pings have {count} unsearched gap{'s' * (count > 1)} in time"
