"""Score a segmenter on the sets whose objects people have boxed: AUV waterfalls, and pictures of wrecks."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.real import Segmenter, read, segmenter_for

Box = tuple[float, ...]
"""Left, top, right and bottom; the last two are exclusive."""
STONY_YEAR = "2015"


class Seen(NamedTuple):
    score: float
    frame: str
    box: Box


@dataclass
class Tally:
    hits: list[Seen] = field(default_factory=list)
    others: list[Seen] = field(default_factory=list)
    misses: list[Seen] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)

    def where(self, wanted: Callable[[str], bool]) -> "Tally":
        parts = ([seen for seen in part if wanted(seen.frame)] for part in (self.hits, self.others, self.misses))
        return Tally(*parts, list(filter(wanted, self.frames)))

    @property
    def objects(self) -> int:
        return len(self.hits) + len(self.misses)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Other contacts a frame and the share found, as contacts are taken by score. Ties count against."""
        ranked = sorted([(-seen.score, True) for seen in self.hits] + [(-seen.score, False) for seen in self.others])
        is_hit = np.array([hit for _, hit in ranked], bool)
        return np.cumsum(~is_hit) / len(self.frames), np.cumsum(is_hit) / self.objects

    def figures(self) -> dict[str, float]:
        others, found = self.curve()
        return {
            "objects": self.objects,
            "found": len(self.hits) / self.objects,
            "other_contacts": len(self.others) / len(self.frames),
            "found_at_quarter": float(found[others <= 0.25].max(initial=0)),
        }


def _boxes(path: Path) -> dict[str, list[Box]]:
    boxes = defaultdict(list)
    with path.open() as table:
        for row in csv.DictReader(table):
            boxes[row["name"]].append(tuple(float(row[edge]) for edge in ("left", "top", "right", "bottom")))
    return boxes


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _shared(a: Box, b: Box) -> float:
    return _area((*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:])))


def _placed(contacts: list[Any], nadir: int, way: int) -> Iterator[tuple[float, Box]]:
    for contact in contacts:
        left, right = sorted(nadir + way * edge for edge in (contact.first_sample, contact.last_sample + 1))
        yield contact.score, (left, contact.first_ping, right, contact.last_ping + 1)


def mines(segmenter: Segmenter, data: Path, step: int = 1) -> Tally:
    """A contact finds an object if they share 0.3 of the smaller, and it is not vastly the larger."""
    boxes, tally = _boxes(data / "mines/boxes.csv"), Tally()
    for path in sorted((data / "mines/images").iterdir())[::step]:
        image, name, segment = read(path), path.stem, segmenter_for(segmenter, path.stem)
        half, unfound = image.shape[1] // 2, list(boxes[name])
        sides = (-1, image[:, half - 1 :: -1]), (1, image[:, half:])
        found = [one for way, side in sides for one in _placed(segment(np.ascontiguousarray(side)).contacts, half, way)]
        for score, box in sorted(found, reverse=True):
            fits = (true for true in unfound if _shared(box, true) >= 0.3 * min(_area(box), _area(true)))
            if true := next((true for true in fits if _area(box) <= 8 * _area(true) + 400), None):
                unfound.remove(true)
            (tally.hits if true else tally.others).append(Seen(score, name, box))
        tally.misses += [Seen(0, name, box) for box in unfound]
        tally.frames.append(name)
    return tally


def wrecks(segment: Segmenter, data: Path, part: slice = slice(None)) -> dict[str, float]:
    """Read from either side. One contact must hold half of the wreck, and be at most five times as large."""
    found = []
    for name, (wreck,) in sorted(_boxes(data / "wrecks/boxes.csv").items())[part]:
        image = read(data / f"wrecks/images/{name}.jpg")
        ways = (1, 0, image), (-1, image.shape[1], image[:, ::-1].copy())
        boxes = [box for way, edge, side in ways for _, box in _placed(segment(side, nadir=False).contacts, edge, way)]
        found.append(any(2 * _shared(box, wreck) >= _area(wreck) >= _area(box) / 5 for box in boxes))
    return {"found_whole": np.mean(found)}
