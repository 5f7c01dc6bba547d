"""Marks the cells that seed a region, and those that a region may grow through."""

from statistics import NormalDist

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, DARK, HISTORY_ROWS, SEED, STRIPS, TILE
from sonarseg_ros.core.medians import fill_gaps, running_rank, sort_columns, stretch_tiles
from sonarseg_ros.core.speckle import Laws

P = np.array([1.5, 0.10, 0.33, 0.6, 0.6, 0.15])
SCALES = 2


@kernel
def _pool(recent: np.ndarray, end: int, pooled: np.ndarray, energy: np.ndarray) -> None:
    """Average over 3 x 3, weighted to the centre, and over 7 x 7; keep each tile's mean square of both."""
    size, width = recent.shape
    narrow, wide = np.zeros(width + 2, np.float32), np.zeros(width + 6, np.float32)
    for index in range(BLOCK):
        row = end - BLOCK + index
        a, b, c, d = recent[(row - 3) % size], recent[(row - 2) % size], recent[(row - 1) % size], recent[row % size]
        e, f, g = recent[(row + 1) % size], recent[(row + 2) % size], recent[(row + 3) % size]
        for cell in range(width):
            narrow[cell + 1] = (c[cell] + d[cell] + d[cell] + e[cell]) * np.float32(1 / 16)
            wide[cell + 3] = (a[cell] + b[cell] + c[cell] + d[cell] + e[cell] + f[cell] + g[cell]) * np.float32(1 / 49)
        fine, coarse = pooled[0, index], pooled[1, index]
        for cell in range(width):
            fine[cell] = narrow[cell] + narrow[cell + 1] + narrow[cell + 1] + narrow[cell + 2]
        for cell in range(width):
            total = np.float32(0)
            for shift in range(7):
                total += wide[cell + shift]
            coarse[cell] = total
    for scale in range(SCALES):
        for strip in range(STRIPS):
            rows, out = pooled[scale, strip * TILE :], energy[scale, (end // TILE - STRIPS + strip) % energy.shape[1]]
            for cell in range(width):
                total = np.float32(0)
                for row in range(1, TILE, 2):
                    total += rows[row, cell] * rows[row, cell]
                wide[cell] = total
            for tile in range(len(out)):
                total = np.float32(0)
                for cell in range(TILE):
                    total += wide[tile * TILE + cell]
                out[tile] = total * np.float32(2 / TILE**2)


@kernel
def _deviations(energy: np.ndarray, marks: np.ndarray, end: int, P: np.ndarray, deviations: np.ndarray) -> None:
    """The local deviation at each scale, from this block and the last. Quantiles keep objects out of it."""
    tiles = energy.shape[2]
    stack, middle, local = (
        np.empty((2 * STRIPS, tiles), np.float32),
        np.empty(tiles, np.float32),
        np.empty(tiles, np.float32),
    )
    valid = np.zeros(tiles, np.int32)
    for scale in range(SCALES):
        for index in range(STRIPS):
            strip = end // TILE - 1 - index
            top, foot = marks[strip * TILE % HISTORY_ROWS], marks[(strip * TILE + TILE - 1) % HISTORY_ROWS]
            for tile in range(tiles):
                if top[tile * TILE] | foot[tile * TILE] | top[tile * TILE + TILE - 1]:
                    energy[scale, strip % energy.shape[1], tile] = np.nan
        valid[:] = 0
        for index in range(len(stack)):
            row = energy[scale, (end // TILE - 1 - index) % energy.shape[1]]
            for tile in range(tiles):
                stack[index, tile] = row[tile] if row[tile] == row[tile] else np.inf
                valid[tile] += row[tile] == row[tile]
        sort_columns(stack)
        for tile in range(tiles):
            middle[tile] = np.sqrt(stack[valid[tile] // 2, tile]) if valid[tile] else np.nan
        if fill_gaps(middle):
            running_rank(middle, 7, P[4], local)
            stretch_tiles(local, deviations[scale])


@kernel
def _mark_pooled(
    pooled: np.ndarray, deviations: np.ndarray, end: int, seed_z: float, P: np.ndarray, marks: np.ndarray
) -> None:
    width = marks.shape[1]
    grow, fine_seed, coarse_seed = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    for cell in range(width):
        grow[cell] = min(max(P[0] * deviations[0, cell], P[1]), P[2])
        fine_seed[cell] = max(seed_z * deviations[0, cell], 2 * P[5])
        coarse_seed[cell] = min(max(seed_z * deviations[1, cell], P[5]), P[3])
    for index in range(BLOCK):
        mark, fine, coarse = marks[(end - BLOCK + index) % HISTORY_ROWS], pooled[0, index], pooled[1, index]
        for cell in range(width):
            value = fine[cell]
            wide = coarse[cell] if value > 0 else -coarse[cell]
            seed = SEED if (abs(value) > fine_seed[cell]) | (wide > coarse_seed[cell]) else 0
            found = (BRIGHT if value > 0 else DARK) | seed
            mark[cell] |= found if (abs(value) > grow[cell]) & (mark[cell] == 0) else 0


@kernel
def _mark_single(recent: np.ndarray, end: int, limits: np.ndarray, marks: np.ndarray) -> None:
    dark_seed, dark, bright, bright_seed = limits
    for row in range(end - BLOCK, end):
        mark, values = marks[row % HISTORY_ROWS], recent[row % len(recent)]
        for cell in range(len(mark)):
            value = values[cell]
            found = BRIGHT if value >= bright else DARK if value <= dark else 0
            seed = SEED if (value > bright_seed) | (value < dark_seed) else 0
            mark[cell] |= found | seed if (mark[cell] == 0) & (found > 0) else 0


class Seeds:
    def __init__(self, width: int) -> None:
        self.energy = np.full((SCALES, HISTORY_ROWS // TILE, width // TILE), np.nan, np.float32)
        """For each scale and tile of seabed, the mean square of the pooled contrast."""
        self._pooled = np.empty((SCALES, BLOCK, width), np.float32)
        self._deviations = np.ones((SCALES, width), np.float32)

    def mark(
        self, recent: np.ndarray, marks: np.ndarray, end: int, laws: Laws, false_alarm: float, pooling: bool
    ) -> None:
        """Mark the block of rows before `end`."""
        _pool(recent, end, self._pooled, self.energy)
        _deviations(self.energy, marks, end, P, self._deviations)
        if pooling:
            _mark_pooled(self._pooled, self._deviations, end, -NormalDist().inv_cdf(false_alarm), P, marks)
        else:
            ratios = [laws.dark_seed, laws.mean - laws.deviation, laws.mean + laws.deviation, laws.bright_seed]
            _mark_single(recent, end, 1 - 2 / (np.array(ratios, np.float32).clip(0) + 1), marks)
