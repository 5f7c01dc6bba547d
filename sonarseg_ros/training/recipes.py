"""Everything that decides the outcome of a run, beside its data."""

from dataclasses import dataclass
from math import cos, pi

from sonarseg_ros.cnn.preprocessing import Grid
from sonarseg_ros.core.settings import Group, SettingError, setting


@dataclass(frozen=True)
class Recipe(Group):
    network: str = setting("onboard", "The network.", choices=("onboard", "paper", "tiny", "unet", "fcn", "pspnet"))
    kernel: int = setting(7, "The side of the wide kernel; odd.", limits=(3, 11))
    start: str = setting(
        "auto",
        "The first weights: `imagenet`, `random`, or a model to fine-tune (`terrain` or a file). "
        "`auto` is `imagenet` for the onboard network and `random` for the others.",
    )
    columns: int = setting(Grid.columns, "The whole range is averaged into this many columns.")
    pings_per_row: int = setting(Grid.pings_per_row, "This many pings are averaged into one row.")
    window: int = setting(Grid.window, "Pings that the network sees at once, and by which classes trail.")
    steps: int = setting(2400, "Batches to learn from.", limits=(1, 10_000_000))
    batch: int = setting(6, "Windows in a batch.", limits=(1, 1024))
    optimiser: str = setting("adamw", "AdamW with cosine decay, or SGD with polynomial.", choices=("adamw", "sgd"))
    learning_rate: float = setting(2e-3, "At its peak.", limits=(1e-8, 1.0))
    overlap_loss: float = setting(1.0, "Weight of soft IoU beside cross-entropy.", limits=(0.0, 100.0))
    background_weight: float = setting(1.0, "Weight in the loss of pixels of class 0.", limits=(0.01, 100.0))
    augmentation: str = setting("sonar", "How windows are varied.", choices=("sonar", "paper"))
    flat_seabed: float = setting(
        0.0, "Share of windows that are made-up flat seabed, in classes named land, water and shadow.", limits=(0, 0.9)
    )
    seed: int = setting(0, "Decides the folds, the first weights and the windows.", limits=(0, 2**32 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kernel % 2 == 0:
            raise SettingError(f"kernel must be odd, not {self.kernel}")
        if self.start == "imagenet" and self.network != "onboard":
            raise SettingError("only the onboard network can start from imagenet")
        _ = self.grid

    @property
    def fine_tunes(self) -> bool:
        return self.start not in ("auto", "imagenet", "random")

    @property
    def grid(self) -> Grid:
        return Grid(self.columns, self.pings_per_row, self.window)

    def rate_at(self, step: int) -> float:
        done = step / self.steps
        if self.optimiser == "sgd":
            return self.learning_rate * (1 - done) ** 0.9
        return self.learning_rate * min((step + 1) / (0.05 * self.steps), (1 + cos(pi * done)) / 2)


RECIPES = {
    "default": Recipe(),
    "terrain": Recipe(steps=6000, background_weight=1.5, flat_seabed=0.16),
    "paper": Recipe(
        network="paper",
        columns=860,
        pings_per_row=1,
        steps=10_000,
        batch=6,
        optimiser="sgd",
        learning_rate=0.01,
        overlap_loss=0.0,
        augmentation="paper",
    ),
}
