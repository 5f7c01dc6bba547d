"""The object detector: an ONNX network that takes the picture a block at a time, and keeps its state between blocks."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sonarseg_ros.cnn.description import KEY
from sonarseg_ros.cnn.model import ModelError, model_path, open_session
from sonarseg_ros.core.arithmetic import ZERO, f32, greater, within
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import BLOCK, PATCH, PATCHES, STRIPS, TILE, aligned
from sonarseg_ros.core.seabed.levelling import SEABED_GREY

KIND, FORMAT = "detector", 1
CHANNELS = 2
_GREY_SCALE = f32(1 / 40)
_MEMORY, _GREATEST_STEP = 12, f32(1)


@kernel
def features(picture: np.ndarray, usual: np.ndarray, out: np.ndarray) -> None:
    """Each cell against average seabed, and against what its range has lately shown. Missing data is 0 in both.

    `usual` holds the latter, and how many strips it rests on.
    """
    level, seen = usual[0], usual[1]
    for first in range(0, len(picture), TILE):
        for row in range(first, first + TILE):
            grey, plain = picture[row], out[0, row]
            for cell in range(len(grey)):
                plain[cell] = (f32(grey[cell]) - f32(SEABED_GREY)) * _GREY_SCALE if grey[cell] else ZERO
        strip = out[0, first : first + TILE]
        for cell in range(len(level)):
            mean = ZERO
            for row in range(TILE):
                mean += strip[row, cell] * f32(1 / TILE)
            seen[cell] = min(seen[cell] + f32(mean != 0), f32(_MEMORY))
            step = within(mean - level[cell], -_GREATEST_STEP, _GREATEST_STEP) / (seen[cell] + f32(1))
            level[cell] += step if mean != 0 else ZERO
        for row in range(first, first + TILE):
            grey, plain, local = picture[row], out[0, row], out[1, row]
            for cell in range(len(grey)):
                local[cell] = plain[cell] - level[cell] if grey[cell] else ZERO


@kernel
def _by_patch(
    hints: np.ndarray, scores: np.ndarray, calibration: np.ndarray, out: tuple[np.ndarray, np.ndarray]
) -> None:
    """The network has a channel for each patch of a tile, and each kind. Of small and large, the likelier stands."""
    small, large, large_slope, large_bend, small_hint, large_hint = calibration
    for row in range(PATCHES):
        strip, near = row // 2, row % 2 * 2
        objects, strays, best = out[0][0, row], out[0][1, row], out[1][row]
        for tile in range(hints.shape[2]):
            for far in range(2):
                part, patch = near + far, 2 * tile + far
                objects[patch] = greater(
                    hints[part, strip, tile] + small_hint, hints[4 + part, strip, tile] + large_hint
                )
                strays[patch] = hints[8 + part, strip, tile]
                wide = scores[4 + part, strip, tile] + large
                wide *= large_slope + large_bend * greater(wide, ZERO)
                best[len(objects) + patch] = scores[part, strip, tile] + small
                best[patch] = greater(best[len(objects) + patch], wide)


class Calibration(NamedTuple):
    """What is added to the network's log odds, so that 0 is the default's cut.

    Those of large objects are then bent: flat around 0, so that the doubtful parts of a wreck hold the sure ones
    together, and steep above it, so that a plain wreck ranks first.
    """

    small: float = 0.0
    large: float = 0.0
    large_slope: float = 1.0
    large_bend: float = 0.0
    small_hint: float = 1.0
    large_hint: float = 0.5


@dataclass(frozen=True, eq=False)
class DetectorModel:
    """Holds no state, so sides and threads may share one."""

    graph: bytes
    states: dict[str, tuple[int, int, int]]
    """For each input that the network hands back to itself: channels, rows, and cells to a column."""
    calibration: Calibration

    def start(self, width: int) -> "DetectorStream":
        return DetectorStream(self, width)

    def __deepcopy__(self, memo: object) -> "DetectorModel":
        return self


@lru_cache(maxsize=8)
def _session(model: DetectorModel, width: int) -> Any:
    """ONNX Runtime fuses more layers where it knows their widths."""
    strides = {"features": 1} | {name: stride for name, (_, _, stride) in model.states.items()}
    return open_session(model.graph, 1, "cpu", {f"{name}_columns": width // stride for name, stride in strides.items()})


class DetectorStream:
    """A `core.method.Detector` for one run of pings."""

    def __init__(self, model: DetectorModel, width: int) -> None:
        self._model, self._width = model, width
        self._usual = np.zeros((2, width), f32)
        self._log_odds = np.empty((2, PATCHES, width // PATCH), f32), np.empty((PATCHES, 2 * width // PATCH), f32)
        self._calibration = np.array(model.calibration, f32)
        self._outputs = ["hints", "scores", *(f"next_{name}" for name in model.states)]
        self._inputs = {
            name: np.zeros((1, channels, rows, width // stride), f32)
            for name, (channels, rows, stride) in model.states.items()
        }
        self._inputs["features"] = aligned((1, CHANNELS, BLOCK, width), f32)

    def __call__(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features(picture, self._usual, self._inputs["features"][0])
        try:
            hints, scores, *states = _session(self._model, self._width).run(self._outputs, self._inputs)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"the detector failed: {error}") from error
        tiles = STRIPS, self._width // TILE
        if (hints.shape, scores.shape) != ((1, 12, *tiles), (1, 8, *tiles)):
            raise ModelError(f"the detector gives the shapes {hints.shape} and {scores.shape}")
        self._inputs.update(zip(self._model.states, states, strict=True))
        _by_patch(hints[0], scores[0], self._calibration, self._log_odds)
        return self._log_odds


def load_detector(name_or_path: str | Path) -> DetectorModel:
    """The detector, tried once. It is kept between calls for as long as its file is unchanged."""
    path = model_path(name_or_path)
    status = path.stat()
    return _load(path, (status.st_mtime_ns, status.st_size))


def describe(states: dict[str, tuple[int, int, int]], calibration: Calibration) -> dict[str, str]:
    """The metadata of a detector's file."""
    return {KEY: json.dumps({"kind": KIND, "format": FORMAT, "states": states, "calibration": calibration._asdict()})}


@lru_cache(maxsize=4)
def _load(path: Path, _file_version: tuple[int, int]) -> DetectorModel:
    try:
        session = open_session(path, 1, "cpu")
        facts = json.loads(session.get_modelmeta().custom_metadata_map.get(KEY, "{}"))
        if facts.get("kind") != KIND:
            raise ValueError("it is not a detector; a terrain model belongs in cnn.model")
        if facts["format"] != FORMAT:
            raise ValueError(f"its format is {facts['format']}, and this release knows {FORMAT}; update sonarseg_ros")
        model, width = DetectorModel(path.read_bytes(), facts["states"], Calibration(**facts["calibration"])), 2 * BLOCK
        hints, scores = model.start(width)(np.full((BLOCK, width), SEABED_GREY + 1, np.uint8))
        if not (np.isfinite(hints).all() and np.isfinite(scores).all()):
            raise ValueError("it gives scores that are not finite")
    except ImportError as error:
        raise ModelError(
            f'the detector needs ONNX Runtime ({error}). Install onnxruntime, or set detection.model to "" '
            "(--detector none) for RGLT alone"
        ) from error
    except Exception as error:
        raise ModelError(f"detector {path} cannot be used: {error}") from error
    return model
