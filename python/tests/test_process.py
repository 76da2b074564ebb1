"""Threads, signals and forks."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import admm_go

# No iterate can meet this tolerance, so the solve runs until it is stopped.
ENDLESS = """
import numpy as np
rng = np.random.default_rng(1)
endless = dict(
    q=rng.normal(size=200), A=rng.normal(size=(600, 200)), row_lower=-1, row_upper=1,
    method="admm", tolerance=1e-300, max_iterations=10**12, time_limit=60,
)
"""


def endless() -> Any:
    names: dict[str, Any] = {}
    exec(ENDLESS, names)
    return names["endless"]


def run(script: str) -> str:
    done = subprocess.run([sys.executable, "-c", ENDLESS + script], capture_output=True, text=True, timeout=50)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_another_thread_runs_during_a_solve_and_cancels_it() -> None:
    solver, cancel = admm_go.Solver(**endless()), admm_go.Cancellation()
    threading.Timer(0.2, cancel.set).start()
    r = solver.solve(cancel=cancel)
    assert r.status == "interrupted" and np.isfinite(r.x).all()
    with pytest.raises(InterruptedError):
        admm_go.Solver(**endless(), cancel=cancel)
    assert admm_go.fit_path(np.eye(3), [1, 2, 4], cancel=cancel).status == "interrupted"
    cancel.clear()
    assert admm_go.fit_path(np.eye(3), [1, 2, 4], cancel=cancel).status == "optimal"


def test_the_time_limit() -> None:
    assert admm_go.solve(**endless() | {"time_limit": 0.05}).status == "time_limit"


def test_a_solver_serves_one_thread_at_a_time() -> None:
    solver, cancel = admm_go.Solver(**endless()), admm_go.Cancellation()

    def attempt(_: int) -> str:
        try:
            return solver.solve(cancel=cancel).status
        except ValueError as error:
            cancel.set()
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(attempt, range(2))) == ["interrupted", "the solver is in use by another thread"]


def test_separate_solves_run_in_threads() -> None:
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda k: admm_go.solve([[1]], [-k]).x[0], range(200))
    assert list(answers) == pytest.approx(range(200))


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
def test_ctrl_c_stops_a_solve_and_reaches_the_handler() -> None:
    script = """
import os, signal, threading, time, admm_go
def press():
    while True:
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.SIG_IGN)
threading.Thread(target=press, daemon=True).start()
print(admm_go.solve(**endless | {"time_limit": 0.4}).status)

solver, handled = admm_go.Solver(**endless), []
signal.signal(signal.SIGINT, lambda *_: handled.append(True))
print(solver.solve().status, any(handled))

def interrupt_once(*arguments):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.default_int_handler(*arguments)
try:
    signal.signal(signal.SIGINT, interrupt_once)
    solver.solve()
except KeyboardInterrupt:
    print("raised")
"""
    assert run(script).split() == ["time_limit", "interrupted", "True", "raised"]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs fork")
def test_a_fork_works_before_the_first_call_and_is_refused_after() -> None:
    script = """
import os, sys, admm_go
assert "cvxpy" not in sys.modules and "sklearn" not in sys.modules
def in_child():
    if os.fork() == 0:
        try:
            print(admm_go.solve([[1]], [1]).status, flush=True)
        except RuntimeError as error:
            print(error, flush=True)
        sys.exit()
    assert os.wait()[1] == 0
in_child()
solver = admm_go.Solver([[1]], [1])
in_child()
print(solver.solve().status)
"""
    before, after, parent = run(script).splitlines()
    assert before == parent == "optimal" and "spawn" in after
