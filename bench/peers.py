"""The solvers that a user would pick instead, each at its defaults except tolerance and limits.

A peer is a function (qp, tol, limit) -> Answer. Its clock covers set-up and solve, and leaves
out the conversion to its input form.
"""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

import clarabel
import highspy
import numpy as np
import osqp
import scipy.sparse as sp
import scs
from qpfile import QP
from scoring import Answer

Peer = Callable[[QP, float, float], Answer]


def _conic_form(qp: QP) -> tuple[sp.csc_matrix, sp.csc_matrix, np.ndarray, int]:
    """Upper P, then A and b of Ax + s = b with s zero in the leading rows and nonnegative after."""
    A, lower, upper = qp.stacked()
    equal = lower == upper
    capped, floored = ~equal & np.isfinite(upper), ~equal & np.isfinite(lower)
    rows = sp.csc_matrix(sp.vstack([A[equal], A[capped], -A[floored]]))
    return sp.csc_matrix(sp.triu(qp.P)), rows, np.r_[upper[equal], upper[capped], -lower[floored]], int(equal.sum())


def run_clarabel(qp: QP, tol: float, limit: float) -> Answer:
    P, A, b, zeros = _conic_form(qp)
    cones = [clarabel.ZeroConeT(zeros), clarabel.NonnegativeConeT(len(b) - zeros)]
    return call_clarabel(P, qp.q, A, b, cones, tol, limit)


def call_clarabel(
    P: sp.csc_matrix, q: np.ndarray, A: sp.csc_matrix, b: np.ndarray, cones: list[object], tol: float, limit: float
) -> Answer:
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.time_limit, settings.max_threads = False, limit, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = tol
    found = clarabel.DefaultSolver(P, q, A, b, cones, settings).solve()
    names = {"Solved": "optimal", "PrimalInfeasible": "infeasible", "DualInfeasible": "unbounded"}
    return Answer(names.get(str(found.status), "stopped"), found.solve_time, found.iterations, np.array(found.x))


def run_osqp(qp: QP, tol: float, limit: float) -> Answer:
    A, lower, upper = qp.stacked()
    bounded = np.isfinite(lower) | np.isfinite(upper)
    solver = osqp.OSQP()
    solver.setup(
        sp.csc_matrix(sp.triu(qp.P)), qp.q, sp.csc_matrix(A[bounded]), lower[bounded], upper[bounded],
        eps_abs=tol, eps_rel=tol, max_iter=10**9, time_limit=limit, polishing=True, verbose=False,
    )  # fmt: skip
    found = solver.solve(raise_error=False)
    names = {"solved": "optimal", "primal infeasible": "infeasible", "dual infeasible": "unbounded"}
    return Answer(names.get(found.info.status, "stopped"), found.info.run_time, found.info.iter, found.x)


def run_scs(qp: QP, tol: float, limit: float) -> Answer:
    P, A, b, zeros = _conic_form(qp)
    return call_scs({"P": P, "A": A, "b": b, "c": qp.q}, {"z": zeros, "l": len(b) - zeros}, tol, limit)


def call_scs(data: dict[str, object], cones: dict[str, object], tol: float, limit: float) -> Answer:
    found = scs.SCS(
        data, cones, eps_abs=tol, eps_rel=tol, max_iters=10**9, time_limit_secs=limit, verbose=False
    ).solve()
    info = found["info"]
    names = {"solved": "optimal", "infeasible": "infeasible", "unbounded": "unbounded"}
    seconds = (info["setup_time"] + info["solve_time"]) / 1000
    return Answer(names.get(info["status"], "stopped"), seconds, info["iter"], found["x"])


def run_highs(qp: QP, tol: float, limit: float) -> Answer:
    if qp.P.nnz:
        raise ValueError("HiGHS is a peer for linear programs only")
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = qp.A.shape
    lp.col_cost_, lp.col_lower_, lp.col_upper_, lp.row_lower_, lp.row_upper_ = qp.q, qp.lb, qp.ub, qp.lower, qp.upper
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = qp.A.indptr, qp.A.indices, qp.A.data
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1, "time_limit": limit}.items():
        highs.setOptionValue(option, value)
    highs.passModel(lp)
    start = perf_counter()
    highs.run()
    seconds = perf_counter() - start
    status = highs.modelStatusToString(highs.getModelStatus()).lower()
    return Answer(status, seconds, highs.getInfo().simplex_iteration_count, np.array(highs.getSolution().col_value))


PEERS: dict[str, Peer] = {"clarabel": run_clarabel, "osqp": run_osqp, "scs": run_scs, "highs": run_highs}
