"""The paper's standard deviation filter, STDF, and the rough classes that it gives."""

import numpy as np

from sonarseg_ros.core.arithmetic import ONE, ZERO, exp, f32, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import POOL_REACH, TILE
from sonarseg_ros.core.seabed.levelling import UNIT

SEABED, HIGHLIGHT, SHADOW, UNFIT = range(4)
_CENTRES = 1, 4, 6
"""Of the windows that together cover a tile, both ways."""
# In the roughest speckle a tile's level scatters by 7 % and its mean STDF by 13 %.
_STEP, _ROUGH = f32(1.4), f32(1.4)


@kernel
def filter_row(rows: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """For the middle of three rows of contrasts, add the sample deviation of amplitude over each 3 x 3 to the first
    row of `out`, and the mean amplitude to the second. `sums` is two rows of scratch, with a cell more at each end.
    """
    totals, squares, deviations, means, width = sums[0], sums[1], out[0], out[1], rows.shape[1]
    for cell in range(width):
        total = square = ZERO
        for row in range(3):
            value = f32(rows[row, cell]) * f32(1 / UNIT)
            value *= value + f32(2)  # The amplitude less the background's, so that the squares do not cancel.
            total, square = total + value, square + value * value
        totals[cell + 1], squares[cell + 1] = total, square
    totals[0], totals[width + 1], squares[0], squares[width + 1] = totals[1], totals[width], squares[1], squares[width]
    for cell in range(width):
        total = totals[cell] + totals[cell + 1] + totals[cell + 2]
        square = squares[cell] + squares[cell + 1] + squares[cell + 2]
        deviations[cell] += np.sqrt(abs(square - total * total * f32(1 / 9)) * f32(1 / 8))
        means[cell] += total * f32(1 / 9) + ONE


def stdf(image: np.ndarray) -> np.ndarray:
    """Filter a whole image of amplitudes. Its edges repeat.

    >>> stdf(np.array([[1, 1, 1], [1, 4, 1], [1, 1, 1]])).round(2)[1].tolist()
    [1.0, 1.0, 1.0]
    """
    mean, out = float(np.mean(image)), np.zeros((len(image), 2, np.shape(image)[1]), f32)
    contrasts = np.pad(UNIT * (np.sqrt(image / mean) - 1), ((1, 1), (0, 0)), "edge").astype(f32, order="C")
    for row in range(len(out)):
        filter_row(contrasts[row : row + 3], np.empty((2, out.shape[2] + 2), f32), out[row])
    return out[:, 0] * mean


@helper
def _tile_means(filtered: np.ndarray, out: np.ndarray) -> None:
    for tile in range(len(out)):
        total = filtered[TILE * tile + _CENTRES[0]] + filtered[TILE * tile + _CENTRES[1]]
        out[tile] = (total + filtered[TILE * tile + _CENTRES[2]]) * f32(1 / 9)


@kernel
def presegment(contrasts: np.ndarray, ground: np.ndarray, use_stdf: bool, scratch: np.ndarray, out: np.ndarray) -> None:
    """The rough class of each tile. Seabed is near the background's level and, with STDF, no rougher than is usual.

    Whole tiles are judged, because choosing cells by their own values would cut off the seabed's tails.
    `contrasts` has POOL_REACH rows more at each end, and `scratch` is 3 x 2 rows with two cells more.
    """
    tiles, usual, count = out.shape[1], ZERO, 0
    filtered, textures, levels = scratch[1], scratch[2, 0], scratch[2, 1]
    for strip in range(len(out)):
        first, kinds = strip * TILE, out[strip]
        for cell in range(filtered.shape[1]):
            filtered[0, cell] = filtered[1, cell] = ZERO
        for centre in _CENTRES:
            row = POOL_REACH + first + centre
            filter_row(contrasts[row - 1 : row + 2], scratch[0], filtered)
        texture, level = textures[strip * tiles :][:tiles], levels[strip * tiles :][:tiles]
        _tile_means(filtered[0], texture)
        _tile_means(filtered[1], level)
        top, foot = ground[first].view(np.uint64), ground[first + TILE - 1].view(np.uint64)
        for tile in range(tiles):
            kind = HIGHLIGHT if level[tile] > _STEP else SHADOW if level[tile] * _STEP < ONE else SEABED
            kinds[tile] = UNFIT if top[tile] | foot[tile] else kind
        for tile in range(tiles - 1):  # The first return rises within the tile after the water.
            kinds[tile + 1] = UNFIT if top[tile] | foot[tile] else kinds[tile + 1]
        for tile in range(tiles):
            fit, roughness = (kinds[tile] == SEABED) & (texture[tile] > 0), log(texture[tile])
            usual, count = usual + (roughness if fit else ZERO), count + fit
    usual, kinds = exp(usual / f32(count)), out.reshape(out.size)
    for tile in range(len(kinds) if use_stdf else 0):
        # STDF is low in a clipped highlight and high at a shadow's edge, so the level says which it is.
        unusual = (textures[tile] > usual * _ROUGH) | (textures[tile] * _ROUGH < usual)
        rough = HIGHLIGHT if levels[tile] > ONE else SHADOW
        kinds[tile] = rough if unusual & (kinds[tile] == SEABED) else kinds[tile]
