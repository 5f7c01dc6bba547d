"""How much each range of a strip looks like the first return from the seabed."""

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ONE, ZERO, f32, greater, lesser, log, within
from sonarseg_ros.core.compiled import helper
from sonarseg_ros.core.seabed.strips import LEAST_ROOT

BIN = 4
"""Cells to a bin of range."""
PAD = 8
"""Bins over which a rise must last. A profile has this many repeats at each end."""
CUES = ("edge", "relative_edge", "lasting", "slope", "dim", "far", "pulse", "past_seabed", "past_step", "waking")
EDGE, RELATIVE_EDGE, LASTING, SLOPE, DIM, FAR, PULSE, PAST_SEABED, PAST_STEP, WAKING = range(len(CUES))
_PLAIN_STEP = f32(0.5)
"""Of log level: twice the speckle of a bin, at its roughest."""
_FAR_BELOW_PULSE = np.log(30)


@helper
def soften(value: float, scale: float) -> float:
    """Level off at 1, so that a wreck's fierce edge counts for little more than the seabed's plain one."""
    return value / (abs(value) + scale)


@helper
def log_profile(means: np.ndarray, padded: np.ndarray) -> bool:
    """The log level by bin. False, with `padded` left alone, for a strip with no data."""
    blank = 0
    while blank < len(means) and not means[blank] > LEAST_ROOT / 100:
        blank += 1
    profile, blank = padded[PAD:-PAD], -(-blank // BIN)
    if blank >= len(profile):
        return False
    for index in range(len(profile)):
        total = means[BIN * index] + means[BIN * index + 1] + means[BIN * index + 2] + means[BIN * index + 3]
        profile[index] = f32(2) * log(total * f32(1 / BIN) + LEAST_ROOT)
    last, least = ZERO, INF
    for index in range(blank, len(profile)):
        last = profile[index] if profile[index] == profile[index] else last
        profile[index], least = last, lesser(last, least)
    for index in range(blank):  # A receiver that is muted at first makes an edge too, but so does water that reads 0.
        profile[index] = least - _PLAIN_STEP / f32(2)
    for index in range(PAD):
        padded[index], padded[len(padded) - 1 - index] = profile[0], last
    return True


@helper
def score_bins(
    padded: np.ndarray, weights: np.ndarray, score: np.ndarray, clear: np.ndarray, scratch: np.ndarray
) -> None:
    """`score` sums the weighted cues. `clear` says whether the rise at a bin is more than noise.

    Afterwards the first row of `scratch` has the height of the clean, lasting step at each bin.
    """
    bins, steps, lit = len(score), scratch[0], scratch[1]
    mean = spread = roughness = ZERO
    for index in range(bins):
        mean += padded[index + PAD]
        roughness += abs(padded[index + PAD + 2] - padded[index + PAD - 2])
    mean /= f32(bins)
    for index in range(bins):
        spread += abs(padded[index + PAD] - mean)
    spread = spread / f32(bins) + LEAST_ROOT
    least_rise = within(f32(2 / bins) * roughness, _PLAIN_STEP / f32(4), _PLAIN_STEP * f32(0.7))

    for index in range(bins):
        here = index + PAD
        darkest_after, brightest_before, after = INF, -INF, ZERO
        for shift in range(1, PAD + 1):
            darkest_after, after = lesser(padded[here + shift], darkest_after), after + padded[here + shift]
        for shift in range(PAD - 1):
            brightest_before = greater(padded[index + shift], brightest_before)
        edge, lasting = padded[here + 1] - padded[here - 1], darkest_after - brightest_before
        share = f32(np.int32(index)) / f32(bins)
        score[index] = (
            weights[EDGE] * soften(edge, _PLAIN_STEP)
            + weights[RELATIVE_EDGE] * soften(edge, spread)
            + weights[LASTING] * soften(lasting, _PLAIN_STEP)  # Fish and the surface are bright only briefly.
            - weights[SLOPE] * soften(padded[here - 1] - padded[here - 3], _PLAIN_STEP)  # Its foot, not its middle.
            - weights[DIM] * soften(greater(mean - after * f32(1 / PAD), ZERO), spread)
            - weights[FAR] * share * share
            - weights[PULSE] / f32(np.int32(index + 2))
        )
    for index in range(bins):
        here, darkest_after, brightest_before, rise = index + PAD, INF, -INF, ZERO
        for shift in range(1, PAD + 1):
            darkest_after = lesser(padded[here + shift], darkest_after)
        for shift in range(PAD - 1):
            brightest_before = greater(padded[index + shift], brightest_before)
        for shift in range(1, 4):
            rise += (padded[here + shift] - padded[here - shift]) * f32(1 / 3)
        lit[index] = ONE if darkest_after > mean else ZERO
        steps[index] = lesser(padded[here + 1] - padded[here - 1], darkest_after - brightest_before)
        clear[index] = rise > least_rise
    _weigh_order(padded, weights, steps, lit, score)


@helper
def _weigh_order(
    padded: np.ndarray, weights: np.ndarray, steps: np.ndarray, lit: np.ndarray, score: np.ndarray
) -> None:
    """Water lies beyond neither seabed nor a clean step out of the dark, unless the level has fallen back since."""
    bins, beyond = len(score), PAD // 2 + 1
    passed, earlier, fallen, first_lit = ZERO, ZERO, ZERO, bins - 1
    for index in range(1, bins - beyond):
        passed += lit[index]
        if steps[index] > earlier and index >= beyond:
            earlier, fallen = steps[index], padded[index + PAD - 1] + steps[index] / f32(2)
        if padded[index + PAD + 3] < fallen:
            earlier = ZERO
        score[index + beyond] -= weights[PAST_SEABED] * soften(passed, f32(PAD))
        score[index + beyond] -= weights[PAST_STEP] * soften(earlier * earlier, _PLAIN_STEP * _PLAIN_STEP)
        first_lit = min(first_lit, index + 2) if lit[index] and index > 2 else first_lit
    # But near the transducer such a step may be the receiver waking up, if another follows before any seabed.
    later = ZERO
    for index in range(first_lit, 2, -1):
        later = greater(later, steps[index])
        if index - 3 < bins // 14:
            score[index - 3] -= weights[WAKING] * soften(later * later, _PLAIN_STEP)


@helper
def sharpest_cell(means: np.ndarray, index: int) -> int:
    """The first cell of seabed, near a bin."""
    best, steepest = BIN * index + BIN // 2, ONE
    for cell in range(max(BIN * (index - 1), 2), min(BIN * (index + 2), len(means) - 1)):
        ratio = (means[cell] + means[cell + 1]) / (means[cell - 1] + means[cell - 2] + LEAST_ROOT)
        if ratio > steepest:
            best, steepest = cell, ratio
    return best


def first_cell_without_edge(padded: np.ndarray) -> int:
    """Where seabed may begin in a profile that shows no first return: after the transmit pulse, if there is one.

    A level that climbs with range, or after a pulse stays flat or is very low, is noise. The result is then the width.
    """
    profile, step = padded[PAD:-PAD], float(_PLAIN_STEP)
    quarter = len(profile) // 4
    near, far = profile[quarter : 2 * quarter].mean(), profile[-quarter:].mean()
    pulse = profile[:4].max()
    if near < far - step or (near < far + step / 2 and pulse > near + step) or pulse > near + _FAR_BELOW_PULSE:
        return BIN * len(profile)
    falls = np.flatnonzero(profile[:quarter] > profile[2 : quarter + 2] + 1.5 * step)
    return BIN * (int(falls[-1]) + 3) if len(falls) else 0
