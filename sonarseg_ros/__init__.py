"""Streaming side-scan sonar segmentation and contact detection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sonarseg_ros.core.config import Config
    from sonarseg_ros.core.types import Contact, Label, Ping, Pose, Side
    from sonarseg_ros.pipeline import Pipeline
    from sonarseg_ros.whole_image import segment

__version__ = "0.1.0"
__all__ = ["Config", "Contact", "Label", "Ping", "Pipeline", "Pose", "Side", "segment"]

_HOMES = {"Config": "core.config", "Pipeline": "pipeline", "segment": "whole_image"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `sonarseg --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'core.types')}"), name)
