"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered so that they vectorise, but NaN stays meaningful: it marks missing samples.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use. The cache follows the kernel's own file only, so constants belong in that file."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Nowhere to write a cache: start slowly rather than not at all.
        return numba.njit(**_OPTIONS)(function)
