"""One recording or many, with a progress bar and a word on each one's problems."""

import os
import shutil
from collections.abc import Sequence
from multiprocessing import RawArray
from pathlib import Path

from tqdm import tqdm

from sonarseg_ros.deck import console
from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.products import write_survey
from sonarseg_ros.deck.workers import Task, run_tasks
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.readers.kinds import bag_files

tqdm.monitor_interval = 0  # Its thread would be running when the workers are forked.


def process_survey(
    paths: Sequence[Path], job: Job, stage: Path, scratch: Path, cores: int
) -> tuple[list[LineResults], float, bool]:
    """The lines that gave pings, the area that they searched, and whether all went well."""
    lines = _named(paths)
    tasks = [Task(number, line, stage / line.folder, scratch / f"{number}.spool") for number, line in enumerate(lines)]
    sizes = [_size(path) for path in paths]
    outcomes: dict[int, LineResults | str] = {}
    progress = RawArray("d", len(tasks))
    with tqdm(total=sum(sizes), unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def show() -> None:
            bar.update(int(sum(size * share for size, share in zip(sizes, progress, strict=True))) - bar.n)

        largest_first = sorted(tasks, key=lambda task: -sizes[task.number])
        for task, outcome in run_tasks(largest_first, job, progress, show, cores):
            outcomes[task.number], progress[task.number] = outcome, 1
            bar.clear()
            if isinstance(outcome, str):
                shutil.rmtree(task.folder, ignore_errors=True)
                console.error(task.line.path, outcome)
            else:
                for text in outcome.warnings:
                    console.warn(task.line.path, text)

    done = [outcome for _, outcome in sorted(outcomes.items()) if isinstance(outcome, LineResults)]
    failures = {lines[number].name: text for number, text in outcomes.items() if isinstance(text, str)}
    area = sum(line.area for line in done)
    if len(paths) > 1 and done:
        area, warnings = write_survey(stage, done, failures, job, cores)
        for text in warnings:
            console.warn(text)
    return done, area, not failures and all(line.is_complete for line in done)


def _size(path: Path) -> int:
    try:
        return sum(part.stat().st_size for part in bag_files(path)) or 1
    except OSError:
        return 1


def _named(paths: Sequence[Path]) -> list[LineResults]:
    """By as little of their paths as tells them apart."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    if len(paths) == 1:
        return [LineResults(whole[0].name, paths[0])]
    names = [path.name for path in whole]
    if len(set(names)) < len(names):
        names = [path.relative_to(os.path.commonpath([path.parent for path in whole])).as_posix() for path in whole]
    lines, taken = [], set()
    for name, path in zip(names, paths, strict=True):
        # GDAL takes only UTF-8, and old media hold other names.
        folder = Path(os.fsencode(name).decode(errors="replace").replace("/", "_")).stem.lstrip(".") or "line"
        while folder.lower() in taken:
            folder += "_"
        taken.add(folder.lower())
        lines.append(LineResults(name, path, f"lines/{folder}"))
    return lines
