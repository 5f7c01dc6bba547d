"""Which way range runs, judged from the mean echo, for files that do not say."""

import cv2
import numpy as np

_BINS = 128
_PINGS_A_PROFILE = 32
_CLEAR_RETURN = 0.4
"""A rise by half, which is all that a logarithmic sonar may show."""


def _profiles(samples: np.ndarray, count: int) -> np.ndarray:
    """The log of the mean echo by range, for each of `count` stretches of pings."""
    with np.errstate(over="ignore"):
        rows = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0).clip(-1e30, 1e30)
    means = cv2.resize(rows, (_BINS, count), interpolation=cv2.INTER_AREA).astype(float)
    means -= min(means.min(), 0)
    return np.log(means + means.mean() / 20 + 1e-30)


def likeness(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """How alike two sides are in range, from -1 to 1: as they stand, and with one reversed."""
    first, second = (_profiles(side[:: max(len(side) // 128, 1)], 1)[0] for side in (one, other))
    first, second = first - first.mean(), second - second.mean()
    size = np.linalg.norm(first) * np.linalg.norm(second) + 1e-9
    return float(first @ second / size), float(first[::-1] @ second / size)


def first_return(samples: np.ndarray) -> float:
    """The sharpest rise in range, but for the far end. With nadir on the left, that is where the seabed begins."""
    near = _profiles(samples, -(-len(samples) // _PINGS_A_PROFILE))[:, 2 : _BINS * 3 // 4]
    return float(np.median((near[:, 3:] - near[:, :-3]).max(axis=1)))


def has_bright_water(rows: np.ndarray) -> bool:
    """Whether a band where nadir may lie is brighter than the rest, and ends more sharply in the negative."""
    half, (positive, negative) = rows.shape[1] // 2, (rows, rows.max() - rows.astype(np.float32))
    if half < 16:
        return False
    ways = [np.s_[:, :]], [np.s_[:, ::-1]], [np.s_[:, half - 1 :: -1], np.s_[:, half:]]

    def clearest_return(picture: np.ndarray) -> float:
        return max(min(_rise_from_nadir(picture[side]) for side in way) for way in ways)

    return clearest_return(negative) > max(_CLEAR_RETURN, clearest_return(positive))


def _rise_from_nadir(samples: np.ndarray) -> float:
    """The first return, but no more than the nearest ranges are darker than the ping."""
    profile = _profiles(samples, 1)[0]
    return min(first_return(samples), float(np.median(profile) - np.median(profile[2:8])))


def guess_layout(rows: np.ndarray) -> str:
    """`both`, `port` or `starboard`. In doubt it is one side that runs from near to far."""
    half = rows.shape[1] // 2
    if half < 16:
        return "starboard"
    left, right = rows[:, :half], rows[:, -half:]
    from_left, from_right = first_return(rows), first_return(rows[:, ::-1])
    from_middle = min(first_return(left[:, ::-1]), first_return(right))
    from_outside = min(first_return(left), first_return(right[:, ::-1]))
    as_they_stand, mirrored = likeness(left, right)
    if mirrored > max(as_they_stand, 0.5) and from_middle > max(1.2 * from_outside, 0.15):
        return "both"
    return "port" if from_right > 2 * from_left else "starboard"
