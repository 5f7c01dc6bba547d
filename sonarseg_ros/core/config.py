"""The pipeline's settings."""

from dataclasses import dataclass
from math import log

from sonarseg_ros.core.settings import Group, setting
from sonarseg_ros.core.types import MAX_SAMPLES, Coding, Mount, Side

_SIDES = tuple(side.value for side in Side)


@dataclass(frozen=True)
class Detection(Group):
    sensitivity: float = setting(
        0.5, "Higher finds fainter objects and makes more false contacts.", limits=(0.0, 1.0), live=True
    )
    model: str = setting(
        "objects",
        "The detector: `objects`, or the path of a detector's file. Empty is RGLT alone, with no ONNX Runtime.",
    )

    @property
    def least_log_odds(self) -> float:
        """Of a contact's score: from 0.69 at no sensitivity to 0.31 at full."""
        return (0.5 - self.sensitivity) * log(5)


@dataclass(frozen=True)
class Samples(Group):
    coding: str = setting(
        Coding.UNKNOWN.value,
        "What a sample's value is, for pings that do not say. `auto` estimates it from the speckle.",
        choices=tuple(coding.value for coding in Coding),
    )


@dataclass(frozen=True)
class Coverage(Group):
    object_size: float = setting(
        1.0,
        "The least size of what is looked for. Ground is searched only if pings and cells lie within half of this.",
        unit="m",
        limits=(0.1, 5.0),
    )
    sides: str = setting(
        "both", "The sides that the sonar has. Any of them that is silent is missing.", choices=("both", *_SIDES)
    )

    def expects(self, side: Side) -> bool:
        return self.sides in ("both", side.value)


@dataclass(frozen=True)
class Mounting(Group):
    position: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0),
        "Midway between the transducers, from the odometry's body frame: forward, left, up. With none of `mounting` "
        "set, TF or the XTF header serves.",
        unit="m",
        limits=(-1000.0, 1000.0),
    )
    separation: float = setting(0.0, "From the port to the starboard transducer.", unit="m", limits=(0.0, 20.0))
    yaw: float = setting(0.0, "The array's turn to the left of the body's x axis.", unit="rad", limits=(-3.15, 3.15))

    def of(self, side: Side, otherwise: Mount | None) -> Mount:
        """Settings that are given win over what the pings say."""
        if otherwise and self == _UNSET:
            return otherwise
        forward, left, up = self.position
        return Mount(forward, left + side.sign * self.separation / 2, up, self.yaw)


_UNSET = Mounting()


@dataclass(frozen=True)
class Errors(Group):
    """One standard deviation each."""

    position: float = setting(
        0.7, "Of a fix or a recorded position that states none. Plain GPS has 2 to 3.", unit="m", limits=(0.01, 1000.0)
    )
    heading: float = setting(0.8, "Of a heading that states none.", unit="deg", limits=(0.01, 30.0))
    drift: float = setting(0.005, "Of odometry, as a share of the distance since the last fix.", limits=(0.0, 0.5))


@dataclass(frozen=True)
class Method(Group):
    """For comparing methods. A survey needs none of these."""

    max_cells: int = setting(
        1536, "Longer pings are averaged along range to at most this many cells.", limits=(64, MAX_SAMPLES)
    )
    gain_memory: int = setting(512, "How long the range gain remembers.", unit="pings", limits=(64, 1_000_000))
    unclip: bool = setting(True, "Raise clipped samples above the level at which they clip.")
    flicker: bool = setting(True, "Even out the gain from ping to ping.")
    local_background: bool = setting(
        True, "Follow beam pattern, sediment and unlit ground beyond the three-term range gain."
    )
    stdf: bool = setting(True, "Use STDF to choose the ground that the laws are fitted to. False gives RGLT I.")
    pooling: bool = setting(True, "Test neighbourhoods instead of single cells.")
    false_alarm: float = setting(
        1e-4,
        "The share of bare seabed that passes the test for highlight, and that for shadow, at sensitivity 0.5.",
        limits=(1e-12, 0.01),
    )
    clutter_test: bool = setting(True, "Leave out regions of a few cells.")


@dataclass(frozen=True)
class Config(Group):
    """Change settings by name: `Config().updated({"detection.sensitivity": 0.7})`."""

    detection: Detection = Detection()
    samples: Samples = Samples()
    coverage: Coverage = Coverage()
    mounting: Mounting = Mounting()
    errors: Errors = Errors()
    method: Method = Method()

    @property
    def false_alarm(self) -> float:
        """At the sensitivity in force, which moves it a hundred times each way."""
        return min(self.method.false_alarm * 100 ** (2 * self.detection.sensitivity - 1), 0.1)
