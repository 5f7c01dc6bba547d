"""Sends each result to its topics and the displays. By then it is in the log, so it survives a crash."""

from math import inf, isfinite
from time import monotonic

from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.types import Block, Contact, Label, Side
from sonarseg_ros.messages import coverage, results
from sonarseg_ros.messages.driver import Fields, header_fields
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.nodes.displays import Displays
from sonarseg_ros.nodes.outputs import TOPICS, Outputs
from sonarseg_ros.parameters import Output
from sonarseg_ros.survey.health import read
from sonarseg_ros.survey.overview import Overview


class Reporter:
    def __init__(self, outputs: Outputs, settings: Output, feed: NavigationFeed, terrains: dict[Side, Terrain]) -> None:
        self.displays = Displays(outputs, settings, terrains)
        self.contacts = 0
        self._outputs, self._feed, self._settings = outputs, feed, settings
        self._frames: dict[Side, results.Frames] = {}
        self._shown: Overview | None = None
        self._shown_at, self._seabed = -inf, 0.0
        outputs.send("label_info", results.label_info_fields((label, label.name.lower()) for label in Label))

    def reconfigure(self, settings: Output) -> None:
        self._settings = self.displays.settings = settings

    def report_block(self, block: Block, headers: list[Fields]) -> None:
        header, side = headers[0], block.side.value
        sensor = self._settings.sensor_frame or header["frame_id"] or "sonar"
        frames = self._frames[block.side] = results.Frames(self._feed.result_frame, self._feed.ned, sensor)
        self._outputs.send(f"{side}/labels", results.image_fields(block.labels, header))
        if block.contacts:
            self._outputs.send(
                f"{side}/detections", results.detections_fields(block.contacts, block.first_ping, header)
            )
        for contact in block.contacts:
            contact.picture = None  # The displays keep contacts for hours, and only the log wants this.
            self.contacts += not contact.resumed
            self._publish_in_metres("contacts", contact)
            if isfinite(contact.lat):
                self._outputs.send("contact_fix", results.fix_fields(contact))
        if (pose := block.poses[-1]) and block.altitudes[-1] > 0:
            self._seabed = pose.z - block.altitudes[-1]
        if block.resolution > 0:
            reading, last = read(block), headers[-1] | {"frame_id": sensor}
            for name in "altitude", "usable_range":
                self._outputs.send(f"{side}/{name}", coverage.range_fields(getattr(reading, name), reading, last))
        self.displays.add_block(block, header, frames)

    def report_earlier(self, contacts: list[Contact]) -> None:
        """Those of the dive's earlier runs, for as many as the topic keeps."""
        frames = results.Frames(self._feed.result_frame, self._feed.ned, "")
        for contact in contacts[-TOPICS["contacts"][1] :]:
            if isfinite(contact.position[0]) and (placed := results.place(contact, frames)):
                self._outputs.send("contacts", results.contact_fields(placed))

    def report_classes(self, are_new: bool, tagged: list[Contact]) -> None:
        if are_new:
            self.displays.redraw_overlay()
        for contact in tagged:
            self._publish_in_metres("tagged_contacts", contact)

    def report_coverage(self, overview: Overview, at_once: bool) -> None:
        due = at_once or monotonic() >= self._shown_at + self._settings.coverage_period
        if due and "odom" in self._feed.latest and (overview.changed or overview is not self._shown):
            self._shown, self._shown_at = overview, monotonic()
            header = header_fields(self._feed.latest["odom"], self._feed.result_frame)
            self._outputs.send("coverage", coverage.grid_fields(overview.draw(), header, self._feed.ned, self._seabed))

    def _publish_in_metres(self, topic: str, contact: Contact) -> None:
        if placed := results.place(contact, self._frames[contact.side]):
            self._outputs.send(topic, results.contact_fields(placed))
