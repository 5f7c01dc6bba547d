"""Back from the colours of a waterfall picture to levels."""

from collections.abc import Callable

import cv2
import numpy as np

# Maps whose brightness does not rise with the level. In all others, brightness serves.
_RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO, cv2.COLORMAP_RAINBOW)
_NEAR = 24
_BITS = 5


def choose_inverse(rgb: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Judged from these rows x columns x 3 pixels."""
    colours = rgb.reshape(-1, 3)[:: max(rgb.size // 6000, 1)]
    for colour_map in _RAINBOWS if rgb.dtype == np.uint8 else ():
        palette = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], colour_map)[0, :, ::-1]
        if (_distances(colours, palette).min(axis=1) < _NEAR).mean() > 0.9:
            return _lookup(palette)
    return _brightness


def _distances(colours: np.ndarray, palette: np.ndarray) -> np.ndarray:
    a, b = colours.astype(np.float32), palette.astype(np.float32)
    return np.sqrt(np.maximum((a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1), 0))


def _lookup(palette: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    drop = 8 - _BITS
    cube = (np.indices((1 << _BITS,) * 3).reshape(3, -1).T << drop) + (1 << drop) / 2
    levels = _distances(cube, palette).argmin(axis=1).astype(np.uint8).reshape((1 << _BITS,) * 3)
    return lambda rgb: levels[tuple(np.moveaxis(rgb >> drop, -1, 0))]


def _brightness(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(rgb, rgb.dtype if rgb.dtype in ("u1", "u2") else "f4"), cv2.COLOR_RGB2GRAY)
