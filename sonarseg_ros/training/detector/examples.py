"""An endless supply of examples: scenes as the pipeline would show them to the detector, with their targets."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.cnn.detector import CHANNELS, features
from sonarseg_ros.core.condition.cells import Cells
from sonarseg_ros.core.config import Method
from sonarseg_ros.core.method import Segmenter
from sonarseg_ros.core.rows import BLOCK, PATCH
from sonarseg_ros.core.types import Coding
from sonarseg_ros.training.detector import bodies, grounds
from sonarseg_ros.training.detector.chance import Chance
from sonarseg_ros.training.detector.flaws import FLAWS
from sonarseg_ros.training.detector.scene import COLUMNS, ROWS, SHAPE, UNSURE, Scene
from sonarseg_ros.training.detector.sources import Source

SMALL, LARGE, STRAY = range(3)
_LARGE_PATCHES, _LARGE_ROWS = 500, 90


class Example(NamedTuple):
    picture: np.ndarray
    targets: np.ndarray
    """By patch, for small objects, large ones and stray echoes."""
    weights: np.ndarray


def scenes(sources: Sequence[Source], chance: Chance) -> Iterator[Scene]:
    shares = np.array([source.weight for source in sources]) / sum(source.weight for source in sources)
    marked = [body for source in sources for body in bodies.cut_out(source)]
    while True:
        if chance(0.04):
            yield from grounds.simulated_grounds(chance)
            continue
        made_up = chance(0.36) or not sources
        if made_up:
            scene = grounds.made_up_ground(chance)
        else:
            scene = grounds.real_ground(sources[chance.rng.choice(len(sources), p=shares)], chance)
            scene = grounds.turned(scene, chance) if chance(0.2) else scene
            for texture, share in (grounds.sediments, 0.15), (grounds.ripples, 0.1):
                if chance(share):
                    scene.samples *= np.exp(texture(chance) * 0.7)
        if chance(0.55 if made_up else 0.25):
            place = bodies.draw(bodies.any_large_body(chance), scene, chance)
            if chance(0.4):
                bodies.draw_beside(place, scene, chance)
        for _ in range(chance.below(7) if chance(0.8 if made_up else 0.6) else 0):
            real = marked and chance(0.3)
            body = bodies.resized(marked[chance.below(len(marked))], chance) if real else bodies.any_small_body(chance)
            bodies.draw(body, scene, chance)
        if scene.nadir and not made_up and chance(0.15):
            bodies.draw_below(scene, chance)
        if made_up:
            grounds.record(scene, chance)
        elif chance(0.2):
            scene.samples *= chance.speckle(SHAPE, chance.scale(1.5, 10))
        for flaw, share in FLAWS:
            if chance(share if made_up else share * 0.6):
                flaw(scene, chance)
        yield scene


def picture_of(samples: np.ndarray, nadir: bool, coding: Coding = Coding.UNKNOWN) -> np.ndarray:
    """By the pipeline's own first stages."""
    cells = Cells(samples.shape[1], COLUMNS)
    segmenter, method = Segmenter(cells, nadir, None), Method()
    for block in np.ascontiguousarray(samples, np.float32).reshape(-1, BLOCK, samples.shape[1]):
        cells.add(block)
        segmenter.level(method, coding, nan)
    return segmenter.picture.latest(len(samples)).copy()


def features_of(picture: np.ndarray) -> np.ndarray:
    out = np.empty((CHANNELS, *picture.shape), np.float32)
    features(np.ascontiguousarray(picture), np.zeros((2, picture.shape[1]), np.float32), out)
    return out


def example_of(scene: Scene, chance: Chance) -> Example:
    # Sometimes with the coding misjudged, so that the detector does not depend on it.
    misjudged = chance(0.25)
    samples = scene.samples ** np.float32(chance.scale(0.5, 1.3)) if misjudged else scene.samples
    if chance(0.4):  # Most of a line is not its start, and the range gain has had time to settle.
        samples = np.vstack([samples[:BLOCK], samples[:BLOCK][::-1]] * (4 if chance(0.6) else 16) + [samples])
    picture = picture_of(samples, scene.nadir, Coding.AMPLITUDE if misjudged else Coding.UNKNOWN)[-ROWS:]
    objects = scene.objects[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH]
    bare = objects == 0
    targets, weights = np.zeros((2, 3, *objects.shape), np.float32)
    weights[SMALL], weights[LARGE] = bare * scene.trust, (objects != UNSURE) * max(scene.trust, 0.5)
    for number, score in enumerate(scene.scores, 1):
        if area := int((own := objects == number).sum()):
            size = max(area / _LARGE_PATCHES, PATCH * own.any(axis=1).sum() / _LARGE_ROWS)
            if size > 1:
                targets[LARGE][own], weights[LARGE][own] = score, 1 + 500 / area
                # Its edge matters more than its middle, or it would swallow its neighbours.
                weights[LARGE][bare & (cv2.dilate(own.view(np.uint8), np.ones((13, 13), np.uint8)) > 0)] = 2.5
            else:  # Each small object counts about the same, whatever its area.
                targets[SMALL][own], weights[SMALL][own], weights[LARGE][own] = (
                    score,
                    12 / (area + 3) ** 0.8,
                    size < 0.4,
                )
    strays = cv2.resize(scene.strays.astype(np.float32), objects.shape[::-1], interpolation=cv2.INTER_AREA)
    targets[STRAY], weights[STRAY] = (strays > 0.1) & bare, np.where(bare, 1, 3)
    return Example(picture, targets.astype(np.float16), weights.astype(np.float16))


def examples(sources: Sequence[Source], seed: int) -> Iterator[Example]:
    chance = Chance(seed)
    return (example_of(scene, chance) for scene in scenes(sources, chance))
