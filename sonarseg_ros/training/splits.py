"""Divides images into folds, before any augmenting."""

from collections.abc import Sequence

import cv2
import numpy as np

from sonarseg_ros.cnn.preprocessing import shrink
from sonarseg_ros.training.dataset import Example

THUMBNAIL = 48
# A correlation. Different images of one survey stay below about 0.5.
ALIKE = 0.6


def plan_runs(
    examples: Sequence[Example], folds: int, hold_out: str, seed: int, most: int | None = None
) -> dict[str, tuple[list[Example], list[Example]]]:
    """By the name of each run, the images that it learns from (`most` at most) and those that it holds out."""

    def chosen(images: Sequence[Example]) -> list[Example]:
        return [images[index] for index in sorted(np.random.default_rng(seed).permutation(len(images))[:most])]

    if hold_out == "none":
        return {"all": (chosen(examples), [])}
    if folds < 2:
        raise ValueError("--folds must be 2 or more; `--hold-out none` learns from every image")
    parts = dict(enumerate(split(examples, folds, seed)))
    numbers = [str(number) for number in parts] if hold_out == "each" else hold_out.replace(" ", "").split(",")
    if not all(number.isdecimal() and int(number) in parts for number in numbers):
        raise ValueError(f"--hold-out must be each, none, or folds from 0 to {folds - 1}, not '{hold_out}'")
    return {
        f"fold-{held}": (chosen([image for other in parts if other != held for image in parts[other]]), parts[held])
        for held in map(int, numbers)
    }


def split(examples: Sequence[Example], folds: int, seed: int) -> list[list[Example]]:
    """Random folds of about one size. Copies and overlapping screenshots stay together."""
    groups = _groups_of_alike(examples)
    if len(groups) < folds:
        raise ValueError(f"{folds} folds need {folds} different images, and there are {len(groups)}; see --folds")
    result: list[list[Example]] = [[] for _ in range(folds)]
    for index in np.random.default_rng(seed).permutation(len(groups)):
        min(result, key=len).extend(groups[index])
    return result


def _groups_of_alike(examples: Sequence[Example]) -> list[list[Example]]:
    thumbnails = np.stack([_outline(example.read()[0]) for example in examples])
    alike = np.zeros((len(examples), len(examples)), bool)
    turned = thumbnails[:, ::-1]
    for these, others in ((thumbnails, thumbnails), (thumbnails, turned), (turned, thumbnails)):
        for shift in range(THUMBNAIL // 2 + 1):
            alike |= _unit(these[:, shift:]) @ _unit(others[:, : THUMBNAIL - shift]).T > ALIKE
    group = np.arange(len(examples))
    for first, second in np.argwhere(alike):
        group[group == group[second]] = group[first]
    return [[examples[int(index)] for index in np.flatnonzero(group == number)] for number in np.unique(group)]


def _outline(image: np.ndarray) -> np.ndarray:
    """A thumbnail without the range gain and the slow changes that all images share."""
    cells = shrink(image, THUMBNAIL, THUMBNAIL)
    cells = np.sqrt(cells - cells.min())
    cells -= cells.mean(axis=0)
    return cells - cv2.GaussianBlur(cells, (0, 0), 4)


def _unit(thumbnails: np.ndarray) -> np.ndarray:
    vectors = thumbnails.reshape(len(thumbnails), -1)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
