"""Times the robust-pca and graphical-lasso examples beside scikit-learn and CVXPY, on one thread.

Run it from the repository's root. A peer's time is its own set-up and solve, without CVXPY's.
Each peer is tightened step by step until its answer is within ACCURACY of a reference, or it
is slower than a peer that got there. Ours runs with its defaults. Clarabel is left
out: it factors a dense matrix whose order is the square of the size, which does not fit at these sizes.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

# This comes first, since it limits the threads of the libraries below.
from vector import LIMIT, run_example  # isort: split

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import graphical_lasso

Matrix: TypeAlias = NDArray[np.float64]
Peer = Callable[[float], tuple[Matrix, float]]  # from a tolerance to the answer and its seconds

ACCURACY = 1e-5  # relative, in the Frobenius norm
TOLERANCES = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8]
REFERENCE_TOLERANCE = 1e-10


def square(entries: list[float]) -> Matrix:
    return np.array(entries, dtype=np.float64).reshape(math.isqrt(len(entries)), -1)


def run_scs(problem: cp.Problem, x: cp.Variable, tolerance: float) -> tuple[Matrix, float]:
    problem.solve(solver="SCS", warm_start=False, eps_abs=tolerance, eps_rel=tolerance, time_limit_secs=LIMIT)
    stats = problem.solver_stats
    return np.array(x.value, dtype=np.float64), stats.solve_time + (stats.setup_time or 0)


def robust_pca_peers(data: dict[str, Any]) -> dict[str, Peer]:
    observed = square(data["matrix"])
    x = cp.Variable(observed.shape)
    objective = cp.normNuc(x) + cp.sum(cp.abs(observed - x)) / math.sqrt(len(observed))
    return {"SCS": partial(run_scs, cp.Problem(cp.Minimize(objective)), x)}


def graphical_lasso_peers(data: dict[str, Any]) -> dict[str, Peer]:
    covariance, weight = square(data["matrix"]), data["lambda"]

    def run_sklearn(tolerance: float) -> tuple[Matrix, float]:
        # Tight inner solves make it converge in fewer sweeps, and sooner.
        start = time.perf_counter()
        _, precision = graphical_lasso(covariance, weight, tol=tolerance, enet_tol=tolerance / 1000)
        return precision, time.perf_counter() - start

    x = cp.Variable(covariance.shape, symmetric=True)
    penalty = weight * cp.sum(cp.abs(cp.multiply(1 - np.eye(len(covariance)), x)))
    objective = -cp.log_det(x) + cp.sum(cp.multiply(covariance, x)) + penalty
    return {"sklearn": run_sklearn, "SCS": partial(run_scs, cp.Problem(cp.Minimize(objective)), x)}


def compare(data: dict[str, Any], peers: dict[str, Peer]) -> None:
    reference, _ = next(iter(peers.values()))(REFERENCE_TOLERANCE)

    def error(x: Matrix) -> float:
        return float(np.linalg.norm(x - reference) / np.linalg.norm(reference))

    ours = data["seconds"]
    print(f"  {'admm':9} {'defaults':9} {ours:8.4f} s  error {error(square(data['x'])):.0e}")
    fastest = math.inf
    for name, peer in peers.items():
        for tolerance in TOLERANCES:
            x, seconds = peer(tolerance)
            outcome = f"{seconds:8.4f} s  error {error(x):.0e}  {seconds / ours:.1f} times ours"
            print(f"  {name:9} tol {tolerance:.0e} {outcome}", flush=True)
            if error(x) <= ACCURACY:
                fastest = min(fastest, seconds)
            if seconds >= min(fastest, LIMIT):
                break
    print(f"  The fastest peer takes {fastest / ours:.1f} times our time.")


def main() -> None:
    for name, peers in [("robust-pca", robust_pca_peers), ("graphical-lasso", graphical_lasso_peers)]:
        data = run_example(name)
        print(f"{name}, order {len(square(data['x']))}", flush=True)
        compare(data, peers(data))


if __name__ == "__main__":
    main()
