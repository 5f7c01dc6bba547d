"""Between the detector's network and its streaming ONNX file."""

import io
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch

from sonarseg_ros.cnn.detector import CHANNELS, describe, load_detector
from sonarseg_ros.core.rows import BLOCK
from sonarseg_ros.training.detector.examples import LARGE, SMALL, STRAY
from sonarseg_ros.training.detector.network import DetectorNetwork, Memory
from sonarseg_ros.training.export import OPSET, read_weights

_WIDTH = 4 * BLOCK


class _Streaming(torch.nn.Module):
    """One block. The log odds of small and large objects are calibrated, and the greater stands."""

    def __init__(self, network: DetectorNetwork, calibration: dict[str, float]) -> None:
        super().__init__()
        self.network, self._calibration = network, calibration

    def forward(self, features: torch.Tensor, *states: torch.Tensor) -> tuple[torch.Tensor, ...]:
        memory, own = Memory(states), self._calibration
        hints, scores = (part.split(1, 1) for part in self.network(features, memory))
        objects = torch.maximum(hints[SMALL] + own["small_hint"], hints[LARGE] + own["large_hint"])
        best = torch.maximum(scores[SMALL] + own["small"], (scores[LARGE] + own["large"]) * own["large_slope"])
        return torch.cat([objects, hints[STRAY]], 1), best, *memory.kept


CALIBRATION = {"small": 0.0, "large": 0.0, "large_slope": 1.0, "small_hint": 1.0, "large_hint": 0.5}


def export(network: DetectorNetwork, path: Path, calibration: dict[str, float] = CALIBRATION, **facts: Any) -> None:
    """A file that does not load is not kept."""
    streaming, features = _Streaming(network, calibration).eval(), torch.zeros(1, CHANNELS, BLOCK, _WIDTH)
    with torch.no_grad():
        states = {f"state_{index}": state for index, state in enumerate(streaming(features)[2:])}
    buffer, inputs = io.BytesIO(), ["features", *states]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # As for the terrain network.
        torch.onnx.export(
            streaming,
            (features, *states.values()),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=inputs,
            output_names=["hints", "scores", *(f"next_{name}" for name in states)],
            dynamic_axes={name: {3: f"{name}_columns"} for name in inputs},
        )
    graph = onnx.load_from_string(buffer.getvalue())
    shapes = {name: (state.shape[1], state.shape[2], _WIDTH // state.shape[3]) for name, state in states.items()}
    onnx.helper.set_model_props(graph, describe(shapes, calibration=calibration, **facts))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    try:
        draft.write_bytes(graph.SerializeToString())
        load_detector(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_network(path: Path) -> DetectorNetwork:
    """From an exported file, ready to be trained further."""
    load_detector(path)
    network, weights = DetectorNetwork(), read_weights(path)
    network.load_state_dict({name: weights[f"network.{name}"] for name in network.state_dict()})
    return network
