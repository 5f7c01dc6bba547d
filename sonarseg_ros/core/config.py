"""The pipeline's settings."""

from dataclasses import dataclass

from sonarseg_ros.core.settings import Group, setting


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
class Config(Group):
    """Change settings by name: `Config().updated({"detection.sensitivity": 0.7})`."""

    detection: Detection = Detection()
    mounting: Mounting = Mounting()
