"""From a network to one self-describing ONNX file, checked against PyTorch."""

import io
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from sonarseg_ros.cnn.description import Description
from sonarseg_ros.cnn.model import Model, load_model
from sonarseg_ros.cnn.preprocessing import CHANNELS
from sonarseg_ros.training.cost import count_flops, count_parameters

# Old enough for the ONNX Runtime and TensorRT that come with embedded boards.
OPSET = 13
HALF = ".half"
TOLERANCE = 0.03


def as_model(network: torch.nn.Module, description: Description) -> Model:
    """A PyTorch network where a loaded file is expected."""

    def run(features: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return network.eval()(torch.from_numpy(features).to(next(network.parameters()).device)).cpu().numpy()

    return Model(description, run)


def export(network: torch.nn.Module, description: Description, path: Path) -> float:
    """Write the file, and return the largest difference from PyTorch in any probability. A bad file is not kept."""
    grid = description.grid
    network = network.cpu().eval()
    graph = trace(network, grid.rows, grid.columns)
    _store_kernels_as_half(graph.graph)
    description = replace(description, parameters=count_parameters(network), flops=count_flops(network, grid))
    helper.set_model_props(graph, description.to_metadata())
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    try:
        draft.write_bytes(graph.SerializeToString())
        difference = _largest_difference(load_model(draft), as_model(network, description))
        if difference > TOLERANCE:
            raise ValueError(f"ONNX Runtime and PyTorch differ by {difference:.3f} in probability; nothing was written")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return difference


def trace(network: torch.nn.Module, rows: int, columns: int) -> onnx.ModelProto:
    """The graph for any number of rows. Batch normalisation stays unfolded, so that the file can be fine-tuned."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # PyTorch's newer exporter cannot write this opset, and puts the paths of source files into the model.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros(1, CHANNELS, rows, columns),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,
            opset_version=OPSET,
            input_names=["features"],
            output_names=["logits"],
            dynamic_axes={"features": {2: "rows"}, "logits": {2: "score_rows"}},
        )
    return onnx.load_from_string(buffer.getvalue())


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """The weights in an exported file, by their PyTorch names."""
    graph = onnx.load(path).graph
    arrays = {tensor.name.removesuffix(HALF): numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # Equal tensors are stored once.
    copies = (node for node in graph.node if node.op_type == "Identity" and node.input[0] in arrays)
    arrays |= {node.output[0]: arrays[node.input[0]] for node in copies}
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}


def _store_kernels_as_half(graph: onnx.GraphProto) -> None:
    """Halves the file. ONNX Runtime widens them again when it loads, so the arithmetic stays float32."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + HALF))
            graph.node.insert(0, helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT))


def _largest_difference(exported: Model, original: Model) -> float:
    grid, rng = original.description.grid, np.random.default_rng(0)
    differences = []
    for pings in (grid.window, grid.window + 3 * grid.pings_per_row):
        patches = np.kron(rng.random((pings // 32 + 1, grid.columns // 32 + 1)), np.ones((32, 32)))
        samples = rng.rayleigh(patches[:pings, : grid.columns])
        differences.append(np.abs(exported.probabilities(samples) - original.probabilities(samples)).max())
    return float(max(differences))
