"""The tables, mosaic and report of a line or of a whole survey."""

from collections.abc import Sequence
from pathlib import Path

from sonarseg_ros.deck.job import Job
from sonarseg_ros.products.contacts import Record, record, write_contacts, write_table
from sonarseg_ros.products.coverage_map import Coverage, gather_coverage, write_coverage
from sonarseg_ros.products.merging import merge_sightings
from sonarseg_ros.products.mosaic.geotiff import draw_mosaic
from sonarseg_ros.products.mosaic.plan import MosaicError, Plan, plan_mosaic
from sonarseg_ros.products.report.chart import Chart, chart_of_mosaic
from sonarseg_ros.products.report.writer import Report, write_pointer, write_report
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.products.unsearched import failure_row, gap_rows, write_unsearched
from sonarseg_ros.products.waterfall import write_overlay

_MOST_LINKS = 10


def write_line(folder: Path, line: LineResults, job: Job) -> None:
    """Every sighting keeps its own row here, to go with the labels, and an object has the id of its first."""
    plan, coverage = _ground([line], line.warnings, job, is_survey=False)
    merged = merge_sightings(line.sightings, job.merge_radius, coverage.passes_at)
    objects = [one.numbered(one.sightings[0].contact.id) for one in merged]
    write_table(folder / "objects.csv", [one.record() for one in objects])
    group_of = {one.contact.id: group.sightings for group in objects for one in group.sightings}
    records = []
    for one in line.sightings:
        others = (f"#{other.contact.id}" for other in group_of[one.contact.id][:_MOST_LINKS] if other is not one)
        records.append(record(one.contact, same_as=" ".join(others), file=line.name))
    write_contacts(folder, records)
    write_overlay(folder / "overlay.png", line.pieces, ((one.contact, one.samples) for one in line.sightings))

    unsearched = gap_rows(line.name, line.gaps)
    line.area, line.chart = coverage.area, _write_ground(folder, plan, coverage, unsearched)
    if line.folder:
        write_pointer(folder / "report.html", line)
    else:
        report = Report(line.name, objects, [line], line.area, unsearched, line.warnings, job.settings, job.review)
        write_report(folder / "report.html", report)


def write_survey(
    folder: Path, lines: Sequence[LineResults], failures: dict[str, str], job: Job, threads: int
) -> tuple[float, list[str]]:
    """An object has one row, and its sightings a table of their own.

    Returns the area searched, and the warnings that no single line had.
    """
    warnings = [f"{name} gave nothing, and its ground was not searched: {why}" for name, why in failures.items()]
    warnings += [f"{line.name}: {text}" for line in lines for text in line.warnings]
    known = len(warnings)
    plan, coverage = _ground(lines, warnings, job, is_survey=True)
    # Lines that are not tied to the Earth need not share a frame.
    passes_at = coverage.passes_at if coverage.epsg else lambda _: 0
    objects = merge_sightings((one for line in lines for one in line.sightings), job.merge_radius, passes_at)
    sightings = [(merged.object.number, one) for merged in objects for one in merged.sightings]
    write_table(folder / "sightings.csv", [record(one.contact, file=one.line, object=of) for of, one in sightings])
    write_table(folder / "objects.csv", records := [merged.record() for merged in objects])
    write_contacts(folder, records)

    unsearched = [failure_row(*failure) for failure in failures.items()]
    unsearched += [row for line in lines for row in gap_rows(line.name, line.gaps)]
    chart = _write_ground(folder, plan, coverage, unsearched, threads)
    charted = {patch.piece.path for patch in plan.patches} if plan else set()
    for line in lines:  # One that is not on the survey's map keeps its own.
        line.chart = chart if line.pieces[0].path in charted else line.chart
    report = Report("Survey", objects, lines, coverage.area, unsearched, warnings, job.settings, job.review)
    write_report(folder / "report.html", report)
    return coverage.area, warnings[known:]


def _write_ground(
    folder: Path, plan: Plan | None, coverage: Coverage, unsearched: Sequence[Record], threads: int = 1
) -> Chart | None:
    write_unsearched(folder, unsearched)
    write_coverage(folder / "coverage.tif", coverage, plan)
    return chart_of_mosaic(draw_mosaic(plan, folder / "mosaic.tif", threads), coverage) if plan else None


def _ground(
    lines: Sequence[LineResults], warnings: list[str], job: Job, is_survey: bool
) -> tuple[Plan | None, Coverage]:
    plan = _plan(lines, warnings, job, is_survey)
    return plan, gather_coverage([swath for line in lines for swath in line.swaths], plan)


def _plan(lines: Sequence[LineResults], warnings: list[str], job: Job, is_survey: bool) -> Plan | None:
    try:
        plan = plan_mosaic([piece for line in lines for piece in line.pieces], job.pixel, warnings.append)
    except MosaicError as error:
        warnings.append(str(error))
        lines[0].is_complete = False
        return None
    # Lines that are not tied to the Earth need not share a frame.
    return None if plan and is_survey and not plan.epsg else plan
