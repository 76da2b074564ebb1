"""Times the trend filter of admm denoise beside Clarabel, on one thread and at a relative gap of 1e-6.

    python bench/denoise.py [--points N] [--repeats N]

Run it from the repository's root. Neither time counts reading, and Clarabel's is its own report, without CVXPY's
work. Clarabel gets the faster of the primal and the dual form, among those that reach the optimum. This script
computes each objective from the trend.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

GAP = 1e-6
# A peer's objective may exceed ours by this much. It is lenient, since a large lambda magnifies a trend's rounding.
AGREEMENT = 1e-4
LAMBDAS = {0: (1.0, 100.0), 1: (10.0, 1e3, 1e5), 2: (1e2, 1e4, 1e6)}


def generate(points: int) -> np.ndarray:
    """A line whose slope changes at one point in 200, under noise."""
    rng = np.random.default_rng(1)
    slopes = rng.uniform(-0.05, 0.05, points)[np.cumsum(rng.random(points) < 1 / 200)]
    return np.cumsum(slopes) + rng.standard_normal(points)


def objective(y: np.ndarray, x: np.ndarray, order: int, lam: float) -> float:
    return float((y - x) @ (y - x) / 2 + lam * abs(np.diff(x, order + 1)).sum())


def ours(program: Path, series: Path, order: int, lam: float) -> tuple[float, np.ndarray]:
    command = [str(program), "denoise", str(series), f"--order={order}", f"--lambda={lam}", "--threads=1", "--json"]
    answer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return answer["seconds"]["setup"] + answer["seconds"]["solve"], np.array(answer["trend"])


def clarabel(y: np.ndarray, order: int, lam: float, form: str) -> tuple[float, np.ndarray]:
    d = sp.eye_array(len(y), format="csr")
    for _ in range(order + 1):
        d = d[1:] - d[:-1]
    if form == "primal":
        x = cp.Variable(len(y))
        problem = cp.Problem(cp.Minimize(cp.sum_squares(x - y) / 2 + lam * cp.norm1(d @ x)))
    else:
        u = cp.Variable(d.shape[0])
        x = y - d.T @ u
        cost = cp.quad_form(u, d @ d.T, assume_PSD=True) / 2 - (d @ y) @ u
        problem = cp.Problem(cp.Minimize(cost), [u <= lam, u >= -lam])
    try:
        problem.solve(solver="CLARABEL", tol_gap_rel=GAP, tol_feas=GAP, max_threads=1)
    except cp.SolverError:
        return np.inf, y
    return problem.solver_stats.solve_time, y if x.value is None else x.value


def compare(program: Path, series: Path, order: int, lam: float, repeats: int) -> None:
    y = np.loadtxt(series, skiprows=1)
    seconds, trend = min((ours(program, series, order, lam) for _ in range(repeats)), key=lambda run: run[0])
    line, fastest = f"order {order}, lambda {lam:<7g} admm {seconds * 1e3:6.1f} ms", np.inf
    for form in ("primal", "dual"):
        theirs, x = min((clarabel(y, order, lam, form) for _ in range(repeats)), key=lambda run: run[0])
        excess = objective(y, x, order, lam) / objective(y, trend, order, lam) - 1
        line += f" | {form} {theirs * 1e3:6.1f} ms (excess {excess:+.0e})"
        if excess <= AGREEMENT:
            fastest = min(fastest, theirs)
    print(line, f"| {fastest / seconds:.1f}x" if fastest < np.inf else "| Clarabel does not reach the gap", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=20000)
    parser.add_argument("--repeats", type=int, default=3, help="the best of so many runs counts")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        program, series = Path(scratch, "admm"), Path(scratch, "series.csv")
        subprocess.run(["go", "build", "-o", str(program), "./cmd/admm"], check=True)
        np.savetxt(series, generate(args.points), header="y", comments="")
        for order, lambdas in LAMBDAS.items():
            for lam in lambdas:
                compare(program, series, order, lam, args.repeats)


if __name__ == "__main__":
    main()
