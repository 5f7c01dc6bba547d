"""Gives each ping its verdict, from the tiles of its strip and of the strips beside it."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ZERO, f32, greater, lesser
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.contacts.proposals import Proposal
from sonarseg_ros.core.coverage import noise, samples
from sonarseg_ros.core.coverage.verdicts import (
    CAUSE,
    COARSE,
    COLUMNS,
    FROZEN,
    HINDRANCES,
    LOST_BOTTOM,
    NO_DATA,
    NOISE,
    NONE,
    REACH,
    SATURATED,
    SHADOW,
    SHARE,
    SPANS,
)
from sonarseg_ros.core.method import Segmenter
from sonarseg_ros.core.rows import BLOCK, HISTORY_ROWS, LABEL_LAG, PATCH, STRIPS, TILE, History
from sonarseg_ros.core.seabed.strips import first_tile
from sonarseg_ros.core.types import Label

# `python -m benchmarks.accuracy --tables coverage` shows how many objects are found on each side of these two.
LEAST_RISE = 0.7
"""Of the seabed over the water's noise, in log amplitude: 6 dB."""
HEIGHT = 0.4
"""Of an object, over its size. Within that of the first return, its top echoes before the seabed does."""
_SHORTEST_RUN = 4
"""Tiles. A shorter shadow hides little, and a shorter span shows little."""
_SHADOW_LABEL, _LAG = np.uint8(Label.SHADOW), LABEL_LAG // TILE


class Ruler(NamedTuple):
    first_range: float
    cell: float
    cells: int


@helper
def _is_seen(edges: np.ndarray) -> bool:
    """The bottom of the middle of five strips: mostly seen before it, and mostly after."""
    return edges[0] + edges[1] + edges[2] > 1 and edges[2] + edges[3] + edges[4] > 1


