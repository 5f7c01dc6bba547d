"""`sonarseg contacts`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2

from sonarseg_ros.core.types import Contact
from sonarseg_ros.deck import console
from sonarseg_ros.deck.merging import merge_sightings
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.products.contacts import Record, record, write_contacts, write_table
from sonarseg_ros.products.log.records import ContactLog, read_log
from sonarseg_ros.products.results import Sighting
from sonarseg_ros.products.unsearched import failure_row, gap_rows, write_unsearched

_RESULTS = ("contacts.csv", "contacts.geojson", "objects.csv", "unsearched.csv", "coverage.tif*", "pictures/[0-9]*.png")


def run(arguments: Namespace) -> int:
    paths = [path for given in arguments.logs for path in sorted(given.glob("*.jsonl")) or [given]]
    logs, failures = {}, []
    with staged(arguments.out, arguments.overwrite, _RESULTS) as (stage, _):
        for path in paths:
            try:
                logs[path] = _read(path)
            except (ValueError, OSError) as error:
                console.error(path, error)
                failures.append(failure_row(path.name, error))
        if logs:
            records = _records(logs, stage)
            write_contacts(stage, records)
            write_unsearched(stage, _unsearched(logs) + failures)
            searched, passes_at = _write_coverage(stage, logs)
            objects = merge_sightings(_sightings(logs), None, passes_at)
            write_table(stage / "objects.csv", [merged.record() for merged in objects])
            console.say(f"{len(records)} contacts, {searched}: {arguments.out / 'contacts.csv'}")
    return 1 if failures else 0


def _read(path: Path) -> ContactLog:
    if path.is_dir():
        raise ValueError("the folder holds no contact log (*.jsonl)")
    log = read_log(path)
    if log.skipped_lines:
        console.warn(path, f"skipped {log.skipped_lines} damaged lines")
    return log


def _records(logs: dict[Path, ContactLog], folder: Path) -> list[Record]:
    records: list[Record] = []
    for path, contact in ((path, contact) for path, log in logs.items() for contact in log.contacts):
        picture = ""
        if contact.picture is not None:
            picture = f"pictures/{len(records) + 1:06}.png"
            (folder / "pictures").mkdir(exist_ok=True)
            (folder / picture).write_bytes(cv2.imencode(".png", contact.picture)[1].tobytes())
        records.append(record(contact, file=path.name, picture=picture))
    return records


def _unsearched(logs: dict[Path, ContactLog]) -> list[Record]:
    """What a killed run had in hand is listed once: by the next run, if there was one."""
    restarts = {(gap.side, gap.start) for log in logs.values() for gap in log.gaps if gap.reason == "restart"}
    rows = []
    for path, log in logs.items():
        rows += gap_rows(
            path.name, log.gaps + [gap for gap in log.unfinished() if (gap.side, gap.start) not in restarts]
        )
    return rows


def _sightings(logs: dict[Path, ContactLog]) -> Iterator[Sighting]:
    """The runs of one dive share its odometry."""
    dives: dict[str, str] = {}
    for path, log in logs.items():
        dives[path.name] = dives.get(log.follows, path.name)
        yield from (Sighting(contact, path.name, 0, frame=dives[path.name]) for contact in log.contacts)


def _write_coverage(folder: Path, logs: dict[Path, ContactLog]) -> tuple[str, Callable[[Contact], float]]:
    """Returns what to say of it, and how many passes searched a contact's place."""
    if not (swaths := [swath for log in logs.values() for swath in log.swaths]):
        return "no ground on record as searched", lambda _: 0
    try:
        from sonarseg_ros.products.coverage_map import gather_coverage, write_coverage
    except ImportError as error:  # A vehicle's installation lacks the GIS libraries.
        return f"no coverage without {error.name}", lambda _: 0
    write_coverage(folder / "coverage.tif", coverage := gather_coverage(swaths))
    return f"{coverage.area:,.0f} square metres searched", coverage.passes_at
