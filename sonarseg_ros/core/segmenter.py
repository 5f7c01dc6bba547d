"""The stages in order, on one grid. It knows cells and rows, but no metres and no clock."""

import numpy as np

from sonarseg_ros.core.background import Background
from sonarseg_ros.core.bottom import BottomTracker
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.contrast import Contrast
from sonarseg_ros.core.evidence import weigh
from sonarseg_ros.core.flicker import Flicker
from sonarseg_ros.core.gain import RangeGain
from sonarseg_ros.core.grid import BLOCK, CONTRAST_LAG, HISTORY_ROWS, LABEL_LAG, MARK_LAG
from sonarseg_ros.core.grouping import Grouping
from sonarseg_ros.core.growth import Growth
from sonarseg_ros.core.seeds import Seeds
from sonarseg_ros.core.speckle import Speckle
from sonarseg_ros.core.strips import Strips
from sonarseg_ros.core.waterfall import Waterfall


class Segmenter:
    def __init__(self, samples: int, nadir: bool, config: Config) -> None:
        self.waterfall = Waterfall(samples, config.method.max_cells)
        width = self.waterfall.width
        self.bottom = BottomTracker(width)
        self.contrast = Contrast(width)
        self._nadir = nadir
        self._flicker = Flicker()
        self._strips = Strips(width)
        self._gain = RangeGain(self._strips.levels.shape[1], 0.0 if nadir else width / 16)
        self._background = Background(width)
        self._speckle = Speckle()
        self._seeds = Seeds(width)
        self._growth = Growth(width)
        self._grouping = Grouping()
        self._unlit = np.zeros(self._strips.levels.shape, bool)

    @property
    def quiet(self) -> bool:
        return self._grouping._count == 0

    def locked_bottom(self, rows: range) -> np.ndarray:
        slot = rows.start % HISTORY_ROWS
        cells = self.contrast.first_cells[slot : slot + len(rows)].astype(float)
        return cells if self._nadir else cells * np.nan

    def step(self, config: Config, altimeter: float) -> list[tuple[np.ndarray, float]]:
        method, strips, bottom, contrast = config.method, self._strips, self.bottom.cells, self.contrast
        cells, rows, surface = self.waterfall.cells, self.waterfall.rows, self._background.surface
        labelled = rows - LABEL_LAG
        false_alarm = min(method.false_alarm * 100 ** (2 * config.detection.sensitivity - 1), 0.05)
        unit = 1.0

        block = self.waterfall.newest_block()
        self._flicker.remove(block, method.flicker)
        strips.add(block)
        if self._nadir:
            self.bottom.update(strips.roots, strips.count, altimeter)
        self._gain.update(strips.levels, strips.count, bottom, method.gain_memory)
        self._background.update(
            strips.levels, strips.count, bottom, self._gain.curve, self._unlit, method.local_background, unit
        )
        contrast.update(cells, surface, bottom, rows - CONTRAST_LAG, unit)
        laws = self._speckle.update(cells, strips.filtered, surface, bottom, strips.count - 2, method.stdf, false_alarm)
        self._seeds.mark(contrast.recent, contrast.marks, rows - MARK_LAG, laws, false_alarm, method.pooling)
        regions = self._growth.grow(contrast.marks, contrast.level, max(labelled - BLOCK, 0), rows - MARK_LAG)
        candidates, closed = self._grouping.add(regions, labelled)
        evidence = weigh(candidates, closed, self._seeds.energy, rows - MARK_LAG)
        self._grouping.retire(closed, closed & (evidence < 0.7) & method.clutter_test, labelled - BLOCK, contrast.marks)
        return [(candidates[index], evidence[index]) for index in np.flatnonzero(evidence >= 1)]
