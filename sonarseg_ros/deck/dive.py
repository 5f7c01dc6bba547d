"""The objects, coverage and report of the vehicle's logs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sonarseg_ros.products.contacts import Record, write_table
from sonarseg_ros.products.coverage_map import gather_coverage, write_coverage
from sonarseg_ros.products.log.records import ContactLog
from sonarseg_ros.products.merging import merge_sightings
from sonarseg_ros.products.report.chart import chart_of_coverage
from sonarseg_ros.products.report.content import spot_of
from sonarseg_ros.products.report.settings import listed_settings
from sonarseg_ros.products.report.writer import Report, write_report
from sonarseg_ros.products.results import LineResults


def write_dive(
    folder: Path,
    logs: Sequence[ContactLog],
    lines: Sequence[LineResults],
    unsearched: Sequence[Record],
    warnings: Sequence[str],
    review: Mapping[str, Any] | None,
) -> float:
    """Returns the area searched."""
    write_coverage(folder / "coverage.tif", coverage := gather_coverage([one for log in logs for one in log.swaths]))
    sightings = [one for line in lines for one in line.sightings]
    objects = merge_sightings(sightings, None, coverage.passes_at)
    write_table(folder / "objects.csv", [merged.record() for merged in objects])

    spots = [spot for line in lines for gap in line.gaps for spot in (gap.start_place, gap.end_place)]
    chart = chart_of_coverage(coverage, [*spots, *(spot_of(one.contact) for one in sightings)])
    for line in lines:
        line.chart = chart
    settings = list(listed_settings([run for log in logs for run in (log.settings, log.settings | log.changes)]))
    title = lines[0].name if len(lines) == 1 else "The vehicle's logs"
    report = Report(title, objects, lines, coverage.area, unsearched, warnings, settings, review)
    write_report(folder / "report.html", report)
    return coverage.area
