"""`sonarseg compile`."""

from argparse import Namespace
from importlib.util import find_spec
from time import perf_counter

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.config import Config
from sonarseg_ros.survey.warm_up import warm_up


def run(_: Namespace) -> int:
    if not kernel(run).stats.cache_path:  # This file lies in the same installation as the kernels.
        raise OSError("there is nowhere to keep compiled kernels; set NUMBA_CACHE_DIR to a writable folder")
    start = perf_counter()
    warm_up(Config.detection.model if find_spec("onnxruntime") else "")
    print(f"the kernels are ready, after {perf_counter() - start:.1f} s")
    return 0
