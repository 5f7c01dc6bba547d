"""The one budget of a position's error. Every term is a variance of x and of y alike, and they add."""

from math import hypot, isfinite, radians

from sonarseg_ros.core.config import Errors
from sonarseg_ros.core.types import Pose

_RANGE_SHARE = 0.007
"""The speed of sound, and its bending."""
_LEAST = 0.1
_EXTENT_SHARE = 1 / 8
"""Only the near side of an object shows, so its middle is in doubt."""


def _stated(variance: float, otherwise: float) -> float:
    return variance if variance > 0 else otherwise**2


def sonar_variance(sensor: Pose, errors: Errors, reach: float, extent: float, range_doubt: float) -> float:
    """From the sensor to the object. `range_doubt` is how much farther it would be if it were taller than it shows."""
    along = _stated(sensor.yaw_variance, radians(errors.heading)) * reach**2
    across = (_RANGE_SHARE * reach) ** 2 + range_doubt**2 / 3
    return _LEAST**2 + max(along, across) + (_EXTENT_SHARE * extent) ** 2


def navigation_variance(sensor: Pose, errors: Errors, x: float, y: float) -> float:
    """Of the sensor on the Earth, and of north as it bears on the point (x, y)."""
    tie = sensor.datum
    if not (tie and isfinite(tie.travelled)):  # The poses are themselves fixes, or are tied to nothing.
        return _stated(sensor.variance, errors.position) + sensor.added_variance
    distance, drift = hypot(x - tie.x, y - tie.y), 0.0
    if isfinite(sensor.travelled):
        drift = errors.drift * max(abs(sensor.travelled - tie.travelled), hypot(sensor.x - tie.x, sensor.y - tie.y))
    # Odometry that states its variance counts its own drift, if it is honest.
    odometry = max(_stated(sensor.variance, 0), drift**2) + abs(sensor.added_variance - tie.added_variance)
    return odometry + _stated(tie.variance, errors.position) + tie.turn_variance * distance**2
