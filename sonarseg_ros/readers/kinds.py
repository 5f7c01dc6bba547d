"""What kind of recording a path is, and which recordings a folder holds."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    name: str
    """For pictures, that of GDAL's driver."""
    kind: str
    """Of recording."""
    suffixes: tuple[str, ...]
    magics: tuple[bytes, ...] = ()


_FORMATS = (
    Format("XTF", "xtf", (".xtf",), (b"\x7b\x01",)),
    Format("MCAP", "bag", (".mcap", ".mcap.zstd"), (b"\x89MCAP",)),
    Format("SQLite", "bag", (".db3", ".db3.zstd"), (b"SQLite format 3",)),
    Format("ROS 1", "bag", (".bag", ".bag.active"), (b"#ROSBAG",)),
    Format("npz", "npz", (".npz",)),
    Format("npy", "npy", (".npy",), (b"\x93NUMPY",)),
    Format("PNG", "image", (".png",), (b"\x89PNG",)),
    Format("JPEG", "image", (".jpg", ".jpeg"), (b"\xff\xd8\xff",)),
    Format("GTiff", "image", (".tif", ".tiff"), (b"II*\0", b"MM\0*")),
)
FOREIGN = {
    ".jsf": "EdgeTech JSF; export it as XTF from Discover",
    ".sdf": "Klein SDF; export it as XTF from SonarPro",
    ".sl2": "Lowrance SL2; export it as XTF, or as a picture of the waterfall",
    ".sl3": "Lowrance SL3; export it as XTF, or as a picture of the waterfall",
    ".son": "Humminbird; export it as XTF, or as pictures of the waterfall, which PINGMapper makes",
    ".rsd": "Garmin RSD; export it as XTF, or as pictures of the waterfall, which PINGMapper makes",
    ".svlog": "Cerulean svlog; export it as XTF from SonarView",
}
"""Recordings that no reader here takes. They are named, or their ground would go missing without a word."""
_SPLIT = re.compile(r"(.*?)(?:_\d+)?\.(?:mcap|db3)(?:\.zstd)?")
_OUR_PICTURES = re.compile(
    r"labels|classes|lines|pictures|tiles|(mosaic|coverage)\.tif|overlay\.png|(port|starboard)_\d+\.png"
)


def format_of(path: Path) -> Format | None:
    """By a file's first bytes or, as those may be damaged, by its name."""
    with path.open("rb") as file:
        head = file.read(16)
    return next((one for one in _FORMATS if head.startswith(one.magics)), _format_by_name(path))


def kind_of(path: Path) -> str | None:
    if path.is_dir():
        return "bag" if bag_files(path) else None
    return found.kind if path.is_file() and (found := format_of(path)) else None


def bag_files(path: Path) -> list[Path]:
    """A file itself, or in order the parts of the one ROS 2 bag that a folder is."""
    if not path.is_dir():
        return [path]
    parts = [file for file in _listed(path) if _SPLIT.fullmatch(file.name) and file.is_file()]
    # A recorder that was stopped while compressing leaves both forms, and the plain one is whole.
    parts = [file for file in parts if not (file.suffix == ".zstd" and file.with_suffix("") in parts)]
    stems = {_SPLIT.sub(r"\1", file.name) for file in parts}
    is_one = (path / "metadata.yaml").is_file() or (stems == {path.resolve().name})
    is_one |= len(stems) == 1 and any(re.search(r"_0\.", file.name) for file in parts)
    return parts if is_one else []


def find_recordings(path: Path, leave_out: Path) -> Iterator[Path]:
    """The path itself, or the recordings under a folder, but for those in `leave_out` and in earlier results."""
    if path.is_dir():
        return _under(path, {leave_out.resolve()})
    return iter([path.parent if path.name == "metadata.yaml" and path.is_file() else path])


def _under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        parts, children = bag_files(folder), _listed(folder)
    except OSError:
        yield folder  # To be named as unreadable, while the rest go on.
        return
    if parts:
        yield folder
    names = {child.name.lower() for child in children}
    is_result = not names.isdisjoint(("strips.csv", "unsearched.csv"))
    for child in children:
        if is_result and _OUR_PICTURES.fullmatch(child.name):
            continue
        if child.is_dir():
            yield from () if child.resolve() in seen else _under(child, seen)
        elif found := _format_by_name(child):
            belongs_to_bag = parts and (found.kind == "image" or _SPLIT.fullmatch(child.name))
            yield from () if belongs_to_bag else [child]
        elif child.suffix.lower() in FOREIGN and f"{child.stem.lower()}.xtf" not in names:
            yield child


def _format_by_name(path: Path) -> Format | None:
    return next((one for one in _FORMATS if path.name.lower().endswith(one.suffixes)), None)


def _listed(folder: Path) -> list[Path]:
    """Without hidden files, and with `line_2` before `line_10`."""
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(shown, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
