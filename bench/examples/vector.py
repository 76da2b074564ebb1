"""Times the basis-pursuit and network-pricing examples beside CVXPY's solvers, on one thread.

Run it from the repository's root. A peer's time is its own set-up and solve, without CVXPY's.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[_pool] = "1"

import cvxpy as cp  # noqa: E402
import numpy as np  # noqa: E402
import scipy.sparse as sp  # noqa: E402

TOLERANCE = 1e-6
LIMIT = 20  # seconds
SETTINGS: dict[str, dict[str, float]] = {
    "CLARABEL": {"tol_feas": TOLERANCE, "tol_gap_abs": TOLERANCE, "tol_gap_rel": TOLERANCE, "time_limit": LIMIT},
    "SCS": {"eps_abs": TOLERANCE, "eps_rel": TOLERANCE, "time_limit_secs": LIMIT},
    "OSQP": {"eps_abs": TOLERANCE, "eps_rel": TOLERANCE, "time_limit": LIMIT},
    "HIGHS": {"threads": 1, "time_limit": LIMIT},
}


def run_example(name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "data.json"
        command = ["go", "test", f"./examples/{name}", "-run=^$", "-bench=Solve", "-cpu=1", f"-publish={path}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        published: dict[str, Any] = json.loads(path.read_text())
    return published


def basis_pursuit(data: dict[str, Any], x: cp.Variable) -> cp.Problem:
    a = np.reshape(data["a"], (len(data["b"]), -1))
    return cp.Problem(cp.Minimize(cp.norm1(x)), [a @ x == data["b"]])


def network_pricing(data: dict[str, Any], x: cp.Variable) -> cp.Problem:
    parts = [sp.csc_array((m["Value"], m["Index"], m["Start"]), shape=(m["Rows"], m["Cols"])) for m in data["routes"]]
    worth = np.concatenate(data["worth"])
    return cp.Problem(cp.Maximize(worth @ cp.log(x)), [sp.hstack(parts) @ x <= data["capacity"]])


def describe(problem: cp.Problem, solver: str, seconds: float) -> str:
    violation = np.max(problem.constraints[0].violation())
    return f"  {solver:9} {seconds:8.4f} s  objective {problem.objective.value:.9g}  violation {violation:.0e}"


def main() -> None:
    for name, model, peers in [
        ("basis-pursuit", basis_pursuit, list(SETTINGS)),
        ("network-pricing", network_pricing, ["CLARABEL", "SCS"]),
    ]:
        data = run_example(name)
        x = cp.Variable(len(data["x"]), value=data["x"])
        problem = model(data, x)
        print(name, describe(problem, "admm", data["seconds"]), sep="\n")
        for peer in peers:
            problem.solve(solver=peer, **SETTINGS[peer])
            stats = problem.solver_stats
            seconds = stats.solve_time + (stats.setup_time or 0)
            print(describe(problem, peer, seconds), f" {seconds / data['seconds']:.1f} times ours", flush=True)


if __name__ == "__main__":
    main()
