"""Publishes the dive's objects: as one list, as markers, and through the modem."""

from math import inf
from time import monotonic
from typing import Any

from sonarseg_ros.messages import objects
from sonarseg_ros.messages.driver import header_fields
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.results import Frames
from sonarseg_ros.nodes.conversion import filled, message_class
from sonarseg_ros.nodes.keeper import Keeper
from sonarseg_ros.nodes.outputs import Outputs
from sonarseg_ros.parameters import Parameters
from sonarseg_ros.survey.objects import Object

_LIST_PERIOD = 1.0
_MARKED_AT_ONCE = 20


class Lister:
    def __init__(self, outputs: Outputs, keeper: Keeper, feed: NavigationFeed) -> None:
        self._outputs, self._keeper, self._feed = outputs, keeper, feed
        self._state: tuple[object, ...] = ()
        self._listed_at = self._sent_at = -inf
        self._listed: dict[int, tuple[Object, Any]] = {}
        """With their messages, which take far longer to fill than to send."""
        self._unmarked: dict[int, Object | None] = {}
        self._viewers = 0

    def publish_list(self, parameters: Parameters, at_once: bool) -> None:
        keeper, feed = self._keeper, self._feed
        time = feed.odometry_time
        is_tied = feed.navigation.datum_at(time) is not None
        state = keeper.objects, keeper.objects.changes, parameters.objects, keeper.epoch, is_tied, self._frames
        if state == self._state or not (at_once or monotonic() >= self._listed_at + _LIST_PERIOD):
            return
        before = self._listed
        self._state, self._listed_at, self._listed = state, monotonic(), {}
        for found in keeper.in_present_frame(keeper.listed(parameters.objects)):
            old, message = before.pop(id := found.contact.id, (None, None))
            if old is not found:
                message = filled(message_class("vision_msgs/Detection3D")(), objects.object_fields(found, self._frames))
                self._unmarked[id] = found
            self._listed[id] = found, message
        self._unmarked |= dict.fromkeys(before)
        header = header_fields(time if "odom" in feed.latest else 0.0, self._frames.odometry)
        array = filled(message_class("vision_msgs/Detection3DArray")(), {"header": header})
        array.detections = [message for _, message in self._listed.values()]
        self._outputs.publish("objects", array)

    def greet_viewers(self) -> None:
        before, self._viewers = self._viewers, self._outputs.listeners("markers")
        if self._viewers > before:
            self._unmarked |= {id: found for id, (found, _) in self._listed.items()}
        elif not self._viewers:
            self._unmarked.clear()

    def draw_next(self) -> bool:
        """Make one message of markers. False if none was due."""
        ids = list(self._unmarked)[:_MARKED_AT_ONCE] if self._viewers else []
        if ids:
            markers = [part for id in ids for part in objects.marker_fields(id, self._unmarked.pop(id), self._frames)]
            self._outputs.send("markers", {"markers": markers})
        return bool(ids)

    def feed_modem(self, parameters: Parameters) -> None:
        if parameters.modem.period and monotonic() >= self._sent_at + parameters.modem.period:
            self._sent_at = monotonic()
            packet = self._keeper.next_packet(parameters.objects, parameters.modem.bytes)
            self._outputs.send("modem_packets", {"data": list(packet)})

    @property
    def _frames(self) -> Frames:
        return Frames(self._feed.result_frame, self._feed.ned, "")
