"""Float32 functions that vectorise. Without Intel's SVML, Numba calls the C library for each log and exp."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from sonarseg_ros.core.compiled import helper

# To a kernel these are just numbers, which NumPy's own annotations deny.
f32: Any = np.float32
i64: Any = np.int64
u64: Any = np.uint64
ZERO, ONE, NAN, INF = f32(0), f32(1), f32(np.nan), f32(np.inf)
_MANTISSA_BITS, _BIAS = 23, 127
_LN2, _LOG2E = f32(np.log(2)), f32(1 / np.log(2))
# Both are within 2e-5, which a coding's steepest stretch still leaves far below the speckle.
_LOG = tuple(Chebyshev.interpolate(np.log, 5, (1, 2)).convert(kind=Polynomial).coef.astype(f32))
_EXP2 = tuple(Chebyshev.interpolate(np.exp2, 4, (0, 1)).convert(kind=Polynomial).coef.astype(f32))


@helper
def lesser(a: float, b: float) -> float:
    """`b` if either is NaN."""
    return a if a < b else b


@helper
def greater(a: float, b: float) -> float:
    """`b` if either is NaN."""
    return a if a > b else b


@helper
def within(value: float, low: float, high: float) -> float:
    """NaN stays NaN."""
    return lesser(high, greater(low, value))


@helper
def median3(a: float, b: float, c: float) -> float:
    return greater(lesser(a, b), lesser(greater(a, b), c))


@helper
def median5(a: float, b: float, c: float, d: float, e: float) -> float:
    return median3(greater(lesser(a, b), lesser(c, d)), lesser(greater(a, b), greater(c, d)), e)


@helper
def log(value: float) -> float:
    """Of a value that is not negative. Zero gives -88, and NaN or infinity gives NaN."""
    bits = f32(value).view(np.int32)
    x = np.int32((bits & ((1 << _MANTISSA_BITS) - 1)) | (_BIAS << _MANTISSA_BITS)).view(f32)
    result = _LOG[0] + x * (_LOG[1] + x * (_LOG[2] + x * (_LOG[3] + x * (_LOG[4] + x * _LOG[5]))))
    result += f32(np.int32(((bits >> _MANTISSA_BITS) & 0xFF) - _BIAS)) * _LN2
    return result if value < INF else NAN  # Not by adding `value * 0`, which Numba 0.57 leaves out.


@helper
def exp(value: float) -> float:
    """Held between 2 to the -40 and 2 to the 40, so that squares and their sums stay finite. NaN stays NaN."""
    power = within(value * _LOG2E, f32(-40), f32(40))
    whole = np.floor(greater(power, f32(-40)))
    x = power - whole
    scale = np.int32((np.int32(whole) + _BIAS) << _MANTISSA_BITS).view(f32)
    return scale * (_EXP2[0] + x * (_EXP2[1] + x * (_EXP2[2] + x * (_EXP2[3] + x * _EXP2[4]))))
