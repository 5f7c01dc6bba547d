"""Whether the samples are alive: a receiver that hangs or saturates sends the same ones again."""

import numpy as np

from sonarseg_ros.core.arithmetic import NAN, f32
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.coverage.verdicts import FROZEN, NO_DATA, NONE, SATURATED
from sonarseg_ros.core.rows import TILE

RECALLED = 16
"""Pings that a driver's buffer may go round."""
PAIRS = 2 * TILE
"""Of cells that are compared in a tile."""
_PROBES = 48


@kernel
def inspect(cells: np.ndarray, greatest: float, prints: np.ndarray, faults: np.ndarray, stuck: np.ndarray) -> float:
    """Give each row a fingerprint and a fault, and count the pairs of cells in each tile that are the same.

    `prints` has RECALLED older ones first. Returns the greatest value so far.
    """
    for row in range(len(cells)):
        total, low, high = 0.0, np.inf, -np.inf
        for probe in range(_PROBES):
            value = cells[row, probe * cells.shape[1] // _PROBES]
            if abs(value) < np.inf:
                total, low, high = total + value / (probe + np.pi), min(low, value), max(high, value)
        greatest, fault = max(greatest, high), NONE
        prints[row + RECALLED] = total if low <= high else NAN
        for before in range(row, row + RECALLED):
            fault = FROZEN if prints[before] == total else fault
        faults[row] = NO_DATA if low > high else SATURATED if low == greatest else fault
    for strip in range(len(stuck)):
        rows = cells[strip * TILE : (strip + 1) * TILE]
        # Half a strip apart, as some recorders write each ping twice.
        a, b, c, d = rows[0], rows[TILE // 2], rows[TILE // 2 - 1], rows[TILE - 1]
        for tile in range(stuck.shape[1]):
            count = f32(0)
            for cell in range(TILE):
                at = tile * TILE + cell
                count += f32(a[at] == b[at]) + f32(c[at] == d[at])
            stuck[strip, tile] = count
    return greatest
