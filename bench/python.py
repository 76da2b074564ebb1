"""Times small re-solves through the Python package beside OSQP's.

    pip install . && python bench/python.py

A tick is one update and one solve, timed from Python. Each solver runs each sequence of ticks several
times, in turn with the others, and a tick's time is its least. admm has its default tolerance, 1e-6.
OSQP runs at its default, 1e-3, and at 1e-6. The error is the largest relative one of an objective,
against OSQP's at 1e-10.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import osqp
import scipy.sparse as sp

import admm_go

TICKS = 500
LOOPS = 5

Tick = Callable[[dict[str, Any]], float]


@dataclass
class Sequence:
    data: tuple[Any, ...]  # P, q, A, l and u
    changes: list[dict[str, Any]]  # of q, l and u


def walk(rng: np.random.Generator, size: int) -> Any:
    """A point for each tick, which drifts about zero with unit variance."""
    points = rng.normal(size=(TICKS, size))
    for k in range(1, TICKS):
        points[k] = 0.98 * points[k - 1] + np.sqrt(1 - 0.98**2) * points[k]
    return points


def portfolio(rng: np.random.Generator, assets: int) -> Sequence:
    """Long-only weights, as the expected returns drift."""
    factors = rng.normal(size=(assets, 3))
    risk, rows = factors @ factors.T + np.eye(assets), np.vstack([np.ones(assets), np.eye(assets)])
    data = risk, np.zeros(assets), rows, np.r_[1, np.zeros(assets)], np.ones(assets + 1)
    return Sequence(data, [{"q": q} for q in walk(rng, assets)])


def control(rng: np.random.Generator, states: int, inputs: int, steps: int) -> Sequence:
    """A linear system with bounded inputs, as its first state drifts."""
    dynamics, drive = 0.95 * np.linalg.qr(rng.normal(size=(states, states)))[0], rng.normal(size=(states, inputs))
    equations, limits = states * steps, np.full(inputs * steps, 0.3)
    motion = sp.kron(sp.eye_array(steps, k=-1), dynamics) - sp.eye_array(equations)
    rows = sp.block_array([[motion, sp.kron(sp.eye_array(steps), drive)], [None, sp.eye_array(len(limits))]])
    sides = [np.r_[-dynamics @ state, np.zeros(equations - states)] for state in walk(rng, states)]
    changes = [{"l": np.r_[b, -limits], "u": np.r_[b, limits]} for b in sides]
    cost = sp.diags_array(np.r_[np.ones(equations), np.full(len(limits), 0.1)])
    return Sequence((cost, np.zeros(rows.shape[1]), rows, changes[0]["l"], changes[0]["u"]), changes)


def with_admm(sequence: Sequence) -> Tick:
    solver = admm_go.Solver(*sequence.data)

    def tick(change: dict[str, Any]) -> float:
        if "q" in change:
            solver.update(q=change["q"])
        else:
            solver.update(row_lower=change["l"], row_upper=change["u"])
        result = solver.solve()
        assert result.status == "optimal"
        return result.objective

    return tick


def with_osqp(sequence: Sequence, eps: float) -> Tick:
    hessian, q, rows, lower, upper = sequence.data
    solver, settings = osqp.OSQP(), {"eps_abs": eps, "eps_rel": eps, "max_iter": 10**6, "verbose": False}
    solver.setup(sp.triu(sp.csc_matrix(hessian), format="csc"), q, sp.csc_matrix(rows), lower, upper, **settings)

    def tick(change: dict[str, Any]) -> float:
        solver.update(**change)
        return solver.solve(raise_error=True).info.obj_val

    return tick


def replay(tick: Tick, sequence: Sequence) -> Any:
    """Each tick's microseconds, and its objective."""
    measured = []
    for change in sequence.changes:
        start_time = time.perf_counter()
        objective = tick(change)
        measured.append((1e6 * (time.perf_counter() - start_time), objective))
    return np.array(measured).T


def main() -> None:
    rng = np.random.default_rng(1)
    solvers: dict[str, Callable[[Sequence], Tick]] = {
        "admm": with_admm,
        "OSQP 1e-3": partial(with_osqp, eps=1e-3),
        "OSQP 1e-6": partial(with_osqp, eps=1e-6),
    }
    sequences = [("portfolio", portfolio(rng, assets)) for assets in (2, 20)]
    sequences += [("control", control(rng, *size)) for size in ((4, 2, 10), (12, 4, 10))]
    for name, sequence in sequences:
        print(f"{name}, {len(sequence.data[1])} variables")
        _, exact = replay(with_osqp(sequence, 1e-10), sequence)
        runs = np.array([[replay(make(sequence), sequence) for make in solvers.values()] for _ in range(LOOPS)])
        for solver, (times, objectives) in zip(solvers, runs.min(axis=0), strict=True):
            error = np.max(np.abs(objectives - exact) / (1 + np.abs(exact)))
            print(f"  {solver:10} median {np.median(times):5.1f} µs, mean {times.mean():5.1f} µs, error {error:.0e}")


if __name__ == "__main__":
    main()
