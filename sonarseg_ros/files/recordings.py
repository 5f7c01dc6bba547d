"""Opens any recording by what it is."""

from os import PathLike
from pathlib import Path

from sonarseg_ros.files.arrays import NpzRecording
from sonarseg_ros.files.rows import ReadOptions, Recording, RecordingError
from sonarseg_ros.files.xtf.reader import XtfRecording


def open_recording(path: str | PathLike[str], options: ReadOptions | None = None) -> Recording:
    """A reader whose `pings()` streams `(Side, Ping)`. Raises `RecordingError` for what is no recording."""
    path, options = Path(path), options or ReadOptions()
    if not path.exists():
        raise RecordingError("there is no such file or folder")
    return (NpzRecording if path.suffix.lower() == ".npz" else XtfRecording)(path, options)
