"""Numbers, angles and times as survey software and spreadsheets write them. Each raises ValueError for the rest."""

import re
from datetime import datetime, timezone
from functools import lru_cache
from math import nan

from dateutil import parser

DAY = 86_400
_EXCEL_1970 = 25_569
_CLOCK = re.compile(
    r"(?P<date>.*?)[\sT,]*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[AP]M)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)
_ANGLE = re.compile(r"([NSEW+-]?)\s*((?:\d+(?:[.,]\d+)?[^\w.,+-]*){1,3})([NSEW]?)", re.IGNORECASE)


def _plain(text: str) -> str:
    return text.strip().lstrip("'").replace("\N{MINUS SIGN}", "-").replace("\N{MASCULINE ORDINAL INDICATOR}", " ")


def parse_number(text: str) -> float:
    """With a point or a comma for decimals, and thousands set apart or not."""
    text = re.sub(r"[\s']", "", _plain(text))
    marks = re.findall(r"[.,]", text)
    decimal = marks[-1] if marks and marks.count(marks[-1]) == 1 else ""
    return float(
        "".join("." if letter == decimal else letter for letter in text if letter == decimal or letter not in ".,")
    )


def parse_degrees(text: str) -> float:
    """Decimal, or degrees with minutes and seconds, signed or with a hemisphere."""
    text = _plain(text)
    if not (match := _ANGLE.fullmatch(text)):
        return float(text.replace(",", "."))
    parts = [float(part.replace(",", ".")) for part in re.findall(r"\d+(?:[.,]\d+)?", match[2])]
    if max(parts[1:], default=0) >= 60 or any(part % 1 for part in parts[:-1]):
        raise ValueError(text)
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if {match[1].upper(), match[3].upper()} & {"-", "S", "W"} else size


def parse_time(text: str) -> tuple[float, float, float]:
    """Seconds since 1970 by two readings, which differ where the text is ambiguous, then seconds since midnight.

    Those that the text cannot mean are NaN. A time without a zone is UTC.
    """
    text = _plain(text)
    if not (match := _CLOCK.fullmatch(text)):
        value = parse_number(text)
        while 1e11 < value < 1e20:  # Milliseconds, microseconds or nanoseconds.
            value /= 1000
        return (
            value,
            (value - _EXCEL_1970) * DAY if _EXCEL_1970 < value < 80_000 else nan,
            value if value < 2 * DAY else nan,
        )
    hour = int(match["hour"]) % 12 + 12 * (match["half"].upper() == "PM") if match["half"] else int(match["hour"])
    seconds = hour * 3600 + int(match["minute"]) * 60 + float((match["second"] or "0").replace(",", "."))
    if zone := match["zone"]:
        seconds -= int(zone) * 3600 + int(zone[0] + (match["zone_minutes"] or "0")) * 60
    if not match["date"]:
        return nan, nan, seconds
    month_first, day_first = _midnights(match["date"])
    return month_first + seconds, day_first + seconds, nan


@lru_cache(maxsize=64)
def _midnights(date: str) -> tuple[float, float]:
    if re.fullmatch(r"\d{5}", date):
        return ((int(date) - _EXCEL_1970) * DAY,) * 2
    year_first = bool(re.match(r"\d{4}", date))
    try:
        first, second = (
            parser.parse(date, default=datetime(1970, 1, 1), dayfirst=flag) for flag in (False, not year_first)
        )
    except OverflowError:
        raise ValueError(date) from None
    return first.replace(tzinfo=timezone.utc).timestamp(), second.replace(tzinfo=timezone.utc).timestamp()
