"""`sonarseg compile`."""

from argparse import Namespace
from time import perf_counter

from sonarseg_ros.core.pipeline import compile_kernels


def run(_: Namespace) -> int:
    start = perf_counter()
    compile_kernels()
    print(f"the kernels are ready, after {perf_counter() - start:.1f} s")
    return 0
