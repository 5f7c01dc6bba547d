"""Pictures as text, so that the report is one file."""

from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from sonarseg_ros.cnn.colours import CLASS_COLOURS
from sonarseg_ros.core.drawing import LABEL_COLOURS, Colour
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.png import PngEncoder


class Layers(NamedTuple):
    """Data URLs of pictures that lie on top of each other."""

    level: str
    labels: str
    classes: str


def jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()


def contact_picture(contact: Contact) -> bytes:
    """Turned like the waterfall."""
    if contact.picture is None or not contact.picture.size:
        return b""
    return jpeg(cv2.flip(contact.picture, -1 if contact.side is Side.PORT else 0))


def data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(data).decode()}"


def layers(level: np.ndarray, labels: np.ndarray, classes: np.ndarray | None = None, step: int = 1) -> Layers:
    """With every `step`th row and column."""

    def overlay(values: np.ndarray | None, colours: Mapping[int, Colour]) -> str:
        return "" if values is None else data_url("png", PngEncoder(colours).add(values[::step, ::step]).finish())

    if step > 1:
        level = cv2.resize(level, level[::step, ::step].shape[::-1], interpolation=cv2.INTER_AREA)
    return Layers(data_url("jpeg", jpeg(level)), overlay(labels, LABEL_COLOURS), overlay(classes, CLASS_COLOURS))
