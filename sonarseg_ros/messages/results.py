"""Labels and contacts as the fields of messages, in the form that `driver` uses."""

from collections.abc import Iterable
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.types import Contact, Pose
from sonarseg_ros.messages.driver import Fields, header_fields
from sonarseg_ros.messages.frames import quaternion_fields, swap_enu_ned

CONTACTS_A_RUN = 1_000_000
"""A contact's id is its run's number times this, plus its own number."""
_COVARIANCE_UNKNOWN, _COVARIANCE_APPROXIMATED = 0, 1
_UNMEASURED_VARIANCE = 1e6


class Frames(NamedTuple):
    odometry: str
    ned: bool
    sensor: str


class Placed(NamedTuple):
    """A contact in the frame in which it is published."""

    contact: Contact
    frame: str
    foot: Pose
    up: int
    """The sign of z that points away from the seabed."""

    @property
    def header(self) -> Fields:
        return header_fields(self.contact.time, self.frame)

    @property
    def size(self) -> dict[str, float]:
        """Zero where it is unknown."""
        return dict(
            zip("xyz", np.nan_to_num([self.contact.length, self.contact.width, self.contact.height]), strict=True)
        )

    def pose(self, above: float) -> Fields:
        position = {"x": self.foot.x, "y": self.foot.y, "z": self.foot.z + self.up * above}
        return {"position": position, "orientation": quaternion_fields(0, 0, self.foot.yaw)}


def place(contact: Contact, frames: Frames) -> Placed | None:
    """In the odometry's frame, or else in the sensor's. None without a range scale."""
    if all(map(isfinite, contact.position)):
        foot = Pose(*contact.position, yaw=contact.yaw)
        return Placed(contact, frames.odometry, swap_enu_ned(foot) if frames.ned else foot, -1 if frames.ned else 1)
    return Placed(contact, frames.sensor, Pose(*contact.offset), 1) if all(map(isfinite, contact.offset)) else None


def image_fields(pixels: np.ndarray, header: Fields) -> Fields:
    """An Image from 8-bit grey or RGB."""
    height, width = pixels.shape[:2]
    encoding, step = ("mono8", width) if pixels.ndim == 2 else ("rgb8", 3 * width)
    return {"header": header, "height": height, "width": width, "encoding": encoding, "step": step, "data": pixels}


def label_info_fields(names: Iterable[tuple[int, str]]) -> Fields:
    return {"class_map": [{"class_id": value, "class_name": name} for value, name in names]}


def _hypothesis(contact: Contact) -> Fields:
    return {"hypothesis": {"class_id": contact.kind, "score": contact.score}}


def detections_fields(contacts: list[Contact], first_ping: int, header: Fields) -> Fields:
    """A Detection2DArray in the pixels of the label block that starts at `first_ping`. A pixel spans n to n + 1."""
    detections = []
    for contact in contacts:
        columns, rows = contact.last_sample - contact.first_sample + 1, contact.last_ping - contact.first_ping + 1
        centre = {"x": contact.first_sample + columns / 2, "y": contact.first_ping - first_ping + rows / 2}
        box = {"center": {"position": centre}, "size_x": columns, "size_y": rows}
        detections.append({"header": header, "id": contact.id, "bbox": box, "results": [_hypothesis(contact)]})
    return {"header": header, "detections": detections}


def contact_fields(placed: Placed) -> Fields:
    return {"header": placed.header, "detections": [detection_fields(placed)]}


def detection_fields(placed: Placed) -> Fields:
    """A Detection3D. A second result, once there is one, names the terrain. A flag is last."""
    contact, size = placed.contact, placed.size
    variance = contact.variance if isfinite(contact.variance) else _UNMEASURED_VARIANCE
    foot = {"pose": placed.pose(0), "covariance": np.diag([variance] * 3 + [_UNMEASURED_VARIANCE] * 3).ravel()}
    results = [_hypothesis(contact) | {"pose": foot}]
    if contact.terrain:
        results.append({"hypothesis": {"class_id": contact.terrain}, "pose": foot})
    if contact.height_is_least:
        results.append({"hypothesis": {"class_id": "height_is_least"}, "pose": foot})
    box = {"center": placed.pose(size["z"] / 2), "size": size}
    return {"header": placed.header, "id": contact.id, "bbox": box, "results": results}


def fix_fields(contact: Contact) -> Fields:
    """A NavSatFix. It has no field for an id, so the frame's name carries it."""
    known = isfinite(contact.variance)
    return {
        "header": header_fields(contact.time, str(contact.id)),
        "status": {"status": 0},
        "latitude": contact.lat,
        "longitude": contact.lon,
        "altitude": nan,
        "position_covariance": np.diag([contact.variance, contact.variance, _UNMEASURED_VARIANCE]).ravel()
        if known
        else np.zeros(9),
        "position_covariance_type": _COVARIANCE_APPROXIMATED if known else _COVARIANCE_UNKNOWN,
    }
