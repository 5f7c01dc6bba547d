"""Seabed to start a scene from: real, made up, or from the survey simulator."""

from collections.abc import Iterator
from math import cos, pi, sin, tau

import cv2
import numpy as np

from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.survey import Scenario, simulate
from sonarseg_ros.training.detector.chance import Chance, blurred
from sonarseg_ros.training.detector.scene import COLUMNS, FALSE, ROWS, SHAPE, UNSURE, Scene
from sonarseg_ros.training.detector.sources import Source

ROW, COLUMN = np.arange(ROWS, dtype=np.float32)[:, None], np.arange(COLUMNS, dtype=np.float32)
_MOST_MARKS = 200
"""In a scene, whose numbers are bytes, with room for what is drawn into it."""
_HAZARDS = "turns", "roll", "surface_echo", "interference", "fish", "gain_steps", "flicker", "dropouts"


def real_ground(source: Source, chance: Chance) -> Scene:
    """Any part of a source at another spacing and speed, mostly with one of its objects."""
    height, width = source.samples.shape
    zoom = source.zoom * (chance.scale(0.4, 0.8) if chance(0.12) else chance.scale(0.85, 1.5))
    aspect = chance.scale(0.6, 1.6) if chance(0.3) else chance.scale(0.85, 1.2)
    across, along = zoom / aspect, zoom * aspect * (1 if chance(0.5) else -1)
    spare = max(width * across - COLUMNS, 0)
    left, middle = 0.0 if chance(0.6) else chance.between(0, spare), chance.between(0, height)
    rows, columns = np.nonzero((source.objects[::3, ::3] > 0) & (source.objects[::3, ::3] < UNSURE))
    if len(rows) and chance(0.85):
        pick = chance.below(len(rows))
        middle = 3 * rows[pick] + chance.between(-0.2, 0.4) * ROWS / along
        left = min(max(left, 3 * columns[pick] * across - COLUMNS + 60), spare, max(3 * columns[pick] * across - 40, 0))
    shear = chance.between(-0.25, 0.25) * chance(0.3) * min(len(rows), 1)
    turn = np.array([[across, 0, -left], [shear, along, ROWS / 2 - along * middle - shear * width / 2]])
    samples = blurred(source.samples, 0.35 / abs(along) * (abs(along) < 0.7), 0.35 / across * (across < 0.7))
    method = cv2.INTER_NEAREST if chance(0.25) else cv2.INTER_CUBIC
    samples, objects = (
        cv2.warpAffine(image, turn, (COLUMNS, ROWS), flags=flags, borderMode=cv2.BORDER_REFLECT)
        for image, flags in ((samples, method), (source.objects, cv2.INTER_NEAREST))
    )
    end = max(int(width * across - left), 1)
    samples[:, end:] = objects[:, end:] = 0
    scores = list[float]()
    for score, own in (1.0, (objects > 0) & (objects < FALSE)), (0.0, objects == FALSE):
        count, numbers = cv2.connectedComponents(own.view(np.uint8))  # Some are mirrored.
        objects[own] = np.where(numbers[own] + len(scores) <= _MOST_MARKS, numbers[own] + len(scores), UNSURE)
        scores = (scores + [score] * (count - 1))[:_MOST_MARKS]
    nadir = source.nadir and left < 0.08 * width * across
    near = cv2.blur(samples[:, : end // 2 + 1], (3, 15))
    bottom = ((near < 0.2 * np.median(samples[::8, :end])) * np.arange(near.shape[1])).max(axis=1) * nadir
    return Scene(samples.astype(np.float32), bottom, nadir, objects, scores, trust=source.trust)


def sediments(chance: Chance) -> np.ndarray:
    """Log amplitude: patches and straight boundaries, soft or sharp."""
    rows = chance.scale(50, 500)
    edge = chance.rough_field(SHAPE, rows, rows * chance.scale(0.5, 3)) + chance.between(-1, 1)
    if chance(0.16):  # One round patch.
        size, middle = chance.scale(50, 200), (chance.below(ROWS), chance.below(COLUMNS))
        edge = (1 - np.hypot((ROW - middle[0]) / size, (COLUMN - middle[1]) / (size * chance.scale(0.8, 3)))) * 3
        return np.tanh(edge * chance.scale(2, 100)) * chance.between(-0.6, 0.35)
    if chance(0.7):
        angle = chance.below(4) * pi / 2 if chance(0.6) else chance.between(0, tau)
        edge = (ROW - chance.between(0, ROWS)) * sin(angle) + (COLUMN - chance.between(0, COLUMNS)) * cos(angle)
        edge = np.abs(edge) + 40 if chance(0.2) else edge  # Then the boundary runs along the whole scene.
        edge = np.minimum(edge, COLUMN - chance.between(60, 400)) / 40 if chance(0.75) else edge / 40
    return (np.tanh(edge * chance.scale(2, 600)) + 0.5) * chance.between(0.2, 0.9) * (1 if chance(0.4) else -1)


def ripples(chance: Chance) -> np.ndarray:
    """Log amplitude."""
    length, angle = chance.scale(4, 70), chance.between(0, pi)
    bends = chance.between(0.5, 3) * chance.field(SHAPE, length * chance.between(2, 8))
    wave = np.sin((ROW * sin(angle) + COLUMN * cos(angle)) * (tau / length) + bends)
    wave = np.minimum(wave * chance.between(1, 2), chance.between(0.4, 1))
    return wave * chance.between(0.1, 0.6) * _patchy(chance)


def _patchy(chance: Chance) -> np.ndarray:
    return np.clip(chance.field(SHAPE, chance.scale(80, 400)) * chance.between(0, 3) + chance.between(0, 1.5), 0, 1)


def stones(chance: Chance) -> np.ndarray:
    """Log amplitude: a field of stones or rock, too many for any to be of note, lit from the left."""
    size = chance.scale(2, 16)
    relief = chance.rough_field(SHAPE, size, size * chance.scale(0.7, 2)) - chance.between(-0.5, 1.2 + 2 / size)
    height = np.maximum(relief, 0) * _patchy(chance)
    ray = height + COLUMN * np.float32(1 / (size * chance.scale(0.3, 3)))
    hidden = ray < np.maximum.accumulate(ray, axis=1) - 0.02
    facing = np.clip(np.diff(height, axis=1, prepend=height[:, :1]) * size, -0.3, 1.5) * chance.between(0.2, 0.8)
    return blurred(np.where(hidden, np.float32(-chance.between(0.3, 1.8)), facing), chance.between(0.3, 1))


def made_up_ground(chance: Chance) -> Scene:
    """The mean amplitude, with no water, noise or speckle yet."""
    level = chance.between(0, 0.15) * chance.field(SHAPE, chance.scale(3, 40), chance.scale(3, 40))
    for texture, share in (sediments, 0.7), (ripples, 0.25), (stones, 0.25):
        if chance(share):
            level += texture(chance)
    if chance(0.25):  # Gravel and shells glint.
        glints = (chance.noise(SHAPE) > chance.between(2.2, 3.5)).astype(np.float32)
        level += np.minimum(blurred(glints, size := chance.between(0.4, 1)) * 6 * size**2, 1) * chance.between(0.5, 1.6)
    nadir, bottom = chance(0.6), np.zeros((ROWS, 1), np.float32)
    if nadir:
        swell = chance.scale(0.005, 0.3) * chance.field((ROWS, 1), chance.scale(60, 600))
        bottom = chance.scale(25, 260) * np.exp(swell)
        if chance(0.08):  # The seabed leaves the range, or comes back.
            bottom = bottom + np.clip(
                (ROW - chance.below(ROWS)) * chance.scale(1, 200) * (1 if chance(0.5) else -1), 0, 600
            )
        angle = np.arcsin(np.minimum(bottom / (COLUMN + 1), 1), dtype=np.float32)
        level += chance.between(0, 0.3) * np.sin(angle * chance.scale(5, 40) + chance.between(0, tau))
        if chance(0.2):  # A null of the beam.
            level -= chance.between(0.5, 2) / (
                1 + ((angle - chance.between(0.35, 1.1)) / chance.scale(0.01, 0.06)) ** 4
            )
    level += COLUMN / COLUMNS * chance.between(-1.8, 0.5)
    if chance(0.06):  # The ground falls away.
        crest = chance.between(250, 480) + chance.between(10, 60) * chance.rough_field((ROWS, 1), 150, 1)
        level -= np.clip((COLUMN - crest) / chance.scale(3, 40), 0, 1) * chance.between(1.5, 4)
    return Scene(np.exp(level), bottom[:, 0], nadir)


def record(scene: Scene, chance: Chance) -> None:
    """What a sonar would make of made-up ground."""
    floor = chance.scale(0.01, 0.12) * (1 + COLUMN / COLUMNS * chance.between(0, 2))
    echo = np.hypot(scene.samples * (scene.bottom[:, None] <= COLUMN), floor)
    if scene.nadir:
        echo[:, : 2 + chance.below(6)] = chance.between(1, 8)
    spread = (chance.scale(0.2, 1.5), chance.scale(0.2, 3)) if chance(0.6) else (0, 0)
    scene.samples = echo * chance.speckle(SHAPE, 1 if chance(0.45) else chance.scale(1.2, 16), *spread)


def turned(scene: Scene, chance: Chance) -> Scene:
    """Bare real seabed as a crop on its side, for a texture that no source has."""
    left = int(scene.bottom[0]) + 60
    crop = scene.samples[:, left : left + ROWS].T
    crop = crop[crop.any(axis=1)]
    if len(crop) < ROWS / 3 or scene.objects.any() or scene.trust < 0.3:
        return scene
    samples = cv2.resize(crop, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
    return Scene(np.maximum(samples[:, :: 1 if chance(0.5) else -1], 0), np.zeros(ROWS), False, trust=scene.trust)


def simulated_grounds(chance: Chance) -> Iterator[Scene]:
    """Both sides of a survey, with its own bodies and hazards."""
    range_m = chance.scale(14, 50)
    scenario = Scenario(
        seed=2**32 + chance.below(2**31),  # Beyond those that the benchmarks draw.
        pings=ROWS,
        samples=COLUMNS,
        range_m=range_m,
        altitude=range_m * chance.between(0.1, 0.3),
        ping_rate=chance.scale(9, 20),
        speckle=chance.between(0.15, 0.52),
        objects=chance.below(9),
        wreck=chance(0.3),
        pipeline=chance(0.1),
        **{name: chance(0.5) for name in _HAZARDS},  # type: ignore[arg-type]
    )
    survey = simulate(scenario)
    for side in Side:
        scene = Scene(survey.samples[side], survey.track.altitude / survey.resolution, True)
        marked: np.ndarray = np.isin(survey.labels[side], (Label.HIGHLIGHT, Label.SHADOW)).view(np.uint8)
        marked = cv2.dilate(
            cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((3, 15), np.uint8)), np.ones((3, 5), np.uint8)
        )
        scene.objects[cv2.dilate(marked, np.ones((9, 9), np.uint8)) > 0] = UNSURE
        for seen in (seen for seen in survey.objects if seen.side is side):
            box = np.s_[
                max(seen.first_ping - 1, 0) : seen.last_ping + 2, max(seen.first_sample - 2, 0) : seen.last_sample + 3
            ]
            scene.objects[box][marked[box] > 0] = scene.number(1.0)
        scene.strays = survey.strays[side]
        yield scene
