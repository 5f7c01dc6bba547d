"""Steps the detector's weights, and keeps their running mean."""

from copy import deepcopy

import torch

from sonarseg_ros.training.detector.network import DetectorNetwork, Memory


class _Orthogonal(torch.optim.Optimizer):
    """Muon: momentum with its singular values evened out. PyTorch's own takes no convolution kernels."""

    def __init__(self, kernels: list[torch.nn.Parameter]) -> None:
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


def log_odds(network: DetectorNetwork, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Hints and scores by patch, each still late by its lag."""
    with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
        outputs = network(features.contiguous(memory_format=torch.channels_last), Memory(()))
    hints, scores = (torch.nn.functional.pixel_shuffle(output, 2).float() for output in outputs)
    return hints, scores


class Trainer:
    def __init__(self, network: DetectorNetwork, rate: float, warm_up: int, averaging: int) -> None:
        """The rate rises for `warm_up` steps. The mean is over about the last 1 / `averaging` of the steps."""
        self.network: DetectorNetwork = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.mean, self._steps, self._warm_up, self._averaging = deepcopy(self.network), 0, warm_up, averaging
        ends = {id(layer.weight) for layer in (network.stem, network.hints, network.scores)}
        kernels = [part for part in network.parameters() if part.ndim == 4 and id(part) not in ends]
        rest = [part for part in network.parameters() if part.ndim < 4 or id(part) in ends]
        self._rates = {_Orthogonal(kernels): rate, torch.optim.AdamW(rest, betas=(0.9, 0.99), foreach=True): rate / 4}

    def step(self, loss: torch.Tensor, progress: float) -> None:
        """`progress` runs from 0 to 1."""
        self._steps += 1
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0, foreach=True)
        for optimiser, greatest in self._rates.items():
            optimiser.param_groups[0]["lr"] = greatest * min(self._steps / self._warm_up, 1, 1.4 * (1.02 - progress))
            optimiser.step()
        move_toward(self.mean, self.network, min(self._averaging / self._steps, 1))


@torch.no_grad()
def move_toward(network: DetectorNetwork, other: DetectorNetwork, share: float) -> None:
    for own, theirs in zip(network.parameters(), other.parameters(), strict=True):
        own.lerp_(theirs, share)
