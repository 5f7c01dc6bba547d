"""What kind of recording a path is, and which recordings a folder holds."""

import re
from collections.abc import Iterator
from pathlib import Path

_SUFFIXES = {
    "xtf": (".xtf",),
    "bag": (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd", ".bag.active"),
    "npz": (".npz",),
    "npy": (".npy",),
    "image": (".png", ".jpg", ".jpeg", ".tif", ".tiff"),
}
_MAGICS = {
    "bag": (b"\x89MCAP", b"#ROSBAG", b"SQLite format 3"),
    "npy": (b"\x93NUMPY",),
    "image": (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*"),
    "xtf": (b"\x7b\x01",),
}
_SPLIT = re.compile(r"(.*?)(?:_\d+)?\.(?:mcap|db3)(?:\.zstd)?")


def kind_of(path: Path) -> str | None:
    if path.is_dir():
        return "bag" if bag_files(path) else None
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(16)
    return next((kind for kind, magics in _MAGICS.items() if head.startswith(magics)), _kind_by_name(path))


def bag_files(path: Path) -> list[Path]:
    """A file itself, or in order the parts of the one ROS 2 bag that a folder is."""
    if not path.is_dir():
        return [path]
    recordings = [file for file in _listed(path) if file.is_file() and _kind_by_name(file) not in (None, "image")]
    parts = [file for file in recordings if file.name.removesuffix(".zstd").endswith((".mcap", ".db3"))]
    # A recorder that was stopped while compressing leaves both forms, and the plain one is whole.
    parts = [file for file in parts if not (file.suffix == ".zstd" and file.with_suffix("") in parts)]
    stems = {match[1] if (match := _SPLIT.fullmatch(file.name)) else None for file in parts}
    is_one = (path / "metadata.yaml").is_file() or (stems == {path.resolve().name})
    is_one |= len(stems) == 1 and None not in stems and any(re.search(r"_0\.", file.name) for file in parts)
    return parts if is_one else []


def find_recordings(path: Path, leave_out: Path) -> Iterator[Path]:
    """The path itself, or the recordings under a folder, but for those in `leave_out` and in earlier results."""
    if not path.is_dir() or bag_files(path):
        yield path.parent if path.name == "metadata.yaml" and path.is_file() else path
    if path.is_dir():
        parts = bag_files(path)
        is_result = (path / "strips.csv").exists() or (path / "sightings.csv").exists()
        covered = ("bag", "image") if parts else ("image",) if is_result else ()
        for child in _listed(path):
            if child.is_dir():
                is_ours = is_result and child.name in ("labels", "classes", "lines")
                if not (
                    is_ours or (child.is_symlink() and not bag_files(child)) or child.resolve() == leave_out.resolve()
                ):
                    yield from find_recordings(child, leave_out)
            elif _kind_by_name(child) not in (None, *covered):
                yield child


def _kind_by_name(path: Path) -> str | None:
    return next((kind for kind, suffixes in _SUFFIXES.items() if path.name.lower().endswith(suffixes)), None)


def _listed(folder: Path) -> list[Path]:
    """Without hidden files, and with `line_2` before `line_10`."""
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(shown, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
