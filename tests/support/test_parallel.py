import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from deap_gnp.support.parallel import count_jobs, map_in_threads
from tests.helpers import python


def test_negative_n_jobs_mean_what_they_do_in_joblib():
    for n_jobs in -1, -2, -100, 3:
        assert count_jobs(n_jobs) == joblib.effective_n_jobs(n_jobs)
    with pytest.raises(ValueError, match="n_jobs"):
        count_jobs(0)


def test_a_fork_while_another_thread_plays_and_compiles():
    code = """
import multiprocessing, threading, time
import deap_gnp as gnp
from numba.core.compiler_lock import global_compiler_lock

nodeset = gnp.NodeSet(); nodeset.add_judgment(bool); nodeset.add_action(int)
inside, leave = threading.Event(), threading.Event()

def slow(agent):
    with global_compiler_lock:
        inside.set()
        time.sleep(0.2)
    return leave.wait()

def evolve(episode):
    gnp.evolve(gnp.Simulation(nodeset, episode), seed=0, max_evaluations=10)

threading.Thread(target=evolve, args=(slow,)).start()
inside.wait()
child = multiprocessing.get_context("fork").Process(target=evolve, args=(lambda agent: 0,), daemon=True)
child.start()
child.join(60)
leave.set()
print(child.exitcode)
"""
    assert python(code) == "0"


def test_workers_end_with_a_killed_parent():
    code = """
import time
from deap_gnp.support.parallel import spread
spread([lambda: print(flush=True) or time.sleep(40)], 2)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        parent.kill()
        parent.communicate(timeout=20)  # which waits for every process that shares the pipe, idle workers too
    assert parent.returncode == -signal.SIGKILL


@pytest.mark.parametrize("n_threads", [1, 3, 100])
@pytest.mark.parametrize("size", [0, 1, 20])
def test_mapping_agrees_with_the_standard_pool_and_keeps_at_most_a_thread_for_each_core(n_threads, size):
    with ThreadPoolExecutor(n_threads) as pool:
        expected = list(pool.map(str, range(size)))
    before = set(threading.enumerate())
    assert map_in_threads(str, range(size), n_threads) == expected
    assert len(set(threading.enumerate()) - before) <= os.cpu_count()


@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_after_an_error_in_any_thread_the_other_items_are_dropped(fails_in_caller):
    caller = threading.current_thread()
    done = []

    def work(item):
        if (threading.current_thread() is caller) == fails_in_caller:
            raise ZeroDivisionError
        done.append(item)
        time.sleep(0.01)

    with pytest.raises(ZeroDivisionError):
        map_in_threads(work, range(1_000), 2)
    assert len(done) < 500


def test_threads_are_kept_between_calls_and_end_before_a_fork():
    both = threading.Barrier(2, timeout=10)

    def thread_of(_):
        both.wait()
        return threading.current_thread()

    (worker,) = set(map_in_threads(thread_of, range(2), 2)) - {threading.current_thread()}
    assert worker in map_in_threads(thread_of, range(2), 2)
    child = os.fork()
    if child == 0:
        os._exit(len(set(map_in_threads(thread_of, range(2), 2))))
    assert not worker.is_alive()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
