"""How much each range of a strip looks like the first return from the seabed."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.medians import fill_gaps

BIN = 4
"""Cells to a bin of range."""
_PAD = 8
_FLOOR = np.float32(4e-3)


@kernel
def _soften(value: np.float32, scale: float) -> np.float32:
    """Level off at 1, so that a wreck's fierce edge counts for little more than the seabed's plain one."""
    return value / (abs(value) + np.float32(scale))


@kernel
def log_profile(root: np.ndarray, padded: np.ndarray) -> bool:
    """The log level by bin, with _PAD repeats at each end. False for a strip with no data."""
    profile = padded[_PAD:-_PAD]
    for index in range(len(profile)):
        total = root[BIN * index] + root[BIN * index + 1] + root[BIN * index + 2] + root[BIN * index + 3]
        profile[index] = np.log(total + _FLOOR) * np.float32(2)
    blank = 0
    while blank < len(root) and not root[blank] > 0:
        blank += 1
    blank = -(-blank // BIN)
    if blank >= len(profile) or not fill_gaps(profile):
        return False
    if blank:  # A receiver that is muted at first makes an edge too. Leave just enough for water that reads zero.
        profile[:blank] = profile[blank:].min() - 0.3
    padded[:_PAD], padded[-_PAD:] = profile[0], profile[-1]
    return True


@kernel
def score_bins(padded: np.ndarray, score: np.ndarray, clear: np.ndarray) -> None:
    """`score` is a log-likelihood, up to a constant. `clear` says whether the rise at a bin is more than noise."""
    bins, zero = len(score), np.float32(0)
    mean = spread = roughness = zero
    for index in range(bins):
        mean += padded[index + _PAD] / np.float32(bins)
        roughness += abs(padded[index + _PAD + 2] - padded[index + _PAD - 2]) / np.float32(bins)
    for index in range(bins):
        spread += abs(padded[index + _PAD] - mean) / np.float32(bins)
    spread += np.float32(0.02)
    least_rise = np.float32(min(max(2 * float(roughness), 0.1), 0.35))

    lit, steps = np.empty(bins, np.bool_), np.empty(bins, np.float32)
    for index in range(bins):
        here = index + _PAD
        darkest_after, brightest_before, after = padded[here + 1], padded[here - 2], zero
        for shift in range(1, _PAD + 1):
            value = padded[here + shift]
            darkest_after, after = value if value < darkest_after else darkest_after, after + value
        for shift in range(_PAD - 2):
            value = padded[index + shift]
            brightest_before = value if value > brightest_before else brightest_before
        edge, lasting = padded[here + 1] - padded[here - 1], darkest_after - brightest_before
        dimness = mean - after / np.float32(_PAD)
        share = np.float32(index) / np.float32(bins)
        score[index] = (
            np.float32(4.5) * _soften(edge, 0.5)
            + np.float32(4) * _soften(edge, spread)  # Logarithmic samples have small steps.
            + np.float32(2) * _soften(lasting, 0.5)  # Fish and the surface are bright only briefly.
            - _soften(padded[here - 1] - padded[here - 3], 0.3)  # The foot of a slope, not its middle.
            - np.float32(2.5) * _soften(dimness if dimness > zero else zero, spread)
            - np.float32(3.5) * share * share
            - np.float32(8) / np.float32(index + 2)  # The transmit pulse.
        )
        lit[index], steps[index] = darkest_after > mean, edge if edge < lasting else lasting
        rise = (
            padded[here + 1]
            + padded[here + 2]
            + padded[here + 3]
            - padded[here - 1]
            - padded[here - 2]
            - padded[here - 3]
        )
        clear[index] = rise > 3 * least_rise

    # Water lies beyond neither seabed nor a clean step out of the dark, unless the level has fallen back since.
    passed, earlier, fallen, first_lit = zero, zero, zero, bins - 1
    for index in range(1, bins - 5):
        passed += np.float32(lit[index])
        if steps[index] > earlier and index > 4:
            earlier, fallen = steps[index], padded[index + _PAD - 1] + steps[index] / 2
        if padded[index + _PAD + 3] < fallen:
            earlier = zero
        score[index + 5] -= np.float32(2.5) * _soften(passed, 8) + np.float32(4) * _soften(earlier * earlier, 0.3)
        first_lit = min(first_lit, index + 2) if lit[index] and index > 2 else first_lit
    # But near the transducer such a step may be the receiver waking up, if another follows before any seabed.
    later = zero
    for index in range(first_lit, 2, -1):
        later = max(later, steps[index])
        score[index - 3] -= np.float32(5) * _soften(later * later, 0.5) if index - 3 < bins // 14 else zero


@kernel
def new_profile(bins: int) -> np.ndarray:
    return np.empty(bins + 2 * _PAD, np.float32)


@kernel
def rise_across(padded: np.ndarray, index: int) -> float:
    """The mean log level beyond a bin, less that just before it."""
    return padded[index + _PAD :].mean() - padded[index : index + _PAD].mean()


@kernel
def first_cell_without_edge(padded: np.ndarray) -> int:
    """Where seabed may begin in a profile that shows no first return: after the transmit pulse, if there is one.

    A level that climbs with range, or stays flat after a pulse, is noise, and the result is the width.
    """
    profile = padded[_PAD:-_PAD]
    quarter = (len(profile) + 3) // 4
    near, far = profile[quarter : 2 * quarter].mean(), profile[-quarter:].mean()
    if near < far - 0.4 or (near < far + 0.2 and profile[:4].max() > near + 0.5):
        return BIN * len(profile)
    end = 0
    for index in range(min(quarter, len(profile) - 2)):
        end = index + 3 if profile[index] > profile[index + 2] + 0.7 else end
    return BIN * end


@kernel
def sharpest_cell(root: np.ndarray, index: int) -> int:
    """The first cell of seabed, near a bin."""
    best, steepest = BIN * index + BIN // 2, 1.0
    for cell in range(max(BIN * (index - 1), 2), min(BIN * (index + 2), len(root) - 1)):
        ratio = (root[cell] + root[cell + 1]) / (root[cell - 1] + root[cell - 2] + _FLOOR)
        if ratio > steepest:
            best, steepest = cell, ratio
    return best
