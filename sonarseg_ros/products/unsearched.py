"""The stretches that were not searched, as rows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sonarseg_ros.products.tables import number, utc, write_csv
from sonarseg_ros.survey.records import Gap

Row = dict[str, Any]


def cause_of(gap: Gap) -> str:
    seconds = gap.end - gap.start
    return f"no pings for {seconds:.1f} s" if gap.reason == "silence" and seconds > 0 else gap.reason


def gap_row(file: str, gap: Gap) -> Row:
    seconds, (x, y, lat, lon), (_, _, end_lat, end_lon) = gap.end - gap.start, gap.start_place, gap.end_place
    return {
        "file": file,
        "side": gap.side.value if gap.side else "both",
        "first_ping": gap.first_ping,
        "pings": gap.last_ping + 1 - gap.first_ping or gap.missed or None,
        "time": number(gap.start, 3),
        "time_utc": utc(gap.start),
        "cause": cause_of(gap),
        "end_time": number(gap.end, 3),
        "end_time_utc": utc(gap.end),
        "duration_s": number(seconds, 2),
        "length_m": number(gap.length, 1),
        "lat": number(lat, 7),
        "lon": number(lon, 7),
        "end_lat": number(end_lat, 7),
        "end_lon": number(end_lon, 7),
        "x_m": number(x, 2),
        "y_m": number(y, 2),
        "share_searched": number(gap.share, 2),
    }


def gap_rows(file: str, gaps: Iterable[Gap]) -> list[Row]:
    return [gap_row(file, gap) for gap in sorted(gaps, key=lambda gap: gap.first_ping)]


def failure_row(file: str, why: object) -> Row:
    return gap_row(file, Gap(None, 0, -1, float("nan"), float("nan"), f"the input gave nothing: {why}"))


def write_unsearched(folder: Path, rows: Sequence[Row]) -> None:
    write_csv(folder / "unsearched.csv", list(failure_row("", "")), rows)
