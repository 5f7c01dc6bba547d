"""The player's settings."""

from dataclasses import dataclass

from sonarseg_ros.core.settings import Group, setting
from sonarseg_ros.core.types import MAX_SAMPLES


@dataclass(frozen=True)
class PlayerParameters(Group):
    recording: str = setting("", "Anything that `sonarseg process` reads. Empty plays a simulated survey.")
    rate: float = setting(0.0, "Pings a second of each side. 0 keeps the recorded pace.", unit="Hz", limits=(0.0, 1e5))
    loop: bool = setting(False, "Whether to start over at the end.")
    reliable: bool = setting(True, "False publishes by best effort.")
    wait: bool = setting(True, "Whether to wait until the pings have a subscriber.")
    seed: int = setting(1, "Of the simulated survey.", limits=(0, 2**31))
    pings: int = setting(768, "Of the simulated survey.", limits=(1, 100_000))
    legs: int = setting(1, "Of the simulated survey, flown as a lawnmower.", limits=(1, 1000))
    samples: int = setting(1000, "Of the simulated survey, a side.", limits=(16, MAX_SAMPLES))
