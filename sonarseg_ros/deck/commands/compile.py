"""`sonarseg compile`."""

from argparse import Namespace
from importlib.util import find_spec
from time import perf_counter

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.config import Config
from sonarseg_ros.survey.warm_up import warm_up


def run(_: Namespace) -> int:
    print(f"the kernels are ready, after {compile_and_keep():.1f} s")
    return 0


def compile_and_keep() -> float:
    """Returns the seconds that it took."""
    if not kernel(run).stats.cache_path:  # This file lies in the same installation as the kernels.
        raise OSError("there is nowhere to keep compiled kernels; set NUMBA_CACHE_DIR to a writable folder")
    start = perf_counter()
    warm_up(Config.detection.model if find_spec("onnxruntime") else "")
    return perf_counter() - start
