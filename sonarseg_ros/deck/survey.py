"""Many recordings, each on a core of its own."""

import gc
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import RawArray
from pathlib import Path
from typing import Any, NamedTuple

import cv2
from tqdm import tqdm

from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.line import label_line
from sonarseg_ros.deck.products import write_line, write_survey
from sonarseg_ros.files.kinds import bag_files
from sonarseg_ros.files.recordings import open_recording
from sonarseg_ros.files.report.page import Scroll
from sonarseg_ros.files.results import Line

tqdm.monitor_interval = 0  # Its thread would be running when the workers are forked.
_worker: tuple[Job, Any]


class _Task(NamedTuple):
    number: int
    path: Path
    line: Line
    folder: Path
    spool: Path
    lines_in_survey: int


def process_survey(paths: Sequence[Path], job: Job, stage: Path, scratch: Path, cores: int) -> tuple[list[Line], bool]:
    """The lines that gave pings, and whether all went well."""
    lines = _named(paths)
    tasks = [
        _Task(number, path, line, stage / line.folder, scratch / f"{number}.spool", len(paths))
        for number, (path, line) in enumerate(zip(paths, lines, strict=True))
    ]
    sizes = [sum(part.stat().st_size for part in bag_files(path) if part.exists()) or 1 for path in paths]
    outcomes: dict[int, Scroll | str] = {}
    progress = RawArray("d", len(tasks))
    with tqdm(total=sum(sizes), unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def show() -> None:
            bar.update(int(sum(size * share for size, share in zip(sizes, progress, strict=True))) - bar.n)

        largest_first = sorted(tasks, key=lambda task: -sizes[task.number])
        run = (
            _in_parallel(largest_first, job, progress, show, cores)
            if min(cores, len(tasks)) > 1
            else _in_turn(tasks, job, progress, show)
        )
        for task, outcome in run:
            outcomes[task.number], progress[task.number] = outcome, 1
            if isinstance(outcome, str):
                shutil.rmtree(task.folder, ignore_errors=True)
            problems = (
                [f"error: {task.path}: {outcome}"]
                if isinstance(outcome, str)
                else [f"warning: {task.path}: {text}" for text in outcome.line.warnings]
            )
            for problem in problems:
                bar.write(f"sonarseg: {problem}", file=sys.stderr)

    scrolls = [outcome for _, outcome in sorted(outcomes.items()) if isinstance(outcome, Scroll)]
    failures = [
        f"{lines[number].name} gave nothing: {text}" for number, text in outcomes.items() if isinstance(text, str)
    ]
    if len(paths) > 1 and scrolls:
        for text in write_survey(stage, scrolls, failures, job, cores):
            print(f"sonarseg: warning: {text}", file=sys.stderr)
    return [scroll.line for scroll in scrolls], not failures and all(scroll.line.is_complete for scroll in scrolls)


def _named(paths: Sequence[Path]) -> list[Line]:
    """By as little of their paths as tells them apart."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    if len(paths) == 1:
        return [Line(whole[0].name)]
    names = [path.name for path in whole]
    if len(set(names)) < len(names):
        names = [path.relative_to(os.path.commonpath([path.parent for path in whole])).as_posix() for path in whole]
    lines, taken = [], set()
    for name in names:
        folder = Path(name.replace("/", "_")).stem.lstrip(".") or "line"
        while folder.lower() in taken:
            folder += "_"
        taken.add(folder.lower())
        lines.append(Line(name, f"lines/{folder}"))
    return lines


def _in_turn(
    tasks: list[_Task], job: Job, progress: Any, show: Callable[[], None]
) -> Iterator[tuple[_Task, Scroll | str]]:
    _start_worker(job, progress)
    for task in tasks:
        yield task, _process(task, show)


def _in_parallel(
    tasks: list[_Task], job: Job, progress: Any, show: Callable[[], None], cores: int
) -> Iterator[tuple[_Task, Scroll | str]]:
    pool = ProcessPoolExecutor(min(cores, len(tasks)), initializer=_start_worker, initargs=(job, progress))
    try:
        running = {pool.submit(_process, task): task for task in tasks}
        while running:
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                broke = isinstance(future.exception(), BrokenProcessPool)
                yield (
                    running.pop(future),
                    "a worker was killed, perhaps for memory; try --jobs 1" if broke else future.result(),
                )
            show()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Job, progress: Any) -> None:
    global _worker
    _worker = job, progress
    cv2.setNumThreads(1)
    gc.set_threshold(100_000)  # Poses come in bursts, which would each set off a walk over all of Numba's objects.


def _process(task: _Task, show: Callable[[], None] = lambda: None) -> Scroll | str:
    """The result, or why there is none."""
    job, progress = _worker

    def on_progress(share: float) -> None:
        progress[task.number] = share
        show()

    try:
        recording = open_recording(task.path, job.options)
        with task.spool.open("wb") as spool:
            label_line(recording, task.line, job, task.folder, spool, on_progress)
        return write_line(task.folder, task.line, job, task.lines_in_survey)
    except (ValueError, OSError) as error:
        return str(error)
    except Exception as error:  # One odd file must not cost the day's other results.
        return f"unexpected {error!r}; please report this"
