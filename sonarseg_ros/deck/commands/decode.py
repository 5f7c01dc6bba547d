"""`sonarseg decode`."""

import re
import sys
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import exp, nan
from pathlib import Path

from sonarseg_ros.deck import console
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.products.contacts import Record, write_points
from sonarseg_ros.products.tables import number, write_csv
from sonarseg_ros.survey.packets import COUNTER_END, Entry, PacketError, Status, decode

_RESULTS = ("objects.csv", "objects.geojson")
Dive = list[tuple[int, list[Entry] | Status]]


def run(arguments: Namespace) -> int:
    dives, refused = _read(line for path in arguments.packets for line in _lines(path))
    for cause, count in refused.items():
        console.warn(f"skipped {count} of the lines: {cause}")
    if not dives:
        raise ValueError("there is no intact packet; give one on each line, in hexadecimal")
    rows, searched = [], ""
    for dive, packets in dives.items():
        latest: dict[int, Entry] = {}
        for _, content in _in_order(packets):
            if isinstance(content, Status):
                searched = f", {content.area:,} square metres searched" if len(dives) == 1 else ""
            else:
                latest |= {entry.number: entry for entry in content}
        rows += [(-entry.log_odds, dive, entry.number, _record(dive, entry)) for entry in latest.values()]
    records = [row[-1] for row in sorted(rows)]
    with staged(arguments.out, arguments.overwrite, _RESULTS) as (stage, _):
        write_csv(stage / "objects.csv", list(_record(0, Entry(False, 0, 0, *[0] * 7))), records)
        write_points(stage / "objects.geojson", records)
    console.say(f"{len(records)} objects{searched}: {arguments.out / 'objects.csv'}")
    return 0


def _lines(path: Path) -> Iterator[str]:
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    return filter(str.strip, data.decode("utf-8-sig", errors="replace").splitlines())


def _read(lines: Iterable[str]) -> tuple[dict[int, Dive], Counter[str]]:
    dives, refused = defaultdict[int, Dive](list), Counter[str]()
    for line in lines:
        try:
            header, content = decode(bytes.fromhex(re.sub("0[xX]|[,:]", " ", line)))
            dives[header.dive].append((header.counter, content))
        except ValueError as error:
            refused[str(error) if isinstance(error, PacketError) else "it is not hexadecimal"] += 1
    return dives, refused


def _in_order(packets: Dive) -> Dive:
    """The counter wraps, so the first is the one after the widest gap."""
    counters = sorted({counter for counter, _ in packets})
    _, first = max(
        ((now - before) % COUNTER_END, now) for before, now in zip(counters[-1:] + counters, counters, strict=False)
    )
    return sorted(packets, key=lambda packet: (packet[0] - first) % COUNTER_END)


def _record(dive: int, entry: Entry) -> Record:
    lat, lon, y, x = (nan, nan, entry.north, entry.east) if entry.is_local else (entry.north, entry.east, nan, nan)
    return {
        "id": entry.number,
        "score": number(1 / (1 + exp(-entry.log_odds)), 5),
        "lat": number(lat, 7),
        "lon": number(lon, 7),
        "position_error_m": number(entry.error, 2),
        "length_m": number(entry.length, 2),
        "width_m": number(entry.width, 2),
        "height_m": number(entry.height, 2),
        "height_is_least": entry.height_is_least,
        "x_m": number(x, 1),
        "y_m": number(y, 1),
        "dive": dive,
    }
