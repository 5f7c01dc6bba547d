"""The detector's training loop."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

from sonarseg_ros.cnn.detector import CHANNELS, features
from sonarseg_ros.core.rows import MARK_LAG, PATCH, SCORE_LAG
from sonarseg_ros.training.detector.examples import Example
from sonarseg_ros.training.detector.network import DetectorNetwork, Memory

_BATCH, _POOL = 4, 3000
_IMPORTANCE = torch.tensor([1.0, 0.06, 0.2]).view(1, 3, 1, 1)
"""Of a patch of each target: large objects and stray echoes have many."""
_REPORT_STEPS = 500


class _Orthogonal(torch.optim.Optimizer):
    """Muon: momentum with its singular values evened out. PyTorch's own takes no convolution kernels."""

    def __init__(self, kernels: list[torch.Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel)).lerp_(kernel.grad, 0.05)
            x = kernel.grad.lerp(momentum, 0.95).flatten(1)
            x = x / (x.norm() + 1e-12)
            for _ in range(5):  # The Newton-Schulz coefficients of Jordan et al. (2024).
                square = x @ x.T
                x = 3.4445 * x + (2.0315 * square @ square - 4.775 * square) @ x
            kernel.mul_(1 - 0.03 * group["lr"]).sub_(x.view(kernel.shape), alpha=group["lr"])


def _batch(chosen: Sequence[Example], rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    inputs = np.empty((len(chosen), CHANNELS, *chosen[0].picture.shape), np.float32)
    ways = rng.choice([1, -1], len(chosen))
    for example, way, out in zip(chosen, ways, inputs, strict=True):
        features(np.ascontiguousarray(example.picture[::way]), np.zeros((2, out.shape[2]), np.float32), out)
    labels = (np.stack([one[part][:, ::way] for one, way in zip(chosen, ways, strict=True)]) for part in (1, 2))
    return torch.from_numpy(inputs), *(torch.from_numpy(part).float() for part in labels)


def _loss(log_odds: torch.Tensor, lag: int, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, weighted toward the patches that are wrong: nearly all are plainly bare."""
    log_odds = functional.pixel_shuffle(log_odds, 2)[:, :, lag // PATCH :].float()
    own = np.s_[:, : log_odds.shape[1], : log_odds.shape[2]]
    entropy = functional.binary_cross_entropy_with_logits(log_odds, targets[own], reduction="none")
    error = (log_odds.sigmoid() - targets[own]).abs()
    return (entropy * error * weights[own] * _IMPORTANCE[own]).sum() / len(log_odds) / 20


def train(
    network: DetectorNetwork, examples: Iterator[Example], steps: int, rate: float, report: Callable[[int, float], None]
) -> DetectorNetwork:
    """Returns the running mean of the network's weights. A scene costs as much to draw as to learn from four times."""
    rng, pool = np.random.default_rng(0), deque(islice(examples, min(steps, _POOL // 10)), _POOL)
    network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    ends = {id(layer.weight) for layer in (network.stem, network.hints, network.scores)}
    kernels = [part for part in network.parameters() if part.ndim == 4 and id(part) not in ends]
    rest = [part for part in network.parameters() if part.ndim < 4 or id(part) in ends]
    optimisers = {_Orthogonal(kernels): rate, torch.optim.AdamW(rest, betas=(0.9, 0.99), foreach=True): rate / 4}
    mean, losses = deepcopy(network), []
    for step in range(steps):
        pool.append(next(examples))
        inputs, targets, weights = _batch([pool[index] for index in rng.integers(len(pool), size=_BATCH)], rng)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            hints, scores = network(inputs.contiguous(memory_format=torch.channels_last), Memory(()))
        loss = _loss(scores, SCORE_LAG, targets, weights) + 0.5 * _loss(hints, MARK_LAG, targets, weights)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        for optimiser, greatest in optimisers.items():
            optimiser.param_groups[0]["lr"] = greatest * min((step + 1) / 200, 1, 1.4 * (1.02 - step / steps))
            optimiser.step()
        with torch.no_grad():
            for average, part in zip(mean.parameters(), network.parameters(), strict=True):
                average.lerp_(part, min(30 / (step + 1), 1))
        losses.append(loss.item())
        if len(losses) == _REPORT_STEPS or step == steps - 1:
            report(step + 1, float(np.mean(losses)))
            losses = []
    return mean
