"""The `sonarseg` command."""

import argparse
import sys
from collections.abc import Sequence

from sonarseg_ros import __version__
from sonarseg_ros.deck import arguments as deck
from sonarseg_ros.training import commands as training

_EXAMPLES = """examples:
  sonarseg simulate --wreck --out sim
  sonarseg process sim/survey.xtf --out results     then open results/report.html
  sonarseg process day3/ --model terrain --out day3_results
  sonarseg convert line.xtf --out line_bag

`sonarseg COMMAND --help` lists a command's options."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="sonarseg",
        description="Finds objects in side-scan sonar recordings, with the pipeline that runs on the vehicle.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sonarseg {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    deck.add_commands(subparsers)
    training.add_commands(subparsers)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments)
    except (ValueError, OSError) as error:
        print(f"sonarseg: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
