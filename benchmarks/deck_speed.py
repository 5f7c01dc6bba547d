"""Processor time and memory of `sonarseg process`, from a long XTF file to the report, beside the yardstick's.

Targets: half the yardstick's time, 1.2 times the memory for ten times the length, 1.7 times as fast on two cores.

python -m benchmarks.deck_speed [--megabytes 550] [--samples 1024 7000] [--parts yardstick memory cores readers]
"""

import argparse
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import yardstick
from sonarseg_ros.core.types import Side
from sonarseg_ros.deck.commands.simulate import survey_fixes
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.xtf.writer import write_header, write_pings
from sonarseg_ros.simulation.survey import Scenario, Survey, simulate

PARTS = ("yardstick", "memory", "cores", "readers")
LEG_REPEATS = 10
# A child starts with its parent's peak memory, so a small process stands between.
LAUNCHER = """import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage[2].ru_utime + usage[2].ru_stime, usage[2].ru_maxrss / 1024)
sys.exit(bool(usage[1]))"""


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float


@cache
def stretch(samples: int) -> Survey:
    return simulate(Scenario(seed=1, pings=1000, samples=samples, range_m=30 if samples < 2000 else 75))


def write_long_xtf(path: Path, samples: int, megabytes: float, first_leg: int = 0) -> int:
    """One stretch to and fro, along legs of a kilometre. Returns the number of samples."""
    survey = stretch(samples)
    sides = [survey.samples[side].astype(np.uint16) for side in Side]
    repeats = max(round(megabytes * 1e6 / (2 * sides[0].nbytes + 384 * len(sides[0]))), 1)
    with path.open("wb") as file:
        write_header(file, sides[0].dtype)
        for repeat in range(repeats):
            step, (leg, part) = -1 if repeat % 2 else 1, divmod(repeat, LEG_REPEATS)
            fixes = survey_fixes(survey)
            fixes["altitude"] = fixes["altitude"][::step]
            fixes["time"] += repeat * len(fixes) / survey.scenario.ping_rate
            fixes["x"] += part * np.ptp(fixes["x"]) * (1 + 1 / len(fixes))
            fixes["y"] += (first_leg + leg) * 1.5 * survey.scenario.range_m / 111_000
            write_pings(file, fixes, *(side[::step] for side in sides), survey.scenario.range_m)
    return repeats * 2 * sides[0].size


def sonarseg(*arguments: object, runs: int = 1) -> Cost:
    """The least of each figure."""
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        command = [
            sys.executable,
            "-c",
            LAUNCHER,
            sys.executable,
            "-m",
            "sonarseg_ros.cli",
            *map(str, arguments),
            "--overwrite",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        costs.append((time.perf_counter() - start, *map(float, done.stdout.split())))
    return Cost(*np.min(costs, axis=0))


def yardstick_seconds_a_sample(samples: int) -> float:
    image, times = stretch(samples).samples[Side.STARBOARD].astype(np.uint16), []
    for _ in range(7):
        start = time.process_time()
        yardstick.segment(image)
        times.append(time.process_time() - start)
    return min(times) / image.size


def time_readers(folder: Path, samples: int) -> None:
    write_long_xtf(folder / "read.xtf", samples, 30)
    for storage in "sqlite3", "mcap":
        cost = sonarseg("convert", folder / "read.xtf", "--out", folder / storage, "--storage", storage)
        print(f"  convert 30 MB to {storage}: {cost.processor:.1f} s")
    picture = np.tile(stretch(samples).samples[Side.STARBOARD].astype(np.uint16), (max(15_000 // samples, 1), 1))
    np.save(folder / "read.npy", picture)
    cv2.imwrite(str(folder / "read.png"), picture)
    for name in "read.xtf", "sqlite3", "mcap", "read.npy", "read.png":
        speeds = []
        for _ in range(2):
            start = time.process_time()
            count = sum(rows.samples.size for batch in open_recording(folder / name).batches() for rows in batch)
            speeds.append(count / (time.process_time() - start) / 1e6)
        print(f"  reading {name}: {max(speeds):.0f} million samples/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=550)
    parser.add_argument("--samples", type=int, nargs="+", default=[1024, 7000])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=2)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"load on {os.cpu_count()} cores beforehand: {os.getloadavg()[0]:.1f}")
    for samples in arguments.samples:
        with TemporaryDirectory() as scratch:
            long, short, other, out = (Path(scratch, name) for name in ("long.xtf", "short.xtf", "other.xtf", "out"))
            count = write_long_xtf(long, samples, arguments.megabytes)
            write_long_xtf(short, samples, arguments.megabytes / 10)
            print(f"{long.stat().st_size / 1e6:.0f} MB, {count // samples // 2} pings of 2 x {samples} samples")
            tenth = sonarseg("process", short, "--out", out, runs=2)  # The first run may have to compile.
            if {"yardstick", "memory"} & set(arguments.parts):
                whole = sonarseg("process", long, "--out", out, runs=arguments.runs)
                plain = count * yardstick_seconds_a_sample(samples)
                print(f"  process {whole.processor:.2f} s, yardstick {plain:.2f} s: {whole.processor / plain:.2f}")
                ratio = whole.megabytes / tenth.megabytes
                print(f"  {whole.megabytes:.0f} MB of memory, {tenth.megabytes:.0f} MB for a tenth: {ratio:.2f}")
            if "cores" in arguments.parts:
                write_long_xtf(
                    other, samples, arguments.megabytes, first_leg=count // samples // 2000 // LEG_REPEATS + 1
                )
                one, two = (
                    sonarseg("process", long, other, "--out", out, "--jobs", jobs, runs=arguments.runs)
                    for jobs in (1, 2)
                )
                print(
                    f"  two files: {one.wall:.1f} s with one job, {two.wall:.1f} s with two: {one.wall / two.wall:.2f}"
                )
            if "readers" in arguments.parts:
                time_readers(Path(scratch), samples)


if __name__ == "__main__":
    main()
