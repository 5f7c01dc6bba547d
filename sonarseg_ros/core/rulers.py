"""Range and ping scales, drawn within a waterfall's edges so that no pixel moves."""

from math import ceil, floor, log10

import cv2
import numpy as np

_SPACING, _TICK = 90, 6
_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.35


def _ticks(start: float, end: float, pixels: int) -> list[float]:
    """Round values strictly between the ends, about _SPACING pixels apart or more."""
    least = (end - start) * _SPACING / pixels
    step = next(size * 10 ** floor(log10(least)) for size in (1, 2, 5, 10) if size * 10 ** floor(log10(least)) >= least)
    return [step * index for index in range(floor(start / step) + 1, ceil(end / step))]


def _mark(picture: np.ndarray, start: tuple[int, int], end: tuple[int, int], text: str, at: tuple[int, int]) -> None:
    for colour, shift in ((0, 0, 0), 1), ((255, 255, 255), 0):  # The shadow keeps it legible on any ground.
        cv2.line(picture, (start[0] + shift, start[1] + shift), (end[0] + shift, end[1] + shift), colour)
        cv2.putText(picture, text, (at[0] + shift, at[1] + shift), *_FONT, colour)


def draw_range_scale(
    picture: np.ndarray, row: int, nadir: int, edge: int, span: tuple[float, float], unit: str
) -> None:
    """Hanging from `row`, for a side whose `span` runs from the column `nadir` to the column `edge`."""
    near, far = span
    for value in _ticks(near, far, abs(edge - nadir)):
        x, text = round(nadir + (edge - nadir) * (value - near) / (far - near)), f"{value:g}{unit}"
        _mark(picture, (x, row), (x, row + _TICK), text, (x - 3 * len(text), row + _TICK + 11))


def draw_ping_scale(picture: np.ndarray, first: int, end: int) -> None:
    """Down the left edge of a picture whose newest ping is on top."""
    for ping in _ticks(first, end, len(picture)):
        y = round(len(picture) * (end - ping) / (end - first))
        if ping >= 0 and ping == int(ping) and y > 4 * _TICK:
            _mark(picture, (0, y), (_TICK, y), f"{ping:.0f}", (_TICK + 3, y + 4))
