"""Draws a LabelMe file as a mask."""

import base64
import io
import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

IGNORE = 255
# LabelMe's own names and sizes, so that a mask equals the one that it exports.
SPECIAL_LABELS = {"_background_": 0, "__ignore__": IGNORE}
LINE_WIDTH, POINT_RADIUS = 10, 5


def read_labelme(path: Path, class_names: Sequence[str], shape: tuple[int, int]) -> np.ndarray:
    """Class indices for an image of this shape. Later shapes cover earlier ones, and the rest is class 0."""
    indices = SPECIAL_LABELS | {_plain(name): index for index, name in enumerate(class_names)}
    mask = Image.new("L", shape[::-1])
    try:
        document = json.loads(path.read_bytes())
        shapes = document["shapes"]
        size = document.get("imageWidth") or shape[1], document.get("imageHeight") or shape[0]
        if size != mask.size:
            raise ValueError(f"it is for {size[0]!r} x {size[1]!r} pixels, and the image has {shape[1]} x {shape[0]}")
        if unknown := sorted({_plain(item["label"]) for item in shapes} - set(indices)):
            raise ValueError(f"unknown labels {unknown}; the classes are {', '.join(class_names)}")
        for item in shapes:
            _draw(ImageDraw.Draw(mask), item, indices[_plain(item["label"])])
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is not valid JSON in UTF-8 ({error})") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not a LabelMe file ({error!r})") from error
    return np.asarray(mask)


def _plain(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


def _draw(canvas: ImageDraw.ImageDraw, item: dict[str, Any], index: int) -> None:
    kind, points = item.get("shape_type") or "polygon", [(float(x), float(y)) for x, y in item["points"]]
    if not np.all(np.abs(points) < 1e6):
        raise ValueError(f"a {kind} labelled {item['label']} has points far outside any image")
    if kind in ("polygon", "oriented_rectangle") and len(points) >= 3:
        canvas.polygon(points, index, index)
    elif kind == "rectangle" and len(points) >= 2:
        canvas.rectangle([*np.min(points, axis=0), *np.max(points, axis=0)], index)
    elif (kind, len(points)) in (("circle", 2), ("point", 1)):
        centre = np.array(points[0])
        radius = POINT_RADIUS if kind == "point" else np.linalg.norm(centre - points[1])
        canvas.ellipse([*(centre - radius), *(centre + radius)], index)
    elif kind in ("line", "linestrip") and len(points) >= 2:
        canvas.line(points, index, LINE_WIDTH)
    elif kind == "mask" and len(points) == 2:
        patch = np.asarray(Image.open(io.BytesIO(base64.b64decode(item["mask"]))).convert("L")) > 0
        canvas.bitmap((int(points[0][0]), int(points[0][1])), Image.fromarray(patch), index)
    else:
        raise ValueError(f"a {kind} of {len(points)} points, labelled {item['label']}, cannot be drawn")
