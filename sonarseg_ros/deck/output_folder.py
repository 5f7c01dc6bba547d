"""Results appear whole or not at all, and earlier ones go only when asked."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_TABLES = ("contacts", "objects", "sightings", "strips", "unsearched", "labels/strips")
_STRIPS = (
    f"{folder}/{side}_[0-9][0-9][0-9][0-9][0-9][0-9]*.png"
    for folder in ("labels", "classes")
    for side in ("port", "starboard")
)
RESULTS = (
    *(f"{name}.csv" for name in _TABLES),
    *_STRIPS,
    "contacts.geojson",
    "mosaic.tif",
    "mosaic.qml",
    "mosaic-labels.vrt",
    "mosaic.tif.aux.xml",  # A GIS leaves these two, and they would not fit a new mosaic.
    "mosaic.tif.ovr",
    "coverage.tif",
    "coverage.tif.aux.xml",
    "coverage.tif.ovr",
    "overlay.png",
    "report.html",
    "recordings.json",
    *(f"tiles/{side}_*_[0-9]*_[0-9]*.*g" for side in ("port", "starboard")),
)


@contextmanager
def staged(out: Path, overwrite: bool, patterns: tuple[str, ...] = RESULTS) -> Iterator[tuple[Path, Path]]:
    """A folder whose files move into `out` at the end, and one for scratch. `patterns` match earlier results."""
    earlier = [path for pattern in patterns for base in ("", "lines/*/") for path in out.glob(base + pattern)]
    if earlier and not overwrite:
        raise FileExistsError(f"{out} already holds results; choose another --out, or add --overwrite")
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        # Beside the results: the system's temporary folder may be memory, and a move from there is a copy.
        with TemporaryDirectory(prefix=".sonarseg-", dir=out) as scratch:
            stage = Path(scratch, "results")
            stage.mkdir()
            yield stage, Path(scratch)
            if made := [path for path in stage.rglob("*") if path.is_file()]:
                _remove(earlier, out)
            for path in made:
                target = out / path.relative_to(stage)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()


def _remove(files: list[Path], out: Path) -> None:
    """Folders go too, unless they hold something of the user's."""
    for path in files:
        path.unlink(missing_ok=True)
    for folder in sorted({folder for path in files for folder in path.parents if out in folder.parents}, reverse=True):
        with suppress(OSError):
            folder.rmdir()
