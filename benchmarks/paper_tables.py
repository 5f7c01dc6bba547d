"""The measurements of the paper's tables 1 to 3, on data whose truth we have."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import real
from benchmarks.scoring import class_ious, confusion
from benchmarks.simulated import scenarios
from sonarseg_ros.core.types import Label
from sonarseg_ros.simulation.survey import simulate

CROP_PINGS, CROP_SAMPLES = 100, 400


class Crop(NamedTuple):
    image: np.ndarray
    truth: np.ndarray


def simulated_crops(seeds: Iterable[int]) -> Iterator[Crop]:
    """An image of the paper's size around each small object that fits one clear of the water column."""
    for survey in map(simulate, scenarios(seeds, widths=[1000])):
        for seen in survey.objects:
            top = (seen.first_ping + seen.last_ping - CROP_PINGS) // 2
            left = (
                min(seen.first_sample + seen.last_sample + CROP_SAMPLES, 2 * survey.scenario.samples) // 2
                - CROP_SAMPLES
            )
            if seen.body.kind != "wreck" and 0 <= top <= len(survey.times) - CROP_PINGS and left >= 0:
                box = np.s_[top : top + CROP_PINGS, left : left + CROP_SAMPLES]
                if not (survey.labels[seen.side][box] == Label.WATER).any():
                    yield Crop(survey.samples[seen.side][box].copy(), survey.labels[seen.side][box].copy())


def effigy_crops(data: Path) -> Iterator[Crop]:
    """Shadows are not outlined, so only what lies over 24 samples from the effigy counts as seabed."""
    for _, image, mask in real.effigy_tiles(data):
        unknown = cv2.dilate((mask | (image == 0)).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        truth = np.where(unknown | real.surroundings(mask), Label.NO_DATA, Label.SEABED).astype(np.uint8)
        truth[mask] = Label.HIGHLIGHT
        yield Crop(image.astype(np.float32), truth)


def filter_figures(apply: Callable[[np.ndarray], np.ndarray], crops: Sequence[Crop]) -> dict[str, float]:
    """Medians of the paper's SNR and contrast (equations 16 and 17), and of deviation over mean (its table 1)."""
    rows = []
    for image, truth in crops:
        filtered = apply(image)
        highlight, seabed = filtered[truth == Label.HIGHLIGHT], filtered[truth == Label.SEABED]
        snr, contrast = (highlight.max() - seabed.mean()) / seabed.std(), highlight.mean() / seabed.mean() - 1
        rows.append((snr, contrast, highlight.std() / highlight.mean(), seabed.std() / seabed.mean()))
    return dict(zip(("snr", "contrast", "highlight_rdm", "seabed_rdm"), np.median(rows, axis=0), strict=True))


def segmentation_figures(segment: real.Segmenter, crops: Sequence[Crop]) -> dict[str, float]:
    """Pixel accuracy (equation 18) and IoU, pooled over the crops, and the median processor time for one."""
    counts, seconds = np.zeros((256, 256), np.int64), []
    for image, truth in crops:
        start = time.process_time()
        labels = segment(image, nadir=False).labels
        seconds.append(time.process_time() - start)
        counts += confusion(truth, labels)
    return {"accuracy": np.trace(counts) / counts.sum(), "milliseconds": 1e3 * np.median(seconds), **class_ious(counts)}
