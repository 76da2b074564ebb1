"""Times the projection onto the semidefinite cone beside LAPACK's through scipy, on one thread.

    python bench/projection.py [--repeats N]

Run it from the repository's root. Both sides draw symmetric Gaussian matrices, shifted so that half or about a
twentieth of the eigenvalues are positive. LAPACK gets the faster of dsyevd and of dsyevr on the positive part, then
dsyrk. Only our time includes unpacking and packing the triangle.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads

import numpy as np
from scipy.linalg import blas, lapack

# The calls in one run, by order. Each is timed alone, and the fastest counts.
CALLS = {50: 40, 200: 10, 1000: 1}
# Shares of the spectrum's radius, as in BenchmarkSemidefinite.
SHIFTS = {"half": 0.0, "few": 0.8}


def generate(order: int, shift: float) -> np.ndarray:
    g = np.random.default_rng(1).standard_normal((order, order))
    return np.asfortranarray((g + g.T) / 2 - shift * np.sqrt(2 * order) * np.eye(order))


def by_dsyevd(a: np.ndarray) -> np.ndarray:
    values, vectors, _ = lapack.dsyevd(a, lower=1)
    first = np.searchsorted(values, 0)
    return blas.dsyrk(1.0, vectors[:, first:] * np.sqrt(values[first:]))


def by_dsyevr(a: np.ndarray) -> np.ndarray:
    work, iwork, _ = lapack.dsyevr_lwork(len(a), lower=1)
    values, vectors, count, _, _ = lapack.dsyevr(a, range="V", lower=1, vl=0, vu=np.inf, lwork=int(work), liwork=iwork)
    return blas.dsyrk(1.0, vectors[:, :count] * np.sqrt(values[:count]))


def theirs(project: Callable[[np.ndarray], np.ndarray], a: np.ndarray) -> float:
    return min(timeit.repeat(partial(project, a), number=1, repeat=CALLS[len(a)]))


def ours(program: Path, order: int, spectrum: str) -> float:
    chosen = f"-test.bench=^BenchmarkSemidefinite$/^{order}$/{spectrum}"
    command = [str(program), "-test.run=^$", chosen, "-test.benchtime=1x", f"-test.count={CALLS[order]}"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return min(map(float, re.findall(r"([\d.]+) ns/op", output))) / 1e9


def compare(program: Path, order: int, spectrum: str, repeats: int) -> None:
    a = generate(order, SHIFTS[spectrum])
    np.testing.assert_allclose(by_dsyevd(a), by_dsyevr(a), atol=1e-9)
    runs = [(ours(program, order, spectrum), theirs(by_dsyevd, a), theirs(by_dsyevr, a)) for _ in range(repeats)]
    admm, dsyevd, dsyevr = np.min(runs, axis=0) * 1e3
    times = f"admm {admm:8.3f} ms | dsyevd {dsyevd:8.3f} ms | dsyevr {dsyevr:8.3f} ms"
    print(f"order {order:4}, {spectrum:4} positive: {times} | {min(dsyevd, dsyevr) / admm:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5, help="the best of so many runs counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "cone.test")
        subprocess.run(["go", "test", "-c", "-o", str(program), "./internal/cone"], check=True)
        for order in CALLS:
            for spectrum in SHIFTS:
                compare(program, order, spectrum, args.repeats)


if __name__ == "__main__":
    main()
