"""A contact in metres. What cannot be known stays NaN."""

from math import isfinite, isnan, nan, sqrt

from sonarseg_ros.core.config import Errors
from sonarseg_ros.core.contacts.outline import Outline
from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.locate.uncertainty import navigation_variance, sonar_variance
from sonarseg_ros.core.types import Contact, Pose

_UNSEEN_HEIGHT = 1.0
"""What an object with no shadow may still have."""


def _ground(slant: float, drop: float) -> float:
    return sqrt(max(slant**2 - drop**2, 0))


def measure_height(contact: Contact, shape: Outline, altitude: float) -> None:
    """By similar triangles on a flat seabed, with the altitude at its highest part."""
    contact.height = altitude * shape.greatest_share
    contact.height_is_least = shape.is_cut and isfinite(contact.height)


def measure_size(contact: Contact, near: float, far: float, shape: Outline, altitude: float) -> float:
    """From the slant ranges of its edges. Returns how much farther it would lie if it were as tall as it may be."""
    contact.slant_range = (near + far) / 2
    # A top is nearer to the sonar than its foot, so taking it for seabed would place the object too close.
    drop = altitude * (1 if isnan(shape.shadow_share) else 1 - shape.shadow_share)
    if not isfinite(drop + near):
        return nan
    inner, outer = _ground(near, drop), _ground(far, drop)
    contact.ground_range = (inner + outer) / 2
    contact.width = outer - inner if far > near else nan
    contact.offset = (0.0, contact.side.sign * contact.ground_range, -altitude)
    least_drop = 0 if shape.cut_share > 0.5 else max(drop - _UNSEEN_HEIGHT, 0) if isnan(shape.shadow_share) else drop
    return (_ground(near, least_drop) + _ground(far, least_drop)) / 2 - contact.ground_range


def measure_position(contact: Contact, sensor: Pose, altitude: float) -> None:
    if isnan(contact.ground_range):
        return
    foot = sqrt(contact.ground_range**2 + altitude**2)
    x, y = map(float, seabed_point(sensor.x, sensor.y, sensor.pitch, sensor.yaw, altitude, foot, contact.side))
    contact.position, contact.yaw = (x, y, sensor.z - altitude), sensor.yaw
    if sensor.datum:
        contact.lat, contact.lon = map(float, sensor.datum.to_wgs84(x, y))
        contact.datum_age = contact.time - sensor.datum.time


def measure_error(contact: Contact, sensor: Pose, errors: Errors, range_doubt: float, leap: float) -> None:
    if isfinite(contact.ground_range):
        extent = max((size for size in (contact.length, contact.width, contact.height) if size > 0), default=0)
        contact.sonar_variance = sonar_variance(sensor, errors, contact.slant_range, extent, range_doubt) + leap**2 / 4
        contact.variance = contact.sonar_variance + navigation_variance(sensor, errors, *contact.position[:2])
