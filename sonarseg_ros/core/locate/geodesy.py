"""Between a local east-north-up frame and WGS 84."""

from math import cos, nan, sin
from typing import Any, NamedTuple

import numpy as np

_EQUATORIAL_RADIUS = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3
_AXES_SQUARED = _EQUATORIAL_RADIUS**2 * np.array([1, 1, 1 - _ECCENTRICITY_SQUARED])


def _earth_centred(lat: Any, lon: Any) -> np.ndarray:
    lat, lon = np.radians(lat), np.radians(lon)
    radius = _EQUATORIAL_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    parallel = radius * np.cos(lat)
    return np.stack(
        [parallel * np.cos(lon), parallel * np.sin(lon), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)], axis=-1
    )


class Datum(NamedTuple):
    """The point (x, y) of a local frame lay at this latitude and longitude, in degrees, at `time`.

    The frame is the plane that touches the ellipsoid there. Both methods take numbers or arrays.
    """

    lat: float
    lon: float
    x: float = 0.0
    y: float = 0.0
    time: float = nan
    turn: float = 0.0
    """From true east to the frame's x axis, anticlockwise."""
    turn_variance: float = 0.0
    variance: float = nan
    """Of the fix."""
    travelled: float = nan
    added_variance: float = 0.0
    """Those of the odometry's `Pose` at the time. `travelled` is NaN where the frame is not an odometry's."""

    def to_local(self, lat: Any, lon: Any) -> tuple[Any, Any]:
        east, north, _ = self._axes()
        offset = _earth_centred(lat, lon) - _earth_centred(self.lat, self.lon)
        return self.x + offset @ east, self.y + offset @ north

    def to_wgs84(self, x: Any, y: Any) -> tuple[Any, Any]:
        east, north, up = self._axes()
        point = _earth_centred(self.lat, self.lon)
        point = point + np.multiply.outer(x - self.x, east) + np.multiply.outer(y - self.y, north)
        # Drop from the plane to the ellipsoid, so that this is the exact inverse of to_local.
        a, b, c = up**2 @ (1 / _AXES_SQUARED), point @ (up / _AXES_SQUARED), point**2 @ (1 / _AXES_SQUARED) - 1
        point = point + np.multiply.outer(-c / (b + np.sqrt(b * b - a * c)), up)
        lat = np.arctan2(point[..., 2], (1 - _ECCENTRICITY_SQUARED) * np.hypot(point[..., 0], point[..., 1]))
        return np.degrees(lat), np.degrees(np.arctan2(point[..., 1], point[..., 0]))

    def _axes(self) -> np.ndarray:
        sin_lat, sin_lon = np.sin(np.radians([self.lat, self.lon]))
        cos_lat, cos_lon = np.cos(np.radians([self.lat, self.lon]))
        east, north = np.array([-sin_lon, cos_lon, 0]), np.array([-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat])
        up, along, aside = [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat], cos(self.turn), sin(self.turn)
        return np.array([along * east + aside * north, along * north - aside * east, up])
