"""Trains a copy of a detector on the site, while the original holds it to what it knew."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from itertools import islice
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from sonarseg_ros.core.rows import PATCH, SCORE_LAG
from sonarseg_ros.training.detector.chance import Chance
from sonarseg_ros.training.detector.network import DetectorNetwork
from sonarseg_ros.training.detector.sources import Source
from sonarseg_ros.training.detector.trainer import Trainer, log_odds
from sonarseg_ros.training.learning.crops import Patch, made_up_crops, site_crops

_RATE, _SITE, _MADE_UP, _POOL = 1e-3, 6, 3, 2000
_MARGIN, _SURE = 1.5, 2.5
"""Log odds: how far from the cut a verdict should put a patch, and above which nothing needs holding."""
_HELD_FROM = -0.5
"""Doubtful objects below this may fade with the false contacts that they resemble."""
_KINDS = torch.tensor([1.0, 0.2]).view(1, 2, 1, 1)
"""The weights of a patch of a small object and of a large one."""
_A_PATCH = 1 / 200
"""Its weight on open ground, beside that of a whole object."""


def _divergence(odds: Tensor, original: Tensor) -> Tensor:
    return functional.softplus(odds) - functional.softplus(original) - original.sigmoid() * (odds - original)


def _wrong(odds: Tensor) -> Tensor:
    """The cost of log odds that should be well below 0."""
    return functional.softplus(odds + _MARGIN) * (odds + _MARGIN).sigmoid().detach()


def _by_object(costs: Tensor, where: Tensor) -> Tensor:
    """So that each object counts about the same, whatever its area."""
    return ((costs * where).sum((2, 3)) / (where.sum((2, 3)) + 3) ** 0.8).sum(1).mean()


def _held(odds: Tensor, original: Tensor, where: Tensor) -> Tensor:
    """What the original saw may rise, but not fall. Cross-entropy alone would let a sure object sink to the cut."""
    return _by_object((original.clamp(max=_SURE) - odds).relu() ** 2, where & (original > _HELD_FROM))


def _site_loss(odds: Tensor, original: Tensor, patches: Tensor) -> Tensor:
    """Unreviewed contacts cost nothing either way."""
    drawn, divergence = patches == Patch.DRAWN, _divergence(odds, original)
    verdicts = _by_object(_wrong(odds), patches == Patch.REJECTED)
    verdicts += 2 * _by_object(_wrong(-odds.amax(1, keepdim=True)), patches == Patch.CONFIRMED)
    # What nearly made a contact on bare ground is the next dive's false one.
    bare = ((odds + _MARGIN).relu() ** 2 + divergence) * _KINDS * (patches == Patch.BARE)
    kept = 1.5 * _held(odds, original, drawn) + _by_object(divergence, drawn)
    return verdicts + kept + _A_PATCH * bare.sum() / len(odds)


def _made_up_loss(odds: Tensor, original: Tensor) -> Tensor:
    drift = (_divergence(odds, original) * _KINDS).sum() / len(odds)
    return 10 * _A_PATCH * drift + 1.5 * _held(odds, original, torch.tensor(True))


def tune(original: DetectorNetwork, sources: Sequence[Source], steps: int, seconds: float) -> DetectorNetwork:
    """For `steps`, or for `seconds` if that is sooner."""
    chance, began = Chance(0), monotonic()
    trainer = Trainer(deepcopy(original), _RATE, warm_up=50, averaging=10)
    teacher, site, made_up = deepcopy(trainer.network), site_crops(sources, chance), made_up_crops(chance)
    pool = deque(islice(site, min(steps, 100)), _POOL)
    for step in trange(steps, unit="step", leave=False, disable=None):
        if (progress := max(step / steps, (monotonic() - began) / seconds)) >= 1:
            break
        pool.extend(islice(site, 2))
        crops = [pool[chance.below(len(pool))] for _ in range(_SITE)]
        features = torch.from_numpy(np.stack([*(crop.features for crop in crops), *islice(made_up, _MADE_UP)])).float()
        with torch.no_grad():
            old_hints, old = log_odds(teacher, features)
        hints, new = log_odds(trainer.network, features)
        new, old = new[:, :, SCORE_LAG // PATCH :], old[:, :, SCORE_LAG // PATCH :]
        patches = torch.from_numpy(np.stack([crop.patches for crop in crops]))[:, None, : new.shape[2]]
        loss = _site_loss(new[:_SITE], old[:_SITE], patches) + _made_up_loss(new[_SITE:], old[_SITE:])
        # The hints guide the labels, of which a verdict says nothing.
        trainer.step(loss + _A_PATCH * _divergence(hints, old_hints).sum() / len(hints), progress)
    return trainer.mean
