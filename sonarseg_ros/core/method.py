"""The method, from top to bottom, on one grid. It knows cells and rows, but no metres and no clock.

Each stage fills the rows that it is given last. `rows.py` says how far each trails the newest ping.
"""

from collections.abc import Callable
from math import exp

import numpy as np

from sonarseg_ros.core import fitted
from sonarseg_ros.core.condition.cells import Cells
from sonarseg_ros.core.condition.coding import Decoder
from sonarseg_ros.core.condition.flicker import Flicker
from sonarseg_ros.core.config import Config, Method
from sonarseg_ros.core.contacts import without_detector
from sonarseg_ros.core.contacts.proposals import Proposal, Proposals
from sonarseg_ros.core.rglt import growth, seeds, stdf
from sonarseg_ros.core.rglt.laws import Laws
from sonarseg_ros.core.rows import (
    BLOCK,
    CONTRAST_LAG,
    HISTORY_ROWS,
    LABEL_LAG,
    MARK_LAG,
    PATCH,
    PATCHES,
    POOL_REACH,
    SCORE_LAG,
    STRIP_LAG,
    STRIPS,
    TILE,
    History,
    aligned,
)
from sonarseg_ros.core.seabed import levelling, strips
from sonarseg_ros.core.seabed.background import Background
from sonarseg_ros.core.seabed.bottom import REVISED_STRIPS, BottomTracker
from sonarseg_ros.core.seabed.gain import RangeGain
from sonarseg_ros.core.seabed.relief import Relief
from sonarseg_ros.core.types import Coding, Label

