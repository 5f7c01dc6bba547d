"""`segment()`: the streaming pipeline over an image that is already in memory."""

from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from sonarseg_ros.core.config import Config
from sonarseg_ros.core.rows import BLOCK
from sonarseg_ros.core.types import Block, Contact
from sonarseg_ros.pipeline import Pipeline

_ROWS_AT_ONCE = 4 * BLOCK


@dataclass
class Result:
    labels: np.ndarray
    """8-bit values of `Label`, the size of the image."""
    classes: np.ndarray | None
    """The CNN's classes, the size of the image; None without a model."""
    contacts: list[Contact]
    """In the order in which they ended."""


def segment(
    image: ArrayLike, *, nadir: bool = True, model: str | PathLike[str] | None = None, config: Config | None = None
) -> Result:
    """Label one side of a waterfall: rows are pings, oldest first, and columns run from near to far.

    Pass `nadir=False` for a crop that does not start at the transducer. `model` is "terrain" or the path of an ONNX
    file. The scale and dtype of the samples do not matter.
    """
    image = np.asarray(image)
    if image.ndim != 2 or image.size == 0:
        raise ValueError(f"the image must be pings x samples, in one channel and not empty; its shape is {image.shape}")
    pipeline = Pipeline(config, nadir=nadir, coverage=False)
    pipeline.push_rows(image[:0])  # Refuses an unfit image before anything is allocated for it.
    result = Result(np.empty(image.shape, np.uint8), None, [])
    for start in range(0, len(image), _ROWS_AT_ONCE):
        _collect(pipeline.push_rows(image[start : start + _ROWS_AT_ONCE]), result)
    _collect(pipeline.new_line(), result)
    if model is not None:
        _classify(image, model, result)
    return result


def _collect(blocks: list[Block], result: Result) -> None:
    for block in blocks:
        result.labels[block.first_ping : block.first_ping + len(block.labels)] = block.labels
        result.contacts += block.contacts


def _classify(image: np.ndarray, name: str | PathLike[str], result: Result) -> None:
    from sonarseg_ros.cnn.model import load_model
    from sonarseg_ros.cnn.stream import ClassStream
    from sonarseg_ros.cnn.tagging import terrain_around

    model = load_model(str(name))
    stream = ClassStream(model)
    blocks = stream.push(image) + stream.flush()
    result.classes = np.concatenate([block.classes for block in blocks])
    for contact in result.contacts:
        contact.terrain = terrain_around(contact, blocks, model.class_names)
