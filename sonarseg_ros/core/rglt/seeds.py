"""Pools the cells, and marks those that seed a region and those that a region may grow through.

It all stays in 16-bit integers, of which a vector holds twice as many as of floats.
"""

import numpy as np

from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.regions import SEED, SURE
from sonarseg_ros.core.rglt.laws import BAND
from sonarseg_ros.core.rows import BLOCK, PATCH, POOL_REACH, TILE, aligned
from sonarseg_ros.core.seabed.levelling import UNIT
from sonarseg_ros.core.types import Label

i16 = np.int16
POOLED = (2 * POOL_REACH + 1) ** 2
_BRIGHT, _DARK, _NEVER = i16(Label.HIGHLIGHT), i16(Label.SHADOW), np.iinfo(i16).max


def new_scratch(width: int) -> np.ndarray:
    scratch = aligned((9, width + BLOCK), i16)
    scratch.fill(0)
    return scratch


@helper
def _pool(rows: np.ndarray, limit: int, scratch: np.ndarray, tested: np.ndarray, grown: np.ndarray) -> None:
    """For the middle of five rows, POOLED times the mean over 5 x 5, and a mean that favours the inner 3 x 3.

    The first is tested. The second keeps edges. Contrasts count up to `limit` only, so that a glint does not spread.
    With no limit, there is no pooling.
    """
    if not limit:
        for cell in range(rows.shape[1]):
            tested[cell] = grown[cell] = i16(POOLED * rows[POOL_REACH, cell])
        return
    top, foot, narrow, wide = i16(limit), i16(-limit), scratch[0], scratch[1]
    for cell in range(rows.shape[1]):
        inner = outer = i16(0)
        for row in range(2 * POOL_REACH + 1):
            value = i16(max(min(rows[row, cell], top), foot))
            inner, outer = i16(inner + value * (0 < row < 2 * POOL_REACH)), i16(outer + value)
        narrow[cell + POOL_REACH], wide[cell + POOL_REACH] = inner, outer
    for cell in range(rows.shape[1]):
        coarse = i16(wide[cell] + wide[cell + 1] + wide[cell + 2] + wide[cell + 3] + wide[cell + 4])
        fine = i16(narrow[cell + 1] + narrow[cell + 2] + narrow[cell + 3])
        # 2 x 9 + 25 / 4 + 3 / 4 makes 25.
        tested[cell], grown[cell] = coarse, i16(2 * fine + i16(i16(coarse + narrow[cell + 2]) >> 2))


@kernel
def pool_middles(contrasts: np.ndarray, limit: int, scratch: np.ndarray, out: np.ndarray) -> None:
    """The tested value along the middle of each strip. `contrasts` has POOL_REACH rows more at each end."""
    for strip in range(len(out)):
        row = strip * TILE + TILE // 2
        _pool(contrasts[row : row + 2 * POOL_REACH + 1], limit, scratch, out[strip], scratch[2])


@helper
def _heed(objects: np.ndarray, strays: np.ndarray, similar: tuple[int, ...], clean: bool, limits: np.ndarray) -> bool:
    """Set the limits of growth for a row of patches. `clean` is whether they hold no hint, and is returned anew."""
    bright, dark, sure, hints = limits[0], limits[1], limits[2], np.int32(0)
    for patch in range(len(objects)):
        hints = np.int32(hints + (objects[patch] > 0) + (strays[patch] > 0))
    for cell in range(0 if clean else PATCH * len(objects)):
        bright[cell], dark[cell], sure[cell] = similar[0], similar[1], 0
    for patch in range(len(objects) if hints else 0):
        if objects[patch] > 0:
            for cell in range(PATCH * patch, PATCH * patch + PATCH):
                bright[cell], dark[cell], sure[cell] = similar[2], similar[3], SURE | SEED
        elif strays[patch] > 0:
            for cell in range(PATCH * patch, PATCH * patch + PATCH):
                bright[cell] = _NEVER
    return not hints


@kernel
def mark(
    contrasts: np.ndarray,
    limit: int,
    levels: np.ndarray,
    floors: tuple[float, ...],
    hints: np.ndarray,
    scratch: np.ndarray,
    marks: np.ndarray,
) -> None:
    """`levels` is that of `Laws`. The paper grows beyond one deviation; `floors` can ask for more than sediments
    differ by, and then gives what is enough within an object.

    `hints` has, by patch, the detector's log odds of an object, and of an echo from no seabed. Whatever is similar
    in an object is sure, and such an echo is no highlight.
    """
    tested, grown, bright_seed, dark_seed = scratch[2], scratch[3], scratch[4], scratch[5]
    bright, dark, sure, scale = scratch[6], scratch[7], scratch[8], POOLED * UNIT
    greatest = (POOLED - 2) * limit or _NEVER  # However rough the seabed, a neighbourhood at the limit passes.
    for band in range(levels.shape[1] - 1):
        high, low = min(levels[0, band] * scale, greatest), max(levels[1, band] * scale, -greatest)
        for cell in range(np.uint64(band * BAND), np.uint64(min((band + 1) * BAND, marks.shape[1]))):
            bright_seed[cell], dark_seed[cell] = high, low
    above, below = min(levels[0, -1], greatest / scale * 0.75), max(levels[1, -1], -greatest / scale * 0.75)
    similar = (
        int(max(above, floors[0]) * scale),
        int(min(below, -floors[1]) * scale),
        int((floors[2] or above) * scale),
        int((-floors[3] or below) * scale),
    )
    clean = np.bool_(False)
    for row in range(len(marks)):
        if row % PATCH == 0:
            clean = _heed(hints[0, row // PATCH], hints[1, row // PATCH], similar, clean, scratch[6:])
        _pool(contrasts[row : row + 2 * POOL_REACH + 1], limit, scratch, tested, grown)
        out = marks[row]
        for cell in range(len(out)):
            lit, unlit = grown[cell] > bright[cell], grown[cell] < dark[cell]
            passes = (tested[cell] > bright_seed[cell]) | (tested[cell] < dark_seed[cell])
            kind = _BRIGHT if lit else _DARK if unlit else i16(0)
            # Pooling spreads a seed beyond its object, so only one that is similar too will grow.
            passes &= ~(lit & (tested[cell] < 0)) & ~(unlit & (tested[cell] > 0))
            out[cell] = i16(kind | sure[cell] | (i16(SEED) if passes else i16(0)))
