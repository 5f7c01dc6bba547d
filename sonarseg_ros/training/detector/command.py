"""`sonarseg train-detector`. PyTorch loads only when it runs."""

import argparse
from pathlib import Path
from time import monotonic

_STEPS, _RATE = 40_000, 4e-3


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder with mines/, effigy/ and recordings/")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .onnx file to write")
    parser.add_argument("--hold-out", type=int, metavar="N", help="leave out half 0 or 1, or a year, to test on")
    parser.add_argument("--start", metavar="MODEL", help="train on from `objects`, or from a detector's file")
    parser.add_argument("--steps", type=int, default=_STEPS, help="about 25 a second on one core (%(default)s)")
    parser.add_argument("--rate", type=float, default=_RATE, help="the greatest learning rate (%(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first weights and the scenes (%(default)s)")


def run(arguments: argparse.Namespace) -> int:
    import cv2
    import torch

    from sonarseg_ros.cnn.model import model_path
    from sonarseg_ros.training.detector.examples import examples
    from sonarseg_ros.training.detector.export import export, read_network
    from sonarseg_ros.training.detector.loop import train
    from sonarseg_ros.training.detector.network import DetectorNetwork
    from sonarseg_ros.training.detector.sources import read_sources

    if arguments.steps < 1 or not 0 < arguments.rate <= 0.1 or arguments.seed < 0:
        raise ValueError("--steps must be 1 or more, --rate above 0 and at most 0.1, and --seed 0 or more")
    if arguments.out.exists():
        raise FileExistsError(f"{arguments.out} exists; name a new file")
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    network = read_network(model_path(arguments.start)) if arguments.start else DetectorNetwork()
    supply, began = examples(read_sources(arguments.data, arguments.hold_out), arguments.seed), monotonic()

    def report(step: int, loss: float) -> None:
        print(f"step {step} of {arguments.steps}: loss {loss:.4f}, {(monotonic() - began) / 60:.1f} min", flush=True)

    export(train(network, supply, arguments.steps, arguments.rate, report), arguments.out)
    print(f"wrote {arguments.out}")
    return 0
