"""Checking parts on this machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, as_completed, wait
from concurrent.futures.process import BrokenProcessPool

from pivotmark.errors import PivotmarkError
from pivotmark.scan.checker import Checker
from pivotmark.scan.parts import Checked, Job, Part, Pending, read_parts

_MOST_UNCUT = 1 << 30  # bytes; a worker hands back a file's rows only at its end

_checker: Checker  # in a worker


def check_locally(
    checker: Checker, pending: Sequence[Pending], workers: int | None
) -> Generator[Checked, None, None]:
    """Each part as it finishes."""
    workers = workers or _cores()
    # A fork shares the loaded tokenizer and kernels; other systems cannot fork safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, _start_worker, (checker,))
    running: set[Future[list[Checked]]] = set()
    try:
        for task in _tasks(checker.job, pending, workers):
            running.add(pool.submit(_work, task))
            if len(running) >= 2 * workers:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    yield from future.result()
        for future in as_completed(running):
            yield from future.result()
    except BrokenProcessPool:
        raise PivotmarkError(
            "a worker was killed, perhaps for lack of memory; the finished parts are kept, so "
            "run the same command again, with fewer --workers if it recurs"
        ) from None
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # it may be minutes from the end of its file
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _tasks(job: Job, pending: Sequence[Pending], workers: int) -> Iterator[Pending | Part]:
    """Workers read for themselves, but a file that would leave others idle is cut up here."""
    left = sum(each.bundle.size for each in pending)
    for each in pending:
        if each.bundle.size <= min(left / (2 * workers), _MOST_UNCUT):
            yield each
        else:
            yield from read_parts(job, each)
        left -= each.bundle.size


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(checker: Checker) -> None:
    global _checker
    _checker = checker
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _work(task: Pending | Part) -> list[Checked]:
    parts = [task] if isinstance(task, Part) else read_parts(_checker.job, task)
    return [_checker(part) for part in parts]
