"""Contact lists as CSV and GeoJSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.tables import number, utc, write_csv

Record = dict[str, Any]


def record(contact: Contact, **others: Any) -> Record:
    """A contact as a row. Unknown is None."""
    return {
        "id": contact.id,
        "side": contact.side.value,
        "first_ping": contact.first_ping,
        "last_ping": contact.last_ping,
        "first_sample": contact.first_sample,
        "last_sample": contact.last_sample,
        "score": number(contact.score, 3),
        "time": number(contact.time, 3),
        "lat": number(contact.lat, 7),
        "lon": number(contact.lon, 7),
        "length_m": number(contact.length, 2),
        "width_m": number(contact.width, 2),
        "height_m": number(contact.height, 2),
        "kind": contact.kind,
        "terrain": contact.terrain,
        "time_utc": utc(contact.time),
        "ground_range_m": number(contact.ground_range, 2),
        "position_error_m": number(contact.variance**0.5, 2),
        "x_m": number(contact.position[0], 2),
        "y_m": number(contact.position[1], 2),
        "in_turn": int(contact.in_turn),
        "continues": int(contact.continues),
        "height_is_least": int(contact.height_is_least),
        "bearing_deg": number(contact.bearing, 0),
    } | others


COLUMNS = list(record(Contact(0, Side.PORT, 0, 0, 0, 0, 0, "")))


def write_table(path: Path, records: Sequence[Record]) -> None:
    write_csv(path, list(records[0]) if records else COLUMNS, records)


def write_contacts(folder: Path, records: Sequence[Record]) -> None:
    """`contacts.csv` with all of them, and `contacts.geojson` with those that have a position."""
    write_table(folder / "contacts.csv", records)
    write_points(folder / "contacts.geojson", records)


def write_points(path: Path, records: Sequence[Record]) -> None:
    features = [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": [row["lon"], row["lat"]]}, "properties": row}
        for row in records
        if row["lat"] is not None
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8", errors="replace")
