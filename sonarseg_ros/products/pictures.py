"""Arrays as pictures for the log and the report."""

from base64 import b64encode
from collections.abc import Sequence
from math import ceil, log2, sqrt

import cv2
import numpy as np

from sonarseg_ros.core.types import Contact, Side

_CONTACT_SIZE = 128
_LONGEST_SIDE = 8192


def jpeg(picture: np.ndarray, quality: int = 75) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(data).decode()}" if data else ""


def small_picture(contact: Contact, side: int = _CONTACT_SIZE) -> np.ndarray | None:
    if (picture := contact.picture) is None or not picture.size:
        return None
    scale = min(side / max(picture.shape), 1)
    size = [max(round(length * scale), 1) for length in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def contact_picture(contact: Contact, side: int = _CONTACT_SIZE) -> bytes:
    """Turned like the waterfall."""
    picture = small_picture(contact, side)
    return b"" if picture is None else jpeg(cv2.flip(picture, -1 if contact.side is Side.PORT else 0))


def shrink_to_fit(width: int, height: int, most_pixels: float) -> int:
    """The least power of two that makes a picture small enough for a browser."""
    return 2 ** ceil(log2(max(sqrt(width * height / most_pixels), max(width, height) / _LONGEST_SIDE, 1)))


def at_width(rows: np.ndarray, width: int, method: int) -> np.ndarray:
    return rows if rows.shape[1] == width else cv2.resize(rows, (width, len(rows)), interpolation=method)


def stacked(parts: Sequence[np.ndarray], method: int) -> np.ndarray:
    """At the width of the widest."""
    width = max(part.shape[1] for part in parts)
    return np.concatenate([at_width(part, width, method) for part in parts])
