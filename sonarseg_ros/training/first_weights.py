"""Where a network starts: at random, from an ImageNet classifier, or from a trained model."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from sonarseg_ros.cnn.model import load_model, model_path
from sonarseg_ros.training.export import read_weights
from sonarseg_ros.training.networks import AnyNetwork
from sonarseg_ros.training.recipes import Recipe

IMAGENET = "timm/resnet18.a1_in1k"
# Where each part of ResNet-18 goes in the onboard network.
RESNET_PARTS = {"bn1.": "detail.0.1.", "layer1.0.": "detail.1.1.", "layer2.": "detail.2."}


def set_first_weights(network: AnyNetwork, recipe: Recipe, class_names: tuple[str, ...]) -> None:
    if recipe.fine_tunes:
        _load_model(network, recipe, class_names)
    elif recipe.start != "random" and recipe.network == "onboard":
        load_resnet(network, _download_resnet())


def _download_resnet() -> dict[str, torch.Tensor]:
    try:
        return load_file(hf_hub_download(IMAGENET, "model.safetensors"))
    except Exception as error:  # The hub's client lets its transport's errors through.
        raise OSError(f"{IMAGENET} could not be fetched ({error}); `--start terrain` needs no network") from error


def load_resnet(network: AnyNetwork, resnet: dict[str, torch.Tensor]) -> None:
    weights = network.state_dict()
    for theirs, ours in RESNET_PARTS.items():
        weights |= {ours + name.removeprefix(theirs): resnet[name] for name in resnet if name.startswith(theirs)}
    # The level stands in for all three colours, and the other channels start silent.
    weights["detail.0.0.weight"].zero_()[:, 0] = resnet["conv1.weight"].sum(1)
    network.load_state_dict(weights)


def _load_model(network: AnyNetwork, recipe: Recipe, class_names: tuple[str, ...]) -> None:
    """Classes that the model knows by name keep what it learnt of them, and the others start at random."""
    known = load_model(recipe.start).description
    if (known.network, known.kernel) != (recipe.network, recipe.kernel):
        raise ValueError(f"{recipe.start} can be fine-tuned only as network {known.network} with kernel {known.kernel}")
    stored, weights = read_weights(model_path(recipe.start)), network.state_dict()
    for name in weights:
        if name.startswith("head."):
            for shared in set(class_names) & set(known.class_names):
                weights[name][class_names.index(shared)] = stored[name][known.class_names.index(shared)]
        elif not name.endswith("num_batches_tracked"):
            weights[name] = stored[name]
    network.load_state_dict(weights)
