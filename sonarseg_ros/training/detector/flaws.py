"""What the vehicle, the sonar and the water add to a scene. None of it is an object."""

import cv2
import numpy as np

from sonarseg_ros.training.detector.chance import Chance, blurred
from sonarseg_ros.training.detector.grounds import COLUMN, ROW
from sonarseg_ros.training.detector.scene import COLUMNS, ROWS, SHAPE, UNSURE, Scene


def _add(scene: Scene, strength: np.ndarray, chance: Chance) -> None:
    """An echo from no seabed, in units of the seabed's own."""
    level = cv2.blur(scene.samples.mean(axis=0)[None], (31, 1))
    level = np.maximum(level, level.mean() / 2) * (level > 0)
    echo = (strength * level).astype(np.float32) * chance.speckle(SHAPE, 1 if chance(0.5) else 4)
    scene.samples = cv2.magnitude(scene.samples, echo)
    scene.strays |= (strength > 0.8) & (level > 0)


def bursts(scene: Scene, chance: Chance) -> None:
    """A DVL's ticks or a modem's packets."""
    strength, is_modem = np.zeros(SHAPE, np.float32), chance(0.45)
    for _ in range(1 + chance.below(3 if is_modem else 25)):
        rows, columns = (1 + chance.below(10), chance.scale(160, 1500)) if is_modem else (1, chance.scale(10, 200))
        top, left = chance.below(ROWS), chance.below(COLUMNS + columns) - int(columns)
        strength[top : top + rows, max(left, 0) : left + int(columns)] = chance.scale(1, 12)
    _add(scene, strength * (COLUMN / COLUMNS) ** chance.between(0, 1.5), chance)


def surface_echo(scene: Scene, chance: Chance) -> None:
    """A thin line that wavers with the swell."""
    course = chance.between(20, COLUMNS) + chance.scale(2, 40) * chance.field((ROWS, 1), 300)
    course = course + chance.scale(1.5, 8) * chance.field((ROWS, 1), chance.scale(8, 40))
    course = course + chance.noise((ROWS, 1)) * chance.between(0, 1)
    beyond = (COLUMN - course) / chance.scale(1, 8)
    fading = np.exp(chance.between(0, 0.7) * chance.field((ROWS, 1), chance.scale(2, 80)))
    _add(scene, (beyond > 0) / (1 + beyond ** (2 if chance(0.6) else 6)) * fading * chance.scale(1, 6), chance)


def fish(scene: Scene, chance: Chance) -> None:
    """Single fish and clouds in the water, of which a cloud may reach out over the seabed."""
    strength, water = np.zeros(SHAPE, np.float32), max(float(np.median(scene.bottom)), 60)
    for _ in range(1 + chance.below(8)):
        size = chance.scale(1, 22)
        middle, axes = (
            (int(chance.between(10, water - size)), chance.below(ROWS)),
            (int(size), int(size * chance.scale(0.7, 4))),
        )
        cv2.ellipse(strength, middle, axes, chance.between(-20, 20), 0, 360, chance.scale(0.3, 2), -1)
    _add(scene, blurred(strength, 1.5) * np.exp(0.6 * chance.field(SHAPE, 3)), chance)


def roll(scene: Scene, chance: Chance) -> None:
    stripes = chance.field(SHAPE, chance.scale(2, 40), chance.scale(150, 700))
    scene.samples *= np.exp(chance.between(0.05, 0.4) * stripes)


def gain_changes(scene: Scene, chance: Chance) -> None:
    gain = np.exp(chance.between(0, 0.4) * chance(0.4) * chance.noise((ROWS, 1)))
    gain = gain * np.where(chance.below(ROWS) < ROW, np.float32(chance.scale(0.25, 4)), np.float32(1))
    scene.samples *= gain


def dropouts(scene: Scene, chance: Chance) -> None:
    for _ in range(1 + chance.below(3)):
        rows = np.s_[(top := chance.below(ROWS)) : top + int(chance.scale(1, 40))]
        scene.samples[rows] *= chance.between(0, 0.4) * chance(0.5)
        scene.objects[rows][scene.objects[rows] > 0] = UNSURE


def range_ends(scene: Scene, chance: Chance) -> None:
    """Beyond some range there is only noise, all along the scene or from some ping on."""
    edge = chance.between(max(scene.bottom.max() + 60, 120), COLUMNS) + chance(0.5) * chance.scale(
        1, 30
    ) * chance.field((ROWS, 1), 200)
    lost = np.clip((COLUMN - edge) / chance.scale(0.3, 30), 0, 1) * (chance(0.2) * chance.below(ROWS) <= ROW)
    noise = chance.speckle(SHAPE, 1) * float(np.median(scene.samples[::8, ::8])) * chance.scale(0.02, 0.25)
    scene.samples += (lost * (noise - scene.samples) * (scene.samples > 0)).astype(np.float32)
    for number in np.setdiff1d(scene.objects[lost > 0.5], (0, UNSURE)):
        if ((own := scene.objects == number) & (lost < 0.5)).sum() < own.sum() * 0.6:
            scene.objects[own] = UNSURE
    scene.objects[(lost > 0.5) & (scene.objects > 0)] = UNSURE


def recode(scene: Scene, chance: Chance) -> None:
    """Another sonar's smoothing, coding and ceiling."""
    samples, known = scene.samples, scene.samples > 0
    if chance(0.25):
        samples = blurred(samples, (size := chance.scale(0.4, 2.5)), size * chance.scale(0.5, 2)) * known
    samples = samples / max(float(samples[::4, ::4].sum() / max(known[::4, ::4].sum(), 1)), 1e-9)
    if chance(0.1):
        samples = np.maximum(np.log(samples + 1e-3) + chance.between(3, 7), 0.01) * known
    elif chance(0.15):  # A picture's black level.
        samples = np.maximum(samples - chance.between(0.1, 0.45), 0)
    if chance(0.3):
        samples = np.minimum(samples, float(np.percentile(samples[::4, ::4], chance.between(85, 99.9))))
    scene.samples = samples


def cut_short(scene: Scene, chance: Chance) -> None:
    """The line ends, or the ping does, or both."""
    for rest in np.s_[int(chance.between(100, ROWS - 40)) :], np.s_[:, int(chance.between(120, COLUMNS)) :]:
        if chance(0.6):
            scene.samples[rest] = scene.objects[rest] = scene.strays[rest] = 0


FLAWS = (
    (roll, 0.2),
    (bursts, 0.2),
    (surface_echo, 0.15),
    (fish, 0.1),
    (gain_changes, 0.1),
    (dropouts, 0.08),
    (range_ends, 0.08),
    (recode, 1.0),
    (cut_short, 0.15),
)
"""In order, with the share of scenes that has each."""
