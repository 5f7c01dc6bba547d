"""The `sonarseg` command."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from sonarseg_ros import __version__
from sonarseg_ros.deck import arguments as deck
from sonarseg_ros.deck import console

_EXAMPLES = """examples:
  sonarseg simulate --wreck --out sim
  sonarseg process sim/survey.xtf --out results     then open results/report.html
  sonarseg process day3/ --model terrain --out day3_results
  sonarseg convert line.xtf --out line_bag

`sonarseg COMMAND --help` lists a command's options."""


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _tune_process()
    try:
        arguments = _parser(sys.argv[1:] if argv is None else argv).parse_args(argv)
        return arguments.run(arguments)
    except BrokenPipeError:
        return 141
    except (ValueError, OSError) as error:
        console.error(error)
        return 1
    except ModuleNotFoundError as error:
        console.error(f"this command needs {error.name}; follow the installation in docs/vehicle.md or docs/deck.md")
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        console.write(sys.stdout)


def _tune_process() -> None:
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)  # So that workers and scratch files go too.
    # NumPy's pool of threads would only spin. This must come before NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba makes many objects that stay, and each walk over them takes a tenth of a second, also at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sonarseg",
        description="Finds objects in side-scan sonar recordings, with the pipeline that runs on the vehicle.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sonarseg {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    deck.add_commands(subparsers)
    if "check" not in argv[:1]:  # They need libraries that it may have to report as broken.
        from sonarseg_ros.training import commands as training

        training.add_commands(subparsers)
    return parser


if __name__ == "__main__":
    sys.exit(main())
