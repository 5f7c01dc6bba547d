"""The detector's network. Every layer looks only back along track, so a stream and a whole picture give the same."""

import torch
from torch import nn
from torch.nn import functional

from sonarseg_ros.cnn.detector import CHANNELS
from sonarseg_ros.core.rows import MARK_LAG, PATCH, SCORE_LAG, TILE

_STEM, _FINE, _COARSE, _HEAD = 16, 32, 48, 16
_PATCHES = (TILE // PATCH) ** 2
_HINTS, _SCORES = 3, 2
# Strips for which the fine features wait, while the coarse ones see further. They are centred a strip back already.
_HINT_DELAY, _SCORE_DELAY = MARK_LAG // TILE - 1, SCORE_LAG // TILE - 1


class Memory:
    """The rows that the layers need from the block before, in the order of their use. Zeros where none is given."""

    def __init__(self, given: tuple[torch.Tensor, ...]) -> None:
        self._given = list(given)
        self.kept: list[torch.Tensor] = []

    def before(self, x: torch.Tensor, rows: int) -> torch.Tensor:
        """`x` with so many earlier rows on top."""
        if not rows:
            return x
        whole = torch.cat([self._given.pop(0), x], 2) if self._given else functional.pad(x, (0, 0, rows, 0))
        self.kept.append(whole[:, :, -rows:])
        return whole


class Layer(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> None:
        span = dilation * (size - 1) + 1
        super().__init__(inputs, outputs, size, stride, (0, (span - stride + 1) // 2), dilation)
        self._past = span - stride
        nn.init.kaiming_normal_(self.weight)

    def relu(self, x: torch.Tensor, memory: Memory) -> torch.Tensor:
        return functional.relu(self(memory.before(x, self._past)))


class DetectorNetwork(nn.Module):
    """Features at 8, 16 and 32 cells. There is no normalisation, so the exported weights can be trained further."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Layer(CHANNELS, _STEM, 6, PATCH)
        self.fine = nn.ModuleList([Layer(_STEM, _FINE, stride=2), Layer(_FINE, _FINE)])
        self.middle = nn.ModuleList([Layer(_FINE, _COARSE, stride=2), Layer(_COARSE, _COARSE)])
        self.down = Layer(_COARSE, _COARSE, stride=2)
        self.wide = nn.ModuleList([Layer(_COARSE, _COARSE, dilation=dilation) for dilation in (1, 2, 4)])
        self.context = Layer(_COARSE, _COARSE, 1)
        self.to_hints, self.to_scores = Layer(_COARSE, _FINE, 1), Layer(_COARSE, _FINE, 1)
        self.hint_layer, self.score_layer = Layer(_FINE, _HEAD, 1), Layer(_FINE, _HEAD, 1)
        self.hints, self.scores = Layer(_HEAD, _HINTS * _PATCHES, 1), Layer(_HEAD, _SCORES * _PATCHES, 1)
        with torch.no_grad():
            for layer in *self.wide, self.hints, self.scores:
                layer.weight *= 0.2
            for head in self.hints, self.scores:
                nn.init.constant_(head.bias, -3)  # type: ignore[arg-type]

    def forward(self, x: torch.Tensor, memory: Memory) -> tuple[torch.Tensor, torch.Tensor]:
        """Log odds of small, large and stray, MARK_LAG rows back, and of small and large, SCORE_LAG rows back.

        Each has a channel for each patch of a tile, in the order of `pixel_shuffle`.
        """
        fine = self.stem.relu(x, memory)
        for layer in self.fine:
            fine = layer.relu(fine, memory)  # type: ignore[operator]
        middle = fine
        for layer in self.middle:
            middle = layer.relu(middle, memory)  # type: ignore[operator]
        coarse = self.down.relu(middle, memory)
        for layer in self.wide:
            coarse = coarse + layer.relu(coarse, memory)  # type: ignore[operator]
        context = self.context.relu(middle + _doubled(coarse), memory)
        past = memory.before(fine, _SCORE_DELAY)
        early = functional.relu(
            past[:, :, _SCORE_DELAY - _HINT_DELAY : -_HINT_DELAY] + _doubled(self.to_hints(context))
        )
        late = functional.relu(past[:, :, :-_SCORE_DELAY] + _doubled(self.to_scores(context)))
        return self.hints(self.hint_layer.relu(early, memory)), self.scores(self.score_layer.relu(late, memory))


def _doubled(x: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(x, scale_factor=2.0)
