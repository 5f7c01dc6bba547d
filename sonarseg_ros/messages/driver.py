"""Pings as the messages that a vehicle's drivers would send: for the player, and for writing bags.

A message is given as nested dicts of its fields, with arrays as ndarrays. Fields left out keep their defaults.
"""

from collections.abc import Iterable, Iterator
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from sonarseg_ros.core.types import Mount, Ping, Pose, Side
from sonarseg_ros.messages.frames import quaternion_fields
from sonarseg_ros.messages.navigation import FIX, ODOMETRY, RANGE
from sonarseg_ros.messages.sonar import RAW_SONAR_IMAGE, SONAR_DTYPES
from sonarseg_ros.messages.stamps import stamp_fields
from sonarseg_ros.messages.tf import TF

Fields = dict[str, Any]
DRIVER_TOPICS = {
    "port/ping": RAW_SONAR_IMAGE,
    "starboard/ping": RAW_SONAR_IMAGE,
    "odom": ODOMETRY,
    "altitude": RANGE,
    "fix": FIX,
    "/tf": TF,
}
_SOUND_SPEED = 1500.0
_UNTIMED_PERIOD = 0.1
_NUDGE = 1e-5
_LAST_STAMP = 2**31 - 1
_FIX_PERIOD = 1.0


class Sent(NamedTuple):
    topic: str
    """One of `DRIVER_TOPICS`, which gives its type."""
    time: float
    fields: Fields


def header_fields(time: float, frame_id: str) -> Fields:
    return {"stamp": stamp_fields(time), "frame_id": frame_id}


def ping_fields(ping: Ping, header: Fields) -> Fields:
    """A RawSonarImage."""
    beams = np.atleast_2d(ping.samples)
    code = beams.dtype.str[1:] if beams.dtype.str[1:] in SONAR_DTYPES else "f4"
    scaled = ping.resolution > 0
    return {
        "header": header,
        "ping_info": {"sound_speed": _SOUND_SPEED if scaled else 0.0},
        "sample_rate": _SOUND_SPEED / (2 * float(ping.resolution)) if scaled else 0.0,
        "samples_per_beam": beams.shape[1],
        "sample0": max(round(ping.first_range / ping.resolution), 0) if scaled else 0,
        "image": {
            "dtype": SONAR_DTYPES.index(code),
            "beam_count": len(beams),
            "data": np.ascontiguousarray(beams.T, "<" + code).ravel().view(np.uint8),
        },
    }


def odometry_fields(pose: Pose, header: Fields) -> Fields:
    covariance = np.zeros(36)
    covariance[[0, 7, 35]] = np.nan_to_num([pose.variance, pose.variance, pose.yaw_variance])
    covariance[[0, 7]] += pose.added_variance
    place = {
        "position": {"x": float(pose.x), "y": float(pose.y), "z": float(pose.z)},
        "orientation": quaternion_fields(pose.roll, pose.pitch, pose.yaw),
    }
    return {"header": header, "child_frame_id": "base_link", "pose": {"pose": place, "covariance": covariance}}


def _pose_messages(pose: Pose, time: float) -> Iterator[Sent]:
    odometry = odometry_fields(pose, header_fields(time, "odom"))
    place = odometry["pose"]["pose"]
    transform = {"translation": place["position"], "rotation": place["orientation"]}
    link = {"header": odometry["header"], "child_frame_id": "base_link", "transform": transform}
    yield Sent("odom", time, odometry)
    yield Sent("/tf", time, {"transforms": [link]})


def _mount_message(mount: Mount, header: Fields, frame: str) -> Sent:
    transform = {
        "translation": dict(zip("xyz", mount[:3], strict=True)),
        "rotation": quaternion_fields(0, 0, mount.yaw),
    }
    link = {"header": header, "child_frame_id": frame, "transform": transform}
    return Sent("/tf", header["stamp"]["sec"] + header["stamp"]["nanosec"] * 1e-9, {"transforms": [link]})


def _timed(pings: Iterable[tuple[Side, Ping]]) -> Iterator[tuple[Side, Ping, float]]:
    """A ping's pose is found by its stamp, so pings that share a time are set a hair apart."""
    recorded, stamped = dict.fromkeys(Side, nan), dict.fromkeys(Side, 1.0)
    for side, ping in pings:
        if not 0 <= ping.time < _LAST_STAMP:
            stamped[side] += _UNTIMED_PERIOD
        else:
            stamped[side] = stamped[side] + _NUDGE if ping.time == recorded[side] else float(ping.time)
        recorded[side] = ping.time
        yield side, ping, stamped[side]


def driver_messages(pings: Iterable[tuple[Side, Ping]]) -> Iterator[Sent]:
    """Each ping, after the navigation that it carries. Pings without a time are spaced a tenth of a second apart."""
    sent_pose, sent_altitude, fix_time = None, None, -inf
    for side, ping, time in _timed(pings):
        body = header_fields(time, "base_link")
        if ping.pose and sent_pose != time:
            sent_pose = time
            yield from _pose_messages(ping.pose, time)
            if ping.pose.datum and abs(time - fix_time) >= _FIX_PERIOD:
                fix_time = time
                lat, lon = ping.pose.datum.to_wgs84(ping.pose.x, ping.pose.y)
                fix = {"header": body, "status": {"status": 0}, "latitude": float(lat), "longitude": float(lon)}
                yield Sent("fix", time, fix)
        if ping.altitude > 0 and sent_altitude != time:
            sent_altitude = time
            yield Sent("altitude", time, {"header": body, "max_range": 12000.0, "range": float(ping.altitude)})
        if ping.mount:
            yield _mount_message(ping.mount, body, frame := f"{side.value}_sonar")
            body = body | {"frame_id": frame}
        yield Sent(f"{side.value}/ping", time, ping_fields(ping, body))
