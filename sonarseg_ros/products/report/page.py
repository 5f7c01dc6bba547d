"""Fills the report's template. Jinja escapes every value, so names stay text."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sonarseg_ros import __version__
from sonarseg_ros.cnn.colours import CLASS_COLOURS
from sonarseg_ros.core.drawing import LABEL_COLOURS
from sonarseg_ros.core.types import Label
from sonarseg_ros.products.contacts import Record
from sonarseg_ros.products.report.chart import Chart
from sonarseg_ros.products.report.pictures import Layers, data_url
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.products.waterfall import Frame

MOST_ROWS = 1000
"""Of any table. Browsers choke on many more, and the CSV files have them all."""


class Entry(NamedTuple):
    record: Record
    picture: bytes


class Scroll(NamedTuple):
    """A line's waterfall."""

    line: LineResults
    frame: Frame
    layers: Layers


@cache
def load_template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["jpeg_url"] = lambda data: data_url("jpeg", data)
    return environment.get_template("report.html")


def write_report(
    path: Path,
    *,
    title: str,
    entries: Sequence[Entry],
    scrolls: Sequence[Scroll],
    chart: Chart | None,
    area: float,
    unsearched: Sequence[Record],
    warnings: Sequence[str],
    settings: Mapping[str, object],
    is_survey: bool,
) -> None:
    lines = [scroll.line for scroll in scrolls]
    legend = [(Label(label).name.lower().replace("_", " "), colour) for label, colour in LABEL_COLOURS.items()]
    page = load_template().generate(
        title=title,
        version=__version__,
        most_rows=MOST_ROWS,
        entries=sorted(entries, key=lambda entry: -entry.record["score"]),
        scrolls=scrolls,
        lines=lines,
        area=area,
        unsearched=unsearched,
        chart=chart,
        warnings=warnings,
        settings=settings,
        is_survey=is_survey,
        legend=legend,
        class_legend=list(zip(lines[0].class_names[1:], CLASS_COLOURS.values(), strict=False)),
    )
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)
