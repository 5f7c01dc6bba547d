"""Gathers pings into a block, and averages long ones along range into cells."""

import numpy as np

from sonarseg_ros.core.arithmetic import NAN, ZERO, f32
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import BLOCK, aligned

_SHORTEST_PADDING = 16
PICK_STEP = 2
"""Rows and cells from one pick to the next, so that their speckle is nearly independent."""


@helper
def _average(ping: np.ndarray, size: int, out: np.ndarray) -> None:
    """Whole cells only. A size that is known when compiling is several times as fast."""
    if size == 1:
        for cell in range(len(ping)):
            out[cell] = ping[cell]
    elif size == 2:
        for cell in range(len(ping) // 2):
            out[cell] = (ping[2 * cell] + ping[2 * cell + 1]) * f32(1 / 2)
    else:
        for cell in range(len(ping) // 4):
            out[cell] = (ping[4 * cell] + ping[4 * cell + 1] + ping[4 * cell + 2] + ping[4 * cell + 3]) * f32(1 / 4)


@kernel
def _gather(
    samples: np.ndarray, cell_size: int, first_row: int, cells: np.ndarray, picks: np.ndarray, scratch: np.ndarray
) -> None:
    for index in range(len(samples)):
        ping, row = samples[index], first_row + index
        count = len(ping)
        while count and ping[count - 1] == 0:
            count -= 1
        ping = ping[: len(ping) if count and len(ping) - count < _SHORTEST_PADDING else count]
        out, whole = cells[row], len(ping) // cell_size
        if cell_size <= 4:
            _average(ping, cell_size, out)
        else:
            two, four = np.int64(2), np.int64(4)  # Not literals, each of which would be compiled for.
            _average(ping, four, scratch[0])
            size, turn = 4, 0
            while size < cell_size:
                halves = out if 2 * size == cell_size else scratch[1 - turn]
                _average(scratch[turn, : len(ping) // size], two, halves)
                size, turn = 2 * size, 1 - turn
        for cell in range(whole, len(out)):
            out[cell] = NAN
        rest = len(ping) - whole * cell_size
        if rest:
            out[whole] = ZERO
            for sample in range(whole * cell_size, len(ping)):
                out[whole] += ping[sample] / f32(rest)
        if len(picks) and row % PICK_STEP == 0:
            picked, step = picks[row // PICK_STEP], PICK_STEP * cell_size
            for pick in range(len(picked)):
                picked[pick] = ping[np.uint64(pick * step)] if pick * step < len(ping) else NAN


@kernel
def widen(cells: np.ndarray, cell_size: int, out: np.ndarray) -> None:
    """Repeat each byte for its samples, eight at a time where it can."""
    for row in range(len(cells)):
        source, line = cells[row], out[row]
        whole = len(line) // 8 * 8
        words, per_word = line[:whole].view(np.uint64), max(8 // cell_size, 1)
        ones = np.uint64(0x0101010101010101) >> np.uint64(64 - 64 // per_word)
        if cell_size == 8:
            for word in range(len(words)):
                words[word] = source[word] * ones
        else:
            shift = int(np.log2(cell_size))
            for word in range(len(words)):
                first, packed = (8 * word) >> shift, np.uint64(0)
                for part in range(per_word):
                    packed |= (source[np.uint64(first + part)] * ones) << np.uint64(8 * part * cell_size)
                words[word] = packed
        for sample in range(whole, len(line)):
            line[sample] = source[sample // cell_size]


class Cells:
    """NaN marks no data: lost samples, zero padding, and rows after the last."""

    def __init__(self, samples: int, max_cells: int) -> None:
        self.size = 1 << ((samples - 1) // max_cells).bit_length()
        """Samples to a cell."""
        self.count = -(-samples // self.size)
        self.width = -(-self.count // BLOCK) * BLOCK
        self.block = aligned((BLOCK, self.width), f32)
        self.picks = np.empty((BLOCK // PICK_STEP, self.width // PICK_STEP), f32)
        """Single samples from all over the block, whose speckle no averaging has calmed."""
        self.rows = 0
        self._scratch = np.empty((2, samples // 4), f32)

    @property
    def room(self) -> int:
        """Rows until the block is full."""
        return BLOCK - self.rows % BLOCK

    def add(self, samples: np.ndarray, pick: bool = True) -> None:
        """Take up to `room` rows of contiguous float32."""
        # One signature serves writable and read-only input, so nothing compiles in mid-dive.
        samples = samples.view()
        samples.flags.writeable = False
        picks = self.picks if pick else self.picks[:0]
        _gather(samples, self.size, self.rows % BLOCK, self.block, picks, self._scratch)
        self.rows += len(samples)

    def pad(self) -> None:
        """Fill the block with missing rows."""
        start = self.rows % BLOCK
        self.block[start:] = self.picks[-(-start // PICK_STEP) :] = np.nan
        self.rows += self.room
