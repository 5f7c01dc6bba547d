"""The pipeline's settings."""

from dataclasses import dataclass

from sonarseg_ros.core.settings import Group, setting
from sonarseg_ros.core.types import MAX_SAMPLES


@dataclass(frozen=True)
class Detection(Group):
    sensitivity: float = setting(
        0.5, "Higher finds fainter objects and makes more false contacts.", limits=(0.0, 1.0), live=True
    )


@dataclass(frozen=True)
class Mounting(Group):
    position: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0),
        "Midway between the transducers, from the odometry's body frame: forward, left, up.",
        unit="m",
        limits=(-1000.0, 1000.0),
    )
    separation: float = setting(0.0, "From the port to the starboard transducer.", unit="m", limits=(0.0, 20.0))
    yaw: float = setting(0.0, "The array's turn to the left of the body's x axis.", unit="rad", limits=(-3.15, 3.15))


@dataclass(frozen=True)
class Method(Group):
    """For comparing methods. A survey needs none of these."""

    max_cells: int = setting(
        1536, "Longer pings are averaged along range to at most this many cells.", limits=(64, MAX_SAMPLES)
    )
    gain_memory: int = setting(512, "How long the range gain remembers.", unit="pings", limits=(64, 1_000_000))
    unclip: bool = setting(True, "Raise runs of clipped samples above the level at which they clip.")
    flicker: bool = setting(True, "Even out the gain from ping to ping, and remove interference.")
    local_background: bool = setting(True, "Follow beam pattern and sediment beyond the three-term range gain.")
    stdf: bool = setting(True, "Use STDF to pre-segment and to find unlit ground. False gives RGLT I.")
    pooling: bool = setting(True, "Test neighbourhoods against the local texture, instead of single cells.")
    false_alarm: float = setting(
        1e-4, "The share of bare seabed that seeds a region in each test, at sensitivity 0.5.", limits=(1e-12, 0.01)
    )
    clutter_test: bool = setting(True, "Keep only regions that stand out from the seabed around them.")


@dataclass(frozen=True)
class Config(Group):
    """Change settings by name: `Config().updated({"detection.sensitivity": 0.7})`."""

    detection: Detection = Detection()
    mounting: Mounting = Mounting()
    method: Method = Method()
