"""The real data that may train the detector, and its division into folds."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.rows import ReadOptions
from sonarseg_ros.training.detector.scene import FALSE, UNSURE

FOLDS = 2
_RUNS = 4
_OPEN_RECORDINGS = "starfish-reef.npz", "clipped-export.xtf", "noise-only.npz"
"""Those under MIT or BSD, but for the Scotsman, which is kept to test on. Nothing in them is marked."""
_STONY_YEAR, _ROUGH_YEAR = "2015", "2018"


class Source(NamedTuple):
    """One side, from near to far."""

    name: str
    samples: np.ndarray
    objects: np.ndarray
    """As in a `Scene`."""
    nadir: bool
    weight: float
    """How often it is drawn."""
    trust: float
    zoom: float = 1.0
    """What brings it to the scale of most others."""


def folds(data: Path) -> dict[str, int]:
    """For each picture's stem. An object shows in several frames, so each series is cut into a few long runs."""
    frames = sorted((path.stem[-4:], path.stem) for path in (data / "mines/images").iterdir())
    tiles = sorted((path.stem.partition("_")[0], path.stem) for path in (data / "effigy/images").iterdir())
    fold_of: dict[str, int] = {}
    for _, series in groupby(frames + tiles, key=lambda pair: pair[0]):
        names = sorted((name for _, name in series), key=lambda name: (len(name), name))
        fold_of |= {name: index * _RUNS // len(names) % FOLDS for index, name in enumerate(names)}
    return fold_of


def read_sources(data: Path, held_out: int | None) -> list[Source]:
    for part in "mines/boxes.csv", "mines/images", "effigy/images", "effigy/masks":
        if not (data / part).exists():
            raise FileNotFoundError(f"{data} has no {part}; docs/detector.md says what it must hold")
    fold_of = folds(data)
    is_half = held_out in range(FOLDS)
    left_out = {
        name for name, fold in fold_of.items() if (fold == held_out if is_half else name[-5:] == f"_{held_out}")
    }
    if held_out is not None and not left_out:
        raise ValueError(f"--hold-out {held_out} is neither a half, 0 or 1, nor a year of {data / 'mines'}")
    marked = [source for source in (*_mines(data), *_effigy(data)) if source.name not in left_out]
    return marked + list(_recordings(data, sum(source.weight for source in marked) / 60))


def _read(path: Path) -> np.ndarray:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise ValueError(f"{path} is not a picture")
    return image


def box_objects(shape: tuple[int, ...], boxes: list[list[int]]) -> np.ndarray:
    """People draw boxes loosely, so only the ellipse within one is surely the object."""
    objects = np.zeros(shape, np.uint8)
    for left, top, right, bottom in boxes:
        cv2.rectangle(objects, (left - 6, top - 6), (right + 6, bottom + 6), UNSURE, -1)
    for number, (left, top, right, bottom) in enumerate(boxes, 1):
        axes = max(round(0.42 * (right - left)), 4), max(round(0.36 * (bottom - top)), 3)
        cv2.ellipse(objects, ((left + right) // 2, (top + bottom) // 2), axes, 0, 0, 360, min(number, FALSE - 1), -1)
    return objects


def _mines(data: Path) -> Iterator[Source]:
    boxes = defaultdict(list)
    with (data / "mines/boxes.csv").open(encoding="utf-8-sig") as table:
        for row in csv.DictReader(table):
            boxes[row["name"]].append([round(float(row[edge])) for edge in ("left", "top", "right", "bottom")])
    for path in sorted((data / "mines/images").iterdir()):
        image, year = _read(path), path.stem[-4:]
        objects, half = box_objects(image.shape, boxes[path.stem]), image.shape[1] // 2
        for side in np.s_[:, half - 1 :: -1], np.s_[:, half:]:
            marked, stony = objects[side].any(), year == _STONY_YEAR
            weight = (1.5 if stony else 4) if marked else 0.2 if stony else 1 + (year == _ROUGH_YEAR)
            pair = np.ascontiguousarray(image[side]), np.ascontiguousarray(objects[side])
            yield Source(path.stem, *pair, True, weight, 0.15 if stony else 1, (1024 / len(image)) ** 0.6)


def _effigy(data: Path) -> Iterator[Source]:
    for path in sorted((data / "effigy/images").iterdir()):
        way = -1 if path.name.startswith("left") else 1
        image, mask = (
            np.ascontiguousarray(_read(data / "effigy" / kind / path.name)[:, ::way]) for kind in ("images", "masks")
        )
        body = cv2.dilate((mask > 127).view(np.uint8), np.ones((5, 5), np.uint8))
        around = cv2.dilate(body, np.ones((15, 45), np.uint8), anchor=(37, 7))  # The masks leave out the shadow.
        yield Source(path.stem, image, np.where(body, 1, around * UNSURE).astype(np.uint8), False, 2.5, 0.7, 1.1)


def _recordings(data: Path, weight: float) -> Iterator[Source]:
    for path in (data / "recordings" / name for name in _OPEN_RECORDINGS):
        sides = defaultdict(list)
        for side, ping in open_recording(path, ReadOptions()).pings() if path.exists() else ():
            sides[side].append(ping.samples)
        for rows in sides.values():
            samples = np.array(rows)
            yield Source(path.stem, samples, np.zeros(samples.shape, np.uint8), True, weight, 0.3)
