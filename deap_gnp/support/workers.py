"""Threads that wait between jobs, since starting one costs a tenth of a generation's time.

A `ThreadPoolExecutor` cannot be kept for this: a forked child would inherit it without its threads, and hang. Here the
idle threads end before any fork.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

_MAX_IDLE = os.cpu_count() or 1
_idle: list["Worker"] = []


class Worker:
    """A thread that does one job at a time."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()  # None ends the thread
        self._errors: SimpleQueue[BaseException | None] = SimpleQueue()  # one item for each job
        self._thread = threading.Thread(target=self._serve, name="deap_gnp", daemon=True)
        self._thread.start()

    @classmethod
    def start(cls, job: Callable[[], object]) -> "Worker":
        """Give the job to an idle worker, or to a new one, and return that."""
        try:
            worker = _idle.pop()
        except IndexError:
            worker = cls()
        worker._jobs.put(job)
        return worker

    def finish(self) -> None:
        """Wait for the job, and raise what it raised."""
        try:
            error = self._errors.get()
        except BaseException:  # Ctrl-C: nobody will come back for this job
            self._jobs.put(None)
            raise
        if len(_idle) < _MAX_IDLE:
            _idle.append(self)
        else:
            self._end()
        if error:
            raise error

    def _end(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except BaseException as error:
                self._errors.put(error)
            else:
                self._errors.put(None)
            del job  # which may hold a whole generation


def _end_idle_workers() -> None:
    with suppress(IndexError):  # when none is left; another thread may take one at any moment
        while True:
            _idle.pop()._end()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_end_idle_workers, after_in_child=_idle.clear)
