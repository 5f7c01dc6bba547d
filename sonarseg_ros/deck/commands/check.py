"""`sonarseg check`: what to try in the hour before a dive."""

import shutil
from argparse import Namespace
from collections.abc import Callable
from functools import cache
from importlib import import_module
from math import dist
from tempfile import TemporaryFile
from time import process_time
from typing import TYPE_CHECKING

from sonarseg_ros.deck import console

if TYPE_CHECKING:  # Nothing that may be broken is imported before it is checked.
    from sonarseg_ros.parameters import Parameters

_LIBRARIES = ("numpy", "cv2", "ruamel.yaml", "sonarseg_ros.core.compiled")
_ROS = (
    "rclpy",
    "marine_acoustic_msgs.msg",
    "vision_msgs.msg",
    "sensor_msgs_py.point_cloud2",
    "sonarseg_ros.nodes.node",
)
_DECK = ("sonarseg_ros.deck.commands.process", "sonarseg_ros.readers.bags.reader")
_INSTALL = "follow the installation in docs/vehicle.md, and keep the system's NumPy"
_LEAST_ROOM, _LEAST_RATE = 500e6, 100.0
"""Bytes, for a long day's log; and pings a second, which leaves the node time for its messages."""


def run(arguments: Namespace) -> int:
    @cache
    def parameters() -> "Parameters":
        from sonarseg_ros.parameters import Parameters, read_parameter_file

        return read_parameter_file(arguments.params_file) if arguments.params_file else Parameters()

    def settings() -> str:
        parameters()
        return str(arguments.params_file or "the defaults")

    if not (
        _try("libraries", lambda: _imports(_LIBRARIES), _INSTALL) and _try("parameters", settings, "mend the file")
    ):
        return 1
    results = [
        not arguments.deck or _try("maps and reports", lambda: _imports(_DECK), "install as docs/deck.md says"),
        arguments.deck
        or _try("ROS 2", lambda: _imports(_ROS), f"source the workspace, or {_INSTALL}; on deck, add --deck"),
        arguments.deck or _try("contact log", lambda: _log(parameters()), "make room, or set log.directory"),
        _try("models", lambda: _models(parameters()), "install onnxruntime, or correct detection.model and cnn.model")
        and _try("kernels", _kernels, "run this as the user who runs the node")
        and _try("pipeline", lambda: _pipeline(parameters()), "look at the parameters, and at what else is running"),
    ]
    return 0 if all(results) else 1


def _try(name: str, trial: Callable[[], str], remedy: str) -> bool:
    try:
        console.say(f"ok      {name}: {trial()}")
    except Exception as error:  # A broken installation raises anything.
        console.say(f"FAILED  {name}: {error}\n        To mend it, {remedy}.")
        return False
    return True


def _imports(names: tuple[str, ...]) -> str:
    for name in names:
        import_module(name)
    return "they load"


def _log(parameters: "Parameters") -> str:
    if not (folder := parameters.log.folder):
        return "off"
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=folder):
        free = shutil.disk_usage(folder).free
    if free < _LEAST_ROOM:
        raise OSError(f"{folder} has only {free / 1e6:.0f} MB free")
    return f"{folder}, {free / 1e9:.1f} GB free"


def _models(parameters: "Parameters") -> str:
    from sonarseg_ros.deck.models import load_models

    return " and ".join(load_models(parameters)) or "none, so RGLT works alone"


def _kernels() -> str:
    from sonarseg_ros.deck.commands.compile import compile_and_keep

    return f"ready after {compile_and_keep():.1f} s"


def _pipeline(parameters: "Parameters") -> str:
    from sonarseg_ros.core.config import Config
    from sonarseg_ros.core.types import Side
    from sonarseg_ros.pipeline import Pipeline
    from sonarseg_ros.simulation.survey import Body, Scenario, simulate

    box = Body("box", 30.0, 15.0, 2.0, 1.5, 0.9, 0.0)
    pings = list(simulate(Scenario(pings=640, samples=2000, objects=(box,))).pings())
    # The mounting and the coding are the real sonar's, so they stay out.
    config = Config(detection=parameters.detection, method=parameters.method)
    pipelines, start = {side: Pipeline(config, side) for side in Side}, process_time()
    blocks = [block for side, ping in pings for block in pipelines[side].push(ping)]
    rate = len(pings) / 2 / (process_time() - start)
    if not any(dist(contact.position[:2], (box.x, box.y)) < 2 for block in blocks for contact in block.contacts):
        raise ValueError("it missed a plain box on a simulated seabed")
    if rate < _LEAST_RATE:
        raise ValueError(f"one core labels only {rate:.0f} pings a second")
    return f"it finds a simulated box, and one core labels {rate:,.0f} pings a second of 2 x 2,000 samples"
