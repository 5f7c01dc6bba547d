"""Made-up objects of every size, each as the factor by which it changes the seabed's echo."""

from math import cos, pi, sin
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.training.detector.chance import Chance, blurred
from sonarseg_ros.training.detector.scene import COLUMNS, FALSE, ROWS, UNSURE, Scene
from sonarseg_ros.training.detector.sources import Source


class Body(NamedTuple):
    factor: np.ndarray
    solid: np.ndarray
    """Where the body replaces the seabed, and so its texture."""
    shadow: np.ndarray
    score: float = 1.0


def _axes(rows: int, columns: int, angle: float, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Along and across a body in the middle of a window, in columns."""
    y = (np.arange(rows, dtype=np.float32)[:, None] - rows / 2) / aspect
    x = np.arange(columns, dtype=np.float32) - columns / 2
    return y * cos(angle) + x * sin(angle), x * cos(angle) - y * sin(angle)


def _window(length: float, width: float, angle: float, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    rows = (length * abs(cos(angle)) + width * abs(sin(angle))) * aspect
    columns = length * abs(sin(angle)) + width * abs(cos(angle))
    return _axes(min(int(rows) + 8, 2 * ROWS), min(int(columns) + 8, COLUMNS), angle, aspect)


def _lit(height: np.ndarray, reach: float, shine: np.ndarray | float, glint: float, dark: float) -> Body:
    """Light a relief from the left. Its highest point casts a shadow of `reach` columns."""
    height = np.pad(height / max(float(height.max()), 1e-6), ((0, 0), (0, int(reach) + 4)))
    ray = height + np.arange(height.shape[1], dtype=np.float32) / reach
    shadow = ray < np.maximum.accumulate(ray, axis=1) - 0.2 / reach
    facing = np.maximum(np.diff(height, axis=1, prepend=np.float32(0)), 0)
    facing = np.minimum(facing / (float(np.percentile(facing[facing > 0], 90)) if facing.any() else 1), 1)
    surface = np.pad(shine, ((0, 0), (0, int(reach) + 4))) if isinstance(shine, np.ndarray) else shine
    factor = np.where(shadow, dark, np.where(height > 0, surface + glint * facing, 1))
    return Body(factor.astype(np.float32), height > 0, shadow)


def small_body(chance: Chance, length: float = 0) -> Body:
    """A cylinder, cone, box or rock. Many a mine is no brighter than the seabed but for a thin rim."""
    length, angle, aspect = length or chance.scale(6, 56), chance.between(0, pi), chance.scale(0.55, 1.6)
    kind = chance.below(5) % 4
    width = max(length / (chance.scale(3, 9) if kind == 0 else chance.scale(1, 2)), 2.5)
    along, across = _window(length, width, angle, aspect)
    u, v = np.abs(along) / (length / 2), np.abs(across) / (width / 2)
    if kind == 0:
        height = np.sqrt(np.maximum(1 - v * v, 0)) * (u < 1)
    elif kind == 1:
        height = np.clip((1 - np.hypot(u, v)) * chance.between(1.2, 4), 0, 1)
    elif kind == 2:
        height = (np.maximum(u, v) < 1) * np.maximum(1 + chance.between(-0.5, 0.5) * along / length, 0)
    else:
        height = np.sqrt(np.maximum(1 - u * u - v * v + 0.3 * chance.field(u.shape, width / 2) * (u + v < 1.5), 0))
    shine = chance.scale(0.5, 4) * np.exp(chance.between(0, 0.5) * chance.field(u.shape, chance.between(2, 6)))
    reach = min(max(width * chance.scale(0.6, 7), 5), 150)
    return _lit(height.astype(np.float32), reach, shine, chance.scale(0.5, 5), chance.scale(0.04, 0.5))


def sprawling_body(chance: Chance) -> Body:
    """Bright limbs that lie low: a net, a frame or a person."""
    size = int(chance.scale(18, 70))
    height = np.zeros((size, size), np.float32)
    for _ in range(2 + chance.below(4)):
        start, end = (tuple(int(size * chance.between(low, 1 - low)) for _ in "xy") for low in (0.35, 0.05))
        cv2.line(height, start, end, chance.between(0.5, 1), max(int(size * chance.between(0.05, 0.2)), 2))
    shine = chance.scale(1.7, 5) * np.exp(0.3 * chance.field(height.shape, 3))
    return _lit(height, chance.scale(2, 14), shine, chance.between(0, 2), chance.scale(0.15, 0.7))


def plain_body(chance: Chance, rows: float, columns: float, reach: float) -> Body:
    """An even highlight and an even shadow, square or round."""
    along, across = _axes(int(rows) + 6, int(columns) + 6, 0, 1)
    power = 2 if chance(0.4) else 30
    solid = (np.abs(along + 0.25) / (rows / 2)) ** power + np.minimum(np.abs(across) / (columns / 2), 2) ** power < 1
    dark = chance.scale(0.05, 0.52)
    return _lit(
        solid.astype(np.float32),
        reach,
        chance.scale(1.8, 6) if dark > 0.3 or chance(0.8) else chance.scale(1, 2),
        0,
        dark,
    )


def lone_body(chance: Chance) -> Body:
    """A strong, compact highlight with no shadow, or the reverse."""
    size = chance.scale(10, 50)
    body = plain_body(chance, size, size * chance.scale(0.7, 2.5), 1)
    factor = np.where(body.solid, chance.scale(3, 7) if chance(0.5) else chance.scale(0.05, 0.2), 1)
    return Body(factor.astype(np.float32), body.solid, body.solid & False, 0.7)


def hollow_body(chance: Chance) -> Body:
    """A stone in the pit that the current has scoured around it, or the pit alone: dark first, and then bright."""
    rows, columns = chance.scale(3.5, 14), chance.scale(7, 24)
    y, x = _axes(int(2 * rows) + 6, int(4 * columns) + 6, 0, 1)

    def blob(middle: float, width: float, height: float = 1) -> np.ndarray:
        return ((x - middle * columns) / (width * columns)) ** 2 + (y / (height * rows)) ** 2 < 0.25

    pit, factor = blob(-1, 1), np.ones(np.broadcast(y, x).shape, np.float32)
    stone, shadow = blob(-0.3, chance.between(0.3, 0.9), 0.9), blob(0.7, chance.between(1, 2.2), 0.8) & chance(0.6)
    factor[pit | shadow], factor[stone] = chance.scale(0.1, 0.45), chance.scale(1.3, 4)
    return Body(factor, stone | pit, shadow)


def wreck(chance: Chance) -> Body:
    """A hull with a rim, ribs, holds, deckhouses and masts, whole or broken."""
    length, aspect = chance.scale(90, 750), chance.scale(0.6, 1.8)
    width, angle = (
        length / chance.between(2.6, 7.5),
        chance.between(-0.4, 0.4) if chance(0.5) else chance.between(0, pi),
    )
    along, across = _window(length, width * 1.3, angle, aspect)
    u, shape = along / (length / 2), along.shape
    bow = np.where(u > 0, np.abs(u) ** chance.between(1.8, 5), np.abs(u) ** chance.between(3, 14))
    inside = (
        (1 - bow) * (width / 2) - np.abs(across) + chance.scale(0.005, 0.1) * width * chance.field(shape, width / 4)
    )
    hull, rim = inside > 0, inside < max(width * chance.between(0.03, 0.12), 1.5)
    height = (
        1 + rim * chance.between(0, 0.3) + chance.between(0, 0.2) * chance.field(shape, width * chance.scale(0.1, 1))
    )
    shine = np.exp(chance.between(0.1, 0.8) * chance.field(shape, chance.scale(2, 4 + width / 4))) * chance.scale(
        0.55, 2.8
    )
    shine *= 1 + rim * chance.between(0, 2)
    for place, share in (along, 0.55), (across, 0.25):
        if chance(share):
            ribs = place % (spacing := max(width * chance.scale(0.08, 0.6), 4)) < max(spacing / 5, 1.5)
            height, shine = height + ribs * chance.between(0, 0.15), shine * np.where(ribs, chance.between(1.3, 3), 0.8)
    for _ in range(chance.below(7)):
        part = (np.abs(u - chance.between(-0.8, 0.8)) < chance.between(0.03, 0.16)) & (
            inside > width * chance.between(0.08, 0.3)
        )
        rise = chance.between(-0.7, 0.8)
        height, shine = height + part * rise, shine * np.where(part, chance.scale(0.2, 0.8) if rise < 0 else 1.3, 1)
    height = np.maximum(height, 0.05) * np.clip(inside / chance.scale(0.5, width / 4), 0, 1) * hull
    reach = chance.scale(2, 14) if chance(0.3) else min(width * chance.scale(0.4, 3.5), 330)
    body = _lit(
        height.astype(np.float32), reach, shine.astype(np.float32), chance.scale(0.3, 4), chance.scale(0.03, 0.5)
    )
    if chance(0.3):  # An old one is hardly brighter than the seabed, and shows by its lines.
        body = body._replace(factor=body.factor ** chance.between(0.35, 0.7))
    if chance(0.28):  # Pictures are not always laid with range to the right.
        way = 1 if chance(0.5) else -1
        return Body(body.factor.T[::way].copy(), body.solid.T[::way].copy(), body.shadow.T[::way].copy())
    return body


def debris(chance: Chance) -> Body:
    """A wreck in large pieces that lie close together. The gaps between them are part of it."""
    factor, top, left = np.ones((2 * ROWS - 1, COLUMNS), np.float32), 0, 0
    solid, shadow, plain = factor < 0, factor < 0, chance(0.5)
    for _ in range(2 + chance.below(4)):
        size = chance.scale(30, 70)
        piece = (
            plain_body(chance, size, size * chance.scale(0.2, 1), chance.scale(40, 110))
            if plain
            else small_body(chance, size)
        )
        place = np.s_[top : top + len(piece.factor), left : left + piece.factor.shape[1]]
        for whole, part in zip((factor, solid, shadow), piece[:3], strict=True):
            room = whole[place]
            room[:] = np.where((piece.solid | piece.shadow)[:, : room.shape[1]], part[:, : room.shape[1]], room)
        if chance(0.7):
            top, left = top + len(piece.factor) - chance.below(12), max(left + chance.below(60) - 30, 0)
        else:
            top, left = top + chance.below(20), min(left + piece.factor.shape[1] + chance.below(25), COLUMNS - 40)
    shadow = cv2.morphologyEx((solid | shadow).view(np.uint8), cv2.MORPH_CLOSE, np.ones((17, 49), np.uint8)) > 0
    left, top, width, height = cv2.boundingRect(shadow.view(np.uint8))
    used = np.s_[: top + height + 4, : left + width + 4]
    return Body(factor[used], solid[used], shadow[used])


def cut_out(source: Source) -> list[Body]:
    """The marked objects of a source, to be laid on other ground."""
    found = []
    for number in np.setdiff1d(source.objects, (0, FALSE, UNSURE)):
        left, top, width, height = cv2.boundingRect((source.objects == number).view(np.uint8))
        place = np.s_[max(top - 8, 0) : top + height + 8, max(left - 8, 0) : left + width + 8]
        picture, own = source.samples[place].astype(np.float32) + 4, source.objects[place] == number
        if 12 < width < 150 and height < 70:
            inside = blurred(cv2.dilate(own.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32), 2)
            factor = 1 + inside * (blurred(picture, 0.8) / picture[~own].mean() - 1)
            found.append(Body(factor.astype(np.float32), own, own))
    return found


def resized(body: Body, chance: Chance) -> Body:
    across, along = (size := chance.scale(0.6, 1.4)) * chance.scale(0.8, 1.25), size
    factor, solid = (cv2.resize(part.astype(np.float32), None, fx=across, fy=along) for part in body[:2])
    way = 1 if chance(0.5) else -1
    return Body(factor[::way] ** chance.scale(0.8, 1.4), solid[::way] > 0.5, solid[::way] > 0.5)


def pipeline(chance: Chance) -> Body:
    rows, width, drift = 2 * ROWS, chance.scale(3, 16), chance.between(-0.2, 0.2) * chance(0.7)
    course = np.arange(rows)[:, None] * drift + chance.between(0, 5) * chance.field((rows, 1), 200) * chance(0.5)
    across = (np.arange(int(np.ptp(course) + width) + 8) - (course - course.min()) - width / 2 - 4) / (width / 2)
    height = np.sqrt(np.maximum(1 - across**2, 0), dtype=np.float32)
    if chance(0.2):  # A dull one shows only by its shadow, which is deeper and sharper than a null of the beam.
        return _lit(height, chance.scale(16, 60), 1.0, 0, chance.scale(0.02, 0.07))._replace(score=0.8)
    bare = chance(0.3)  # A cable lies too low for a shadow.
    shine, reach = chance.scale(3 if bare else 1.2, 6), 0.5 if bare else width * chance.scale(1, 5)
    return _lit(height, reach, shine, chance.between(0, 2), chance.scale(0.04, 0.4))._replace(score=0.8 if bare else 1)


def any_small_body(chance: Chance) -> Body:
    if chance(0.22):
        rows = chance.scale(3, 60)
        columns = chance.scale(4, 10 + rows)
        return plain_body(chance, rows, columns, max(columns * chance.scale(1, 6), 8))
    kinds, shares = (lone_body, hollow_body, sprawling_body, small_body), (0.05, 0.12, 0.13, 0.7)
    return kinds[chance.rng.choice(len(kinds), p=shares)](chance)


def any_large_body(chance: Chance) -> Body:
    if chance(0.16):
        return plain_body(chance, chance.scale(60, 700), chance.scale(20, 170), chance.scale(40, 340))
    return pipeline(chance) if chance(0.16) else debris(chance) if chance(0.08) else wreck(chance)


def draw(body: Body, scene: Scene, chance: Chance, corner: tuple[int, int] | None = None) -> tuple[slice, slice]:
    """Put the body at `corner` or anywhere, unless that is taken or it would not show there. Returns the place."""
    rows, columns = body.factor.shape
    top = int(chance.between(0.1, 0.9) * ROWS if rows > 100 else chance.below(ROWS)) - rows // 2
    top = top if rows < 2 * ROWS else -chance.below(ROWS)
    nearest = int(np.median(scene.bottom[max(top, 0) : top + rows]))
    room = 50 if columns < 50 and chance(0.2) else COLUMNS - nearest - min(columns * 0.7, 250)
    left = nearest + chance.below(max(room, 1))
    top, left = corner or (top, left)
    place = np.s_[max(top, 0) : top + rows, max(left, 0) : left + columns]
    ground = scene.samples[place]
    own = np.s_[max(-top, 0) :, max(-left, 0) :]
    factor, solid, shadow = (part[own][: len(ground), : ground.shape[1]] for part in body[:3])
    if solid.sum() < max(body.solid.sum() / 5, 8):
        return place
    whole = cv2.dilate((solid | shadow).view(np.uint8), np.ones((3, 3), np.uint8))
    around = cv2.dilate(whole, np.ones((7, 7), np.uint8)) > 0
    size = float(whole.sum()) ** 0.5
    if scene.objects[place][around].any() or not _shows(factor, whole > 0, size, scene.samples, (top, left)):
        return place
    fine = blurred(ground, 2.0) + 1e-6
    level = cv2.blur(ground, (int(size) | 15, int(size) | 15)) if size < 80 else float(np.median(ground[::4, ::4]))
    cover = blurred(solid.astype(np.float32), 0.7) * chance.between(0.5, 1)
    softened = blurred(factor, chance.between(0, 1.1), chance.between(0, 1.1))
    scene.samples[place] = ground * (1 + cover * (level / fine - 1)) * softened
    scene.objects[place][around] = UNSURE
    # The smallest are as likely to be stones as anything that was looked for.
    scene.objects[place][whole > 0] = scene.number(min(body.score, 0.6 + size / 60))
    return place


def _shows(factor: np.ndarray, whole: np.ndarray, size: float, samples: np.ndarray, corner: tuple[int, int]) -> bool:
    """On lit ground, and with more contrast than that ground has at its own scale."""
    top, left = corner
    near = samples[max(top - 24, 0) : top + len(whole) + 24, max(left - 24, 0) : left + whole.shape[1] + 24]
    under = samples[max(top, 0) :, max(left, 0) :][: len(whole), : whole.shape[1]][whole]
    if not (under > 0).mean() > 0.8 or np.median(under) < 0.3 * samples[::8, ::8].mean():
        return False
    window = (min(max(int(size / 3), 3), 15),) * 2
    clutter = cv2.blur(np.sqrt(near), window)
    contrast = (cv2.blur(np.sqrt(factor), window) - 1)[whole]
    return bool(np.sqrt(np.mean(contrast**2)) > (0.8 if size < 80 else 0.65) * clutter.std() / clutter.mean())


def draw_beside(place: tuple[slice, slice], scene: Scene, chance: Chance) -> None:
    """A small neighbour of the large object in that place, which must stay apart from it."""
    rows, columns = np.nonzero(scene.objects[place][::4, ::4])
    if len(rows):
        row = chance.rng.choice(rows) if chance(0.5) else rows.max()
        top, left = place[0].start + 4 * row, place[1].start + 4 * columns[rows == row].max()
        gap = 6 + chance.below(20)
        corner = (top + gap, max(left - chance.below(80), 0)) if row == rows.max() else (top, left + gap)
        draw(any_small_body(chance), scene, chance, corner)


def draw_below(scene: Scene, chance: Chance) -> None:
    """Something almost under the vehicle. It casts little shadow, or its top echoes before the seabed does."""
    rows, columns, top = chance.scale(7, 28), chance.scale(6, 20), chance.below(ROWS - 40)
    bottom = int(scene.bottom[top + int(rows / 2)])
    along, across = _window(rows, columns, chance.between(-0.8, 0.8), 1)
    own = (along / rows) ** 2 + (across / columns) ** 2 < 0.25
    if not 40 < bottom < COLUMNS - 100:
        return
    if chance(0.6):
        factor = np.where(own, chance.scale(1.9, 4) * np.exp(0.25 * chance.field(own.shape, 3)), 1).astype(np.float32)
        draw(Body(factor, own, own & False, 0.85), scene, chance, (top, bottom + chance.below(35)))
        return
    gap = chance.below(14)
    front = np.s_[top : top + len(own), max(bottom - own.shape[1] - gap + 4, 0) :]
    body = Body(np.where(own, chance.scale(0.08, 0.4), 1).astype(np.float32), own, own)
    known = len(scene.scores)
    behind = draw(body, scene, chance, (top, bottom - own.shape[1] // 3))
    if len(scene.scores) > known:
        echo = scene.samples[top, bottom + 10 : bottom + 60].mean() * chance.scale(0.6, 2.5)
        scene.samples[front][:, : own.shape[1]] += blurred(own * echo * chance.speckle(own.shape, 3), 0.7)
        scene.objects[top + 4 : top + len(own) - 4, front[1].start + 4 : behind[1].start + 6] = len(scene.scores)
