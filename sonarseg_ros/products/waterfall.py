"""A whole line as one picture for people: port on the left, the newest ping on top."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sonarseg_ros.core.drawing import CONTACT_COLOUR, tint
from sonarseg_ros.core.rulers import draw_ping_scale, draw_range_scale
from sonarseg_ros.core.types import Contact, Label, Side
from sonarseg_ros.products.png import PngEncoder
from sonarseg_ros.products.spool import Piece

_MOST_COLUMNS = 800
_LEAST_COLUMNS = 256
_MOST_ROWS = 4096
_LEAST_SCALE_GAP = 40
Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Frame:
    """Where pings and samples lie in the picture."""

    sides: list[Side]
    pings: int
    rows: int
    columns: int
    """A side."""

    @property
    def width(self) -> int:
        return self.columns * len(self.sides)

    def box(self, contact: Contact, samples: int) -> Box:
        """Left, top, right and bottom, for a contact in pings of this many samples."""
        near, far = (edge * self.columns // samples for edge in (contact.first_sample, contact.last_sample + 1))
        left, right = (self.columns - far, self.columns - near) if contact.side is Side.PORT else (near, far)
        shift = self.sides.index(contact.side) * self.columns
        top, bottom = (
            self.rows - ping * self.rows // self.pings for ping in (contact.last_ping + 1, contact.first_ping)
        )
        return left + shift, top, right + shift, bottom

    def blank(self, value: int) -> np.ndarray:
        return np.full((self.rows, self.width), value, np.uint8)

    def paste(
        self, picture: np.ndarray, side: Side, first_ping: int, pings: int, rows: np.ndarray, method: int
    ) -> None:
        start = first_ping * self.rows // self.pings
        stop = -(-(first_ping + pings) * self.rows // self.pings)
        # Two pings a row of the picture calm the speckle enough.
        rows = rows[:: max(len(rows) // (2 * (stop - start)), 1)]
        part = cv2.resize(rows, (self.columns, stop - start), interpolation=method)
        left = self.sides.index(side) * self.columns
        picture[::-1][start:stop, left : left + self.columns] = part[:, ::-1] if side is Side.PORT else part


def _drawn(pieces: Sequence[Piece]) -> tuple[Frame, np.ndarray]:
    pings = max(piece.first_ping + piece.pings for piece in pieces)
    columns = min(max(_LEAST_COLUMNS, *(piece.columns for piece in pieces)), _MOST_COLUMNS)
    sides = [side for side in Side if any(piece.side is side for piece in pieces)]
    frame = Frame(sides, pings, min(pings, _MOST_ROWS), columns)
    level, labels = frame.blank(0), frame.blank(Label.NO_DATA)
    for piece in pieces:
        pictures = piece.pictures()
        frame.paste(level, piece.side, piece.first_ping, piece.pings, pictures[0], cv2.INTER_AREA)
        frame.paste(labels, piece.side, piece.first_ping, piece.pings, pictures[1], cv2.INTER_NEAREST)
    return frame, tint(level, labels)


def _draw_scales(picture: np.ndarray, frame: Frame, pieces: Sequence[Piece]) -> None:
    """Range is marked at the top, and again below any change of it."""
    draw_ping_scale(picture, 0, frame.pings)
    for index, side in enumerate(frame.sides):
        edges, shown, lowest = (index * frame.columns, (index + 1) * frame.columns), 0.0, -_LEAST_SCALE_GAP
        nadir, edge = edges[::-1] if side is Side.PORT else edges
        for piece in reversed([piece for piece in pieces if piece.side is side]):
            (near, far, unit), row = (
                piece.span,
                frame.rows - (piece.first_ping + piece.pings) * frame.rows // frame.pings,
            )
            if abs(far - shown) > far / 50 and row >= lowest + _LEAST_SCALE_GAP:
                draw_range_scale(picture, row, nadir, edge, (near, far), unit)
                shown, lowest = far, row


def write_overlay(path: Path, pieces: Sequence[Piece], contacts: Iterable[tuple[Contact, int]]) -> None:
    """`contacts` come with the width of their pings."""
    frame, picture = _drawn(pieces)
    _draw_scales(picture, frame, pieces)
    for contact, samples in contacts:
        left, top, right, bottom = frame.box(contact, samples)
        cv2.rectangle(picture, (left - 2, top - 2), (right + 1, bottom + 1), CONTACT_COLOUR)
        if frame.rows == frame.pings:
            cv2.putText(picture, str(contact.id), (left, max(top - 5, 10)), cv2.FONT_HERSHEY_PLAIN, 0.8, CONTACT_COLOUR)
    path.write_bytes(PngEncoder().add(picture).finish())
