"""The detector's training loop."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

from sonarseg_ros.core.rows import MARK_LAG, PATCH, SCORE_LAG
from sonarseg_ros.training.detector.examples import Example, features_of
from sonarseg_ros.training.detector.network import DetectorNetwork
from sonarseg_ros.training.detector.trainer import Trainer, log_odds

_BATCH, _POOL = 4, 3000
_IMPORTANCE = torch.tensor([1.0, 0.06, 0.2]).view(1, 3, 1, 1)
"""Of a patch of each target: large objects and stray echoes have many."""
_REPORT_STEPS = 500


def _batch(chosen: Sequence[Example], rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    ways = rng.choice([1, -1], len(chosen))
    inputs = np.stack([features_of(example.picture[::way]) for example, way in zip(chosen, ways, strict=True)])
    labels = (np.stack([one[part][:, ::way] for one, way in zip(chosen, ways, strict=True)]) for part in (1, 2))
    return torch.from_numpy(inputs), *(torch.from_numpy(part).float() for part in labels)


def _loss(odds: torch.Tensor, lag: int, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, weighted toward the patches that are wrong: nearly all are plainly bare."""
    odds = odds[:, :, lag // PATCH :]
    own = np.s_[:, : odds.shape[1], : odds.shape[2]]
    entropy = functional.binary_cross_entropy_with_logits(odds, targets[own], reduction="none")
    error = (odds.sigmoid() - targets[own]).abs()
    return (entropy * error * weights[own] * _IMPORTANCE[own]).sum() / len(odds) / 20


def train(
    network: DetectorNetwork, examples: Iterator[Example], steps: int, rate: float, report: Callable[[int, float], None]
) -> DetectorNetwork:
    """Returns the running mean of the network's weights. A scene costs as much to draw as to learn from four times."""
    rng, pool = np.random.default_rng(0), deque(islice(examples, min(steps, _POOL // 10)), _POOL)
    trainer, losses = Trainer(network, rate, warm_up=200, averaging=30), []
    for step in range(steps):
        pool.append(next(examples))
        inputs, targets, weights = _batch([pool[index] for index in rng.integers(len(pool), size=_BATCH)], rng)
        hints, scores = log_odds(trainer.network, inputs)
        loss = _loss(scores, SCORE_LAG, targets, weights) + 0.5 * _loss(hints, MARK_LAG, targets, weights)
        trainer.step(loss, step / steps)
        losses.append(loss.item())
        if len(losses) == _REPORT_STEPS or step == steps - 1:
            report(step + 1, float(np.mean(losses)))
            losses = []
    return trainer.mean
