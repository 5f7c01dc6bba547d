"""The paper's standard deviation filter, STDF, and the rough classes that it gives."""

import numpy as np

from sonarseg_ros.core.arithmetic import ONE, ZERO, exp, f32, log
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import TILE

SEABED, HIGHLIGHT, SHADOW, UNFIT = range(4)
# In the roughest speckle a tile's level scatters by 7 % and its mean STDF by 13 %.
_STEP, _ROUGH = f32(1.4), f32(1.4)


@kernel
def filter_rows(contrasts: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Add the sample deviation of amplitude over each 3 x 3 neighbourhood to a row of `out`, which rows may share.

    `contrasts` has a row more at each end. `sums` is two rows of scratch, with a cell more at each end.
    """
    rows, width = len(contrasts) - 2, contrasts.shape[1]
    totals, squares = sums[0], sums[1]
    for row in range(rows):
        for cell in range(width):
            total = square = ZERO
            for other in range(3):
                value = contrasts[row + other, cell]
                value *= value + f32(2)  # The amplitude less the background's, so that the squares do not cancel.
                total, square = total + value, square + value * value
            totals[cell + 1], squares[cell + 1] = total, square
        totals[0], totals[-1], squares[0], squares[-1] = totals[1], totals[-2], squares[1], squares[-2]
        filtered = out[row * len(out) // rows]
        for cell in range(width):
            total = totals[cell] + totals[cell + 1] + totals[cell + 2]
            square = squares[cell] + squares[cell + 1] + squares[cell + 2]
            filtered[cell] += np.sqrt(abs(square - total * total * f32(1 / 9)) * f32(1 / 8))


def stdf(image: np.ndarray) -> np.ndarray:
    """Filter a whole image of amplitudes. Its edges repeat.

    >>> stdf(np.array([[1, 1, 1], [1, 4, 1], [1, 1, 1]])).round(3)[1].tolist()
    [1.0, 1.0, 1.0]
    """
    mean, out = float(np.mean(image)), np.zeros(np.shape(image), f32)
    contrasts = np.pad(np.sqrt(image / mean) - 1, ((1, 1), (0, 0)), "edge").astype(f32, order="C")
    filter_rows(contrasts, np.empty((2, out.shape[1] + 2), f32), out)
    return out * mean


@kernel
def presegment(
    filtered: np.ndarray, pooled: np.ndarray, ground: np.ndarray, use_stdf: bool, scratch: np.ndarray, out: np.ndarray
) -> None:
    """The rough class of each tile. Seabed is near the background's level and, with STDF, no rougher than is usual.

    Whole tiles are judged, because choosing cells by their own values would cut off the seabed's tails.
    """
    textures, levels, usual, count = scratch[0], scratch[1], ZERO, 0
    for strip in range(len(out)):
        first, texture, level, kinds = strip * TILE, textures[strip], levels[strip], out[strip]
        deviations, early, late = filtered[strip], pooled[first + 2], pooled[first + TILE - 3]
        for tile in range(len(kinds)):
            texture[tile] = (deviations[TILE * tile + 1] + deviations[TILE * tile + 4]) + deviations[TILE * tile + 6]
            near, far = TILE * tile + 2, TILE * tile + TILE - 3
            root = ONE + (early[near] + early[far] + late[near] + late[far]) * f32(1 / 4)
            level[tile] = root * root
        # The tile before is seabed too, as the first return rises within it.
        top, foot, before = ground[first].view(np.uint64), ground[first + TILE - 1].view(np.uint64), np.uint64(0)
        for tile in range(len(kinds)):
            spoilt, before = top[tile] | foot[tile] | before, top[tile] | foot[tile]
            kind = HIGHLIGHT if level[tile] > _STEP else SHADOW if level[tile] * _STEP < ONE else SEABED
            kinds[tile] = UNFIT if spoilt else kind
        for tile in range(len(kinds)):
            fit = (kinds[tile] == SEABED) & (texture[tile] > 0)
            usual, count = usual + (log(texture[tile]) if fit else ZERO), count + fit
    usual = exp(usual / f32(count))
    for strip in range(len(out) if use_stdf else 0):
        for tile in range(out.shape[1]):
            # STDF is low in a clipped highlight and high at a shadow's edge, so the level says which it is.
            unusual = (textures[strip, tile] > usual * _ROUGH) | (textures[strip, tile] * _ROUGH < usual)
            rough = HIGHLIGHT if levels[strip, tile] > ONE else SHADOW
            out[strip, tile] = rough if unusual & (out[strip, tile] == SEABED) else out[strip, tile]
