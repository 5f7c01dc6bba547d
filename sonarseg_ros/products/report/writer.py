"""Fills the report's template. Jinja escapes every value, so names stay text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined
from xstatic.pkg import leaflet

from sonarseg_ros import __version__
from sonarseg_ros.cnn.colours import CLASS_COLOURS, TERRAIN_MEANINGS
from sonarseg_ros.core.drawing import LABEL_COLOURS
from sonarseg_ros.core.types import Label
from sonarseg_ros.products.contacts import Record
from sonarseg_ros.products.merging import Merged
from sonarseg_ros.products.report.chart import SEARCHED_COLOURS
from sonarseg_ros.products.report.content import content
from sonarseg_ros.products.report.settings import Setting
from sonarseg_ros.products.results import LineResults

_MOST_GAPS = 1000
"""In the table. The map and unsearched.csv have them all."""


@dataclass
class Report:
    title: str
    objects: Sequence[Merged]
    lines: Sequence[LineResults]
    area: float
    unsearched: Sequence[Record]
    warnings: Sequence[str]
    settings: Sequence[Setting]
    review: Mapping[str, Any] | None


@cache
def templates() -> Environment:
    loader = ChoiceLoader([PackageLoader(__package__, "page"), FileSystemLoader(leaflet.BASE_DIR)])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["verbatim"] = lambda name: loader.get_source(environment, name)[0]
    return environment


def write_report(path: Path, report: Report) -> None:
    class_names = report.lines[0].class_names
    meanings = TERRAIN_MEANINGS if class_names == tuple(TERRAIN_MEANINGS) else {}
    _write(
        path,
        "report.html",
        report=report,
        content=content(report.objects, report.lines) | {"review": report.review, "meanings": meanings},
        version=__version__,
        most_gaps=_MOST_GAPS,
        legend=[(Label(label).name.lower().replace("_", " "), colour) for label, colour in LABEL_COLOURS.items()],
        searched_legend=[("searched once", SEARCHED_COLOURS[1]), ("more often", SEARCHED_COLOURS[2])],
        class_legend=[
            (f"{name} ({meanings[name]})" if meanings else name, colour)
            for name, colour in zip(class_names[1:], CLASS_COLOURS.values(), strict=False)
        ],
    )


def write_pointer(path: Path, line: LineResults) -> None:
    """A line of a survey is shown by the survey's page, so that both have the same ids and one review."""
    _write(path, "pointer.html", name=line.name, target=f"../../report.html#line={quote(line.name, errors='replace')}")


def _write(path: Path, template: str, **values: Any) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(templates().get_template(template).generate(**values))
