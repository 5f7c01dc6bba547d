"""How far the labels of real recordings depend on what should not matter: where a line starts, and its coding."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.real import Segmenter
from sonarseg_ros.core.types import Label, Side

RECORDINGS = "scotsman-iver2", "starfish-reef", "humminbird-river"
CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "13 pings later": lambda samples: samples[13:],
    "squared": np.square,
    "gamma 2.2, in 8 bits": lambda samples: np.round(255 * (samples / samples.max()) ** (1 / 2.2)),
}
# Places on the river, as pings and samples.
PLAIN_BED_TO_PORT = np.s_[2008:3040, 600:]
BOULDER_SLOPE = np.s_[1400:1820, 500:1000], np.s_[1840:2250, 500:1000], np.s_[2270:2690, 500:1000]
UNLIT_TO_STARBOARD = np.s_[:1300, 1000:]


@cache
def _sides(data: Path, name: str) -> list[np.ndarray]:
    with np.load(data / f"recordings/{name}.npz") as recording:
        return [recording[side.value].astype(np.float32) for side in (Side.PORT, Side.STARBOARD)]


def agreement(segment: Segmenter, data: Path, name: str, change: str) -> dict[str, float]:
    """The IoU of each label with itself, over both sides."""
    counts = np.zeros((2, 2))
    for samples in _sides(data, name):
        changed = segment(CHANGES[change](samples)).labels
        plain = segment(samples).labels[-len(changed) :]
        for count, label in zip(counts, (Label.HIGHLIGHT, Label.SHADOW), strict=True):
            a, b = plain == label, changed == label
            count += np.count_nonzero(a & b), np.count_nonzero(a | b)
    return dict(zip(("highlight", "shadow"), counts[:, 0] / counts[:, 1], strict=True))


def river(segment: Segmenter, data: Path) -> dict[str, float]:
    """The share that is marked of its plain bed and its boulder slope, and of its unlit ground as shadow."""
    port, starboard = map(segment, _sides(data, "humminbird-river"))
    slope = [np.isin(starboard.labels[part], (Label.HIGHLIGHT, Label.SHADOW)).mean() for part in BOULDER_SLOPE]
    pings, samples = PLAIN_BED_TO_PORT
    on_bed = (
        c.last_ping >= pings.start and c.first_ping < pings.stop and c.last_sample >= samples.start
        for c in port.contacts
    )
    return {
        "plain_marked": np.isin(port.labels[PLAIN_BED_TO_PORT], (Label.HIGHLIGHT, Label.SHADOW)).mean(),
        "plain_contacts": sum(on_bed),
        "least_slope": min(slope),
        "most_slope": max(slope),
        "unlit_shadow": np.mean(starboard.labels[UNLIT_TO_STARBOARD] == Label.SHADOW),
    }
