"""`sonarseg contacts`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import cv2

from sonarseg_ros.deck import console
from sonarseg_ros.deck.earlier_review import earlier_review
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.products.contacts import Record, record, write_contacts, write_table
from sonarseg_ros.products.log.records import ContactLog, read_log
from sonarseg_ros.products.merging import merge_sightings
from sonarseg_ros.products.pictures import contact_picture
from sonarseg_ros.products.results import LineResults, Sighting
from sonarseg_ros.products.unsearched import failure_row, gap_rows, write_unsearched

_RESULTS = (
    *(f"{name}.csv" for name in ("contacts", "objects", "unsearched")),
    "contacts.geojson",
    "coverage.tif*",
    "pictures/[0-9]*.png",
    "report.html",
)


def run(arguments: Namespace) -> int:
    paths = [path for given in arguments.logs for path in sorted(given.glob("*.jsonl")) or [given]]
    logs, failures = {}, dict[str, Exception]()
    with staged(arguments.out, arguments.overwrite, _RESULTS) as (stage, _):
        for path in paths:
            try:
                logs[path] = _read(path)
            except (ValueError, OSError) as error:
                console.error(path, error)
                failures[path.name] = error
        if logs:
            write_contacts(stage, records := _records(logs, stage))
            console.say(f"{len(records)} contacts, {_write_dive(stage, arguments.out, logs, failures)}")
    return 1 if failures else 0


def _read(path: Path) -> ContactLog:
    if path.is_dir():
        raise ValueError("the folder holds no contact log (*.jsonl)")
    log = read_log(path)
    for text in _damage(log):
        console.warn(path, text)
    return log


def _damage(log: ContactLog) -> Iterator[str]:
    if log.skipped_lines:
        yield f"skipped {log.skipped_lines} damaged lines, which may have held contacts"
    for kind, count in log.unknown_kinds.most_common(3):
        yield f"skipped {count} records of the kind {kind[:40]!r}, which are altered or from a later release"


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


def _write_dive(folder: Path, out: Path, logs: dict[Path, ContactLog], failures: dict[str, Exception]) -> str:
    """Returns what to say of it."""
    lines = _lines(logs)
    unsearched = [row for line in lines for row in gap_rows(line.name, line.gaps)]
    write_unsearched(folder, unsearched := unsearched + [failure_row(*failure) for failure in failures.items()])
    try:
        from sonarseg_ros.deck.dive import write_dive
    except ImportError as error:  # The node needs none of the libraries for maps, so a vehicle may lack them.
        objects = merge_sightings((one for line in lines for one in line.sightings), None)
        write_table(folder / "objects.csv", [merged.record() for merged in objects])
        return f"no coverage or report without {error.name}: {out / 'contacts.csv'}"
    warnings = [f"{name} gave nothing: {why}" for name, why in failures.items()]
    warnings += [f"{path.name}: {text}" for path, log in logs.items() for text in _damage(log)]
    area = write_dive(folder, list(logs.values()), lines, unsearched, warnings, earlier_review(out))
    searched = f"{area:,.0f} square metres searched" if area else "no ground on record as searched"
    return f"{searched}: {out / 'report.html'}"


def _lines(logs: dict[Path, ContactLog]) -> list[LineResults]:
    restarts = {(gap.side, gap.start) for log in logs.values() for gap in log.gaps if gap.reason == "restart"}
    dives, lines = dict[str, str](), []
    for path, log in logs.items():
        # The runs of one dive share its odometry.
        dive = dives[path.name] = dives.get(log.follows, path.name)
        line = LineResults(path.name, path, fingerprint=f"run-{log.run}")
        line.pings = max((pings for pings, _ in log.progress.values()), default=0)
        line.sightings = [Sighting(one, path.name, 0, contact_picture(one), dive) for one in log.contacts]
        # What a killed run had in hand is listed once: by the next run, if there was one.
        line.gaps = log.gaps + [gap for gap in log.unfinished() if (gap.side, gap.start) not in restarts]
        lines.append(line)
    return lines