@helper
def _hinder(
    levels: np.ndarray, stuck: np.ndarray, labels: np.ndarray, first: int, bands: np.ndarray, out: np.ndarray
) -> None:
    """The hindrance of each tile of the middle of three strips. The worst counts, so that no edge is claimed."""
    water = -INF
    for strip in range(3):
        quietest = INF
        for tile in range(first // 3, first - 1):  # The receiver may be muted at first.
            quietest = lesser(levels[strip, tile], quietest)
        water = greater(quietest, water) if quietest < INF else water
    early, late = labels[1], labels[TILE - 2]
    for tile in range(len(out)):
        shaded = np.uint8(0)
        for cell in range(TILE):
            at = tile * TILE + cell
            shaded = np.uint8(shaded + (early[at] == _SHADOW_LABEL) + (late[at] == _SHADOW_LABEL))
        out[tile] = SHADOW if shaded >= TILE else NONE
    to_the_end = True
    for tile in range(len(out) - 1, first - 1, -1):
        own = levels[1, tile]
        loud = lesser(levels[0, tile], lesser(levels[2, tile], own)) > water + f32(LEAST_RISE)
        if own != own:
            out[tile] = NO_DATA
        elif stuck[0, tile] + stuck[1, tile] + stuck[2, tile] > 1.5 * samples.PAIRS and not out[tile]:
            out[tile] = SATURATED if loud else NOISE
        elif not (loud or noise.surely_echoes(bands, tile)) and (to_the_end or not out[tile]):
            out[tile] = NOISE
        to_the_end &= out[tile] != NONE


@helper
def _even(tiles: np.ndarray, searched: bool) -> None:
    """Short inner runs of searched tiles, or else of unsearched ones, become like the tile before them."""
    start = 0
    for tile in range(1, len(tiles)):
        if (tiles[tile] == NONE) != (tiles[start] == NONE):
            if start and tile - start < _SHORTEST_RUN and (tiles[start] == NONE) == searched:
                for inner in range(start, tile):
                    tiles[inner] = tiles[start - 1]
            start = tile


@helper
def _sum_up(tiles: np.ndarray, nearest: float, ruler: Ruler, counts: np.ndarray, out: np.ndarray) -> None:
    """`nearest` is the cell at which the strip below the vehicle ends."""
    for kind in range(HINDRANCES):
        counts[kind] = 0
    first, column, is_open = int(nearest / TILE), SPANS, False
    for tile in range(first, len(tiles)):
        kind, end = tiles[tile], ruler.first_range + min((tile + 1) * TILE, ruler.cells) * ruler.cell
        if kind == NONE and column < COLUMNS:
            out[column] = out[column] if is_open else ruler.first_range + max(tile * TILE, nearest) * ruler.cell
            out[column + 1], is_open = end, True
        elif is_open:
            column, is_open = column + 2, False
        counts[kind if kind or is_open else SHADOW] += 1
        out[REACH] = end if kind == NONE else out[REACH]
    out[SHARE], worst = counts[NONE] / max(len(tiles) - first, 1), NONE
    for kind in range(1, HINDRANCES):
        worst = kind if counts[kind] > (counts[worst] if worst else 0) else worst
    out[CAUSE] = worst if first < len(tiles) else LOST_BOTTOM


@kernel
def _judge(
    strips: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    whole_block: int,
    blind_cells: float,
    ruler: Ruler,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    verdicts: np.ndarray,
) -> None:
    """`levels` and `stuck` have one strip more at each end, and `edges` two. `whole_block` hinders all of it."""
    (levels, stuck, edges), (picture, labels, first_cells, faults), (bands, tiles, counts) = strips, rows, state
    first_band = -(-first_tile(max(first_cells[0], first_cells[-1]), len(tiles)) // noise.BAND)
    noise.measure_bands(picture, levels[1:-1], first_band, bands)
    noisy = noise.first_noisy_tile(bands, first_band, len(tiles))
    for strip in range(STRIPS):
        top = strip * TILE
        out, bottom = verdicts[top], max(first_cells[top], first_cells[top + TILE - 1])
        for column in range(COLUMNS):
            out[column] = ZERO
        if whole_block or not _is_seen(edges[strip : strip + 5]):
            out[CAUSE] = whole_block or LOST_BOTTOM
        else:
            first = first_tile(bottom, len(tiles))
            _hinder(levels[strip : strip + 3], stuck[strip : strip + 3], labels[top : top + TILE], first, bands, tiles)
            for tile in range(noisy, len(tiles)):
                tiles[tile] = tiles[tile] if tiles[tile] in (NO_DATA, SATURATED) else NOISE
            for tile in range(first if first < len(tiles) else 0):
                tiles[tile] = tiles[first]
            for searched in range(2):
                _even(tiles, searched > 0)
            _sum_up(tiles, max(bottom, 0.0) + blind_cells, ruler, counts, out)
        for row in range(top + TILE - 1, top - 1, -1):
            for column in range(COLUMNS):
                verdicts[row, column] = ZERO if faults[row] else out[column]
            verdicts[row, CAUSE] = faults[row] or out[CAUSE]


class Judge:
    def __init__(self, segmenter: Segmenter, nadir: bool, ruler: Ruler) -> None:
        self.verdicts = History(HISTORY_ROWS, 0, f32, COLUMNS, LABEL_LAG)
        self._segmenter, self._nadir, self._ruler = segmenter, nadir, ruler
        tiles = segmenter.cells.width // TILE
        self._greatest = -np.inf
        self._prints, self._faults = History(samples.RECALLED, np.nan, float), History(LABEL_LAG, NO_DATA, np.uint8)
        self._stuck = History(_LAG + 1, 0, f32, tiles)
        self._state = noise.new_bands(tiles), np.zeros(-(-ruler.cells // TILE), np.uint8), np.zeros(HINDRANCES, int)

    def step(self, object_cells: float) -> None:
        """Judges the rows that the segmenter has just labelled. `object_cells` is the size sought, or NaN."""
        segmenter, out = self._segmenter, (self._faults.grow(BLOCK), self._stuck.grow(STRIPS))
        self._prints.grow(BLOCK)
        prints = self._prints.latest(BLOCK + samples.RECALLED)
        self._greatest = samples.inspect(segmenter.cells.block, self._greatest, prints, *out)
        strips = (
            segmenter.levels.latest(STRIPS + 2, _LAG - 1),
            self._stuck.latest(STRIPS + 2, _LAG - 1),
            segmenter.edges.latest(STRIPS + 4, _LAG - 2),
        )
        rows = (
            segmenter.picture.latest(BLOCK, LABEL_LAG),
            segmenter.labels.latest(BLOCK),
            segmenter.first_cells.latest(BLOCK, segmenter.first_cells.end - segmenter.labels.end),
            self._faults.latest(BLOCK, LABEL_LAG),
        )
        whole_block = (
            LOST_BOTTOM if self._nadir and not segmenter.bottom.locked else COARSE if object_cells < 2 else NONE
        )
        blind_cells = (HEIGHT * object_cells if object_cells > 0 else float(TILE)) * self._nadir
        _judge(strips, rows, whole_block, blind_cells, self._ruler, self._state, self.verdicts.grow(BLOCK))

    def trimmed(self, proposal: Proposal) -> Proposal:
        """Without frozen pings at its ends, in which any speckle is drawn out into a line."""
        top, spans = proposal.first_row, proposal.spans
        frozen = self.verdicts.between(max(top, 0), max(top + PATCH * len(spans), 0))[:, CAUSE] == FROZEN
        if not frozen.any():
            return proposal
        live = (np.flatnonzero(~frozen) + max(-top, 0)) // PATCH
        first, last = (int(live[0]), int(live[-1])) if len(live) else (len(spans) + 1, 0)
        # Pooling spreads their labels into the patch beside them.
        first, end = first + 2 if first > 1 else 0, max(last - 1, 0) if last < len(spans) - 2 else len(spans)
        return proposal._replace(first_row=top + PATCH * first, spans=spans[first:end])
