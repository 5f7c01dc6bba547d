"""The tables, mosaic and report of a line or of a whole survey."""

from collections.abc import Sequence
from math import ceil, sqrt
from pathlib import Path

from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.merging import merge_sightings
from sonarseg_ros.products.contacts import record, write_contacts, write_table
from sonarseg_ros.products.coverage_map import Coverage, gather_coverage, write_coverage
from sonarseg_ros.products.mosaic.geotiff import draw_mosaic
from sonarseg_ros.products.mosaic.plan import MosaicError, Plan, plan_mosaic
from sonarseg_ros.products.report.chart import make_chart
from sonarseg_ros.products.report.page import MOST_ROWS, Entry, Scroll, write_report
from sonarseg_ros.products.report.pictures import layers
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.products.strips import read_strips
from sonarseg_ros.products.unsearched import failure_row, gap_rows, write_unsearched
from sonarseg_ros.products.waterfall import draw_waterfall, write_overlay

_MOST_LINKS = 10
_WATERFALL_PIXELS = 30e6
"""In one report, however many lines it shows."""


def write_line(folder: Path, line: LineResults, job: Job, lines_in_survey: int) -> Scroll:
    """Every sighting keeps its own row here, to go with the labels. Returns the waterfall for the survey's report."""
    plan, coverage = _ground([line], line.warnings, job, is_survey=False)
    objects = merge_sightings(line.sightings, job.merge_radius, coverage.passes_at)
    write_table(folder / "objects.csv", [merged.record() for merged in objects])
    group_of = {one.contact.id: merged.sightings for merged in objects for one in merged.sightings}
    entries = []
    for one in line.sightings:
        others = (f"#{other.contact.id}" for other in group_of[one.contact.id][:_MOST_LINKS] if other is not one)
        entries.append(Entry(record(one.contact, same_as=" ".join(others), file=line.name), one.picture))

    waterfall = draw_waterfall(line.pieces, read_strips(folder / "classes"))
    write_overlay(
        folder / "overlay.png", waterfall, line.pieces, ((one.contact, one.samples) for one in line.sightings)
    )
    pictures = waterfall.level, waterfall.labels, waterfall.classes
    scroll = Scroll(line, waterfall.frame, layers(*pictures))
    line.area = coverage.area
    _write_all(folder, line.name, entries, [scroll], line.warnings, job, plan, coverage, None)
    step = ceil(sqrt(waterfall.level.size * lines_in_survey / _WATERFALL_PIXELS))
    return scroll if step == 1 else scroll._replace(layers=layers(*pictures, step))


def write_survey(
    folder: Path, scrolls: Sequence[Scroll], failures: dict[str, str], job: Job, threads: int
) -> tuple[float, list[str]]:
    """An object has one row, and its sightings a table of their own.

    Returns the area searched, and the warnings that no single line had.
    """
    warnings = [f"{name} gave nothing, and its ground was not searched: {why}" for name, why in failures.items()]
    warnings += [f"{scroll.line.name}: {text}" for scroll in scrolls for text in scroll.line.warnings]
    known = len(warnings)
    lines = [scroll.line for scroll in scrolls]
    plan, coverage = _ground(lines, warnings, job, is_survey=True)
    # Lines that are not tied to the Earth need not share a frame.
    passes_at = coverage.passes_at if coverage.epsg else lambda _: 0
    objects = merge_sightings((one for line in lines for one in line.sightings), job.merge_radius, passes_at)
    sightings = [(merged.object.number, one) for merged in objects for one in merged.sightings]
    write_table(folder / "sightings.csv", [record(one.contact, file=one.line, object=of) for of, one in sightings])
    entries = [Entry(merged.record(), merged.best.picture) for merged in objects]
    write_table(folder / "objects.csv", [entry.record for entry in entries])
    _write_all(folder, "Survey", entries, scrolls, warnings, job, plan, coverage, failures, threads)
    return coverage.area, warnings[known:]


def _write_all(
    folder: Path,
    title: str,
    entries: Sequence[Entry],
    scrolls: Sequence[Scroll],
    warnings: list[str],
    job: Job,
    plan: Plan | None,
    coverage: Coverage,
    failures: dict[str, str] | None,
    threads: int = 1,
) -> None:
    """`failures` is None for a single line."""
    lines, is_survey = [scroll.line for scroll in scrolls], failures is not None
    write_contacts(folder, [entry.record for entry in entries])
    unsearched = [failure_row(*failure) for failure in (failures or {}).items()]
    unsearched += [row for line in lines for row in gap_rows(line.name, line.gaps)]
    write_unsearched(folder, unsearched)
    write_coverage(folder / "coverage.tif", coverage, plan)
    shown = sorted((entry.record for entry in entries), key=lambda row: -row["score"])[:MOST_ROWS]
    write_report(
        folder / "report.html",
        title=title,
        entries=entries,
        scrolls=scrolls,
        chart=make_chart(draw_mosaic(plan, folder / "mosaic.tif", threads), shown) if plan else None,
        area=coverage.area,
        unsearched=unsearched,
        warnings=warnings,
        settings=job.settings,
        is_survey=is_survey,
    )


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
