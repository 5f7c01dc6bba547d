"""Tests that need a Python process of their own."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def python(*arguments, **environment):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout.split()


def test_hostile_arrays_with_bounds_checks(tmp_path):
    python(HERE / "hostile.py", NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path))


def test_nothing_compiles_after_compile_kernels():
    script = """
import numpy as np
from sonarseg_ros import Config, Ping, Pipeline, Side
from sonarseg_ros.pipeline import compile_kernels
from sonarseg_ros.simulation.survey import Scenario, simulate
import gc, numba

def signatures():
    return sum(len(item.signatures) for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher)

def drive():
    survey, pipeline = simulate(Scenario(pings=500, samples=3000, wreck=True)), Pipeline()
    found = 0
    for index, (side, ping) in enumerate(survey.pings()):
        ping.samples = np.frombuffer(ping.samples[: 3000 - 900 * (index > 400)].tobytes(), np.float32)
        ping.altitude = 4 if index % 3 else np.float32(4)
        found += sum(len(block.contacts) for block in pipeline.push(ping)) if side is Side.STARBOARD else 0
    pipeline.flush()
    return found

compile_kernels()
before = signatures()
print(drive() > 0, signatures() - before)
"""
    assert python("-c", script) == ["True", "0"]


def test_a_kernel_works_where_no_cache_can_be_written():
    # Code given with -c has no file, and so no folder for a cache, like a read-only installation with no home.
    script = "from sonarseg_ros.core.compiled import kernel\n@kernel\ndef double(x): return 2 * x\nprint(double(21))"
    assert python("-c", script) == ["42"]


def test_importing_the_package_loads_nothing_heavy():
    script = """
import sys, sonarseg_ros
sonarseg_ros.segment, sonarseg_ros.Pipeline, sonarseg_ros.Ping, sonarseg_ros.Config, sonarseg_ros.Label
print("loaded:", *{"rclpy", "torch", "onnxruntime", "rasterio", "pyproj"} & set(sys.modules))
"""
    assert python("-c", script) == ["loaded:"]
