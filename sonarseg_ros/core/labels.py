"""From marked cells to labelled samples."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BRIGHT, DARK, GROWN, MISSING, WATER
from sonarseg_ros.core.types import Label

_WATER_LABEL, _NO_DATA_LABEL = np.uint64(Label.WATER), np.uint64(Label.NO_DATA)
_EACH_BYTE = np.uint64(0x0101010101010101)


@kernel
def _flags(word: np.uint64, bit: int) -> np.uint64:
    """1 in each byte that has this bit."""
    return (word // np.uint64(bit)) & _EACH_BYTE


@kernel
def label_cells(marks: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and for each row whether it has any seabed. BRIGHT and DARK have their labels' values."""
    labels, has_seabed = np.empty((len(marks), cells), np.uint8), np.empty(len(marks), np.bool_)
    words, packed = marks.view(np.uint64), np.empty(marks.shape[1] // 8, np.uint64)
    octets = packed.view(np.uint8)
    for row in range(len(marks)):
        unsearched = _EACH_BYTE
        for index in range(len(packed)):  # Eight cells at once.
            word = words[row, index]
            water, missing = _flags(word, WATER), _flags(word, MISSING)
            grown = word & (_flags(word, GROWN) * np.uint64(BRIGHT | DARK))
            packed[index] = grown | water * _WATER_LABEL | missing * _NO_DATA_LABEL
            unsearched &= water | missing
        has_seabed[row], out = unsearched != _EACH_BYTE, labels[row]
        for cell in range(cells):
            out[cell] = octets[cell]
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
