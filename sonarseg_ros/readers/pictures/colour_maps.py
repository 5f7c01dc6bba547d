"""Back from the colours of a waterfall picture to levels."""

from collections.abc import Callable

import cv2
import numpy as np

_NEAR = 25  # JPEG takes the colours of speckle nearly this far from their map.
_BITS = 5
_LEVELS = np.arange(256, dtype=np.uint8)


def choose_inverse(rgb: np.ndarray) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    """Judged from these rows x columns x 3 pixels. The name is empty where brightness serves."""
    if rgb.dtype != np.uint8:
        return "", _brightness
    turn = np.pi * _LEVELS / 255
    rainbow = np.column_stack(
        [np.abs(2 * _LEVELS.astype(float) / 255 - 0.5).clip(0, 1), np.sin(turn), np.cos(turn / 2)]
    )
    candidates = [
        # These pass close to a rainbow, but their brightness rises with the level.
        *(("", _palette(one)) for one in (cv2.COLORMAP_VIRIDIS, cv2.COLORMAP_AUTUMN, cv2.COLORMAP_WINTER)),
        ("jet", _palette(cv2.COLORMAP_JET)),
        ("turbo", _palette(cv2.COLORMAP_TURBO)),
        ("a rainbow from red up to violet", _palette(cv2.COLORMAP_RAINBOW)),
        ("a rainbow from violet up to red", 255 * rainbow),
    ]
    colours = rgb.reshape(-1, 3)[:: max(rgb.size // 6000, 1)]
    misses = [_distances(colours, palette).min(axis=1) for _, palette in candidates]
    best = np.argmin(np.mean(misses, axis=1))
    name, palette = candidates[best]
    return (name, _lookup(palette)) if name and np.median(misses[best]) < _NEAR else ("", _brightness)


def _palette(colour_map: int) -> np.ndarray:
    return cv2.applyColorMap(_LEVELS[None], colour_map)[0, :, ::-1]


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
