"""Parameters, FLOPs and processor time of each network on one 864 x 960 image, with random weights.

    python -m benchmarks.networks [NAME...]
    python -m benchmarks.networks --image FILE     the shipped model in use, beside the yardstick

Needs the `train` extra. Each network runs on one thread of ONNX Runtime.
"""

import argparse
import time
from functools import partial

import cv2
import numpy as np
import onnxruntime
import torch

from benchmarks import yardstick
from sonarseg_ros import segment
from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.cnn.preprocessing import CHANNELS, Grid
from sonarseg_ros.cnn.stream import ClassStream
from sonarseg_ros.training.cost import PINGS, count_flops, count_parameters
from sonarseg_ros.training.export import trace
from sonarseg_ros.training.networks import NETWORKS

CLASSES = 5
FULL_SIZE = Grid(columns=960, pings_per_row=1)
CANDIDATES = {
    "onboard": (partial(NETWORKS["onboard"], CLASSES, 7), Grid()),
    "paper": (partial(NETWORKS["paper"], CLASSES, 7), FULL_SIZE),
    "unet": (partial(NETWORKS["unet"], CLASSES, 3), FULL_SIZE),
    "fcn": (partial(NETWORKS["fcn"], CLASSES), FULL_SIZE),
    "pspnet": (partial(NETWORKS["pspnet"], CLASSES), FULL_SIZE),
}


def seconds(network, grid):
    """The best of two passes, or of as many as fit in a second."""
    rows = PINGS // grid.pings_per_row
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = trace(network, rows, grid.columns).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    features = np.random.default_rng(0).standard_normal((1, CHANNELS, rows, grid.columns), np.float32)
    times = []
    while len(times) < 2 or sum(times) < 1:
        start = time.process_time()
        session.run(None, {"features": features})
        times.append(time.process_time() - start)
    return min(times)


def time_shipped_model(image):
    """The best of nine turns each."""
    cv2.setNumThreads(1)
    stream, pings = ClassStream(load_model("terrain")), cv2.resize(image, (7000, 1024)).astype(np.float32)
    jobs = {
        "yardstick": lambda: yardstick.segment(image),
        "segment()": lambda: segment(image),
        'segment(model="terrain")': lambda: segment(image, model="terrain"),
        "1024 pings of 7000 samples, streamed singly": lambda: [stream.push(ping[None]) for ping in pings],
    }
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(9):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - start)
    for name, taken in best.items():
        print(f"{name}: {1000 * taken:.1f} ms, {taken / best['yardstick']:.2f} times the yardstick")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(CANDIDATES), help=", ".join(CANDIDATES))
    parser.add_argument("--image", help="one side, near to far")
    arguments = parser.parse_args()
    if arguments.image:
        time_shipped_model(cv2.imread(arguments.image, cv2.IMREAD_GRAYSCALE))
        return
    torch.set_num_threads(1)
    print("| Network | Parameters | GFLOP | Processor time |\n|---|---|---|---|")
    for name in arguments.names:
        build, grid = CANDIDATES[name]
        network = build().eval()
        cost = f"{count_parameters(network) / 1e6:.1f} M | {count_flops(network, grid) / 1e9:.1f}"
        print(f"| {name} | {cost} | {seconds(network, grid):.3f} s |", flush=True)


if __name__ == "__main__":
    main()
