"""Finds a folder's images and labels, and names everything that is wrong with them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sonarseg_ros.training.labelme import IGNORE, read_labelme

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


@dataclass(frozen=True)
class Example:
    name: str
    image: Path
    labels: Path
    class_names: tuple[str, ...]
    mirrored: bool
    """Whether the file runs from far to near."""

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The image and its mask, both near to far."""
        image = cv2.imread(str(self.image), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
        if image is None:
            raise ValueError(f"{self.image}: it cannot be read as an image")
        reader = read_labelme if self.labels.suffix.lower() == ".json" else _read_mask
        try:
            mask = reader(self.labels, self.class_names, (image.shape[0], image.shape[1]))
        except (ValueError, OSError) as error:
            raise ValueError(f"{self.labels}: {error}") from error
        step = -1 if self.mirrored else 1
        return np.ascontiguousarray(image[:, ::step]), np.ascontiguousarray(mask[:, ::step])


def _read_mask(path: Path, class_names: Sequence[str], shape: tuple[int, int]) -> np.ndarray:
    with Image.open(path) as picture:  # Unlike OpenCV, Pillow keeps a palette's indices.
        mask = np.asarray(picture)
    if mask.ndim == 3:
        if mask.shape[2] > 2 and (mask[..., :3] != mask[..., :1]).any():
            raise ValueError("it is in colour; a mask holds class numbers, as grey or as a palette")
        mask = mask[..., 0]
    if mask.shape != shape:
        raise ValueError(f"it has {mask.shape[1]} x {mask.shape[0]} pixels, and the image {shape[1]} x {shape[0]}")
    if unknown := np.unique(mask[(mask >= len(class_names)) & (mask != IGNORE)]).tolist():
        raise ValueError(f"unknown values {unknown[:10]}; the classes are 0 to {len(class_names) - 1}")
    return mask.astype(np.uint8)


def find_examples(folder: Path, class_names: tuple[str, ...]) -> list[Example]:
    """Every labelled image, each read once. One error lists all the faults."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    faults: list[str] = []
    image_folder = folder / "images" if (folder / "images").is_dir() else folder
    images = _by_name(_files(image_folder, IMAGE_SUFFIXES), faults)
    drawings = [path for place in {folder, image_folder, folder / "labels"} for path in _files(place, (".json",))]
    labels = _by_name([*_files(folder / "masks", (".png",)), *drawings], faults)
    if "scores" not in images:
        labels.pop("scores", None)  # What `evaluate --out` leaves here.
    if not images:
        raise ValueError(f"{image_folder} holds no images ({', '.join(IMAGE_SUFFIXES)})")
    faults += [f"{images[name]}: no {name}.json or masks/{name}.png" for name in images if name not in labels]
    faults += [f"{labels[name]}: no image is named {name}" for name in labels if name not in images]
    mirrored = _mirrored_names(folder / "nadir.csv", images, faults)
    examples = [
        Example(name, path, labels[name], class_names, name in mirrored)
        for name, path in images.items()
        if name in labels
    ]
    for example in examples:
        try:
            example.read()
        except ValueError as error:
            faults.append(str(error))
    if faults:
        raise ValueError("\n  ".join([f"{folder} cannot be used:", *faults]))
    return examples


def unused_classes(examples: Sequence[Example]) -> list[str]:
    """The classes that no pixel has. Raises if so few are left that there is nothing to tell apart."""
    counts = np.sum([np.bincount(example.read()[1].ravel(), minlength=256) for example in examples], axis=0)
    if np.count_nonzero(counts[:IGNORE]) < 2:
        raise ValueError(f"the labels use fewer than two classes; in a mask they count 0, 1, 2... and {IGNORE} is none")
    return [name for index, name in enumerate(examples[0].class_names) if not counts[index]]


def absorbed_share(examples: Sequence[Example]) -> float:
    """The share of pixels that no shape covers, if class 0, which takes them, is also drawn like any other class."""
    names = examples[0].class_names
    drawings = [example for example in examples if example.labels.suffix.lower() == ".json"]
    if "background" in names[0].lower() or not drawings:
        return 0.0
    masks = (replace(example, class_names=("_background_", *names)).read()[1] for example in drawings)
    counts = np.sum([np.bincount(mask.ravel(), minlength=256) for mask in masks], axis=0)
    return float(counts[0] / counts.sum()) if counts[1] else 0.0


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes]


def _by_name(paths: Iterable[Path], faults: list[str]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: (path.stem, path)):
        if named.setdefault(path.stem, path) != path:
            faults.append(f"{path}: {named[path.stem]} has the same name")
    return named


def _mirrored_names(table: Path, images: dict[str, Path], faults: list[str]) -> set[str]:
    if not table.exists():
        return set()
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines)]
    edges = {row[0]: row[1].lower() for row in rows if len(row) >= 2}
    edges = {name: edges.get(name, edges.get(path.name, "")) for name, path in images.items()}
    if unknown := [name for name, edge in edges.items() if edge not in ("left", "right")]:
        faults.append(f"{table}: no line NAME,left or NAME,right for {', '.join(unknown)}")
    return {name for name, edge in edges.items() if edge == "right"}
