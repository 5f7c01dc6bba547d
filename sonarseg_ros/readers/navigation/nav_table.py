"""The rows of a navigation CSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from math import degrees, nan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sonarseg_ros.readers.navigation.spellings import parse_degrees, parse_number, parse_time

_WORDS = {
    "date": {"date", "day"},
    "time": {"time", "timestamp", "datetime", "stamp", "utc", "epoch", "t", "seconds"},
    "lat": {"lat", "latitude"},
    "lon": {"lon", "long", "lng", "longitude"},
    "easting": {"easting", "east", "x"},
    "northing": {"northing", "north", "y"},
    "heading": {"heading", "hdg", "gyro"},
}
_NOT_THE_VALUE = {
    *("error", "err", "std", "sd", "sigma", "accuracy", "velocity", "vel", "speed", "rate"),
    *("zone", "offset", "magnetic", "mag", "hemisphere", "dir", "ref"),
}
_BLANKS = {"", "-", "--", "nan", "na", "n/a", "#n/a", "#div/0!", "#value!", "null", "none"}
_NO_VALUE = re.compile(r"-9{3,}(?:[.,]\d*)?")
_RADIANS = re.compile(r"(?<![a-z])rad(?:s|ians?)?(?![a-z])", re.IGNORECASE)
_HEMISPHERE = re.compile(r"(?:[(\[°]|deg\w* )(s|w|south|west)[)\]]?\s*$", re.IGNORECASE)
_TITLE_LINES = 200


class NavTableError(ValueError):
    """A navigation file that cannot be used."""


class NavTable(NamedTuple):
    times: np.ndarray
    """Rows x the readings of `parse_time`."""
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    projected: bool


def read_nav_table(path: Path) -> NavTable:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            skipped, delimiter, header = _find_header(list(islice(file, _TITLE_LINES)))
            columns = _columns(header)
            file.seek(0)
            lines = _split(islice(file, skipped + 1, None), delimiter)
            rows = (_row(cells, header, columns, number) for number, cells in enumerate(lines, skipped + 2))
            values = np.fromiter((value for row in rows for value in row), float).reshape(-1, 6)
    except (NavTableError, csv.Error) as error:
        raise NavTableError(f"--nav {path}: {error}") from None
    return NavTable(values[:, :3], values[:, 3], values[:, 4], values[:, 5], "lat" not in columns)


def _split(lines: Any, delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _candidates(header: list[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        words = set(_words(name))
        # "Date/Time" is a time, but "Date (UTC)" is a date, and "Heading (deg from north)" a heading.
        ranked = ("time",) if "time" in words else ("heading", "lat", "lon", "date", "time", "easting", "northing")
        if not words & _NOT_THE_VALUE and (role := next((role for role in ranked if words & _WORDS[role]), None)):
            found.setdefault(role, []).append(index)
    return found


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines):
        for delimiter in ",;\t| ":
            header = next(_split([line.lstrip("#% ").replace("\0", "?")], delimiter), [])
            roles = _candidates(header).keys()
            if roles & {"time", "date"} and (roles >= {"lat", "lon"} or roles >= {"easting", "northing"}):
                return number, delimiter, header
    raise NavTableError("no line names the columns time, lat and lon (or time, easting and northing), in UTF-8 text")


def _columns(header: list[str]) -> dict[str, int]:
    found = _candidates(header)
    unused = ("easting", "northing") if found.keys() >= {"lat", "lon"} else ("lat", "lon")
    columns = {}
    for role, indices in found.items():
        if role not in unused:
            plain = [index for index in indices if _words(header[index]) == [role]] or indices
            if role in ("time", "date"):
                plain = [max([*plain, *indices], key=lambda index: _trust(header[index]))]
            if len(plain) > 1:
                names = ", ".join(header[index] for index in plain)
                raise NavTableError(f"several columns could be {role}: {names}; name the right one just {role}")
            columns[role] = plain[0]
    return columns


def _trust(time_name: str) -> int:
    """Pings are stamped in UTC, and a ROS message's own stamp is in its header."""
    words = set(_words(time_name))
    return bool(words & {"utc", "header"}) - bool(words & {"local", "gps"})


def _is_blank(text: str) -> bool:
    return text.lower() in _BLANKS or bool(_NO_VALUE.fullmatch(text))


def _angle(role: str, name: str, text: str, next_cell: str) -> float:
    """The column's name may give the unit or the hemisphere, and so may the next cell, as in NMEA."""
    angle = degrees(parse_degrees(text)) if _RADIANS.search(name) else parse_degrees(text)
    named = _HEMISPHERE.search(name)
    hemisphere = (named[1][0] if named else next_cell.strip()).upper()
    return -abs(angle) if (role, hemisphere) in (("lat", "S"), ("lon", "W")) else angle


def _row(cells: list[str], header: list[str], columns: dict[str, int], line: int) -> tuple[float, ...]:
    """Empty for a line with no fix: a blank, a comment, a repeated header or a total."""
    texts = {role: cells[index].strip() if index < len(cells) else "" for role, index in columns.items()}
    x, y = ("lon", "lat") if "lat" in columns else ("easting", "northing")
    date, time = texts.get("date", ""), texts.get("time", "")
    time = re.sub(r"^(\d\d)(\d\d)(\d\d(?:\.\d+)?)$", r"\1:\2:\3", time) if date else time
    texts["time"] = f"{date} {time}".strip() if not time or re.match(r"\d\d?:", time) else time
    if _is_blank(texts[x]) or _is_blank(texts[y]) or not re.search(r"\d", texts["time"]):
        return ()
    if cells[0].startswith(("#", "%")):
        return ()
    if any(cell.strip() for cell in cells[len(header) :]):
        raise NavTableError(f"line {line} has {len(cells)} values, but there are {len(header)} columns")

    def value(role: str) -> Any:
        try:
            if role in ("lat", "lon", "heading"):
                index = columns[role]
                return _angle(role, header[index], texts[role], "".join(cells[index + 1 : index + 2]))
            return (parse_time if role == "time" else parse_number)(texts[role])
        except ValueError:
            raise NavTableError(f"line {line}: {texts[role]!r} is no {role}") from None

    heading = nan if _is_blank(texts.get("heading", "")) else value("heading")
    east, north = value(x), value(y)
    if x == "lon" and (abs(east) > 360 or abs(north) > 90):
        raise NavTableError(f"line {line}: {texts[y]!r}, {texts[x]!r} is no latitude and longitude in degrees")
    return *value("time"), east, north, heading
