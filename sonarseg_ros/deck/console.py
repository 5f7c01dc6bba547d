"""Words to the user. A reader that has gone, as `head` does, must not cost the results."""

import os
import sys
from typing import TextIO


def say(text: str) -> None:
    write(sys.stdout, f"{text}\n")


def warn(*parts: object) -> None:
    _complain("warning", *parts)


def error(*parts: object) -> None:
    _complain("error", *parts)


def write(stream: TextIO, text: str = "") -> None:
    try:
        print(text, end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _complain(*parts: object) -> None:
    write(sys.stderr, ": ".join(map(str, ("sonarseg", *parts))) + "\n")
