"""What a node's earlier logs say, for a run that may be a restart."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

from sonarseg_ros.core.types import Side
from sonarseg_ros.products.log.records import ContactLog, Record, Tie, read_log
from sonarseg_ros.survey.records import Spot

_TAIL_BYTES = 1 << 20
_LOGS_RECALLED = 8
_RECALLED = b'{"record": "progress"', b'{"record": "tie"'


@dataclass
class Recollection:
    """The last of each. A run may die before it writes one, so they can come from several logs."""

    path: Path | None = None
    """The latest log that searched anything."""
    place: Tie | None = None
    spots: dict[Side, Spot] = field(default_factory=dict)
    tie: Tie | None = None


def recall(own: Path | None, node: str) -> Recollection:
    """From the ends of the logs beside this run's own."""
    found = Recollection()
    with suppress(OSError):
        logs = set(own.parent.glob(f"{node}-*.jsonl")) - {own} if own else ()
        for path in nlargest(_LOGS_RECALLED, logs, key=os.path.getmtime):
            with path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                (tail := ContactLog()).take_lines(line for line in file if line.startswith(_RECALLED))
            if tail.progress and not found.path:
                found.path = path
            found.spots = {side: spot for side, (_, spot) in tail.progress.items()} | found.spots
            found.tie, found.place = found.tie or tail.tie, found.place or tail.place
    return found


def read_dive(last: Path) -> list[ContactLog]:
    """This log and those that it follows, oldest first, for as far back as they can be read."""
    logs: dict[str, ContactLog] = {}
    name = last.name
    with suppress(OSError, ValueError):
        while name and name not in logs:
            logs[name] = read_log(last.with_name(name))
            name = logs[name].follows
    return list(logs.values())[::-1]


def live_changes(logs: list[ContactLog], settings: Record) -> Record:
    """What was set during these runs, but for settings that have been given another value since."""
    changes = {name: (log.settings.get(name), value) for log in logs for name, value in log.changes.items()}
    return {name: value for name, (start, value) in changes.items() if name in settings and settings[name] == start}
