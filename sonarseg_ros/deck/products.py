"""The tables, mosaic and report of a line or of a whole survey."""

from collections.abc import Sequence
from math import ceil, sqrt
from pathlib import Path

from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.merging import merge_sightings
from sonarseg_ros.deck.terrain import class_strips
from sonarseg_ros.files.contacts import Record, record, write_contacts, write_table, write_unsearched
from sonarseg_ros.files.mosaic.geotiff import draw_mosaic
from sonarseg_ros.files.mosaic.plan import MosaicError, plan_mosaic
from sonarseg_ros.files.report.chart import Chart, make_chart
from sonarseg_ros.files.report.page import MOST_ROWS, Entry, Scroll, write_report
from sonarseg_ros.files.report.pictures import layers
from sonarseg_ros.files.results import Line, Sighting
from sonarseg_ros.files.waterfall import draw_waterfall, write_overlay

_MOST_LINKS = 10
_WATERFALL_PIXELS = 30e6
"""In one report, however many lines it shows."""


def write_line(folder: Path, line: Line, job: Job, lines_in_survey: int) -> Scroll:
    """Every sighting keeps its own row here, to go with the labels. Returns the waterfall for the survey's report."""
    groups = merge_sightings(line.sightings, job.merge_radius)
    group_of = {one.contact.id: group for group in groups for one in group}
    entries = []
    for one in line.sightings:
        others = (f"#{other.contact.id}" for other in group_of[one.contact.id][:_MOST_LINKS] if other is not one)
        entries.append(Entry(record(one.contact, same_as=" ".join(others), file=line.name), one.picture))
    if len(groups) < len(entries):
        write_table(folder / "objects.csv", [entry.record for entry in _merged(groups)])

    waterfall = draw_waterfall(line.pieces, class_strips(folder / "classes"))
    write_overlay(
        folder / "overlay.png", waterfall, line.pieces, ((one.contact, one.samples) for one in line.sightings)
    )
    pictures = waterfall.level, waterfall.labels, waterfall.classes
    scroll = Scroll(line, waterfall.frame, layers(*pictures))
    _write_all(folder, line.name, entries, [scroll], line.warnings, job, is_survey=False)
    step = ceil(sqrt(waterfall.level.size * lines_in_survey / _WATERFALL_PIXELS))
    return scroll if step == 1 else scroll._replace(layers=layers(*pictures, step))


def write_survey(folder: Path, scrolls: Sequence[Scroll], failures: Sequence[str], job: Job, threads: int) -> list[str]:
    """An object has one row, and its sightings a table of their own. Returns warnings that no single line had."""
    groups = merge_sightings((one for scroll in scrolls for one in scroll.line.sightings), job.merge_radius)
    sightings = [
        record(one.contact, file=one.line, object=number) for number, group in enumerate(groups, 1) for one in group
    ]
    write_table(folder / "sightings.csv", sightings)
    warnings = [*failures, *(f"{scroll.line.name}: {text}" for scroll in scrolls for text in scroll.line.warnings)]
    known = len(warnings)
    _write_all(folder, "Survey", _merged(groups), scrolls, warnings, job, is_survey=True, threads=threads)
    return warnings[known:]


def _merged(groups: Sequence[Sequence[Sighting]]) -> list[Entry]:
    """Each object as its best sighting saw it."""
    entries = []
    for number, group in enumerate(groups, 1):
        best = max(group, key=lambda one: one.contact.score)
        seen_in = "; ".join(f"{one.line} #{one.contact.id}" for one in group)
        row = record(best.contact, id=number, file=best.line, sightings=len(group), seen_in=seen_in)
        entries.append(Entry(row, best.picture))
    return entries


def _write_all(
    folder: Path,
    title: str,
    entries: Sequence[Entry],
    scrolls: Sequence[Scroll],
    warnings: list[str],
    job: Job,
    is_survey: bool,
    threads: int = 1,
) -> None:
    lines = [scroll.line for scroll in scrolls]
    write_contacts(folder, [entry.record for entry in entries])
    write_unsearched(folder, lines)
    shown = sorted((entry.record for entry in entries), key=lambda row: -row["score"])[:MOST_ROWS]
    chart = _map(folder, lines, shown, warnings, job, is_survey, threads)
    write_report(
        folder / "report.html",
        title=title,
        entries=entries,
        scrolls=scrolls,
        chart=chart,
        warnings=warnings,
        settings=job.settings,
        is_survey=is_survey,
    )


def _map(
    folder: Path,
    lines: Sequence[Line],
    records: Sequence[Record],
    warnings: list[str],
    job: Job,
    is_survey: bool,
    threads: int,
) -> Chart | None:
    try:
        plan = plan_mosaic([piece for line in lines for piece in line.pieces], job.pixel, warnings.append)
    except MosaicError as error:
        warnings.append(str(error))
        lines[0].is_complete = False
        return None
    # Lines that are not tied to the Earth need not share a frame.
    if not plan or (is_survey and not plan.epsg):
        return None
    return make_chart(draw_mosaic(plan, folder / "mosaic.tif", threads), records)
