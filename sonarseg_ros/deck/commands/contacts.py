"""`sonarseg contacts`."""

from argparse import Namespace
from pathlib import Path

import cv2

from sonarseg_ros.deck import console
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.files.contact_log import read_log
from sonarseg_ros.files.contacts import Record, record, write_contacts, write_unsearched
from sonarseg_ros.files.results import Line, Unsearched

_RESULTS = ("contacts.csv", "contacts.geojson", "unsearched.csv", "pictures/[0-9]*.png")


def run(arguments: Namespace) -> int:
    paths = [path for given in arguments.logs for path in sorted(given.glob("*.jsonl")) or [given]]
    records: list[Record] = []
    lines = []
    with staged(arguments.out, arguments.overwrite, _RESULTS) as (stage, _):
        for path in paths:
            try:
                lines.append(_take(path, records, stage))
            except (ValueError, OSError) as error:
                console.error(path, error)
        if lines:
            write_contacts(stage, records)
            write_unsearched(stage, lines)
            console.say(f"{len(records)} contacts: {arguments.out / 'contacts.csv'}")
    return 0 if len(lines) == len(paths) else 1


def _take(path: Path, records: list[Record], folder: Path) -> Line:
    if path.is_dir():
        raise ValueError("the folder holds no contact log (*.jsonl)")
    log = read_log(path)
    if log.skipped_lines:
        console.warn(path, f"skipped {log.skipped_lines} damaged lines")
    for contact in log.contacts:
        picture = ""
        if contact.picture is not None:
            picture = f"pictures/{len(records) + 1:06}.png"
            (folder / "pictures").mkdir(exist_ok=True)
            (folder / picture).write_bytes(cv2.imencode(".png", contact.picture)[1].tobytes())
        records.append(record(contact, file=path.name, picture=picture))
    gaps = [Unsearched(g.side, g.first_ping, g.last_ping + 1 - g.first_ping, g.start, g.reason) for g in log.gaps]
    return Line(path.name, unsearched=gaps)
