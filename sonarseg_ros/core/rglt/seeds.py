"""Pools the cells, and marks those that seed a region and those that a region may grow through."""

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ZERO, f32, within
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.regions import SEED, SURE
from sonarseg_ros.core.rglt.laws import BAND
from sonarseg_ros.core.rows import PATCH, POOL_REACH
from sonarseg_ros.core.types import Label

_BRIGHT, _DARK = np.int32(Label.HIGHLIGHT), np.int32(Label.SHADOW)


@kernel
def pool(contrasts: np.ndarray, limit: float, smoothing: float, sums: np.ndarray, out: np.ndarray) -> None:
    """The mean over 5 x 5, which is tested, and that over 3 x 3 with a share of the other, which keeps edges.

    Contrasts count up to `limit` only, so that a glint does not spread. `contrasts` has POOL_REACH rows more at each
    end. `sums` is two rows of scratch, with as many zeros at each end.
    """
    top, narrow, wide = f32(limit), sums[0], sums[1]
    for row in range(out.shape[1]):
        for cell in range(contrasts.shape[1]):
            inner = outer = ZERO
            for other in range(2 * POOL_REACH + 1):
                value = within(contrasts[row + other, cell], -top, top)
                inner, outer = inner + (value if 0 < other < 2 * POOL_REACH else ZERO), outer + value
            narrow[cell + POOL_REACH], wide[cell + POOL_REACH] = inner, outer
        tested, grown = out[0, row], out[1, row]
        for cell in range(contrasts.shape[1]):
            fine = (narrow[cell + 1] + narrow[cell + 2] + narrow[cell + 3]) * f32(1 / 9)
            coarse = (wide[cell] + wide[cell + 1] + wide[cell + 2] + wide[cell + 3] + wide[cell + 4]) * f32(1 / 25)
            tested[cell], grown[cell] = coarse, fine + f32(smoothing) * (coarse - fine)


@kernel
def mark(
    tested: np.ndarray,
    grown: np.ndarray,
    seeds: np.ndarray,
    similar: tuple[float, ...],
    hints: np.ndarray,
    limits: np.ndarray,
    marks: np.ndarray,
) -> None:
    """`similar` is the least contrast of highlight and shadow, and the same in an object.

    `hints` has, by patch, the detector's log odds of an object, and of an echo from no seabed. In an object whatever
    is similar is sure. `limits` is five rows of scratch.
    """
    bright_seed, dark_seed, bright, dark, sure = limits[0], limits[1], limits[2], limits[3], limits[4]
    width = marks.shape[1]
    for cell in range(width):
        bright_seed[cell], dark_seed[cell] = seeds[0, cell // BAND], seeds[1, cell // BAND]
    for row in range(len(marks)):
        if row % PATCH == 0:
            objects, strays = hints[0, row // PATCH], hints[1, row // PATCH]
            for patch in range(width // PATCH):
                inside = objects[patch] > 0
                high = f32(similar[2]) if inside else INF if strays[patch] > 0 else f32(similar[0])
                low = f32(similar[3]) if inside else f32(similar[1])
                for cell in range(PATCH):
                    place = PATCH * patch + cell
                    bright[place], dark[place], sure[place] = high, low, f32(SURE | SEED) if inside else ZERO
        out, test, value = marks[row], tested[row], grown[row]
        for cell in range(width):
            lit, unlit = value[cell] >= bright[cell], value[cell] <= dark[cell]
            passes = (lit & (test[cell] > bright_seed[cell])) | (unlit & (test[cell] < dark_seed[cell]))
            flags = np.int32(sure[cell]) | (np.int32(SEED) if passes else np.int32(0))
            out[cell] = np.int32(flags | _BRIGHT) if lit else np.int32(flags | _DARK) if unlit else np.int32(0)


def least_contrasts(by_law: tuple[float, float], floors: tuple[float, ...]) -> tuple[float, ...]:
    """The paper grows beyond one deviation. Pooled cells must also differ by more than sediments do."""
    bright, dark, hinted_bright, hinted_dark = floors
    return max(by_law[0], bright), min(by_law[1], -dark), hinted_bright or by_law[0], -hinted_dark or by_law[1]
