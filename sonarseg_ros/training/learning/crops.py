"""What the detector is shown while it adapts: the site, and made-up scenes on which it must stay as it was."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.rows import PATCH, TILE
from sonarseg_ros.core.seabed import levelling
from sonarseg_ros.training.detector import bodies
from sonarseg_ros.training.detector.chance import Chance
from sonarseg_ros.training.detector.examples import example_of, features_of, scenes
from sonarseg_ros.training.detector.grounds import real_ground
from sonarseg_ros.training.detector.scene import COLUMNS, FALSE, ROWS, SHAPE, UNSURE
from sonarseg_ros.training.detector.sources import Source
from sonarseg_ros.training.learning.ground import SEABED

_SIDE = 256
_WITH_OBJECTS = 0.3
"""The share of the site's crops. Objects are far rarer than that, and far dearer to lose."""
_MADE_UP_SCENES = 200


class Patch(IntEnum):
    BARE = 0
    CONFIRMED = 1
    REJECTED = 2
    DRAWN = 3
    UNREVIEWED = 4


class Crop(NamedTuple):
    features: np.ndarray
    patches: np.ndarray


def site_crops(sources: Sequence[Source], chance: Chance) -> Iterator[Crop]:
    weights = np.array([source.weight for source in sources])
    has_objects = np.array([((source.objects > 0) & (source.objects < FALSE)).any() for source in sources])
    for alike, share in (has_objects, _WITH_OBJECTS), (~has_objects, 1 - _WITH_OBJECTS):
        weights[alike] *= share / (weights[alike].sum() or 1)
    while True:
        yield _site_crop(sources[chance.rng.choice(len(sources), p=weights / weights.sum())], chance)


def _site_crop(source: Source, chance: Chance) -> Crop:
    """Objects are drawn into it, or the detector would learn that nothing on this seabed matters."""
    scene = real_ground(source, chance)
    kinds = np.full(256, Patch.DRAWN, np.uint8)
    kinds[: len(scene.scores) + 1] = Patch.BARE, *(Patch.CONFIRMED if one else Patch.REJECTED for one in scene.scores)
    kinds[UNSURE] = Patch.UNREVIEWED
    if chance(0.25):
        bodies.draw(bodies.any_large_body(chance), scene, chance)
    for _ in range(chance.below(8) if chance(0.8) else 0):
        bodies.draw(bodies.any_small_body(chance), scene, chance)
    roots = (scene.samples / SEABED) ** np.float32(chance.scale(0.4, 0.625) if chance(0.5) else 0.5)
    roots[scene.samples == 0] = np.nan
    levelling.draw(roots, np.ones((ROWS // TILE, COLUMNS), np.float32), picture := np.empty(SHAPE, np.uint8))

    patches = kinds[scene.objects[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH]]
    marked = np.argwhere((patches == Patch.CONFIRMED) | (patches == Patch.REJECTED))
    # Scores come late, so a mark must lie in the upper part.
    middle = marked[chance.below(len(marked))] if len(marked) else np.zeros(2)
    corner = middle - (chance.between(15, 35), chance.between(10, 50))
    top, left = np.clip(corner, 0, (np.array(SHAPE) - _SIDE) // PATCH).astype(int)
    features = features_of(picture)[:, PATCH * top :, PATCH * left :][:, :_SIDE, :_SIDE]
    return Crop(features.astype(np.float16), patches[top:, left:][: _SIDE // PATCH, : _SIDE // PATCH])


def made_up_crops(chance: Chance) -> Iterator[np.ndarray]:
    kept: list[np.ndarray] = []
    supply = scenes([], chance)
    while True:
        if len(kept) < _MADE_UP_SCENES:
            kept.append(features_of(example_of(next(supply), chance).picture).astype(np.float16))
        top, left = (chance.below(size - _SIDE + 1) for size in SHAPE)
        yield kept[chance.below(len(kept))][:, top : top + _SIDE, left : left + _SIDE]
