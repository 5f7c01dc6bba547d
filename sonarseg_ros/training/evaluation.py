"""Scores a model file on labelled images, as the vehicle runs it. Needs no PyTorch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from sonarseg_ros.cnn.colours import CLASS_COLOURS
from sonarseg_ros.cnn.description import Description
from sonarseg_ros.cnn.model import Model
from sonarseg_ros.cnn.preprocessing import shrink
from sonarseg_ros.cnn.stream import classify, likeliest
from sonarseg_ros.core.drawing import tint
from sonarseg_ros.training.dataset import Example
from sonarseg_ros.training.metrics import Confusion

PICTURE_WIDTH = 640


def classify_whole(image: np.ndarray, model: Model) -> np.ndarray:
    """One pass over the whole image, against which the stream can be checked."""
    return likeliest(model.probabilities(image), len(image), image.shape[1])


def evaluate(model: Model, examples: Sequence[Example], out: Path | None = None, whole: bool = False) -> Confusion:
    """With `out`, also write scores.json, and a picture of each image beside its labels and the model's classes."""
    parts = []
    for example in examples:
        image, mask = example.read()
        classes = (classify_whole if whole else classify)(image, model)
        parts.append(Confusion.of(mask, classes, len(model.class_names)))
        if out:
            (out / "pictures").mkdir(parents=True, exist_ok=True)
            Image.fromarray(_side_by_side(image, mask, classes)).save(out / "pictures" / f"{example.name}.png")
    confusion = Confusion.pooled(parts)
    if out:
        (out / "scores.json").write_text(json.dumps(_figures(confusion, model.description), indent=1) + "\n")
    return confusion


def report(confusion: Confusion, description: Description) -> str:
    names, counts = description.class_names, confusion.counts
    width = max(8, *map(len, names)) + 2
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    lines = [
        headline(confusion),
        f"{description.parameters:,} parameters, {description.flops / 1e9:.2f} GFLOP a pass over 864 pings",
        "",
        "IoU, and the share of each labelled class (rows) that is given each class (columns):",
        " " * width + "".join(f"{name:>{width}}" for name in ("IoU", *names)),
    ]
    for name, iou, row in zip(names, confusion.iou, shares, strict=True):
        lines.append(f"{name:<{width}}" + "".join(f"{value:>{width}.3f}" for value in (iou, *row)))
    return "\n".join(lines)


def headline(confusion: Confusion) -> str:
    return f"accuracy {confusion.accuracy:.3f}, mIoU {confusion.miou:.3f}, marked mIoU {confusion.marked_miou:.3f}"


def _figures(confusion: Confusion, description: Description) -> dict[str, Any]:
    def number(value: float) -> float | None:
        return None if np.isnan(value) else float(value)

    return {
        "format": 1,
        "accuracy": confusion.accuracy,
        "miou": number(confusion.miou),
        "marked_miou": number(confusion.marked_miou),
        "iou": dict(zip(description.class_names, map(number, confusion.iou), strict=True)),
        "confusion": confusion.counts.tolist(),
        "parameters": description.parameters,
        "flops": description.flops,
    }


def _side_by_side(image: np.ndarray, mask: np.ndarray, classes: np.ndarray) -> np.ndarray:
    columns = min(image.shape[1], PICTURE_WIDTH)
    rows = max(1, round(len(image) * max(columns / image.shape[1], 0.5)))
    level = shrink(image, rows, columns)
    black, white = np.percentile(level, (0.5, 99.5))
    grey = (np.clip((level - black) / ((white - black) or 1), 0, 1) * 255).astype(np.uint8)
    overlays = (cv2.resize(labels, (columns, rows), interpolation=cv2.INTER_NEAREST) for labels in (mask, classes))
    return np.hstack([np.dstack([grey] * 3), *(tint(grey, labels, CLASS_COLOURS, 0.35) for labels in overlays)])
