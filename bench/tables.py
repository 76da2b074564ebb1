"""Times `admm fit` from a CSV file to a lasso, beside pandas with scikit-learn, on one thread.

    python bench/tables.py [--keep DIRECTORY]

Run it from the repository's root, on Linux. The peer's time leaves out starting Python and its imports.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "GOMAXPROCS"):
    os.environ[_pool] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from sklearn.linear_model import lasso_path  # noqa: E402

ROWS, COLUMNS, REPEATS = 100_000, 200, 3


def write(path: Path, digits: int) -> None:
    rng = np.random.default_rng(1)
    x = rng.standard_normal((ROWS, COLUMNS))
    y = x[:, :20] @ rng.standard_normal(20) + rng.standard_normal(ROWS)
    header = ",".join([f"x{j}" for j in range(COLUMNS)] + ["y"])
    np.savetxt(path, np.column_stack([x, y]), fmt=f"%.{digits}g", delimiter=",", header=header, comments="")


def ours(program: Path, path: Path) -> tuple[float, float, float, float]:
    """Gives the seconds of reading and of the whole process, its peak bytes, and the last objective."""
    command = [str(program), "fit", str(path), "--target=y", "--path", "--no-standardize", "--threads=1", "--json"]
    start = perf_counter()
    # A child's peak starts from its parent's, so a small parent measures it.
    done = subprocess.run(["/usr/bin/time", "-f%M", *command], check=True, capture_output=True, text=True)
    whole, answer = perf_counter() - start, json.loads(done.stdout)
    return answer["seconds"]["read"], whole, 1024 * float(done.stderr.split()[-1]), answer["objective"]


def peer(path: Path) -> tuple[float, float, float]:
    """Gives the seconds of reading and of the whole job, and the last objective."""
    start = perf_counter()
    frame = pd.read_csv(path)
    read = perf_counter() - start
    y, x = frame.pop("y").to_numpy(), frame.to_numpy()
    y, x = y - y.mean(), x - x.mean(axis=0)
    lambdas, betas, _ = lasso_path(x, y, eps=1e-4, tol=1e-6, precompute=True, copy_X=False)
    whole = perf_counter() - start
    return read, whole, np.mean((y - x @ betas[:, -1]) ** 2) / 2 + lambdas[-1] * abs(betas[:, -1]).sum()


def compare(program: Path, path: Path) -> None:
    runs = np.array([ours(program, path) + peer(path) for _ in range(REPEATS)])
    read, whole, _, objective, their_read, their_whole, their_objective = runs.min(axis=0)
    print(
        f"{path.name}, {path.stat().st_size / 1e6:.0f} MB:",
        f"read {read:.2f} s against {their_read:.2f} s ({their_read / read:.1f}x),",
        f"to the model {whole:.2f} s against {their_whole:.2f} s ({their_whole / whole:.1f}x),",
        f"peak {runs[:, 2].max() / (8 * ROWS * COLUMNS):.2f} of the matrix,",
        f"objectives differ by {abs(objective / their_objective - 1):.0e}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a directory that keeps the tables between runs")
    keep = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "admm")
        subprocess.run(["go", "build", "-o", program, "./cmd/admm"], check=True)
        for digits in (6, 17):
            path = Path(keep or scratch, f"digits{digits}.csv")
            if not path.exists():
                write(path, digits)
            compare(program, path)


if __name__ == "__main__":
    main()
