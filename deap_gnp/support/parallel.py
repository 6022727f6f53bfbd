"""Using several cores: threads within a run, and processes or a cluster across runs."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TypeVar

import joblib

from deap_gnp.support import checks
from deap_gnp.support.workers import Worker

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[float], object] | None  # called with the share of the work that is done

MAX_JOBS = 1024
_PARENT_POLL_SECONDS = 0.1


def count_jobs(n_jobs: int | None) -> int:
    """Return how many cores `n_jobs` asks for. None means all; as in joblib, so does -1, and -2 is all but one."""
    if n_jobs is None:
        return joblib.cpu_count()
    n_jobs = checks.whole("n_jobs", n_jobs, -MAX_JOBS, MAX_JOBS)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0: give a number of cores, -1 for all, or -2 for all but one")
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def in_threads(work: Callable[[slice], object], size: int, n_threads: int, stopped: threading.Event) -> None:
    """Call `work` on equal shares of range(size).

    The calling thread takes a share, which saves waking one. On an error or Ctrl-C, `stopped` is set, and `work`
    should then return soon.
    """
    n_threads = max(1, min(n_threads, size))
    edges = [size * thread // n_threads for thread in range(n_threads + 1)]
    own, *others = (slice(start, stop) for start, stop in pairwise(edges))
    if not others:
        work(own)
        return

    def work_or_stop(share: slice) -> None:
        try:
            work(share)
        except BaseException:
            stopped.set()  # at once, since the calling thread is busy with its own share
            raise

    workers: list[Worker] = []
    try:
        workers += (Worker.start(partial(work_or_stop, share)) for share in others)
        work(own)
        while workers:
            workers.pop().finish()
    except BaseException:
        stopped.set()
        for worker in workers:
            with suppress(Exception):  # the first error is the one to tell
                worker.finish()
        raise


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item], n_threads: int) -> list[Result]:
    """`map`, for a function that spends its time in compiled code.

    After an error or Ctrl-C, items not yet begun are dropped.
    """
    # The libraries cost more for items this short. `ThreadPoolExecutor.map` makes a future for each and wakes the
    # caller for it, and joblib's threads add 10 ms of polling to every call.
    results: dict[int, Result] = {}
    places = iter(range(len(items)))  # shared, so that whichever thread is free takes the next
    stopped = threading.Event()

    def work(_: slice) -> None:
        for place in places:
            if stopped.is_set():
                return
            results[place] = function(items[place])

    in_threads(work, len(items), n_threads, stopped)
    return [results[place] for place in range(len(items))]


def spread(jobs: Sequence[Callable[[], Result]], n_jobs: int | None, progress: Progress = None) -> list[Result]:
    """Run the jobs in processes that end with this one, or wherever `joblib.parallel_config` sends them.

    Args:
        jobs: Functions with their arguments bound, as by `functools.partial`. joblib would scatter separate arguments
            over a Dask cluster, which cannot recover them from a lost worker.
        n_jobs: As for `count_jobs`.
        progress: Called after each job.

    Returns:
        What each job returned, in order.
    """
    count_jobs(n_jobs)  # only a check: on a cluster, joblib counts the workers
    parallel = joblib.Parallel(n_jobs or -1, return_as="generator", initializer=_end_with_parent)
    results = []
    for result in parallel(joblib.delayed(job)() for job in jobs):
        results.append(result)
        if progress:
            progress(len(results) / len(jobs))
    return results


def _end_with_parent() -> None:
    """A worker of a killed run would otherwise go on using a core, and keep its checkpoint locked."""
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: multiprocessing.process.BaseProcess) -> None:
    if parent.sentinel is None:  # joblib's own POSIX workers have nothing to wait on, but an orphan is adopted
        while os.getppid() == parent.pid:
            time.sleep(_PARENT_POLL_SECONDS)
    else:
        parent.join()
    os._exit(1)
