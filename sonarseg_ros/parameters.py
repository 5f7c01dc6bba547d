"""The node's whole declaration, and its parameter files. Nothing here needs ROS."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from sonarseg_ros.cnn.config import Cnn
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.settings import Group, SettingError, setting
from sonarseg_ros.messages.config import Input, NavigationInput

NODE_NAME = "sonarseg"
_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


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
    sensor_frame: str = setting("", "The frame of results without odometry. Empty is the pings' own, or else `sonar`.")


@dataclass(frozen=True)
class Log(Group):
    enabled: bool = setting(True, "Whether to keep a contact log.")
    directory: str = setting("", "Where each run starts a new log. Empty is `sonarseg` in the ROS home folder.")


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
    """Without the parameters that ROS gives every node."""
    return {name: value for name, value in values.items() if name.partition(".")[0] not in _OWNED_BY_ROS}


def _flattened(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _sections(tree: Any, node: str = "") -> Iterator[tuple[str, Mapping[Any, Any]]]:
    """Each `ros__parameters` with the name of its node, whose namespaces may be nested keys."""
    for key, value in tree.items() if isinstance(tree, Mapping) else ():
        if key != "ros__parameters":
            yield from _sections(value, f"{node}/{str(key).strip('/')}")
        elif isinstance(value, Mapping):
            yield node, value
        elif value is not None:
            raise SettingError(f"ros__parameters of {node} must hold `name: value` lines")


def _values_for_node(tree: Any) -> dict[str, Any]:
    sections = list(_sections(tree))
    named = {node for node, _ in sections if not node.endswith("*")}
    ours = {node for node in named if node.endswith(f"/{NODE_NAME}")} or named
    if not sections:
        raise SettingError("it has no parameters under `/**:` and `ros__parameters:`")
    if len(ours) > 1:
        raise SettingError(f"it has parameters for {' and '.join(sorted(ours))}; keep those of one sonar")
    wanted = (section for node, section in sections if node in ours or node not in named)
    return own_values({name: value for section in wanted for name, value in _flattened(section)})


def read_parameter_file(path: str | Path) -> Parameters:
    """The settings in a ROS 2 parameter file, which may hold other nodes' too."""
    try:
        return Parameters().updated(_values_for_node(YAML(typ="safe", pure=True).load(Path(path).read_bytes())))
    except (YAMLError, SettingError) as error:
        raise SettingError(f"{path}: {' '.join(str(error).split())}") from None
