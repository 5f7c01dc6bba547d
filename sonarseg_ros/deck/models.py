"""Tries the models that the parameters name."""

from sonarseg_ros.cnn.detector import load_detector
from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.parameters import Parameters


def load_models(parameters: Parameters) -> list[str]:
    """Returns their names, or raises `ModelError`."""
    detector, cnn = parameters.detection.model, parameters.cnn
    if detector:
        load_detector(detector)
    if cnn.model:
        load_model(cnn.model, cnn.threads, cnn.providers)
    return [name for name in (detector, cnn.model) if name]
