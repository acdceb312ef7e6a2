import subprocess
import sys
import threading
from functools import partial

import pytest

from dualjit.workers import Workers, results

THREADS = pytest.mark.parametrize("threads", [1, 2, 5])


@THREADS
def test_each_task_runs_once_and_may_use_the_one_before(threads):
    workers, runs, tasks = Workers(threads), [], []

    def add(number, before):
        runs.append(number)
        return number + (before.result() if before else 0)

    for number in range(200):
        tasks.append(workers.submit(add, number, tasks[-1] if tasks else None))
    assert results(tasks) == [n * (n + 1) // 2 for n in range(200)]
    workers.close()
    assert sorted(runs) == list(range(200))


@THREADS
@pytest.mark.parametrize("one_by_one", [False, True])
def test_an_error_comes_in_its_turn_and_ends_the_work_ahead(threads, one_by_one):
    workers, made, got = Workers(threads), [], []

    def make(number):
        made.append(number)
        return 1 // (number - 50) * 0 + number

    calls = (partial(make, number) for number in range(100))
    with pytest.raises(ZeroDivisionError):
        got.extend(workers.ahead(calls, 8, one_by_one=one_by_one))
    at_the_error = list(made)
    workers.close()
    assert got == list(range(50))
    assert made == at_the_error
    assert max(made) <= 58
    assert made == sorted(made) or not one_by_one


def test_work_ahead_yields_to_other_tasks():
    workers, order, gate = Workers(2), [], threading.Event()
    workers.submit(gate.wait)
    coming = workers.ahead([partial(order.append, n) for n in range(3)], 2, one_by_one=False)
    next(coming)  # by this thread, as the worker is held up
    workers.submit(order.append, "urgent")
    gate.set()
    workers.close()
    assert order == [0, "urgent", 1, 2]


def test_python_may_exit_in_silence_while_work_goes_on_ahead():
    program = (
        "import time; from dualjit.workers import Workers\n"
        "coming = Workers(2).ahead([lambda: time.sleep(0.02)] * 30, 20, one_by_one=True)\n"
        "next(coming)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stderr == b""
