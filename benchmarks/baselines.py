"""The methods that the paper compares itself with, all from libraries.

Each is given the image with its range gain removed, as RGLT is.
"""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
from scipy import ndimage, signal
from skfuzzy.cluster import cmeans
from skimage.segmentation import morphological_chan_vese

from benchmarks.yardstick import recompensate, with_contacts
from sonarseg_ros.core.rglt.stdf import stdf
from sonarseg_ros.core.types import Label


def lee(image: np.ndarray) -> np.ndarray:
    """SciPy's local Wiener filter is Lee's. It works out 0 / 0 where the image is flat, and then discards it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return signal.wiener(image.astype(float), 3)


FILTERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "None": lambda image: image,
    "Mean": lambda image: ndimage.uniform_filter(image, 3),
    "Median": lambda image: ndimage.median_filter(image, 3),
    "Gaussian": lambda image: ndimage.gaussian_filter(image, 0.8, truncate=1.25),
    "Lee": lee,
    "STDF": stdf,
}
"""All over 3 x 3."""


def _log_contrast(image: np.ndarray) -> np.ndarray:
    """Smoothed, as these methods have no model of speckle, and logarithmic, so that shadow counts like highlight."""
    level = ndimage.uniform_filter(recompensate(image.astype(np.float32)), 3)
    return np.log(np.maximum(level / max(np.median(level), 1e-6), 0.05))


def all_seabed(image: np.ndarray, nadir: bool = True) -> SimpleNamespace:
    return with_contacts(np.zeros(image.shape, np.uint8))


def fuzzy_c_means(image: np.ndarray, nadir: bool = True) -> SimpleNamespace:
    """Three clusters of level: shadow, seabed and highlight."""
    values = _log_contrast(image).reshape(1, -1)
    centres, membership, *_ = cmeans(values, 3, 2, error=1e-3 * values.size**0.5, maxiter=100, seed=0)
    by_level = membership[centres[:, 0].argsort()].argmax(axis=0).reshape(image.shape)
    return with_contacts(np.array([Label.SHADOW, Label.SEABED, Label.HIGHLIGHT], np.uint8)[by_level])


def active_contour(image: np.ndarray, nadir: bool = True) -> SimpleNamespace:
    """Chan-Vese has two phases, so one contour looks for shadow and another for highlight, each from a threshold."""
    contrast, labels = _log_contrast(image), np.zeros(image.shape, np.uint8)
    for label, sign in ((Label.SHADOW, -1), (Label.HIGHLIGHT, 1)):
        excess = np.maximum(sign * contrast, 0)
        labels[morphological_chan_vese(excess, 20, excess > np.percentile(excess, 99.5)) > 0] = label
    return with_contacts(labels)
