"""A contact in metres. What cannot be known stays NaN."""

from math import atan2, degrees, hypot, isfinite, isnan, nan, pi, sqrt

import cv2
import numpy as np

from sonarseg_ros.core.config import Errors
from sonarseg_ros.core.contacts.outline import Outline
from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.locate.uncertainty import navigation_variance, sonar_variance
from sonarseg_ros.core.types import Contact, Pose

_UNSEEN_HEIGHT = 1.0
"""What an object with no shadow may still have."""
_SHORTEST_AXIS, _LEAST_ELONGATION = 1.5, 2.5
"""Any small thing's highlight is a thin arc along the track, which says nothing of how it lies."""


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


def measure_in_turn(contact: Contact, turned: float) -> None:
    """The beam sweeps the outside of a turn faster than the vehicle moves, and the inside slower, or backwards."""
    swept = abs(contact.length - turned * contact.offset[1])
    if isfinite(swept):  # At the turn's centre it stands still, which says nothing of the length.
        contact.length = max(swept, min(contact.length, contact.width))


def measure_orientation(contact: Contact, sensor: Pose, highlight: np.ndarray, advance: float, cell: float) -> None:
    """From the second moments of the highlight, whose rows are `advance` apart and whose cells are of slant range."""
    moments = cv2.moments(highlight.view(np.uint8), binaryImage=True)
    if contact.in_turn or not moments["m00"] or not contact.ground_range > 0:
        return
    step = contact.side.sign * cell * contact.slant_range / contact.ground_range
    along, across, both = moments["mu02"] * advance**2, moments["mu20"] * step**2, moments["mu11"] * advance * step
    mean, spread = (along + across) / 2, hypot((along - across) / 2, both)
    is_long = 12 * (mean + spread) / moments["m00"] > _SHORTEST_AXIS**2
    if is_long and mean + spread > _LEAST_ELONGATION**2 * (mean - spread):
        contact.orientation = (sensor.yaw + atan2(2 * both, along - across) / 2) % pi
        contact.bearing = (90 - degrees(contact.orientation + sensor.datum.turn)) % 180 if sensor.datum else nan


def measure_error(contact: Contact, sensor: Pose, errors: Errors, range_doubt: float, leap: float) -> None:
    if isfinite(contact.ground_range):
        extent = max((size for size in (contact.length, contact.width, contact.height) if size > 0), default=0)
        contact.sonar_variance = sonar_variance(sensor, errors, contact.slant_range, extent, range_doubt) + leap**2 / 4
        contact.variance = contact.sonar_variance + navigation_variance(sensor, errors, *contact.position[:2])
