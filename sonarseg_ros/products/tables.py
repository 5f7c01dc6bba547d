"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from math import isfinite
from pathlib import Path
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def number(value: float, digits: int) -> float | None:
    """Rounded, or None if unknown."""
    return round(float(value), digits) if isfinite(value) else None


def utc(seconds: float) -> str:
    """ISO 8601, or empty for what cannot be a date, such as a simulator's seconds since it started."""
    if not 1e8 < seconds < 1e10:
        return ""
    return (datetime(1970, 1, 1) + timedelta(seconds=round(seconds, 3))).isoformat(timespec="milliseconds") + "Z"


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_as_text(row[column]) for column in columns] for row in rows)


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
