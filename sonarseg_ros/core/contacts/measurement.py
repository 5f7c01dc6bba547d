"""A contact in metres. What cannot be known stays NaN."""

from math import isfinite, isnan, nan, sqrt

from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.types import Contact, Pose

_HEADING_DEVIATION = 0.02
_RANGE_DEVIATION = 0.01
_LEAST_DEVIATION = 0.1


def measure_size(contact: Contact, near: float, far: float, shadow_share: float, altitude: float) -> None:
    """From the slant ranges of the object's edges, and the shadow's length over the range of its tip."""
    contact.slant_range = (near + far) / 2
    contact.height = altitude * shadow_share  # Similar triangles, on a flat seabed.
    # A top is nearer to the sonar than its foot, so taking it for seabed would place the object too close.
    drop = altitude - (0 if isnan(contact.height) else contact.height)
    if isfinite(drop + near):
        inner, outer = (sqrt(max(edge**2 - drop**2, 0)) for edge in (near, far))
        contact.ground_range = (inner + outer) / 2
        contact.width = outer - inner if far > near else nan
        contact.offset = (0.0, contact.side.sign * contact.ground_range, -altitude)


def measure_position(contact: Contact, sensor: Pose, altitude: float) -> None:
    if isnan(contact.ground_range):
        return
    foot = sqrt(contact.ground_range**2 + altitude**2)
    x, y = map(float, seabed_point(sensor.x, sensor.y, sensor.pitch, sensor.yaw, altitude, foot, contact.side))
    contact.position, contact.yaw = (x, y, sensor.z - altitude), sensor.yaw
    own = _LEAST_DEVIATION**2 + (_HEADING_DEVIATION**2 + _RANGE_DEVIATION**2) * foot**2
    contact.variance = own + (sensor.variance if sensor.variance > 0 else 0)
    if sensor.datum:
        contact.lat, contact.lon = map(float, sensor.datum.to_wgs84(x, y))
        contact.datum_age = contact.time - sensor.datum.time
