"""From a channel's stored words to amplitudes. Headers are often wrong on sign and format, so the words decide."""

from collections.abc import Callable

import numpy as np

from sonarseg_ros.readers.xtf.layout import IBM_FLOAT, IEEE_FLOAT

Decoder = Callable[[np.ndarray], np.ndarray]


def choose_decoder(info: np.void, words: np.ndarray) -> Decoder:
    """How to read this channel, judged from its description and its first unsigned words."""
    if words.itemsize == 4 and info["sample_format"] == IBM_FLOAT:
        return _from_ibm_float
    if words.itemsize == 4 and (info["sample_format"] == IEEE_FLOAT or (not info["sample_format"] and _floats(words))):
        return lambda words: words.view("<f4")
    if not info["unipolar"] and _swing_about_zero(words):
        return lambda words: np.abs(words.view(f"<i{words.itemsize}")).view(words.dtype)
    return lambda words: words


def weighted(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A ping of weight N was scaled by 2**N to fill its words."""
    weights = np.where(np.abs(weights) <= 64, weights, 0)
    if not weights.any():
        return samples
    with np.errstate(over="ignore", invalid="ignore"):
        return np.multiply(samples, np.exp2(-weights, dtype=np.float32)[:, None], dtype=np.float32)


def _floats(words: np.ndarray) -> bool:
    """Whole numbers of any usual size would be floats under 1e-12."""
    exponents = (words[words != 0] >> 23) & 0xFF
    return bool(exponents.size and ((exponents > 87) & (exponents < 167)).mean() > 0.99)


def _swing_about_zero(words: np.ndarray) -> bool:
    """Small negative numbers fill the top quarter of the unsigned range, and leave the one below it empty."""
    unclipped = words[words < np.iinfo(words.dtype).max][::7]
    small, _, between, top = np.bincount((unclipped >> (8 * words.itemsize - 2)).astype(np.intp), minlength=4)
    return bool(top > 0.002 * len(unclipped) and between < top / 20 and small > top / 2)


def _from_ibm_float(words: np.ndarray) -> np.ndarray:
    exponents = 4 * ((words >> 24) & 0x7F).astype(np.int32) - 280
    with np.errstate(over="ignore"):
        return np.ldexp((words & 0xFFFFFF).astype(np.float32), exponents)
