"""The waterfall for people: port on the left, the newest ping on top."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.cnn.colours import CLASS_COLOURS
from sonarseg_ros.cnn.tagging import UNCLASSIFIED, Terrain
from sonarseg_ros.core.drawing import CONTACT_COLOUR, tint
from sonarseg_ros.core.rulers import draw_ping_scale, draw_range_scale
from sonarseg_ros.core.types import Block, Contact, Label, Side
from sonarseg_ros.messages.results import CONTACTS_A_RUN
from sonarseg_ros.parameters import Output


class _Strip(NamedTuple):
    """What is kept of a block. Keeping costs nothing, so a viewer that joins late sees the whole picture."""

    first_ping: int
    level: np.ndarray
    labels: np.ndarray
    samples: int
    resolution: float
    contacts: list[Contact]


class Overlay:
    def __init__(self, settings: Output, terrains: dict[Side, Terrain]) -> None:
        self._pings, self._height = settings.waterfall_pings, settings.waterfall_height
        self._half = settings.waterfall_width // 2
        self._terrains = terrains
        self._strips: dict[Side, deque[_Strip]] = {side: deque() for side in Side}
        self._near_ends = dict.fromkeys(Side, (0.0, ""))

    def add(self, block: Block) -> None:
        strips, resolution = self._strips[block.side], block.resolution if block.resolution > 0 else 1.0
        samples = block.labels.shape[1]
        self._near_ends[block.side] = block.first_range, " m" if block.resolution > 0 else ""
        strips.append(_Strip(block.first_ping, block.level, block.cell_labels, samples, resolution, block.contacts))
        while strips[0].first_ping + len(strips[0].level) <= block.first_ping + len(block.level) - self._pings:
            strips.popleft()

    def draw(self) -> np.ndarray:
        reach = max((strip.samples * strip.resolution for side in Side for strip in self._strips[side]), default=1.0)
        picture = np.hstack([self._side(Side.PORT, reach)[:, ::-1], self._side(Side.STARBOARD, reach)])
        end = max(map(self._end, Side))
        draw_ping_scale(picture, end - self._pings, end)
        for side in Side:
            near, unit = self._near_ends[side]
            draw_range_scale(picture, 0, self._half, self._half * (1 - side.sign), (near, near + reach), unit)
            self._draw_contacts(picture, side, reach)
        return picture

    def _end(self, side: Side) -> int:
        return sum(strip.first_ping + len(strip.level) for strip in list(self._strips[side])[-1:])

    def _side(self, side: Side, reach: float) -> np.ndarray:
        level, labels = np.zeros((2, self._pings, self._half), np.uint8)
        classes = np.full_like(labels, UNCLASSIFIED)
        top = self._end(side) - self._pings
        for strip in self._strips[side]:
            width = max(round(self._half * strip.samples * strip.resolution / reach), 1)
            cut, size = max(top - strip.first_ping, 0), (width, len(strip.level))
            place = np.s_[strip.first_ping + cut - top : strip.first_ping + size[1] - top, :width]
            level[place] = cv2.resize(strip.level, size, interpolation=cv2.INTER_AREA)[cut:]
            labels[place] = cv2.resize(strip.labels, size, interpolation=cv2.INTER_NEAREST)[cut:]
            classes[place] = self._terrains[side].sampled(strip.first_ping, size[1], np.arange(width) / width)[cut:]
        classes[labels != Label.SEABED] = UNCLASSIFIED
        picture = tint(tint(level, classes, CLASS_COLOURS, strength=0.2), labels)
        return cv2.resize(picture, (self._half, self._height), interpolation=cv2.INTER_AREA)[::-1]

    def _draw_contacts(self, picture: np.ndarray, side: Side, reach: float) -> None:
        end = self._end(side)
        latest = {contact.id: (contact, strip) for strip in self._strips[side] for contact in strip.contacts}
        for contact, strip in latest.values():
            across = -side.sign * self._half * strip.resolution / reach
            left, right = sorted(
                round(self._half + across * n) for n in (contact.first_sample, contact.last_sample + 1)
            )
            top, bottom = ((end - n) * self._height // self._pings for n in (contact.last_ping + 1, contact.first_ping))
            cv2.rectangle(picture, (left - 2, top - 2), (right + 1, bottom + 1), CONTACT_COLOUR)
            number = str(contact.id % CONTACTS_A_RUN)
            cv2.putText(picture, number, (left - 2, top - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.35, CONTACT_COLOUR)
