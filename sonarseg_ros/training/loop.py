"""Trains one network on one set of images."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from sonarseg_ros.cnn.stream import classify
from sonarseg_ros.training.augmentation import Windows
from sonarseg_ros.training.checkpoint import Checkpoint
from sonarseg_ros.training.curves import plot_curves
from sonarseg_ros.training.dataset import Example
from sonarseg_ros.training.export import as_model, export
from sonarseg_ros.training.first_weights import set_first_weights
from sonarseg_ros.training.loss import segmentation_loss
from sonarseg_ros.training.metrics import score
from sonarseg_ros.training.networks import NETWORKS, AnyNetwork
from sonarseg_ros.training.recipes import Recipe

CURVE_POINTS = 5
SAVE_EVERY_S = 60.0


def train(
    recipe: Recipe,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    folder: Path,
    device: str = "cpu",
) -> Path:
    """Carry on from the folder's checkpoint, if it has one, and return the path of the exported model.

    The held-out images only draw the curves: the last step is kept, not the best, so that their score stays honest.
    """
    path = folder / "checkpoint.pt"
    run = _resume(path, recipe, examples) if path.exists() else _begin(recipe, examples)
    windows = Windows(examples, recipe)
    folder.mkdir(parents=True, exist_ok=True)
    if held_out:
        (folder / "held-out.txt").write_text("".join(f"{example.name}\n" for example in held_out), encoding="utf-8")
    network = run.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = _optimiser(network, recipe)
    if run.optimiser:
        optimiser.load_state_dict(run.optimiser)
    curve_steps = {math.ceil(recipe.steps * (point + 1) / CURVE_POINTS) for point in range(CURVE_POINTS)}
    saved = time.monotonic()
    done = len(run.losses)
    with tqdm(range(done, recipe.steps), folder.name, recipe.steps, initial=done, unit="step", mininterval=1) as bar:
        for step in bar:
            run.losses.append(_learn(network, optimiser, windows, recipe, step))
            bar.set_postfix(loss=f"{np.mean(run.losses[-20:]):.3f}", refresh=False)
            if held_out and step + 1 in curve_steps:
                confusion = score(held_out, partial(classify, model=as_model(network, run.description)))
                run.scores.append((step + 1, confusion.accuracy, confusion.miou))
            if step + 1 in curve_steps or time.monotonic() - saved > SAVE_EVERY_S:
                run.optimiser, saved = optimiser.state_dict(), time.monotonic()
                run.save(path)
                plot_curves(run.losses, run.scores, folder / "curves.png")
    export(network, run.description, folder / "model.onnx")
    return folder / "model.onnx"


def choose_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"PyTorch cannot use the device '{name}': {str(error).splitlines()[0]}") from error
    return name


def _begin(recipe: Recipe, examples: Sequence[Example]) -> Checkpoint:
    class_names = examples[0].class_names
    torch.manual_seed(recipe.seed)
    network = NETWORKS[recipe.network](len(class_names), recipe.kernel)
    set_first_weights(network, recipe, class_names)
    return Checkpoint(recipe, class_names, [example.name for example in examples], network)


def _resume(path: Path, recipe: Recipe, examples: Sequence[Example]) -> Checkpoint:
    run = Checkpoint.load(path)
    changes = [f"{name} {value}" for name, value, _ in run.recipe.walk() if value != getattr(recipe, name)]
    if run.class_names != examples[0].class_names:
        changes.append(f"the classes {','.join(run.class_names)}")
    if run.image_names != [example.name for example in examples]:
        changes.append("other images")
    if changes:
        raise ValueError(f"{path} cannot be resumed, as it was begun with {' and '.join(changes)}")
    return run


def _optimiser(network: AnyNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(network.parameters(), momentum=0.9)
    kernels, others = ([p for p in network.parameters() if (p.ndim > 1) == wanted] for wanted in (True, False))
    return torch.optim.AdamW([{"params": kernels, "weight_decay": 0.05}, {"params": others, "weight_decay": 0.0}])


def _learn(network: AnyNetwork, optimiser: torch.optim.Optimizer, windows: Windows, recipe: Recipe, step: int) -> float:
    # Seeded by the step, so that a resumed run sees the same windows.
    batch = windows.batch(recipe.batch, np.random.default_rng([recipe.seed, step]))
    features, masks = (torch.from_numpy(array).to(network.head.weight.device) for array in batch)
    for group in optimiser.param_groups:
        group["lr"] = recipe.rate_at(step)
    loss = segmentation_loss(network.train()(features.contiguous(memory_format=torch.channels_last)), masks, recipe)
    if not loss.isfinite():
        raise ValueError(f"the loss is not finite at step {step}; lower --learning-rate")
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()
