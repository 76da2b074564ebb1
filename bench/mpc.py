"""Times 1,000 warm re-solves of the control loop in examples/mpc beside OSQP.

    python bench/mpc.py

The Go benchmark records each tick's problem, objective and time. OSQP then solves the same
sequence, warm, with a slack variable for each soft limit. Its time is its own solve_time, without
its update or Python. It runs with and without polishing, at the loosest tolerance that puts every
objective within 1e-6 of the recorded one, and its better time counts. Each tick's time is the least
of two loops on both sides.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import osqp
import scipy.sparse as sp

TOLERANCE = 1e-6
LOOPS = 2
INFINITY = 1e20


def matrix(stored: dict[str, Any]) -> sp.csc_matrix:
    return sp.csc_matrix((stored["Value"], stored["Index"], stored["Start"]), shape=(stored["Rows"], stored["Cols"]))


def replay(run: dict[str, Any], eps: float, polishing: bool) -> tuple[np.ndarray, float]:
    """Each tick's time, and the largest relative error of an objective."""
    model = run["Model"]
    give, lower, upper = (np.array(model[key]) for key in ("BoundCompliance", "Lower", "Upper"))
    same, soft, bounded = sp.eye_array(len(give), format="csc"), give > 0, (lower > -INFINITY) | (upper < INFINITY)
    hessian = sp.block_diag([matrix(model["P"]), sp.diags_array(1 / give[soft])], format="csc")
    rows = sp.csc_matrix(sp.block_array([[matrix(model["A"]), None], [same[bounded], -same[bounded][:, soft]]]))
    low, high = np.r_[model["RowLower"], lower[bounded]], np.r_[model["RowUpper"], upper[bounded]]
    solver = osqp.OSQP()
    settings = {"eps_abs": eps, "eps_rel": eps, "polishing": polishing, "max_iter": 10**6, "verbose": False}
    solver.setup(sp.csc_matrix(sp.triu(hessian)), np.zeros(hessian.shape[0]), rows, low, high, **settings)
    seconds, worst = [], 0.0
    for sides, objective in zip(run["Sides"], run["Objectives"], strict=True):
        low[: len(sides)] = high[: len(sides)] = sides
        solver.update(l=low, u=high)
        info = solver.solve(raise_error=True).info
        seconds.append(info.solve_time + (info.polish_time if polishing else 0))
        worst = max(worst, abs(info.obj_val - objective) / (1 + abs(objective)))
    return np.array(seconds), worst


def osqp_percentiles(run: dict[str, Any], polishing: bool) -> np.ndarray:
    for eps in 10.0 ** -np.arange(4, 11):
        seconds, worst = replay(run, eps, polishing)
        if worst <= TOLERANCE:
            again = [replay(run, eps, polishing)[0] for _ in range(LOOPS - 1)]
            return np.asarray(np.percentile(np.min([seconds, *again], axis=0), [50, 99]))
    raise SystemExit("OSQP does not reach the recorded objectives")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        command = [
            "go",
            "test",
            "./examples/mpc",
            "-run=^$",
            "-bench=Loop",
            f"-benchtime={LOOPS}x",
            f"-record={directory}",
        ]
        subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, stdout=subprocess.DEVNULL)
        for path in sorted(Path(directory).iterdir()):
            run = json.loads(path.read_text())
            ours = 1e6 * np.percentile(run["Seconds"], [50, 99])
            theirs = 1e6 * np.minimum(osqp_percentiles(run, False), osqp_percentiles(run, True))
            names = ("median", "99th percentile")
            cells = (
                f"{name} {a:.0f} µs against {b:.0f}, {b / a:.1f} times"
                for name, a, b in zip(names, ours, theirs, strict=True)
            )
            print(f"{len(run['Model']['Q'])} variables: " + "; ".join(cells), flush=True)


if __name__ == "__main__":
    main()
