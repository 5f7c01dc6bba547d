"""From marked cells to labelled samples."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BRIGHT, DARK, GROWN, MISSING, WATER
from sonarseg_ros.core.types import Label

_WATER_LABEL, _NO_DATA_LABEL = int(Label.WATER), int(Label.NO_DATA)


@kernel
def label_cells(marks: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and for each row whether it has any seabed. BRIGHT and DARK have their labels' values."""
    labels, has_seabed = np.empty((len(marks), cells), np.uint8), np.empty(len(marks), np.bool_)
    for row in range(len(marks)):
        mark, out, seabed = marks[row], labels[row], np.uint8(0)
        for cell in range(cells):
            label = mark[cell] & (BRIGHT | DARK) if mark[cell] & GROWN else 0
            label = _WATER_LABEL if mark[cell] & WATER else label
            out[cell] = _NO_DATA_LABEL if mark[cell] & MISSING else label
            seabed = np.uint8(seabed | np.uint8(mark[cell] < WATER))
        has_seabed[row] = seabed
    return labels, has_seabed


@kernel
def widen(cells: np.ndarray, cell_size: int, samples: int) -> np.ndarray:
    """Repeat each cell for its samples, by doubling bytes into 16-bit words."""
    out = np.empty((len(cells), samples), np.uint8)
    words = np.empty((2, cells.shape[1] * cell_size), np.uint16)
    octets = words.view(np.uint8)
    for row in range(len(cells)):
        count, turn = cells.shape[1], 0
        for cell in range(count):
            octets[0, cell] = cells[row, cell]
        while count < cells.shape[1] * cell_size:
            narrow, wide = octets[turn], words[1 - turn]
            for cell in range(count):
                wide[cell] = narrow[cell] * 0x0101
            count, turn = 2 * count, 1 - turn
        narrow, line = octets[turn], out[row]
        for sample in range(samples):
            line[sample] = narrow[sample]
    return out
