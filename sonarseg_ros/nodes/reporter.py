"""Sends each result wherever it belongs: the log, the topics and the displays."""

from math import isfinite

from sonarseg_ros.cnn.stream import ClassBlock
from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.types import Block, Contact, Label, Side
from sonarseg_ros.files.contact_log import LogWriter
from sonarseg_ros.messages import results
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.nodes.coverage import Coverage
from sonarseg_ros.nodes.displays import Displays
from sonarseg_ros.nodes.outputs import Outputs
from sonarseg_ros.parameters import Output

_ROWS_OF_WAITING_CLOUDS = 2048


class Reporter:
    """`class_names` is empty without a CNN."""

    def __init__(
        self, outputs: Outputs, settings: Output, feed: NavigationFeed, log: LogWriter, class_names: tuple[str, ...]
    ) -> None:
        self._terrains = {
            side: Terrain(class_names, max(settings.waterfall_pings, _ROWS_OF_WAITING_CLOUDS)) for side in Side
        }
        self.displays = Displays(outputs, settings, self._terrains)
        self.coverage = {side: Coverage(side, log) for side in Side}
        self.contacts = 0
        self._outputs, self._feed, self._log, self._class_names = outputs, feed, log, class_names
        self._sensor_frame = settings.sensor_frame
        self._frames: dict[Side, results.Frames] = {}
        outputs.send("label_info", results.label_info_fields((label, label.name.lower()) for label in Label))

    def report_block(self, block: Block, header: Fields) -> None:
        sensor = self._sensor_frame or header["frame_id"] or "sonar"
        frames = self._frames[block.side] = results.Frames(self._feed.frame_id or "odom", self._feed.ned, sensor)
        # The log comes first, so that whatever has been published survives a crash.
        for contact in block.contacts:
            self._log.add_contact(contact, frames.odometry)
            contact.picture = None  # The displays keep contacts for hours, and only the log wants this.
        self.coverage[block.side].note_block(block)
        self._outputs.send(f"{block.side.value}/labels", results.image_fields(block.labels, header))
        if block.contacts:
            detections = results.detections_fields(block.contacts, block.first_ping, header)
            self._outputs.send(f"{block.side.value}/detections", detections)
        for contact in block.contacts:
            self.contacts += not contact.resumed
            self._publish_in_metres("contacts", contact)
            if isfinite(contact.lat):
                self._outputs.send("contact_fix", results.fix_fields(contact))
            if self._class_names:
                self._terrains[block.side].await_tag(contact)
        self.displays.add_block(block, header, frames)

    def report_classes(self, side: Side, blocks: list[ClassBlock], ends_line: bool) -> None:
        if blocks:
            self.displays.redraw_overlay()
        for contact in self._terrains[side].add(blocks, ends_line):
            self._log.add_terrain(contact)
            self._publish_in_metres("tagged_contacts", contact)

    def _publish_in_metres(self, topic: str, contact: Contact) -> None:
        if placed := results.place(contact, self._frames[contact.side]):
            self._outputs.send(topic, results.contact_fields(placed))
            self.displays.add_contact(placed)
