"""Between the detector's network and its streaming ONNX file."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from sonarseg_ros.cnn.detector import CHANNELS, Calibration, describe, load_detector
from sonarseg_ros.core.rows import BLOCK
from sonarseg_ros.training.detector.network import DetectorNetwork, Memory
from sonarseg_ros.training.export import OPSET, read_weights

_WIDTH = 4 * BLOCK


class _Streaming(torch.nn.Module):
    def __init__(self, network: DetectorNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: torch.Tensor, *states: torch.Tensor) -> tuple[torch.Tensor, ...]:
        memory = Memory(states)
        return *self.network(features, memory), *memory.kept


CALIBRATION = Calibration(small=-0.1, large=-0.2, large_slope=0.55, large_bend=0.7, small_hint=0.7, large_hint=1.0)


def export(network: DetectorNetwork, path: Path, calibration: Calibration = CALIBRATION) -> None:
    """A file that does not load is not kept."""
    streaming, features = _Streaming(network).eval(), torch.zeros(1, CHANNELS, BLOCK, _WIDTH)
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
    onnx.helper.set_model_props(graph, describe(shapes, calibration))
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
