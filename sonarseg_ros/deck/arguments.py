"""The deck commands' options. Nothing heavy is imported here, so that `--help` is instant."""

import argparse
from collections.abc import Callable
from importlib import import_module
from math import isfinite
from pathlib import Path
from typing import Any

_PROCESS_EXAMPLES = """examples:
  sonarseg process line.xtf --out results
  sonarseg process dive_bag/ --model terrain --params-file vehicle.yaml --out results
  sonarseg process day3/ --nav corrected.csv --crs EPSG:32619 --out day3_results
  sonarseg process waterfall.png --layout both --range 50 --out results"""
_SWITCHES = ("wreck", "pipeline", "turns", "roll", "surface-echo", "interference", "fish", "dropouts")


def add_commands(subparsers: Any) -> None:
    def command(name: str, summary: str, examples: str) -> argparse.ArgumentParser:
        parser = subparsers.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.set_defaults(run=lambda arguments: import_module(f"{__package__}.commands.{name}").run(arguments))
        return parser

    process = command("process", "recordings to labels, contacts, a mosaic and a report", _PROCESS_EXAMPLES)
    process.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="XTF, bag, picture, .npy or .npz, or a folder of them"
    )
    _add_output(process, "the folder for the results")
    process.add_argument("--model", metavar="NAME", help="also classify terrain, with `terrain` or an ONNX file")
    process.add_argument(
        "--detector", metavar="NAME", help="`objects` (default), a detector's ONNX file, or `none` for RGLT alone"
    )
    process.add_argument(
        "--sensitivity", type=float, metavar="S", help="0 to 1; higher finds fainter objects and more false ones"
    )
    process.add_argument(
        "--pixel", type=_at_least(0.001), metavar="M", help="the mosaic's pixel in metres (default: to suit the data)"
    )
    process.add_argument(
        "--merge-radius",
        type=_at_least(0),
        metavar="M",
        help="sightings this near on different passes are one object (default: by their errors and sizes)",
    )
    process.add_argument(
        "--jobs", type=_at_least(1, int), metavar="N", help="recordings at a time (default: one a core)"
    )
    process.add_argument(
        "--labelme", type=Path, metavar="DIR", help="also write pictures to label in LabelMe, into this new folder"
    )
    process.add_argument(
        "--no-nadir", action="store_true", help="the input is a crop that does not start at the transducer"
    )
    _add_reading(process)

    convert = command(
        "convert",
        "a recording to a ROS 2 bag for the node",
        "example:\n  sonarseg convert line.xtf --out line_bag && ros2 bag play line_bag",
    )
    convert.add_argument("source", type=Path, metavar="INPUT", help="anything that `process` reads")
    _add_output(convert, "the bag's folder")
    convert.add_argument(
        "--storage", choices=("sqlite3", "mcap"), default="sqlite3", help="default: sqlite3, which every ROS 2 plays"
    )
    _add_reading(convert)

    simulate = command(
        "simulate",
        "a simulated survey as XTF, with its truth",
        "example:\n  sonarseg simulate --wreck --out sim && sonarseg process sim/survey.xtf --out results",
    )
    _add_output(simulate, "the folder for survey.xtf and truth/")
    simulate.add_argument("--seed", type=int, default=0, help="the same seed gives the same survey (default: 0)")
    simulate.add_argument("--pings", type=int, default=1000, help="default: 1000")
    simulate.add_argument("--samples", type=int, default=1000, help="a side (default: 1000)")
    simulate.add_argument("--range", type=float, default=30.0, metavar="M", help="slant range (default: 30)")
    simulate.add_argument(
        "--heading", type=float, default=90.0, metavar="DEGREES", help="clockwise from north (default: 90)"
    )
    simulate.add_argument("--objects", type=int, metavar="N", help="default: one in 8 m of track")
    simulate.add_argument("--legs", type=int, default=1, metavar="N", help="of a lawnmower (default: 1)")
    for switch in _SWITCHES:
        simulate.add_argument(
            f"--{switch}",
            action="append_const",
            dest="switches",
            const=switch.replace("-", "_"),
            help=f"with {switch.replace('-', ' ')}",
        )

    contacts = command(
        "contacts",
        "the vehicle's contact log to a report, tables and coverage",
        "example:\n  sonarseg contacts ~/.ros/sonarseg --out dive",
    )
    contacts.add_argument("logs", nargs="+", type=Path, metavar="LOG", help="a log, or a folder of them")
    _add_output(contacts, "the folder for the results")

    decode = command(
        "decode", "modem packets to CSV and GeoJSON", "example:\n  sonarseg decode packets.txt --out objects"
    )
    decode.add_argument(
        "packets", nargs="+", type=Path, metavar="FILE", help="a packet a line, in hexadecimal; - is standard input"
    )
    _add_output(decode, "the folder for objects.csv and objects.geojson")

    check = command(
        "check",
        "try the installation, the models and this computer's speed",
        "Run it before a dive, as the user who will run the node:\n  sonarseg check --params-file vehicle.yaml",
    )
    check.add_argument("--params-file", type=Path, metavar="YAML", help="the node's parameter file")
    check.add_argument("--deck", action="store_true", help="try maps and reports in place of ROS 2 and the log")

    command(
        "compile",
        "compile the kernels now, so that the node starts quickly",
        "Run it once after installing, as the user who will run the node:\n  sonarseg compile",
    )


def _add_output(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--out", "-o", type=Path, required=True, metavar="DIR", help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results there")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--params-file", type=Path, metavar="YAML", help="the node's parameter file")
    parser.add_argument("--nav", type=Path, metavar="CSV", help="a corrected track: time, lat, lon and perhaps heading")
    parser.add_argument("--crs", help="the projection of eastings and northings, such as EPSG:32619")
    parser.add_argument(
        "--range", type=_at_least(0.1), metavar="M", help="one side's slant range, for inputs that carry none"
    )
    xtf = parser.add_argument_group("XTF")
    xtf.add_argument(
        "--frequency", choices=("high", "low"), default="high", help="which of two to read (default: high)"
    )
    xtf.add_argument(
        "--port-order", choices=("auto", "far-first", "near-first"), default="auto", help="how port is stored"
    )
    pictures = parser.add_argument_group("pictures and .npy")
    pictures.add_argument(
        "--layout",
        choices=("auto", "both", "port", "starboard"),
        default="auto",
        help="nadir is in the middle (both), on the right (port) or on the left (starboard)",
    )
    pictures.add_argument("--newest-first", action="store_true", help="the top row is the newest ping")
    pictures.add_argument("--negative", action="store_true", help="a picture's echoes are dark and its shadows light")
    bags = parser.add_argument_group(
        "bags", "Topics are found by type. Name them where several fit; `none` leaves one out."
    )
    for role in "port", "starboard", "odom", "altitude", "depth", "fix":
        bags.add_argument(f"--{role}-topic", metavar="TOPIC")


def _at_least(least: float, kind: type = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (isfinite(value := kind(text)) and value >= least):
            raise argparse.ArgumentTypeError(f"must be {least:g} or more, not {text}")
        return value

    return number
