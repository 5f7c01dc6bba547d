"""Classes for a line of any length, from windows that overlap by half and fade into each other."""

from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.cnn.preprocessing import shrink

# Outlines are drawn this much finer than the network's scores at most. Wider pings repeat them.
MAX_ENLARGEMENT = 8


@dataclass(slots=True)
class ClassBlock:
    """Consecutive rows of one side and one width."""

    first_ping: int
    classes: np.ndarray
    """Rows x samples, 8-bit indices into the model's `class_names`."""


class ClassStream:
    """One side. Each row comes out once, in order, less than one window after it went in."""

    def __init__(self, model: Model) -> None:
        self._model = model
        grid = model.description.grid
        self._window, self._hop = grid.window, grid.window // 2
        self._fade = (self._hop - np.abs(np.arange(grid.window, dtype=np.float32) + 0.5 - self._hop))[:, None]
        self._recent = np.zeros((grid.window, grid.columns), np.float32)  # A ring, indexed by `_pushed`.
        self._next_ping = 0
        self._start_line()

    def _start_line(self) -> None:
        self._pushed = 0
        self._widths: list[int] = []  # Of the rows that have not come out.
        self._overlap: np.ndarray | None = None  # The last window's scores for the oldest of those rows.
        self._backwards = False

    def push(self, rows: np.ndarray) -> list[ClassBlock]:
        """Take raw samples, near to far, one row a ping. The width may differ from that of the last call."""
        if rows.ndim != 2 or rows.shape[1] == 0 or rows.dtype.kind not in "buif":
            raise ValueError(f"expected pings x samples of real numbers, not {rows.dtype} of shape {rows.shape}")
        blocks = []
        while len(rows):
            taken, rows = np.split(rows, [self._window - len(self._widths)])
            places = (self._pushed + np.arange(len(taken))) % self._window
            self._recent[places] = shrink(taken, len(taken), self._recent.shape[1])
            self._pushed += len(taken)
            self._widths += [taken.shape[1]] * len(taken)
            if len(self._widths) == self._window:
                scores = self._score_waiting_rows()
                self._overlap = scores[:, self._hop :]
                blocks += self._release(scores[:, : self._hop])
        return blocks

    def flush(self) -> list[ClassBlock]:
        """The rows still waiting. What follows is a new line, and ping numbers carry on."""
        blocks = []
        if self._overlap is not None and len(self._widths) == self._hop:
            blocks = self._release(self._overlap)
        elif self._widths:
            blocks = self._release(self._score_waiting_rows())
        self._start_line()
        return blocks

    def _score_waiting_rows(self) -> np.ndarray:
        """Classes x waiting rows x coarse columns, from the latest window and the one before."""
        pings = self._recent[np.arange(max(self._pushed - self._window, 0), self._pushed) % self._window]
        # The network knows only full windows, and a line run back over itself is still a line.
        pings = np.pad(pings, ((self._window - len(pings), 0), (0, 0)), "symmetric")
        # Every other window is read backwards, so each row gets two independent looks at no cost.
        step = -1 if self._backwards else 1
        self._backwards = not self._backwards
        coarse = self._model.probabilities(pings[::step])
        scores = np.stack([cv2.resize(plane, (plane.shape[1], self._window))[::step] for plane in coarse])
        scores = scores[:, -len(self._widths) :] * self._fade[: len(self._widths)]
        if self._overlap is not None:
            scores[:, : self._hop] += self._overlap
        return scores

    def _release(self, scores: np.ndarray) -> list[ClassBlock]:
        widths, self._widths = self._widths[: scores.shape[1]], self._widths[scores.shape[1] :]
        blocks = []
        for width, run in groupby(widths):
            part, scores = np.split(scores, [len(list(run))], axis=1)
            blocks.append(ClassBlock(self._next_ping, likeliest(part, part.shape[1], width)))
            self._next_ping += part.shape[1]
        return blocks


def likeliest(scores: np.ndarray, rows: int, width: int) -> np.ndarray:
    """The best class at each of rows x width places, from classes x coarse rows x coarse columns."""
    size = min(width, MAX_ENLARGEMENT * scores.shape[2]), rows
    best, classes = cv2.resize(scores[0], size), np.zeros(size[::-1], np.uint8)
    for index in range(1, len(scores)):
        score = cv2.resize(scores[index], size)
        np.maximum(classes, (score > best).view(np.uint8) * np.uint8(index), out=classes)
        np.maximum(best, score, out=best)
    if size[0] == width:
        return classes
    return np.repeat(classes, np.diff(np.linspace(0, width, size[0] + 1).round().astype(int)), axis=1)


def classify(image: np.ndarray, model: Model) -> np.ndarray:
    """The classes of one side, exactly as the stream gives them."""
    stream = ClassStream(model)
    blocks = stream.push(image) + stream.flush()
    return np.concatenate([block.classes for block in blocks]) if blocks else np.zeros(image.shape, np.uint8)
