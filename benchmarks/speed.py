"""The speed of every feature, through Python, the command line and the node. Times are processor times.

    python -m benchmarks.speed [--parts headline seabeds stages pings cnn day deck report node]

`headline` needs SONARSEG_DATA. `deck`, `report` and `node` run the benchmarks of those names.
"""

import argparse
import cProfile
import os
import pstats
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks import real, yardstick
from benchmarks.methods import ALONE
from sonarseg_ros import Ping, Pipeline, Side, segment
from sonarseg_ros.pipeline import compile_kernels
from sonarseg_ros.simulation.survey import Scenario, simulate

WIDTHS = (500, 1000, 2000, 7000, 20_000)
DAY = 1_700_000


def least_times(*runs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The runs take turns, so that a busy spell falls on all alike."""
    best = [np.inf] * len(runs)
    for _ in range(repeats):
        for index, run in enumerate(runs):
            start = time.process_time()
            run()
            best[index] = min(best[index], time.process_time() - start)
    return best


def seabed(kind: str, samples: int) -> np.ndarray:
    cluttered = kind != "empty"
    switches = dict.fromkeys(("sediment", "ripples", "gravel", "wreck", "fish"), cluttered)
    scenario = Scenario(seed=7, pings=960, samples=samples, objects=40 if cluttered else 0, **switches)
    image = simulate(scenario).samples[Side.STARBOARD]
    if kind == "reef":  # Lit faces and shadows a metre or two across, everywhere.
        relief = np.random.default_rng(0).choice(np.array([0.1, 1, 3], np.float32), (96, 25))
        image[:, samples // 5 :] *= cv2.resize(relief, (samples - samples // 5, 960), interpolation=cv2.INTER_LINEAR)
    return image


def headline() -> None:
    """A real recording as it is, and stretched to 7000 samples a side and given fresh speckle."""
    if not os.environ.get("SONARSEG_DATA"):
        print("left out: SONARSEG_DATA is not set")
        return
    side = np.load(real.data_folder() / "recordings/scotsman-iver2.npz")["starboard"]
    side = np.vstack([side, side[::-1]]).astype(np.float32)
    wide = cv2.resize(side, (7000, len(side)))
    wide *= np.random.default_rng(0).rayleigh(0.8, wide.shape)
    for image in np.vstack([side, side]), wide:
        for title, run in ("default", segment), ("RGLT alone", partial(segment, config=ALONE)):
            ours, theirs = least_times(partial(run, image), partial(yardstick.segment, image))
            cost = ours / len(image) * 1e6
            print(f"{image.shape[1]} samples, {title}: {cost:.1f} µs a ping, {theirs / ours:.1f} times")


def seabeds() -> None:
    print("samples  seabed     µs a ping  times the yardstick  cost against empty")
    for samples in WIDTHS:
        images = {kind: seabed(kind, samples) for kind in ("empty", "cluttered", "reef")}
        ours = least_times(*(partial(segment, image) for image in images.values()))
        theirs = least_times(*(partial(yardstick.segment, image) for image in images.values()), repeats=2)
        for kind, own, other in zip(images, ours, theirs, strict=True):
            print(f"{samples:7}  {kind:9}  {own / 960 * 1e6:9.1f}  {other / own:19.1f}  {own / ours[0]:18.2f}")


def stages() -> None:
    """The share of each module, on a cluttered seabed of 7000 samples."""
    image, profile, shares = seabed("cluttered", 7000), cProfile.Profile(), Counter[str]()
    profile.runcall(lambda: [segment(image) for _ in range(20)])
    stats = pstats.Stats(profile).get_stats_profile()
    for (file, _, _), (_, _, seconds, _, _) in vars(pstats.Stats(profile))["stats"].items():
        shares[Path(file).stem if "sonarseg_ros" in file else "NumPy and Python"] += seconds / stats.total_tt
    print(", ".join(f"{name} {share:.0%}" for name, share in shares.most_common() if share >= 0.01))


def pings() -> None:
    """One `push` a ping, as the node calls it. The paper's ping is 5 beams x 2 sides x 7000 samples."""
    image = seabed("cluttered", 7000)
    for beams in 1, 5:
        stream = [Ping(rows, resolution=0.01) for rows in image.reshape(-1, beams, 7000)]

        def both_sides(stream: list[Ping] = stream) -> None:
            for side in Side:
                pipeline = Pipeline(side=side)
                for ping in stream:
                    pipeline.push(ping)

        print(f"{beams} x 2 x 7000 samples: {least_times(both_sides)[0] / len(stream) * 1e3:.3f} ms a ping")


def cnn() -> None:
    for samples in 960, 7000:
        image = seabed("cluttered", samples)[:862]
        ours, theirs = least_times(partial(segment, image, model="terrain"), partial(yardstick.segment, image))
        print(f"862 x {samples} with the model: {ours * 1e3:.0f} ms, {ours / theirs:.2f} of the yardstick's time")


def day() -> None:
    """One side of a day's pings, to and fro over one seabed, so that any drift shows in the counts."""
    image = seabed("cluttered", 7000)
    lap, pipeline = np.vstack([image, image[::-1]]), Pipeline()
    laps = DAY // len(lap) // 5
    for fifth in range(1, 6):
        start, contacts, labelled = time.process_time(), 0, 0
        for _ in range(laps):
            for block in pipeline.push_rows(lap):
                contacts += len(block.contacts)
                labelled += np.count_nonzero(block.cell_labels == 2)
        cost = (time.process_time() - start) / (laps * len(lap))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{fifth * laps * len(lap):9,} pings: {cost * 1e6:.1f} µs a ping, peak {peak:.0f} MB, "
            f"{contacts / laps:.2f} contacts and {labelled / laps:.0f} shadow cells a lap"
        )


def _module(name: str) -> None:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


# The day comes first, while the peak of memory is still its own.
PARTS: dict[str, Callable[[], None]] = {part.__name__: part for part in (day, headline, seabeds, stages, pings, cnn)}
PARTS |= {name: partial(_module, f"{name}_speed") for name in ("deck", "report", "node")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    chosen = parser.parse_args().parts
    cv2.setNumThreads(1)
    compile_kernels()
    for name, part in PARTS.items():
        if name in chosen:
            print(f"\n== {name}", flush=True)
            part()


if __name__ == "__main__":
    main()
