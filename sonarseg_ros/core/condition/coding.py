"""Undoes the coding of the samples, so that every later stage sees the square roots of amplitudes.

The model is log amplitude = stretch * ((x / anchor) ** bend - 1) / bend, for x a sample less an offset. A bend of 0
is a power law: amplitudes, intensities or a gamma. A bend of 1 is decibels. Speckle is the measuring rod, since in
log amplitude it is equally rough at every level: how its roughness varies with level gives the bend, and its
roughness on the seabed gives the stretch. Raising the samples to any power changes both to match, and so no label.
"""

from math import exp as exact_exp
from math import inf, sqrt
from math import log as exact_log
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.arithmetic import INF, NAN, ONE, ZERO, exp, f32, greater, lesser, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.types import Coding

_PATCH_ROWS, _PATCH_PICKS = 4, 8
_PATCH = _PATCH_ROWS * _PATCH_PICKS
# The deviation of log amplitude is 0.64 for one look and 0.27 for four, and its skew -1.14 and -0.53. Skew is the
# same under any power, so it tells a sonar that averages from a gamma. Texture hides it, hence the least value.
_SINGLE_LOOK, _MANY_LOOKS, _ROUGHNESS_BY_SKEW = 0.64, 0.3, -0.6
_SCATTER = (1.1 / _PATCH) ** 0.5
"""Of the log roughness of patches of a single look, by chance: the kurtosis of log amplitude is 5.4."""
_WIDEST_LEVELS = 1.5
"""No stretch may spread the seabed's log levels by more than this deviation. Smoothed pictures have no speckle."""
_STRAIGHT = 0.03
"""Bend times roughness is under this by chance. From twice this, it is believed in full."""
_MEMORY, _SETTLED, _SETTLED_PERIOD = 512, 2, 16  # In blocks.
_OFFSET_SIGN = -0.1
"""Bend times roughness is about -0.5 for amplitudes on an offset, and 0 or more for any other coding."""
_BEYOND_CEILING = f32(1.25)
"""The root that a clipped sample is given, over that of the ceiling."""


class Curve(NamedTuple):
    offset: float = 0.0
    log_anchor: float = 0.0
    stretch: float = 1.0
    bend: float = 0.0
    ceiling: float = inf


@kernel
def _extremes(picks: np.ndarray) -> tuple[float, float, int, int, int]:
    """The least but for zero, the greatest, and how many picks are negative, the greatest, and finite."""
    least, greatest, values = INF, -INF, picks.reshape(picks.size)[::3]
    negative = top = finite = 0
    for index in range(len(values)):
        value = values[index]
        known = abs(value) < INF
        least = lesser(value if known & (value != 0) else INF, least)
        greatest = greater(value if known else -INF, greatest)
    for index in range(len(values)):
        value = values[index]
        negative, top, finite = negative + (-INF < value < 0), top + (value == greatest), finite + (abs(value) < INF)
    return least, greatest, negative, top, finite


@helper
def _patch_moments(logs: np.ndarray, top: float) -> tuple[float, float, float]:
    """Mean, log deviation and skew. Zeros count as the least other value. NaN if it is largely flat or clipped."""
    least, spoilt = INF, 0
    for index in range(_PATCH):
        least = lesser(logs[index] if logs[index] > f32(-87) else INF, least)
        spoilt += (logs[index] <= f32(-87)) | (logs[index] >= top)
    mean = variance = third = ZERO
    for index in range(_PATCH):
        mean += (greater(least, logs[index]) - least) * f32(1 / _PATCH)
    for index in range(_PATCH):
        difference = greater(least, logs[index]) - least - mean
        variance += difference * difference * f32(1 / _PATCH)
        third += difference * difference * difference * f32(1 / _PATCH)
    if spoilt > _PATCH // 4 or not variance > 0:
        return NAN, NAN, NAN
    return mean + least, log(variance) * f32(0.5), third / (variance * np.sqrt(variance))


@kernel
def _measure(
    picks: np.ndarray, offset: float, ceiling: float, logs: np.ndarray, patches: np.ndarray, sums: np.ndarray
) -> None:
    """Add a block's patches to the sums that `Decoder._fit` names."""
    count, total, top = 0, 0.0, log(f32(ceiling - offset)) if ceiling < np.inf else INF
    for first_row in range(0, len(picks), _PATCH_ROWS):
        for first in range(0, picks.shape[1], _PATCH_PICKS):
            for row in range(_PATCH_ROWS):
                for pick in range(_PATCH_PICKS):
                    logs[row * _PATCH_PICKS + pick] = picks[np.uint64(first_row + row), np.uint64(first + pick)]
            for index in range(len(logs)):
                logs[index] = log(greater(ZERO, logs[index] - f32(offset)))
            patches[count, 0], patches[count, 1], patches[count, 2] = _patch_moments(logs, top)
            if patches[count, 0] == patches[count, 0]:
                count, total = count + 1, total + patches[count, 0]
    for index in range(count):
        level, roughness, skew = patches[index, 0], patches[index, 1], patches[index, 2]
        above = level - total / count  # Within the block, so that a step of the gain tells nothing.
        sums[0], sums[1], sums[2] = sums[0] + 1, sums[1] + above * above, sums[2] + above * roughness
        if above >= 0:
            sums[3], sums[4], sums[5], sums[6] = sums[3] + 1, sums[4] + level, sums[5] + roughness, sums[6] + skew
            sums[7] += roughness * roughness


