"""`recordings.json`: where a folder of results came from, so that `sonarseg learn` can read the same pings again."""

import json
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

from sonarseg_ros.deck.job import Job
from sonarseg_ros.parameters import Parameters
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.readers.rows import ReadOptions

NAME, VERSION = "recordings.json", 1


class Origin(NamedTuple):
    file: str
    """Its name in the tables."""
    paths: list[Path]
    """Where it was: from the results, in case both have been moved together, and from the root."""
    fingerprint: str
    checksum: str
    pings: int


class Manifest(NamedTuple):
    job: Job
    origins: list[Origin]


def write_manifest(stage: Path, out: Path, job: Job, lines: Sequence[LineResults]) -> None:
    options = {item.name: getattr(job.options, item.name) for item in fields(ReadOptions)}
    parameters = job.parameters.changed()
    if Path(detector := job.parameters.detection.model).expanduser().is_file():
        parameters["detection.model"] = str(Path(detector).expanduser().resolve())
    manifest = {
        "version": VERSION,
        "nadir": job.nadir,
        "options": {name: value for name, value in options.items() if isinstance(value, str | bool)},
        "parameters": parameters,
        "recordings": [
            {
                "file": line.name,
                "paths": [os.path.relpath(line.path.resolve(), out.resolve()), str(line.path.resolve())],
                "fingerprint": line.fingerprint,
                "checksum": line.checksum,
                "pings": line.pings,
            }
            for line in lines
        ],
    }
    (stage / NAME).write_text(json.dumps(manifest, indent=1) + "\n")


def read_manifest(results: Path) -> Manifest:
    if not (path := results / NAME).is_file():
        raise ValueError(
            f"{results} has no {NAME}, so its pings are not known. Run `sonarseg process --overwrite` on the "
            "recordings into it; if the review was made on a log, open the new report and save it again"
        )
    try:
        found = json.loads(path.read_bytes())
        if found["version"] != VERSION:
            raise ValueError(f"its version is {found['version']}, and this release reads {VERSION}")
        parameters = Parameters().updated(found["parameters"])
        options = ReadOptions(**found["options"], input=parameters.input, navigation=parameters.navigation)
        origins = [
            Origin(**one | {"paths": [results / given for given in one["paths"]]}) for one in found["recordings"]
        ]
        return Manifest(Job(parameters, options, found["nadir"]), origins)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read ({error}); process the recordings again") from None
