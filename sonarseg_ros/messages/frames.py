"""Orientations as quaternions, and north-east-down frames."""

import re
from math import asin, atan2, cos, nan, pi, remainder, sin, tau
from typing import Any

from sonarseg_ros.core.types import Pose

_NED_NAME = re.compile(r"(^|[_/])ned$", re.IGNORECASE)


def is_ned(frame: str) -> bool:
    return bool(_NED_NAME.search(frame))


def euler_angles(q: Any) -> tuple[float, float, float]:
    """Roll, pitch and yaw; NaN for a quaternion that is no rotation."""
    ww, xx, yy, zz = q.w * q.w, q.x * q.x, q.y * q.y, q.z * q.z
    norm = ww + xx + yy + zz
    if not 0.5 < norm < 2:
        return nan, nan, nan
    return (
        atan2(2 * (q.w * q.x + q.y * q.z), ww - xx - yy + zz),
        asin(max(-1.0, min(1.0, 2 * (q.w * q.y - q.z * q.x) / norm))),
        atan2(2 * (q.w * q.z + q.x * q.y), ww + xx - yy - zz),
    )


def quaternion_fields(roll: float, pitch: float, yaw: float) -> dict[str, float]:
    (cr, sr), (cp, sp), (cy, sy) = ((cos(angle / 2), sin(angle / 2)) for angle in (roll, pitch, yaw))
    return {
        "x": sr * cp * cy - cr * sp * sy,
        "y": cr * sp * cy + sr * cp * sy,
        "z": cr * cp * sy - sr * sp * cy,
        "w": cr * cp * cy + sr * sp * sy,
    }


def swap_enu_ned(pose: Pose) -> Pose:
    """From ENU with a forward-left-up body to NED with a forward-right-down one, or back."""
    return Pose(pose.y, pose.x, -pose.z, pose.roll, -pose.pitch, remainder(pi / 2 - pose.yaw, tau), *pose[6:])
