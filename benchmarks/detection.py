"""The detector's tables and plot for docs/accuracy.md, each frame scored by a network that did not learn from it."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from benchmarks import marked, real, yardstick
from benchmarks.methods import ALONE, held_out
from sonarseg_ros.core.config import Config
from sonarseg_ros.training.detector.sources import folds

PLOT = Path(__file__).parents[1] / "docs/detection.png"
TUNING_HALF, TEST_HALF = slice(0, None, 2), slice(1, None, 2)
Rows = Iterator[list[str]]


@cache
def _tally(config: Config | None, models: Sequence[Path]) -> marked.Tally:
    data = real.data_folder()
    return marked.mines(held_out(config, models, data) if config else yardstick.detect, data)


def _plain(tally: marked.Tally) -> marked.Tally:
    return tally.where(lambda frame: not frame.endswith(marked.STONY_YEAR))


def detection_table(models: Sequence[Path]) -> Rows:
    data = real.data_folder()
    fold_of, columns = folds(data), []
    for config, half in (Config(), TEST_HALF), (Config(), slice(None)), (ALONE, slice(None)), (None, slice(None)):

        def wanted(name: str, half: slice = half) -> bool:
            return half != TEST_HALF or fold_of[name] == 1

        segment, tally = (
            held_out(config, models, data) if config else yardstick.detect,
            _tally(config, models).where(wanted),
        )
        plain, stony = _plain(tally).figures(), tally.where(lambda frame: frame.endswith(marked.STONY_YEAR)).figures()
        effigy = real.effigy(segment, data, wanted)
        columns.append(
            {
                "Gavia 2010, 2017 and 2018: found": f"{plain['found']:.2f} of {plain['objects']}",
                "other contacts a frame": f"{plain['other_contacts']:.2f}",
                "found by score, at one other in four frames": f"{plain['found_at_quarter']:.2f}",
                "Gavia 2015: found": f"{stony['found']:.2f} of {stony['objects']}",
                "other contacts a frame, most of them stones": f"{stony['other_contacts']:.1f}",
                "Effigy: found": f"{effigy['found']:.2f}",
                "other contacts a tile": f"{effigy['other_contacts']:.2f}",
                "highlight IoU": f"{effigy['highlight_iou']:.2f}",
                "Wrecks: found as one contact": f"{marked.wrecks(segment, data, half)['found_whole']:.2f}",
                "Seafloor: crops with no contact": f"{real.seafloor(segment, data, half)['quiet_crops']:.2f}",
            }
        )
    yield ["", "**Default, test half**", "Default, both halves", "RGLT alone", "As published"]
    yield from ([title, *(column[title] for column in columns)] for title in columns[0])


def scores_table(models: Sequence[Path]) -> Rows:
    tally = _plain(_tally(Config().updated({"detection.sensitivity": 1.0}), models))
    yield ["Score", "Contacts", "Share that operators marked", "Objects found, from this score up"]
    for low, high in pairwise((0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.01)):
        hits, others = (sum(low <= seen.score < high for seen in part) for part in (tally.hits, tally.others))
        found = sum(seen.score >= low for seen in tally.hits) / tally.objects
        yield [f"{low} to {min(high, 1)}", str(hits + others), f"{hits / max(hits + others, 1):.2f}", f"{found:.2f}"]


def plot(models: Sequence[Path]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for title, config in ("Default", Config()), ("RGLT alone", ALONE), ("As published", None):
        eager = config and config.updated({"detection.sensitivity": 1.0})
        (line,) = axes.step(*_plain(_tally(eager, models)).curve(), where="post", label=title)
        usual = _plain(_tally(config, models)).figures()
        axes.plot(usual["other_contacts"], usual["found"], "o", color=line.get_color())
    axes.set(
        xscale="log", xlim=(0.01, 1000), ylim=(0, 1), xlabel="Other contacts a frame", ylabel="Marked objects found"
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(PLOT, dpi=110, metadata={"Software": None})
