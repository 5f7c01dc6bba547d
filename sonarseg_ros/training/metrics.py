"""Accuracy and IoU, pooled over images."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from sonarseg_ros.training.dataset import Example
from sonarseg_ros.training.labelme import IGNORE


@dataclass(frozen=True)
class Confusion:
    counts: np.ndarray
    """Pixels by true class (rows) and predicted class (columns)."""

    @classmethod
    def of(cls, mask: np.ndarray, predicted: np.ndarray, classes: int) -> "Confusion":
        pairs = (mask.astype(np.int32) * classes + predicted)[mask != IGNORE]
        return cls(np.bincount(pairs, minlength=classes**2).reshape(classes, classes))

    @classmethod
    def pooled(cls, parts: Iterable["Confusion"]) -> "Confusion":
        return cls(np.sum([part.counts for part in parts], axis=0))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / max(self.counts.sum(), 1))

    @property
    def iou(self) -> np.ndarray:
        """For each class; NaN if it is neither labelled nor predicted."""
        either = self.counts.sum(axis=0) + self.counts.sum(axis=1) - self.counts.diagonal()
        return self.counts.diagonal() / np.where(either, either, np.nan)

    @property
    def miou(self) -> float:
        return _mean(self.iou)

    @property
    def marked_miou(self) -> float:
        """Over the classes but 0, on the pixels that are labelled with one of them."""
        marked = self.counts.copy()
        marked[0] = 0
        return _mean(Confusion(marked).iou[1:])


def _mean(values: np.ndarray) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else float("nan")


def score(examples: Iterable[Example], predict: Callable[[np.ndarray], np.ndarray]) -> Confusion:
    pairs = ((*example.read(), len(example.class_names)) for example in examples)
    return Confusion.pooled(Confusion.of(mask, predict(image), classes) for image, mask, classes in pairs)
