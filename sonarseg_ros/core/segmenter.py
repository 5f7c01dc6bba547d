"""The stages in order, on one grid. It knows cells and rows, but no metres and no clock."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.background import Background
from sonarseg_ros.core.bodies import complete_bodies
from sonarseg_ros.core.bottom import BottomTracker
from sonarseg_ros.core.clipping import Clipping
from sonarseg_ros.core.config import Config, Method
from sonarseg_ros.core.contrast import Contrast
from sonarseg_ros.core.evidence import weigh
from sonarseg_ros.core.flicker import Flicker
from sonarseg_ros.core.gain import RangeGain
from sonarseg_ros.core.grid import BLOCK, CONTRAST_LAG, LABEL_LAG, MARK_LAG, STRIP_LAG, TILE
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE, Grouping
from sonarseg_ros.core.growth import Growth
from sonarseg_ros.core.interference import Interference
from sonarseg_ros.core.pedestal import Pedestal
from sonarseg_ros.core.relief import Relief
from sonarseg_ros.core.response import Response
from sonarseg_ros.core.sediment import isolation
from sonarseg_ros.core.seeds import mark_neighbourhoods, mark_single_cells
from sonarseg_ros.core.speckle import Laws, Speckle
from sonarseg_ros.core.strips import Strips
from sonarseg_ros.core.texture import Texture
from sonarseg_ros.core.waterfall import Waterfall

# Shares of a contact's evidence that keep a candidate's labels. One that is still growing needs less.
_KEEP_IF_CLOSED, _KEEP_IF_OPEN = 0.6, 0.25
_SMALLEST_UNTESTED_AREA = 30


class Finding(NamedTuple):
    candidate: np.ndarray
    evidence: float


class Segmenter:
    def __init__(self, samples: int, nadir: bool, max_cells: int) -> None:
        self.waterfall = Waterfall(samples, max_cells)
        width = self.waterfall.width
        self.bottom = BottomTracker(width)
        self.contrast = Contrast(width)
        self.grouping = Grouping()
        self._nadir = nadir
        self._pedestal = Pedestal(nadir)
        self._clipping = Clipping(width)
        self._flicker = Flicker()
        self._strips = Strips(width)
        # A crop starts at an unknown range, where the logarithmic term is no longer steep.
        self._gain = RangeGain(width // TILE, first_tile=0.0 if nadir else width / TILE / 2)
        self._relief = Relief(width // TILE)
        self._background = Background(width)
        self._speckle = Speckle()
        self._response = Response()
        self._interference = Interference(width)
        self._texture = Texture(width)
        self._growth = Growth(width)

    def step(self, config: Config, altimeter: float) -> list[Finding]:
        """Work on the block just filled. Afterwards the marks are final for all but the last LABEL_LAG rows."""
        eagerness = 2 * config.detection.sensitivity - 1
        false_alarm = config.method.false_alarm * 100**eagerness
        self._survey(config.method, altimeter)
        laws = self._level(config.method)
        self._seed(config.method, laws, false_alarm)
        return self._find(config.method, least_evidence=5**-eagerness)

    def _survey(self, method: Method, altimeter: float) -> None:
        """Steady the newest pings, and find the seabed in them."""
        block = self.waterfall.newest_block()
        self._pedestal.remove(block)
        if method.unclip:
            self._clipping.restore(block)
        self._flicker.remove(block, method.flicker)
        self._strips.add(block)
        if self._nadir:
            self.bottom.update(self._strips.roots, self._strips.count, altimeter)

    def _level(self, method: Method) -> Laws:
        """Model bare seabed, and compare the cells with it."""
        cells, strips, bottom, response = self.waterfall.cells, self._strips, self.bottom.cells, self._response
        self._gain.update(strips.levels, strips.count, bottom, method.gain_memory)
        if method.local_background:
            self._relief.update(strips.levels, strips.count, bottom, self._background.latest, self.bottom.locked)
        surface = self._background.update(
            strips, bottom, self._gain.curve, self._relief.unlit, method.local_background, response.value
        )
        end = strips.count - STRIP_LAG
        laws = self._speckle.update(cells, strips.filtered, surface, bottom, end, method.stdf)
        if method.stdf and method.pooling:
            response.update(strips, bottom, self.bottom.usual_rise, laws.skew, self.waterfall.smoothing)
        self.contrast.update(cells, surface, bottom, self.waterfall.rows - CONTRAST_LAG, response.value)
        if method.flicker and self._nadir:
            self._interference.remove(self.contrast.recent, self.waterfall.rows - CONTRAST_LAG)
        return laws

    def _seed(self, method: Method, laws: Laws, false_alarm: float) -> None:
        recent, marks, end = self.contrast.recent, self.contrast.marks, self.waterfall.rows - MARK_LAG
        self._texture.update(recent, marks, end)
        if method.pooling:
            mark_neighbourhoods(self._texture, laws, self._response.value, min(false_alarm, 0.1), end, marks)
        else:
            mark_single_cells(recent, laws, self._speckle.seed_levels(false_alarm), end, marks)

    def _find(self, method: Method, least_evidence: float) -> list[Finding]:
        """Grow regions, join them, and keep those that stand out."""
        marks, marked, labelled = self.contrast.marks, self.waterfall.rows - MARK_LAG, self.waterfall.rows - LABEL_LAG
        regions = self._growth.grow(marks, self.contrast.level, max(labelled - BLOCK, 0), marked)
        if not len(regions) and self.grouping.empty:
            return []
        candidates, closed = self.grouping.add(regions, labelled)
        levels, first_cells = self._strips.history, self.contrast.first_cells
        isolated = isolation(candidates, closed, marks, levels, first_cells, self._response.value)
        evidence = weigh(
            candidates, self.grouping.regions, isolated, self._texture.energy, marked, self.waterfall.smoothing
        )
        if method.clutter_test:
            erased = evidence < np.where(closed, _KEEP_IF_CLOSED * least_evidence, _KEEP_IF_OPEN * least_evidence)
            accepted = evidence >= least_evidence
        else:
            erased, accepted = np.zeros_like(closed), candidates["area"][:, WHOLE] >= _SMALLEST_UNTESTED_AREA
        self.grouping.retire(closed, erased, labelled - BLOCK, marks)
        if method.pooling:
            complete_bodies(marks, self.contrast.level, labelled)
        if self._nadir and not self.bottom.locked:  # This may be open water, where only a clear shadow proves a seabed.
            accepted &= (
                (candidates["area"][:, LIT] > 0) & (candidates["area"][:, UNLIT] > 0) & (evidence > 2 * least_evidence)
            )
        return [Finding(candidates[index], evidence[index].item()) for index in (closed & accepted).nonzero()[0]]
