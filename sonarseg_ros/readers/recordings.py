"""Opens any recording by what it is. A reader's libraries load only when it is needed."""

from importlib import import_module
from os import PathLike
from pathlib import Path

from sonarseg_ros.readers.kinds import FOREIGN, kind_of
from sonarseg_ros.readers.rows import ReadOptions, Recording, RecordingError

_READERS = {
    "xtf": ("xtf.reader", "XtfRecording"),
    "bag": ("bags.reader", "BagRecording"),
    "npz": ("arrays", "NpzRecording"),
    "npy": ("pictures.samples_only", "NpyRecording"),
    "image": ("pictures.images", "ImageRecording"),
}


def open_recording(path: str | PathLike[str], options: ReadOptions | None = None) -> Recording:
    """A reader whose `pings()` streams `(Side, Ping)`. Opening or reading may raise `RecordingError`."""
    path = Path(path)
    if not path.exists():
        raise RecordingError("there is no such file or folder")
    if path.is_file() and not path.stat().st_size:
        raise RecordingError("the file is empty")
    if not (kind := kind_of(path)):
        if foreign := FOREIGN.get(path.suffix.lower()):
            raise RecordingError(f"its format cannot be read here: {foreign}")
        what = "the folder holds no recording" if path.is_dir() else "it is no recording"
        raise RecordingError(f"{what}: expected XTF, a ROS bag, PNG, JPEG, TIFF, .npy or .npz")
    module, name = _READERS[kind]
    return getattr(import_module(f"{__package__}.{module}"), name)(path, options or ReadOptions())
