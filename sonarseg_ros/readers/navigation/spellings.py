"""Numbers, angles and times as survey software and spreadsheets write them. Each raises ValueError for the rest."""

import re
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from math import nan

from dateutil import parser

DAY = 86_400
_EXCEL_1970 = 25_569
_CLOCK = re.compile(r"(?P<date>.*?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?P<rest>.*)")
_NO_DATE = datetime(1900, 1, 1)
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
    days, hour = divmod(int(match["hour"]), 24)  # Some loggers count on past midnight.
    zone = re.sub(r"(?i)(UTC|GMT)\s*(?=[+-])", "", match["rest"])  # dateutil takes UTC+2 as POSIX does, for west.
    readings = _minute(f"{match['date']}{hour:02}:{match['minute']}{zone}")
    first, second, of_day = (reading + days * DAY + parse_number(match["second"] or "0") for reading in readings)
    return first, second, of_day


@lru_cache(maxsize=64)
def _minute(text: str) -> tuple[float, float, float]:
    """dateutil is slow, and rows share their minutes."""
    text = re.sub(r"^\d{5}\b", lambda serial: str(date(1970, 1, 1) + timedelta(int(serial[0]) - _EXCEL_1970)), text)
    try:
        readings = [
            parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=_zone)
            for day_first in (False, not re.match(r"\d{4}", text))
        ]
    except OverflowError:
        raise ValueError(text) from None
    if readings[0].date() == _NO_DATE.date():
        return nan, nan, (readings[0] - _NO_DATE.replace(tzinfo=timezone.utc)).total_seconds()
    return readings[0].timestamp(), readings[1].timestamp(), nan


def _zone(name: str | None, offset: int | None) -> timezone:
    """A name such as CST means several zones."""
    if name and offset is None:
        raise ValueError(name)
    return timezone(timedelta(seconds=offset or 0))
