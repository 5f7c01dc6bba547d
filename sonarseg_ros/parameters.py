"""The node's whole declaration, and its parameter files. Nothing here needs ROS."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MantissaNoDotYAML1_1Warning

from sonarseg_ros.cnn.config import Cnn
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.settings import Group, SettingError, setting
from sonarseg_ros.messages.config import Input, NavigationInput
from sonarseg_ros.survey.modem import Modem
from sonarseg_ros.survey.objects import Limits

NODE_NAME = "sonarseg"
_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_QOS_OVERRIDE = re.compile(
    r"qos_overrides\./.+\.(publisher|subscription)\w*"
    r"\.(history|depth|reliability|durability|deadline|lifespan|liveliness\w*|avoid_ros_namespace_conventions)"
)


@dataclass(frozen=True)
class Queue(Group):
    pings: int = setting(2000, "Most pings that may wait, of both sides together.", limits=(4, 100_000))
    megabytes: float = setting(64.0, "Most memory that waiting pings may take.", unit="MB", limits=(1.0, 4096.0))


@dataclass(frozen=True)
class Output(Group):
    waterfall_width: int = setting(640, "Of the overlay, both sides together.", unit="px", limits=(64, 4096))
    waterfall_height: int = setting(384, "Of the overlay.", unit="px", limits=(32, 4096))
    waterfall_pings: int = setting(768, "How many pings the overlay shows.", limits=(32, 8192))
    waterfall_rate: float = setting(0.5, "Most overlays a second.", unit="Hz", limits=(0.01, 30.0), live=True)
    cloud_points: int = setting(256, "Most points for a ping of one side.", limits=(8, 4096), live=True)
    coverage_period: float = setting(
        5.0, "From one coverage map to the next.", unit="s", limits=(0.2, 600.0), live=True
    )
    sensor_frame: str = setting("", "The frame of results without odometry. Empty is the pings' own, or else `sonar`.")


@dataclass(frozen=True)
class Log(Group):
    enabled: bool = setting(True, "Whether to keep a contact log.")
    directory: str = setting("", "Where each run starts a new log. Empty is `sonarseg` in the ROS home folder.")
    replay: bool = setting(False, "For demos and replays: logs go into `replays` there, and no run carries on another.")

    @property
    def folder(self) -> Path | None:
        folder = Path(self.directory or Path(os.environ.get("ROS_HOME") or "~/.ros", "sonarseg")).expanduser()
        return folder / ("replays" if self.replay else "") if self.enabled else None


@dataclass(frozen=True)
class Parameters(Config):
    cnn: Cnn = Cnn()
    input: Input = Input()
    navigation: NavigationInput = NavigationInput()
    datum: tuple[float, ...] = setting(
        (0.0, 0.0),
        "Latitude and longitude of the odometry's origin. With 0, 0 the last valid fix ties odometry to WGS 84.",
        unit="deg",
        limits=(-180.0, 360.0),
    )
    objects: Limits = Limits()
    modem: Modem = Modem()
    queue: Queue = Queue()
    output: Output = Output()
    log: Log = Log()
    diagnostics_period: float = setting(1.0, "From one report to the next.", unit="s", limits=(0.05, 1.0))
    autostart: bool = setting(True, "Whether the node configures and activates itself.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(self.datum[0]) > 90:
            raise SettingError(f"datum must be [latitude, longitude] in degrees, not {list(self.datum)}")


def own_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the parameters that ROS gives every node. A misspelt QoS override, which ROS ignores, is refused."""
    for name in values:
        if name.startswith("qos_overrides.") and not _QOS_OVERRIDE.fullmatch(name):
            raise SettingError(f"{name} is not of the form qos_overrides./full/topic.subscription.reliability")
    return {name: value for name, value in values.items() if name.partition(".")[0] not in _OWNED_BY_ROS}


def _flattened(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _sections(tree: Any, node: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The values of each `ros__parameters` with the name of its node, whose namespaces may be nested keys."""
    for key, value in tree.items() if isinstance(tree, Mapping) else ():
        if key != "ros__parameters":
            yield from _sections(value, f"{node}/{str(key).strip('/')}")
        elif isinstance(value, Mapping):
            yield node, dict(_flattened(value))
        elif value is not None:
            raise SettingError(f"ros__parameters of {node} must hold `name: value` lines")


def _read_sections(path: str | Path) -> list[tuple[str, dict[str, Any]]]:
    yaml = YAML(typ="safe", pure=True)
    yaml.version = 1, 1  # As ROS reads it: `off` is false, and 075 is 61.
    with catch_warnings():
        simplefilter("ignore", MantissaNoDotYAML1_1Warning)
        return list(_sections(yaml.load(Path(path).read_bytes())))


def _our_names(values: Mapping[str, Any]) -> set[str]:
    return {name for name in values if name.partition(".")[0] in vars(Parameters())}


def _values_for_node(sections: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    if not sections:
        raise SettingError("it has no parameters under `/**:` and `ros__parameters:`")
    named = {node for node, _ in sections if not node.endswith("*")}
    ours = {node for node in named if node.endswith(f"/{NODE_NAME}")}
    # Failing that, the node may have been renamed.
    ours = ours or {node for node, values in sections if node in named and (_our_names(values) or len(sections) == 1)}
    if len(ours) > 1:
        raise SettingError(f"it has parameters for {' and '.join(sorted(ours))}; keep those of one sonar")
    wanted = (values for node, values in sections if node in ours or node not in named)
    return own_values({name: value for values in wanted for name, value in values.items()})


def read_parameter_file(path: str | Path) -> Parameters:
    """The settings in a ROS 2 parameter file, which may hold other nodes' too."""
    try:
        return Parameters().updated(_values_for_node(_read_sections(path)))
    except (YAMLError, SettingError) as error:
        raise SettingError(f"{path}: {' '.join(str(error).split())}") from None


def check_file_was_applied(path: str, node: str, given: Collection[str]) -> None:
    """ROS ignores a section whose name is not exactly the node's. Raises if that was the fate of this whole file."""
    try:
        sections = [(name, _our_names(values)) for name, values in _read_sections(path)]
    except (YAMLError, OSError):
        return  # ROS has read it, and allows more than YAML does.
    if all(names.isdisjoint(given) for _, names in sections):
        for name, names in sections:
            if names and get_close_matches(name.rpartition("/")[2], [NODE_NAME, node.rpartition("/")[2]], cutoff=0.7):
                raise SettingError(f"{path} has settings for {name}, but this node is {node}; head them with `/**:`")
