"""Objects as the fields of messages."""

from dataclasses import replace
from math import cos, hypot, isfinite, radians, sin

from sonarseg_ros.core.types import Contact
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.messages.results import Frames, Placed, detection_fields, place
from sonarseg_ros.survey.objects import Object

_CUBE, _TEXT, _DELETE = 1, 9, 2
_SMALLEST_MARKER = 0.3
_ORIENTATION_VARIANCE = radians(15) ** 2


def _turned(contact: Contact) -> Contact:
    """With its box along the object, where the outline shows how that lies, and not along the track."""
    angle, sizes = contact.orientation - contact.yaw, (contact.length, contact.width)
    if not isfinite(angle + sum(sizes)):
        return contact
    less, more = sorted((abs(cos(angle)), abs(sin(angle))))
    length = min(hypot(*sizes), max(sizes) / more)
    width = min(max(min(sizes) - length * less, length / 5), min(sizes))
    return replace(contact, yaw=contact.orientation, length=length, width=width)


def _placed(found: Object, frames: Frames) -> Placed:
    placed = place(_turned(found.contact), frames)
    assert placed
    return placed


def object_fields(found: Object, frames: Frames) -> Fields:
    """A Detection3D like a contact's, with three counts among its results."""
    fields = detection_fields(_placed(found, frames))
    if isfinite(found.contact.orientation):
        fields["results"][0]["pose"]["covariance"][-1] = _ORIENTATION_VARIANCE
    counts = {"looks": found.looks, "missed": found.missed, "number": found.number}
    fields["results"][1:1] = [{"hypothesis": {"class_id": name, "score": count}} for name, count in counts.items()]
    return fields


def marker_fields(id: int, found: Object | None, frames: Frames) -> list[Fields]:
    """A box, and above it the object's number, height and terrain. For None, their removal."""
    if not found:
        return [{"header": {"frame_id": frames.odometry}, "ns": id, "id": index, "action": _DELETE} for index in (0, 1)]
    placed, contact = _placed(found, frames), found.contact
    size = {axis: max(length, _SMALLEST_MARKER) for axis, length in placed.size.items()}
    height = f"{'>' * contact.height_is_least}{contact.height:.1f} m" if isfinite(contact.height) else ""
    text = "\n".join(filter(None, [f"#{found.number}", height, contact.terrain]))
    box = {"type": _CUBE, "pose": placed.pose(size["z"] / 2), "scale": size}
    box["color"] = {"r": 1, "g": 1 - contact.score, "b": 0, "a": 0.6}
    words = {"type": _TEXT, "pose": placed.pose(size["z"] + 2), "scale": {"z": 1}, "text": text}
    words["color"] = {"r": 1, "g": 1, "b": 0, "a": 1}
    # With no stamp, RViz takes the latest transform: that of the sighting may be hours old.
    header = {"frame_id": placed.frame}
    return [{"header": header, "ns": id, "id": index} | part for index, part in enumerate([box, words])]