Detector = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From each block of the picture in turn to log odds by patch: the hints, MARK_LAG rows back, which are of an object
and of an echo from no seabed; and the scores, SCORE_LAG rows back, as `Proposals` takes them."""
_F32, _U8 = np.float32, np.uint8
_SINGLE_CELLS = ((0.0, 0.0, 0.0),) * 2


class Segmenter:
    def __init__(self, cells: Cells, nadir: bool, detector: Detector | None) -> None:
        width, tiles, constants = cells.width, cells.width // TILE, fitted.FITTED
        self.cells = cells
        self.decoder = Decoder(width)
        self.bottom = BottomTracker(width, constants)
        self.proposals = Proposals(width, SCORE_LAG if detector else LABEL_LAG)
        self.picture = History(HISTORY_ROWS, 0, _U8, width)
        self.labels = History(HISTORY_ROWS, Label.NO_DATA, _U8, width, LABEL_LAG)
        self.first_cells = History(BLOCK, 0, np.float64, lag=CONTRAST_LAG)
        """For each row, where the seabed begins."""
        self.levels, self.edges = History(2 * STRIPS, np.nan, _F32, tiles), History(2 * STRIPS, 1, _U8)
        """For each strip, the log amplitude of its tiles, and whether its first return is seen."""

        self._nadir, self._detector = nadir, detector
        self._least_areas = constants.least_area, constants.least_hinted_area
        self._certain = constants.certain
        self._floors = (
            (constants.bright, constants.dark, constants.limit),
            (constants.hinted_bright, constants.hinted_dark, constants.hinted_limit),
        )
        self._flicker, self._relief = Flicker(), Relief(tiles, constants)
        self._gain, self._background = RangeGain(tiles, nadir), Background(tiles, constants)
        self._laws, self._growth = Laws(width), growth.Growth(width)

        self._roots = History(CONTRAST_LAG, np.nan, _F32, width)
        self._means, self._bottoms = History(STRIPS, np.nan, _F32, width), History(STRIPS, 0, _F32)
        self._lit, self._expected = History(STRIPS, np.nan, _F32, tiles), History(STRIPS, 0, _F32, tiles)
        self._bare = History(1, 0, _F32, tiles)
        self._contrasts = History(TILE, 0, np.int16, width)
        self._ground = History(LABEL_LAG - CONTRAST_LAG, Label.NO_DATA, _U8, width)
        self.marks = History(LABEL_LAG - MARK_LAG, 0, _U8, width)

        self._hints, self._own_odds = (
            np.full((2, PATCHES, width // PATCH), -1, _F32),
            np.zeros((PATCHES, 2 * width // PATCH), _F32),
        )
        self._factors = aligned((STRIPS + 1, width), _F32)
        self._pooled, self._classes = np.empty((STRIPS, width), np.int16), np.empty((STRIPS, tiles), _U8)
        self._filter_scratch, self._pool_scratch = aligned((3, 2, width + BLOCK), _F32), seeds.new_scratch(width)

    def step(self, config: Config, coding: Coding, altimeter: float) -> list[Proposal]:
        """Work on the block of cells just filled. `altimeter` is in cells, or NaN."""
        method = config.method
        picture = self.level(method, coding, altimeter)
        hints, log_odds = self._detector(picture) if self._detector else (self._hints, None)
        contrasts = self._compare(method, hints)
        ground = self._ground.latest(growth.ROWS, MARK_LAG - CONTRAST_LAG)
        stdf.presegment(contrasts, ground[-BLOCK:], method.stdf, self._filter_scratch, self._classes)

        floors = self._floors if method.pooling else _SINGLE_CELLS
        seeds.pool_middles(contrasts, floors[0][2], self._pool_scratch, self._pooled)
        self._laws.fit(contrasts, self._pooled, self._classes, config.false_alarm, method.pooling)
        # A faint contact needs labels under it, so the sensitivity also moves how sure the detector must be for them.
        certain = self._certain * exp(2 * config.detection.least_log_odds)
        seeds.mark(contrasts, self._laws.levels, floors, certain, hints, self._pool_scratch, self.marks.grow(BLOCK))

        labels, least_areas = self.labels.grow(BLOCK), self._least_areas if method.clutter_test else (0.0, 0.0)
        self._growth.grow(self.marks.latest(growth.ROWS), ground, least_areas, self.labels.latest(BLOCK + 1))
        if log_odds is None:
            without_detector.propose(labels, log_odds := self._own_odds)
        return self.proposals.add(log_odds, config.detection.least_log_odds)

    def level(self, method: Method, coding: Coding, altimeter: float) -> np.ndarray:
        """Condition the cells, find the bottom and undo the range gain. Returns the block's picture."""
        roots = self._roots.grow(BLOCK)
        self.decoder.decode(self.cells.block, self.cells.picks, coding, method.unclip, roots)
        self._flicker.remove(roots, method.flicker)
        strips.summarise(roots, self._means.grow(STRIPS), levels := self.levels.grow(STRIPS))

        bottom, edges = self._bottoms.grow(STRIPS), self.edges.grow(STRIPS)
        if self._nadir:
            revised = min(REVISED_STRIPS, self._means.end)
            out = self._bottoms.latest(revised), self.edges.latest(revised)
            self.bottom.follow(self._means.latest(revised), altimeter, *out)
            if revised == STRIPS:  # The first rows lie before the middle of the first strip.
                self._bottoms.latest(1, STRIPS)[:] = bottom[0]
        else:
            bottom[:], edges[:] = 0, 1

        lit, expected, local = self._lit.grow(STRIPS), self._expected.grow(STRIPS), method.local_background
        self._relief.fill(levels, bottom, self._background.latest, local, lit)
        self._gain.expect(lit, bottom, method.gain_memory, local and self.bottom.locked, expected)
        strips.levelling_factors(expected, self._factors)
        levelling.draw(roots, self._factors, picture := self.picture.grow(BLOCK))
        return picture

    def _compare(self, method: Method, hints: np.ndarray) -> np.ndarray:
        """The contrasts of the block that can be marked, with POOL_REACH rows more at each end."""
        bare, around = self._bare.grow(STRIPS), STRIPS + 2 * STRIP_LAG
        if method.local_background:
            self._background.follow(self._lit.latest(around), self._expected.latest(around), hints[0], bare)
        else:
            bare[:] = self._expected.latest(STRIPS, STRIP_LAG)
        if self._bare.end == STRIPS:
            bare[:STRIP_LAG] = bare[STRIP_LAG]
        strips.levelling_factors(self._bare.latest(STRIPS + 1), self._factors)
        out = self._contrasts.grow(BLOCK), self._ground.grow(BLOCK), self.first_cells.grow(BLOCK)
        roots, bottom = self._roots.latest(BLOCK, CONTRAST_LAG), self._bottoms.latest(STRIPS + 1, STRIP_LAG)
        levelling.compare(roots, self._factors, bottom, out)
        return self._contrasts.latest(BLOCK + 2 * POOL_REACH, MARK_LAG - CONTRAST_LAG - POOL_REACH)
