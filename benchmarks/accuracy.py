"""Measure every table of docs/accuracy.md, and rewrite it there. SONARSEG_DATA must name the real data."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import cv2

from benchmarks import baselines, coverage, detection, objects, positions, real, steadiness, yardstick
from benchmarks.methods import ALONE, RGLT_I, RGLT_II, ablations, held_out, segmenter
from benchmarks.paper_tables import effigy_crops, filter_figures, segmentation_figures, simulated_crops
from benchmarks.scoring import Score, total
from benchmarks.simulated import CONDITIONS, SONARS, scenarios, score_survey, with_and_without_altimeter
from sonarseg_ros.core.config import Config
from sonarseg_ros.simulation.survey import simulate

PAGE = Path(__file__).parents[1] / "docs/accuracy.md"
FIRST_SEED = 2_000_000
"""Beyond the seeds that benchmarks.simulated draws and those of the tests, so that nothing is tuned on these."""

Rows = Iterator[list[str]]
DEFAULT = segmenter(Config())
PIPELINES = {"RGLT I": segmenter(RGLT_I), "RGLT II": segmenter(RGLT_II)}


def _seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


@cache
def _real(name: str, segment: real.Segmenter) -> dict[str, float]:
    return real.SCORERS[name](segment, real.data_folder())


def real_table() -> Rows:
    data, methods = real.data_folder(), {"**Default**": DEFAULT, "RGLT alone": segmenter(ALONE)} | PIPELINES
    methods["As published"] = yardstick.detect
    terrain = partial(real.terrain, part=detection.TEST_HALF)
    scorers = terrain, real.scotsman, real.noise, steadiness.river
    columns = [{k: v for scorer in scorers for k, v in scorer(segment, data).items()} for segment in methods.values()]
    yield ["", *methods]
    for title, figure, digits in (
        ("Terrain: water IoU", "water_iou", 3),
        ("Terrain: shadow IoU", "shadow_iou", 3),
        ("Scotsman: the wreck is the top contact", "wreck_is_top", None),
        ("Scotsman: solid shadow labelled", "wreck_shadow", 2),
        ("Scotsman: small objects found, of 7", "small_objects", 0),
        ("Scotsman: contacts on bare seabed", "bare_contacts", 0),
        ("Noise only: contacts", "contacts", 0),
        ("River: plain bed marked", "plain_marked", 3),
        ("River: contacts on it", "plain_contacts", 0),
        ("River: boulder slope marked, least of three stretches", "least_slope", 2),
        ("River: the same, most", "most_slope", 2),
        ("River: unlit ground labelled shadow", "unlit_shadow", 2),
    ):
        values = (column[figure] for column in columns)
        yield [title, *(("yes" if value else "no") if digits is None else f"{value:.{digits}f}" for value in values)]


def steadiness_table() -> Rows:
    yield ["", *steadiness.CHANGES]
    for name in steadiness.RECORDINGS:
        figures = (steadiness.agreement(DEFAULT, real.data_folder(), name, change) for change in steadiness.CHANGES)
        yield [f"`{name}`", *(f"{one['highlight']:.2f}; {one['shadow']:.2f}" for one in figures)]


def _cells(figures: dict[str, float], **formats: str) -> list[str]:
    return [format(figures[key], spec) for key, spec in formats.items()]


def _survey_row(title: str, score: Score) -> list[str]:
    figures = score.figures()
    return [
        title,
        *_cells(figures, objects="d", recall=".3f", false_contacts="d", false_share=".3f", miou=".3f"),
        *_cells(figures, position_error=".2f", height_error=".1%"),
    ]


def simulated_table() -> Rows:
    yield ["", "Objects", "Recall", "False contacts", "False share", "mIoU", "Position error, m", "Height error"]
    for condition in CONDITIONS:
        pairs = {width: with_and_without_altimeter(scenarios(_seeds(6), condition, [width])) for width in SONARS}
        yield _survey_row(f"**{condition.capitalize()}**", total(aided for aided, _ in pairs.values()))
        yield _survey_row("without an altimeter", total(unaided for _, unaided in pairs.values()))
        if condition == "calm":
            yield from (_survey_row(f"{width} samples only", aided) for width, (aided, _) in pairs.items())


def stages_table(models: Sequence[Path]) -> Rows:
    surveys = [simulate(scenario) for scenario in scenarios(_seeds(2), "worst", [1000, 7000])]
    yield [
        *("", "Effigy: found", "other contacts", "highlight IoU", "Seafloor: no contact"),
        *("Simulated: recall", "false contacts", "mIoU"),
    ]
    for title, config in ({"": Config()} | ablations()).items():
        segment, score = (
            held_out(config, models, real.data_folder()),
            total(score_survey(survey, config) for survey in surveys),
        )
        yield [
            f"`{title}`" if title else "**Default**",
            *_cells(_real("effigy", segment), found=".3f", other_contacts=".2f", highlight_iou=".3f"),
            *_cells(_real("seafloor", segment), quiet_crops=".3f"),
            *_cells(score.figures(), recall=".3f", false_contacts="d", miou=".3f"),
        ]


def segmentation_table(models: Sequence[Path]) -> Rows:
    published = {"Fuzzy C-means": "62.23%", "Active contour": "86.70%", "RGLT I": "95.76%", "RGLT II": "95.90%"}
    others = {
        "All seabed": baselines.all_seabed,
        "Fuzzy C-means": baselines.fuzzy_c_means,
        "Active contour": baselines.active_contour,
    }
    crops = list(simulated_crops(_seeds(4)))
    yield ["", "Published", "Accuracy", "mIoU", "Highlight IoU", "Shadow IoU", "Time, ms", "Effigy: highlight IoU"]
    for method, segment in (
        others | PIPELINES | {"**Default**": held_out(Config(), models, real.data_folder())}
    ).items():
        figures = segmentation_figures(segment, crops)
        yield [
            method,
            published.get(method, ""),
            *_cells(figures, accuracy=".2%", miou=".3f", highlight_iou=".3f", shadow_iou=".3f", milliseconds=".1f"),
            *_cells(_real("effigy", segment), highlight_iou=".3f"),
        ]


def filters_table() -> Rows:
    published = {
        "None": ("110.97", "1.09"),
        "Mean": ("87.53", "1.08"),
        "Median": ("83.84", "0.99"),
        "Gaussian": ("84.54", "1.08"),
        "Lee": ("113.17", "1.07"),
        "STDF": ("126.42", "1.36"),
    }
    sets = list(effigy_crops(real.data_folder())), list(simulated_crops(_seeds(4)))
    yield ["Filter", "Published: SNR", "contrast", "Effigy: SNR", "contrast", "Simulated: SNR", "contrast"]
    for name, apply in baselines.FILTERS.items():
        measured = [filter_figures(apply, crops) for crops in sets]
        yield [name, *published[name], *(f"{figures[key]:.2f}" for figures in measured for key in ("snr", "contrast"))]


def speckle_table() -> Rows:
    yield ["Deviation over mean", "Highlight", "Seabed"]
    yield ["Published", "0.83 to 1.09", "0.55 to 0.58"]
    figures = filter_figures(baselines.FILTERS["None"], list(effigy_crops(real.data_folder())))
    yield ["Effigy", f"{figures['highlight_rdm']:.2f}", f"{figures['seabed_rdm']:.2f}"]


TABLES: dict[str, Callable[[], Rows]] = {
    "real": real_table,
    "steadiness": steadiness_table,
    "simulated": simulated_table,
    "coverage": lambda: coverage.coverage_table(_seeds(8)),
    "positions": lambda: positions.positions_table(_seeds(100)),
    "objects": lambda: objects.objects_table(_seeds(12)),
    "filters": filters_table,
    "speckle": speckle_table,
}
HELD_OUT_TABLES: dict[str, Callable[[Sequence[Path]], Rows]] = {
    "detection": detection.detection_table,
    "scores": detection.scores_table,
    "stages": stages_table,
    "segmentation": segmentation_table,
}


def markdown(rows: Iterable[list[str]]) -> str:
    header, *body = rows
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def with_table(page: str, name: str, table: str) -> str:
    """The page with this table in place of the one that follows `<!-- table: NAME -->`."""
    page, found = re.subn(rf"(<!-- table: {name} -->\n)\n?(\|.*\n)*\n?", rf"\1\n{table}\n", page)
    if found != 1:
        raise ValueError(f"the page must have one line <!-- table: {name} -->, and has {found}")
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tables", nargs="+", choices=[*TABLES, *HELD_OUT_TABLES], help="default: all that can be made"
    )
    parser.add_argument("--held-out", nargs=2, type=Path, metavar="FILE", help="detectors without fold 0 and fold 1")
    arguments = parser.parse_args()
    models, tables = tuple(arguments.held_out or ()), dict(TABLES)
    tables |= {name: partial(make, models) for name, make in HELD_OUT_TABLES.items() if models}
    if missing := set(arguments.tables or ()) - set(tables):
        parser.error(f"--held-out is needed for {', '.join(missing)}")
    cv2.setNumThreads(1)
    for name in arguments.tables or tables:
        table = markdown(tables[name]())
        if name == "detection":
            detection.plot(models)
        print(table, flush=True)
        PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8"), name, table), encoding="utf-8")


if __name__ == "__main__":
    main()
