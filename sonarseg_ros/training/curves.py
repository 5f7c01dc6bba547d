"""The plot of a run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure


def plot_curves(losses: Sequence[float], scores: Sequence[tuple[int, float, float]], path: Path) -> None:
    figure = Figure(figsize=(10 if scores else 5, 4), layout="constrained")
    left = figure.add_subplot(1, 2 if scores else 1, 1, title="Training loss", xlabel="step")
    left.plot(range(1, len(losses) + 1), losses, linewidth=0.5)
    if scores:
        right = figure.add_subplot(1, 2, 2, title="Held-out images", xlabel="step", ylim=(0, 1))
        steps, accuracy, miou = zip(*scores, strict=True)
        right.plot(steps, accuracy, "o-", label="accuracy")
        right.plot(steps, miou, "o-", label="mIoU")
        right.legend()
    figure.savefig(path)
