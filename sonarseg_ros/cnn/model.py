"""Loads a model file into ONNX Runtime, and refuses one that is unfit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sonarseg_ros.cnn.description import Description
from sonarseg_ros.cnn.preprocessing import features, shrink

SHIPPED = Path(__file__).parent / "models"


class ModelError(ValueError):
    """A model that is missing, unfit or has failed."""


@dataclass(frozen=True)
class Model:
    """Holds no state, so sides and threads may share one."""

    description: Description
    network: Callable[[np.ndarray], np.ndarray]
    """From 1 x channels x rows x columns to 1 x classes x any rows x any columns of logits."""

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.description.class_names

    def probabilities(self, pings: np.ndarray) -> np.ndarray:
        """Classes x rows x columns, on the network's own coarse grid."""
        grid = self.description.grid
        cells = shrink(pings, -(-len(pings) // grid.pings_per_row), grid.columns)
        try:
            logits = self.network(features(cells)[None])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"the network failed: {error}") from error
        if logits.ndim != 4 or logits.shape[:2] != (1, len(self.class_names)):
            raise ModelError(f"the network names {len(self.class_names)} classes but gives the shape {logits.shape}")
        if not np.isfinite(logits).all():
            raise ModelError("the network gives scores that are not finite")
        odds = np.exp(logits[0] - logits[0].max(axis=0), dtype=np.float32)
        return odds / odds.sum(axis=0)


def model_path(name_or_path: str | Path) -> Path:
    """The file of a shipped model's name, or of a path."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.onnx")}
    path = shipped.get(str(name_or_path), Path(name_or_path).expanduser())
    if not path.is_file():
        raise ModelError(f"model '{name_or_path}' is neither a file nor a shipped model ({', '.join(shipped)})")
    return path.resolve()


def load_model(name_or_path: str | Path, threads: int = 1, providers: str = "cpu") -> Model:
    """The model, tried once on a blank window. It is kept between calls for as long as its file is unchanged."""
    path = model_path(name_or_path)
    status = path.stat()
    return _load(path, (status.st_mtime_ns, status.st_size), threads, providers)


@lru_cache(maxsize=4)
def _load(path: Path, _file_version: tuple[int, int], threads: int, providers: str) -> Model:
    try:
        session = open_session(path, threads, providers)
        description = Description.from_metadata(session.get_modelmeta().custom_metadata_map)
        name = session.get_inputs()[0].name
        model = Model(description, lambda batch: session.run(None, {name: batch})[0])
        model.probabilities(np.zeros((description.grid.window, description.grid.columns), np.float32))
    except Exception as error:
        raise ModelError(f"model {path} cannot be used: {error}") from error
    return model


def open_session(model: Path | bytes, threads: int, providers: str, sizes: Mapping[str, int] | None = None) -> Any:
    """`sizes` fixes dimensions that the model leaves open, by their names."""
    import onnxruntime  # Late, so that a vehicle without a model does not pay for it.

    offered = {name.removesuffix("ExecutionProvider").lower(): name for name in onnxruntime.get_available_providers()}
    wanted = [name.strip().lower().removesuffix("executionprovider") for name in providers.split(",")]
    usable = [offered[name] for name in wanted if name in offered]
    if not usable:
        raise ValueError(f"this ONNX Runtime has none of the providers '{providers}', only {', '.join(offered)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    for name, size in (sizes or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    # Beside Humble's NumPy pip chooses ONNX Runtime 1.12, which takes no Path.
    session = onnxruntime.InferenceSession(model if isinstance(model, bytes) else str(model), options, providers=usable)
    # A provider that is installed but cannot start is silently replaced by the processor.
    if not set(usable) & set(session.get_providers()):
        raise ValueError(f"none of the providers '{providers}' could start")
    return session
