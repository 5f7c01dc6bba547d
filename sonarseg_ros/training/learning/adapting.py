"""From reviews to a detector's file: read, train, try, and keep the result only if it is no worse."""

import pickle
import shutil
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import cv2
import torch

from sonarseg_ros.cnn.detector import load_detector
from sonarseg_ros.cnn.model import model_path
from sonarseg_ros.deck import console
from sonarseg_ros.products.review import VERDICTS, ReviewError
from sonarseg_ros.training.detector.export import export, read_network
from sonarseg_ros.training.detector.sources import Source
from sonarseg_ros.training.detector.trainer import move_toward
from sonarseg_ros.training.learning.ground import source_of
from sonarseg_ros.training.learning.reviews import Reviewed
from sonarseg_ros.training.learning.trial import Tally, Trial, harm, tally_simulated, tally_window
from sonarseg_ros.training.learning.tuning import tune
from sonarseg_ros.training.learning.windows import Window, plan_windows, read_windows

_CANDIDATES = (0.85, 0.0), (0.85, 0.2), (0.6, 0.0), (0.6, 0.2), (0.35, 0.0), (0.35, 0.15)
"""Boldest first: how much of the training's change is taken, and the log odds added to win back objects at the cut."""
_SECONDS, _LEAST_SECONDS = 200.0, 90.0
"""For reading and training together, which leaves a slow laptop time for the trials; and for training alone."""


def learn(recordings: Sequence[Reviewed], start: str, out: Path, steps: int) -> bool:
    """Whether a file was written."""
    began, windows = monotonic(), plan_windows(recordings)
    if len(windows) < 2:
        raise ReviewError(
            "too little was reviewed: marks must lie in two places at least, so that one can be held back"
        )
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    original, calibration = read_network(model_path(start)), load_detector(start).calibration
    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the result: the system's temporary folder may be memory.
    with TemporaryDirectory(prefix=".sonarseg-", dir=out.parent) as scratch:
        sources, tried = _read(windows, start, Path(scratch))
        before = _trial(start, tried)
        console.say(f"learning from {_counted(windows, False)}; holding back {_counted(windows, True)}")
        tuned = tune(original, sources, steps, max(_SECONDS - (monotonic() - began), _LEAST_SECONDS))
        first_fault = None
        for index, (share, boost) in enumerate(_CANDIDATES):
            move_toward(network := deepcopy(original), tuned, share)
            boosted = calibration._replace(small=calibration.small + boost, large=calibration.large + boost)
            export(network, draft := Path(scratch, f"{index}.onnx"), boosted)
            if not (fault := harm(before, after := _trial(str(draft), tried))):
                console.say(_table(before, after))
                shutil.move(draft, out)
                console.say(f"wrote {out}; give it as detection.model, or with --detector")
                return True
            first_fault = first_fault or (fault, after)
    assert first_fault
    console.say(_table(before, first_fault[1]))
    console.error(f"no model was written, because {first_fault[0]}. Look over the verdicts, or review more")
    return False


def _read(windows: Sequence[Window], start: str, scratch: Path) -> tuple[list[Source], list[tuple[Window, Path]]]:
    """The ground to learn from; and that for the trials, whose pings wait on the disk."""
    sources, tried = [], list[tuple[Window, Path]]()
    for window, rows in read_windows(windows):
        if not window.is_held_back:
            sources.append(source_of(window, window.labelled(rows, start)))
        if window.is_held_back or window.has_objects:
            (path := scratch / f"{len(tried)}.pings").write_bytes(pickle.dumps(rows))
            tried.append((window, path))
    return sources, tried


def _trial(detector: str, tried: Sequence[tuple[Window, Path]]) -> Trial:
    tallies = {True: Tally(), False: Tally()}
    for window, path in tried:
        tallies[window.is_held_back] += tally_window(window, window.labelled(pickle.loads(path.read_bytes()), detector))
    return Trial(tallies[True], tallies[False], tally_simulated(detector))


def _counted(windows: Sequence[Window], held_back: bool) -> str:
    counts = Counter(mark.verdict for one in windows if one.is_held_back == held_back for mark in one.marks)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)


def _table(before: Trial, after: Trial) -> str:
    both = before, after
    rows = {
        "On the ground held back": ("before", "after"),
        f"  objects found, of {before.held_back.objects}": [one.held_back.found for one in both],
        f"  rejected contacts made again, of {before.held_back.rejected}": [one.held_back.repeated for one in both],
        "  unreviewed contacts": [one.held_back.unreviewed for one in both],
        f"Objects learnt from that are found, of {before.learnt.objects}": [one.learnt.found for one in both],
        f"Simulated objects found, of {before.simulated.objects}": [one.simulated.found for one in both],
    }
    return "\n".join(f"{name:48}{first:>7}{second:>7}" for name, (first, second) in rows.items())
