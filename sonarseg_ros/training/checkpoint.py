"""The state of a run, from which it resumes or is exported."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from sonarseg_ros.cnn.description import Description
from sonarseg_ros.training.networks import NETWORKS, AnyNetwork
from sonarseg_ros.training.recipes import Recipe

FORMAT = 1


@dataclass
class Checkpoint:
    recipe: Recipe
    class_names: tuple[str, ...]
    image_names: list[str]
    """Those that it learns from."""
    network: AnyNetwork
    optimiser: dict[str, Any] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    """One for each step taken."""
    scores: list[tuple[int, float, float]] = field(default_factory=list)
    """Step, accuracy and mIoU on the held-out images."""

    @property
    def description(self) -> Description:
        return Description(self.class_names, self.recipe.grid, self.recipe.network, self.recipe.kernel)

    def save(self, path: Path) -> None:
        """Never leaves half a file under this name."""
        draft = path.with_name(path.name + ".part")
        plain = {"format": FORMAT, "recipe": asdict(self.recipe), "network": self.network.state_dict()}
        torch.save(vars(self) | plain, draft)
        draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with path.open("rb") as file:
            try:
                stored = torch.load(file, map_location="cpu", weights_only=True)
                version = stored.pop("format")
            except Exception as error:  # A foreign or cut file can fail in any way.
                raise ValueError(f"{path} is not a whole checkpoint from `sonarseg train`") from error
        if version != FORMAT:
            raise ValueError(f"{path} has format {version}, and this release knows {FORMAT}; update sonarseg_ros")
        recipe = Recipe(**stored["recipe"])
        network = NETWORKS[recipe.network](len(stored["class_names"]), recipe.kernel)
        network.load_state_dict(stored["network"])
        return cls(**stored | {"recipe": recipe, "network": network})
