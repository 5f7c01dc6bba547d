"""`sonarseg learn`. PyTorch loads only when it runs."""

import argparse
from pathlib import Path

_STEPS = 1000


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.description = "Adapts the detector to reviewed results, and writes it only if it is no worse."
    parser.epilog = "example: sonarseg learn day1_results day2_results --out site.onnx"
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="a folder that has a review.json")
    parser.add_argument("--out", "-o", type=Path, required=True, metavar="FILE", help="the .onnx file to write")
    parser.add_argument("--start", metavar="MODEL", help="the detector to adapt (default: the one that was reviewed)")
    parser.add_argument(
        "--recordings", type=Path, action="append", default=[], metavar="DIR", help="where they are, if they have moved"
    )
    parser.add_argument(
        "--steps", type=int, default=_STEPS, help="of training; a slow computer does fewer (%(default)s)"
    )


def run(arguments: argparse.Namespace) -> int:
    from sonarseg_ros.training.learning.reviews import read_reviewed

    if arguments.steps < 1:
        raise ValueError("--steps must be 1 or more")
    if arguments.out.exists():
        raise FileExistsError(f"{arguments.out} exists; name a new file")
    given = {path.resolve(): path for path in arguments.results}.values()
    recordings = [one for path in given for one in read_reviewed(path, arguments.recordings)]
    starts = {one.job.parameters.detection.model or "objects" for one in recordings}
    if len(starts) > 1 and not arguments.start:
        raise ValueError(f"these results are from the detectors {' and '.join(sorted(starts))}; choose with --start")

    from sonarseg_ros.training.learning.adapting import learn

    return 0 if learn(recordings, arguments.start or min(starts, default=""), arguments.out, arguments.steps) else 1
