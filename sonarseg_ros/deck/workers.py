"""Processes recordings in turn, or each on a core of its own."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children, parent_process
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import cv2

from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.labelling import label_line
from sonarseg_ros.deck.products import write_line
from sonarseg_ros.products.mosaic.painting import load_painter
from sonarseg_ros.products.results import LineResults
from sonarseg_ros.readers.recordings import open_recording

_worker: tuple[Job, Any]


class Task(NamedTuple):
    number: int
    line: LineResults
    folder: Path
    spool: Path


def run_tasks(
    tasks: list[Task], job: Job, progress: Any, show: Callable[[], None], cores: int
) -> Iterator[tuple[Task, LineResults | str]]:
    """Each with its result, or why there is none. `progress` is a shared array that gets each one's share done."""
    cv2.setNumThreads(1)  # Before any fork: a child would wait for ever for its parent's threads to end.
    if min(cores, len(tasks)) > 1:
        return _in_parallel(tasks, job, progress, show, cores)
    _start_worker(job, progress)
    return ((task, _process(task, show)) for task in tasks)


def _in_parallel(
    tasks: list[Task], job: Job, progress: Any, show: Callable[[], None], cores: int
) -> Iterator[tuple[Task, LineResults | str]]:
    # Once, before the workers are forked, rather than in each and again for the survey.
    load_painter()
    others = set(active_children())
    pool = ProcessPoolExecutor(min(cores, len(tasks)), initializer=_start_child, initargs=(job, progress))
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
    except BaseException:
        for worker in set(active_children()) - others:
            worker.kill()  # Or each would first finish its file.
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_child(job: Job, progress: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()
    _start_worker(job, progress)


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _start_worker(job: Job, progress: Any) -> None:
    global _worker
    _worker = job, progress


def _process(task: Task, show: Callable[[], None] = lambda: None) -> LineResults | str:
    job, progress = _worker

    def on_progress(share: float) -> None:
        progress[task.number] = share
        show()

    try:
        recording = open_recording(task.line.path, job.options)
        with task.spool.open("wb") as spool:
            label_line(recording, task.line, job, task.folder, spool, on_progress)
        write_line(task.folder, task.line, job)
        return task.line
    except (ValueError, OSError) as error:
        return str(error)
    except Exception as error:  # One odd file must not cost the day's other results.
        return f"unexpected {error!r}; please report this"
