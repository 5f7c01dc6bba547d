"""The marks of a folder of results, each tied to its recording."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sonarseg_ros.deck import console
from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.manifest import Origin, read_manifest
from sonarseg_ros.products import review
from sonarseg_ros.products.review import Mark, ReviewError, read_marks


class Reviewed(NamedTuple):
    """One recording."""

    review: Path
    path: Path
    origin: Origin
    job: Job
    marks: list[Mark]


def read_reviewed(given: Path, folders: Sequence[Path]) -> list[Reviewed]:
    """`given` is a folder of results or the review in one. Recordings that have moved are looked for in `folders`."""
    results, path = (given.parent, given) if given.is_file() else (given, given / review.NAME)
    if not path.is_file():
        raise ReviewError(f"there is no {path}; save the review in report.html, and put the file there")
    marks, (job, origins) = read_marks(path), read_manifest(results)
    by_name = {one.file: one for one in origins} | {f"'{one.file}": one for one in origins}  # As contacts.csv may say.
    by_pings = {one.fingerprint: one for one in origins}
    marks_of: dict[str, list[Mark]] = defaultdict(list)
    strays = Counter[str]()
    for mark in marks:
        origin = by_name.get(mark.file)
        if mark.recording and not (origin and origin.fingerprint == mark.recording):
            if origin and mark.recording not in by_pings:
                raise ReviewError(
                    f"{path}: mark {mark.number} was made on other pings than those of the {mark.file} that was last "
                    "processed there. Process the recording that was reviewed, with the same options"
                )
            origin = by_pings.get(mark.recording)
        if origin:
            marks_of[origin.file].append(mark)
        elif not mark.recording:
            raise ReviewError(f"{path}: mark {mark.number} is on {mark.file}, which is not among the recordings there")
        else:  # The report keeps whatever was ever loaded into it.
            strays[mark.file] += 1
    left_out = ", ".join(f"{count} on {file}" for file, count in strays.items())
    if strays and not marks_of:
        raise ReviewError(f"{path}: its marks are all on other recordings than those there: {left_out}")
    if strays:
        console.warn(path, f"marks on other recordings than those there are left out: {left_out}")
    return [
        Reviewed(path, _found(one, folders), one, job, marks_of[one.file]) for one in origins if one.file in marks_of
    ]


def _found(origin: Origin, folders: Sequence[Path]) -> Path:
    for path in *(folder / origin.file for folder in folders), *origin.paths:
        if path.exists():
            return path
    raise ReviewError(
        f"the reviewed recording {origin.file} is no longer at {origin.paths[-1]}; name its folder with --recordings"
    )
