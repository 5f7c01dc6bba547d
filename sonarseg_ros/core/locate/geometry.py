"""Where a sample lies on a flat seabed."""

from math import cos, sin
from typing import Any

import numpy as np

from sonarseg_ros.core.types import Mount, Pose, Side


def ground_range(slant_range: Any, altitude: Any) -> Any:
    """Distance across the seabed from nadir; 0 within the water column."""
    return np.sqrt(np.maximum(slant_range**2 - altitude**2, 0))


def sensor_pose(vehicle: Pose, mount: Mount) -> Pose:
    (forward, left, up, turn), (x, y, z, roll, pitch, yaw) = mount, vehicle[:6]
    left, up = left * cos(roll) - up * sin(roll), left * sin(roll) + up * cos(roll)
    forward, up = forward * cos(pitch) + up * sin(pitch), up * cos(pitch) - forward * sin(pitch)
    east, north = forward * cos(yaw) - left * sin(yaw), forward * sin(yaw) + left * cos(yaw)
    return Pose(x + east, y + north, z + up, roll, pitch, yaw + turn, *vehicle[6:])


def seabed_point(x: Any, y: Any, pitch: Any, yaw: Any, altitude: Any, slant_range: Any, side: Side) -> tuple[Any, Any]:
    """East and north of the seabed at this slant range from a sensor at (x, y). Arrays broadcast.

    Roll turns the fan within its own plane and moves nothing. Pitch, positive nose down, swings it aft.
    """
    ahead = -altitude * np.tan(pitch)
    left = side.sign * ground_range(slant_range, np.hypot(altitude, ahead))
    return x + ahead * np.cos(yaw) - left * np.sin(yaw), y + ahead * np.sin(yaw) + left * np.cos(yaw)