@kernel
def _decode(cells: np.ndarray, curve: tuple[float, ...], roots: np.ndarray) -> None:
    offset, log_anchor, half, bend, ceiling = f32(curve[0]), f32(curve[1]), f32(curve[2] / 2), f32(curve[3]), curve[4]
    top, straighten = f32(ceiling), ONE / bend
    for row in range(len(cells)):
        values, out = cells[row], roots[row]
        for cell in range(len(values)):
            value = values[cell] - offset
            out[cell] = log(greater(ZERO, value) if value > -INF else NAN) - log_anchor
        for cell in range(len(out) if bend > 1e-3 else 0):
            out[cell] = (exp(bend * out[cell]) - ONE) * straighten
        for cell in range(len(out)):
            out[cell] = exp(half * out[cell]) * (_BEYOND_CEILING if values[cell] >= top else ONE)


class Decoder:
    def __init__(self, width: int) -> None:
        self.curve = Curve()
        self._offset, self._greatest, self._ceiling = 0.0, -inf, inf
        self._blocks = self._measured = 0
        self._sums = np.zeros(8)
        self._logs, self._patches = np.empty(_PATCH, f32), np.empty((width, 3), f32)

    @property
    def wants_picks(self) -> bool:
        """Whether the next block will be measured. Once the estimate has settled, few are."""
        return self._measured < _SETTLED or self._blocks % _SETTLED_PERIOD == 0

    def decode(self, cells: np.ndarray, picks: np.ndarray, coding: Coding, unclip: bool, roots: np.ndarray) -> None:
        if self.wants_picks:
            self._learn(picks, coding)
        self._blocks += 1
        _decode(cells, (*self.curve[:4], self.curve.ceiling if unclip else inf), roots)

    def _learn(self, picks: np.ndarray, coding: Coding) -> None:
        least, greatest, negative, top, finite = _extremes(picks)
        if not least < greatest:
            return
        if greatest >= self._greatest:  # Samples pile up on one greatest value only if they clip.
            clips = top > max(finite / 1000, 2) or greatest == self._ceiling
            self._greatest, self._ceiling = greatest, greatest if clips else inf
        if self._measured and least - self._offset > exact_exp(self.curve.log_anchor):  # The sonar has been reset.
            self._sums[:], self._measured = 0, 0
        is_linear = coding in (Coding.AMPLITUDE, Coding.INTENSITY)
        if least < self._offset and (negative > finite / 50 or self._offset) and not is_linear:
            self._move_offset(least, greatest, coding)
        if self._fit(picks, coding) < _OFFSET_SIGN and coding is Coding.UNKNOWN and least > self._offset:
            self._move_offset(least, greatest, coding, restart=True)
            self._fit(picks, coding)

    def _move_offset(self, least: float, greatest: float, coding: Coding, restart: bool = False) -> None:
        """Decibels mean the same on any offset, so they get room to fall. Small moves leave the sums good."""
        offset = least - (greatest - least) * (coding is Coding.DECIBELS)
        if restart or self._offset - offset > exact_exp(self.curve.log_anchor) / 4:
            self._sums[:], self._measured = 0, 0
        self._offset = offset

    def _fit(self, picks: np.ndarray, coding: Coding) -> float:
        """Returns bend times roughness, before the bend is kept from being negative."""
        self._sums *= 1 - (1 if self._measured < _SETTLED else _SETTLED_PERIOD) / _MEMORY
        _measure(picks, self._offset, self._ceiling, self._logs, self._patches, self._sums)
        patches, spread, covariance, lit, level, log_roughness, skew, squares = self._sums.tolist()
        if lit < 0.5:
            self.curve = self.curve._replace(offset=self._offset, log_anchor=exact_log(self._greatest - self._offset))
            return 0.0
        self._measured += 1
        # Texture roughens some patches more than others, so the speckle's own roughness is that of the quieter ones.
        unevenness = sqrt(max(squares / lit - (log_roughness / lit) ** 2 - _SCATTER**2, 0))
        log_anchor, roughness = level / lit, exact_exp(log_roughness / lit - unevenness)
        # Levels that differ by less than the speckle say little, and then the law is taken to be a power.
        bend = -covariance / (spread + patches * roughness**2)
        true_roughness = min(max(_ROUGHNESS_BY_SKEW * skew / lit, _MANY_LOOKS), _SINGLE_LOOK)
        stretch = true_roughness / max(roughness, true_roughness * sqrt(spread / patches) / (2 * _WIDEST_LEVELS))
        shape = {
            Coding.UNKNOWN: (stretch, bend * min(max(bend * roughness / _STRAIGHT - 1, 0.0), 1.0)),
            Coding.AMPLITUDE: (1.0, 0.0),
            Coding.INTENSITY: (0.5, 0.0),
            Coding.DECIBELS: (exact_exp(log_anchor) * exact_log(10) / 20, 1.0),
        }[coding]
        self.curve = Curve(self._offset, log_anchor, *shape, self._ceiling)
        return bend * roughness
