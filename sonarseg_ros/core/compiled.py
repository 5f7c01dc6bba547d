"""The one way in which kernels are compiled."""

import sys
from collections.abc import Callable
from logging import getLogger
from pathlib import Path
from typing import Any
from zlib import crc32

# Numba fails to import beside the `coverage` 7.4 that colcon brings on Jazzy, and does without one that it cannot see.
_coverage, sys.modules["coverage"] = sys.modules.get("coverage"), None  # type: ignore[assignment]
try:
    import numba
    from numba.core import event
    from numba.cpython.unsafe import numbers
finally:
    del sys.modules["coverage"]
    sys.modules.update({"coverage": _coverage} if _coverage else {})

leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

# Sums may be reordered so that they vectorise, but NaN stays meaningful: it marks missing samples.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
_SOURCES = crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))


class _Announcer(event.Listener):
    """Says, once, why the program seems to hang."""

    _said = False

    def on_start(self, compilation: event.Event) -> None:
        if not self._said and compilation.data["dispatcher"].py_func.__module__.startswith("sonarseg_ros.core"):
            self._said = True
            getLogger("sonarseg_ros").warning("sonarseg: compiling, which takes a while once after installing")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache the result."""
    # Numba watches only a kernel's own file, but compiles in what it uses from others. The name keys the cache.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Nowhere to write a cache: start slowly rather than not at all.
        return numba.njit(**_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Any:
    """For what only kernels call. It compiles sooner, having no entry from Python, and must not be given one."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)
