"""The topics for RViz. They are made only while someone listens, and only in time that the pings leave over."""

from collections import deque
from dataclasses import replace
from time import monotonic

import numpy as np

from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.messages.results import Frames, image_fields
from sonarseg_ros.nodes.cloud import make_cloud
from sonarseg_ros.nodes.outputs import Outputs
from sonarseg_ros.nodes.overlay import Overlay
from sonarseg_ros.parameters import Output

_MOST_WAITING_BLOCKS = 48


class Displays:
    def __init__(self, outputs: Outputs, settings: Output, terrains: dict[Side, Terrain]) -> None:
        self.settings = settings
        self.shed = 0
        """Blocks that were left out of the cloud for want of time."""
        self._outputs, self._terrains = outputs, terrains
        self._overlay = Overlay(settings, terrains)
        self._overlay_header: Fields = {}
        self._overlay_stale = False
        self._overlay_drawn = 0.0
        self._unclouded: dict[Side, deque[tuple[Block, Frames]]] = {side: deque() for side in Side}
        self._viewers = 0

    def add_block(self, block: Block, header: Fields, frames: Frames) -> None:
        self._overlay.add(block)
        self._overlay_header, self._overlay_stale = header, True
        if self._outputs.listeners("cloud"):
            waiting = self._unclouded[block.side]
            # Of the full-size labels the cloud needs only the shape.
            waiting.append((replace(block, labels=np.broadcast_to(0, block.labels.shape)), frames))
            if len(waiting) > _MOST_WAITING_BLOCKS:
                waiting.popleft()
                self.shed += 1

    def redraw_overlay(self) -> None:
        self._overlay_stale = bool(self._overlay_header)

    def greet_listeners(self) -> None:
        """Show a viewer that has just joined what it missed."""
        before, self._viewers = self._viewers, self._outputs.listeners("waterfall")
        if self._viewers > before:
            self.redraw_overlay()

    def draw_next(self, await_classes: bool) -> bool:
        """Make one message, so that the caller can look for pings between. False if none was due."""
        return self._draw_overlay() or self._draw_cloud(await_classes)

    def _draw_overlay(self) -> bool:
        due = self._overlay_stale and monotonic() >= self._overlay_drawn + 1 / self.settings.waterfall_rate
        if not (due and self._viewers):
            return False
        self._overlay_stale, self._overlay_drawn = False, monotonic()
        self._outputs.send("waterfall", image_fields(self._overlay.draw(), self._overlay_header))
        return True

    def _draw_cloud(self, await_classes: bool) -> bool:
        for side, waiting in self._unclouded.items():
            terrain = self._terrains[side]
            if waiting and not (await_classes and terrain.rows < waiting[0][0].first_ping + len(waiting[0][0].level)):
                block, frames = waiting.popleft()
                if cloud := make_cloud(block, terrain, frames, self.settings.cloud_points):
                    self._outputs.publish("cloud", cloud)
                return True
        return False
