"""A tiny network trained on a simulated survey, for any test that needs a model that has really learnt."""

import cv2
import numpy as np

from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.survey import Scenario, simulate

CLASS_NAMES = ("seabed", "water")


def simulated_side(seed, pings=160, samples=300):
    """Raw samples, and their truth as indices into CLASS_NAMES. Each seed has a water column of another width."""
    altitude = np.random.default_rng(seed).uniform(3, 12)
    survey = simulate(Scenario(seed=seed, pings=pings, samples=samples, altitude=altitude))
    return survey.samples[Side.PORT], (survey.labels[Side.PORT] == Label.WATER).view(np.uint8)


def write_dataset(folder, count=6):
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for seed in range(count):
        samples, mask = simulated_side(seed)
        cv2.imwrite(str(folder / f"images/line{seed}.png"), samples.astype(np.uint16))
        cv2.imwrite(str(folder / f"masks/line{seed}.png"), mask)
    (folder / "classes.txt").write_text("\n".join(CLASS_NAMES))
    return folder


def train_tiny_model(folder):
    """The path of the exported model, whose window is 64 pings. It takes a few seconds."""
    import torch

    from sonarseg_ros.training.dataset import find_examples
    from sonarseg_ros.training.loop import train
    from sonarseg_ros.training.recipes import Recipe

    torch.set_num_threads(1)
    recipe = Recipe(network="tiny", columns=96, pings_per_row=2, window=64, steps=150, learning_rate=0.01)
    return train(recipe, find_examples(write_dataset(folder / "data"), CLASS_NAMES), [], folder / "run")
