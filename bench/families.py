"""Generates seven families of QPs at three sizes each, as a directory that qpbench.py can run.

    families.py DIRECTORY --seed 1

Control, portfolio, SVM and Huber fitting are formulated as in Stellato and others, "OSQP: an operator splitting
solver for quadratic programs" (2020), appendix A. The reference objectives are Clarabel's.
"""

from __future__ import annotations

import scoring  # isort: skip

import argparse
import csv
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peers
import qpfile
import scipy.linalg
import scipy.sparse as sp
import scipy.spatial
from numpy.random import Generator
from qpfile import QP

REFERENCE_TOL = 1e-9  # a hundred times tighter than the closest comparison of objectives in qpbench.py
REFERENCE_LIMIT = 600  # seconds
SIZES = ("S", "M", "L")
HORIZON = 10  # steps of the controller
ROWS_PER_FEATURE = 100  # also assets per factor
FEATURE_DENSITY = 0.15
NEIGHBOURS = 4  # arcs to the nearest nodes, besides the ring that keeps a network connected


def _gaussian(rng: Generator, rows: int, cols: int, density: float) -> sp.csc_array:
    return sp.random_array((rows, cols), density=density, format="csc", rng=rng, data_sampler=rng.standard_normal)


def _diagonal(*parts: np.ndarray) -> sp.csc_array:
    return sp.csc_array(sp.diags_array(np.concatenate(parts)))


def _free(n: int) -> np.ndarray:
    return np.full(n, np.inf)


def control(rng: Generator, states: int) -> QP:
    """Steers x' = Ax + Bu to rest at least quadratic cost, with boxes on x and u and the LQR cost at the end."""
    inputs = states // 2
    A = np.eye(states) + 0.1 * rng.standard_normal((states, states))
    A *= 0.99 / abs(np.linalg.eigvals(A)).max()
    B = rng.standard_normal((states, inputs))
    Q, R = np.diag(rng.uniform(0, 10, states) * (rng.random(states) < 0.7)), 0.1 * np.eye(inputs)
    final = scipy.linalg.solve_discrete_are(A, B, Q, R)
    x_max, u_max = rng.uniform(1, 2, states), rng.uniform(0, 0.1, inputs)
    start = rng.uniform(-0.5, 0.5, states) * x_max
    drift = np.array([np.linalg.matrix_power(A, t) @ start for t in range(HORIZON + 1)])
    start /= max(1, 1.05 * (abs(drift) / x_max).max())  # so that u = 0 is feasible

    P = sp.block_diag([sp.csc_array(block) for block in [Q] * HORIZON + [(final + final.T) / 2] + [R] * HORIZON])
    steps = sp.kron(sp.eye_array(HORIZON + 1, k=-1), A) - sp.eye_array((HORIZON + 1) * states)
    pushes = sp.kron(sp.eye_array(HORIZON + 1, HORIZON, k=-1), B)
    b = np.r_[-start, np.zeros(HORIZON * states)]
    box = np.r_[np.tile(x_max, HORIZON + 1), np.tile(u_max, HORIZON)]
    return QP(sp.csc_array(P), np.zeros(len(box)), 0, sp.hstack([steps, pushes], format="csc"), b, b, -box, box)


def portfolio(rng: Generator, factors: int) -> QP:
    """Minimizes x'Dx + y'y - mu'x over long-only weights x that sum to 1, with factor exposures y = F'x."""
    assets = ROWS_PER_FEATURE * factors
    F = _gaussian(rng, assets, factors, 0.5)
    P = 2 * _diagonal(rng.uniform(0, factors**0.5, assets), np.ones(factors))
    q = np.r_[-rng.standard_normal(assets), np.zeros(factors)]
    A = sp.block_array([[F.T, -sp.eye_array(factors)], [sp.csc_array(np.ones((1, assets))), None]], format="csc")
    b = np.r_[np.zeros(factors), 1]
    return QP(P, q, 0, A, b, b, np.r_[np.zeros(assets), -_free(factors)], _free(assets + factors))


def svm(rng: Generator, features: int) -> QP:
    """Minimizes x'x + sum(t) with t >= diag(b) Ax + 1 and t >= 0, for two overlapping clouds labelled b."""
    rows = ROWS_PER_FEATURE * features
    labels = np.repeat([1.0, -1.0], rows // 2)
    data = _gaussian(rng, rows, features, FEATURE_DENSITY)
    data.data = labels[data.indices] * (data.data / features**0.5 + labels[data.indices] / features)
    A = sp.hstack([data, -sp.eye_array(rows)], format="csc")
    P, q = 2 * _diagonal(np.ones(features), np.zeros(rows)), np.r_[np.zeros(features), np.ones(rows)]
    return QP(P, q, 0, A, -_free(rows), -np.ones(rows), np.r_[-_free(features), np.zeros(rows)], _free(len(q)))


def huber(rng: Generator, features: int) -> QP:
    """Minimizes u'u + 2 sum(r + s) with Ax - b = u + r - s and r, s >= 0. One reading in twenty is an outlier."""
    rows = ROWS_PER_FEATURE * features
    data = _gaussian(rng, rows, features, FEATURE_DENSITY)
    noise = np.where(rng.random(rows) < 0.95, rng.normal(0, 0.5, rows), rng.uniform(0, 10, rows))
    b = data @ rng.normal(0, features**-0.5, features) + noise
    same = sp.eye_array(rows)
    A = sp.hstack([data, -same, -same, same], format="csc")
    P = 2 * _diagonal(np.zeros(features), np.ones(rows), np.zeros(2 * rows))
    q = np.r_[np.zeros(features + rows), np.full(2 * rows, 2.0)]
    return QP(P, q, 0, A, b, b, np.r_[-_free(features + rows), np.zeros(2 * rows)], _free(len(q)))


def flow(rng: Generator, nodes: int) -> QP:
    """Meets supplies and demands at least quadratic cost, over arcs of limited capacity between towns in a plane."""
    towns = rng.random((nodes, 2))
    nearest = scipy.spatial.KDTree(towns).query(towns, NEIGHBOURS + 1)[1][:, 1:]
    strips = np.floor(towns[:, 0] * nodes**0.5 / 2)
    ring = np.lexsort((towns[:, 1] * (-1) ** strips, strips))
    tails, heads = np.r_[np.repeat(np.arange(nodes), NEIGHBOURS), ring], np.r_[nearest.ravel(), np.roll(ring, -1)]
    arcs = len(tails)
    entries = np.repeat([1.0, -1.0], arcs), (np.r_[tails, heads], np.tile(np.arange(arcs), 2))
    incidence = sp.csc_array(entries, shape=(nodes, arcs))
    capacity = rng.uniform(1, 10, arcs)
    supply = incidence @ (capacity * rng.random(arcs))
    toll = np.linalg.norm(towns[tails] - towns[heads], axis=1) * nodes**0.5
    return QP(_diagonal(rng.uniform(0.1, 1, arcs)), toll, 0, incidence, supply, supply, np.zeros(arcs), capacity)


def grid(rng: Generator, side: int) -> QP:
    """Heats a square plate toward a target temperature: Poisson's equation Ly = h²u, with limits on y and u."""
    cells, h = side * side, 1 / (side + 1)
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    A = sp.hstack([sp.kronsum(line, line), -h * h * sp.eye_array(cells)], format="csc")
    waves = np.sin(np.pi * h * np.outer(np.arange(1, side + 1), np.arange(1, 4)))
    target = (waves @ rng.standard_normal((3, 3)) @ waves.T).ravel()
    target /= abs(target).max()
    P, q = _diagonal(np.ones(cells), np.full(cells, 1e-5)), np.r_[-target, np.zeros(cells)]
    box = np.repeat([0.7, 60.0], cells)  # both limits bind on a part of the plate
    return QP(P, q, float(target @ target / 2), A, np.zeros(cells), np.zeros(cells), -box, box)


def dense(rng: Generator, n: int) -> QP:
    """A full random Hessian M'M/n + I/100, and n full rows that are bounded on both sides."""
    M = rng.standard_normal((n, n))
    P, A = M.T @ M / n + 0.01 * np.eye(n), rng.standard_normal((n, n)) / n**0.5
    centre = A @ rng.standard_normal(n)
    lower, upper = centre - rng.random(n), centre + rng.random(n)
    return QP(sp.csc_array(P), rng.standard_normal(n), 0, sp.csc_array(A), lower, upper, -_free(n), _free(n))


# The fastest peer takes about a millisecond at the first size and about a second at the last.
FAMILIES: dict[Callable[[Generator, int], QP], tuple[int, int, int]] = {
    control: (8, 40, 160),
    portfolio: (2, 20, 100),
    svm: (3, 30, 120),
    huber: (3, 30, 150),
    flow: (60, 2000, 25000),
    grid: (10, 50, 110),
    dense: (40, 200, 800),
}


def reference_objective(name: str, qp: QP) -> float:
    answer = peers.run_clarabel(qp, REFERENCE_TOL, REFERENCE_LIMIT)
    if answer.status != "optimal":
        raise SystemExit(f"{name}: Clarabel gives no reference at {REFERENCE_TOL:g}; try another seed")
    return qp.objective(answer.x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="receives the QPS files and reference.csv")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="*", help="comma-separated name patterns, such as 'svm-*,*-S'")
    args = parser.parse_args()
    problems = {
        f"{family.__name__}-{label}": (family, size)
        for family, sizes in FAMILIES.items()
        for label, size in zip(SIZES, sizes, strict=True)
    }
    names = scoring.matching(list(problems), args.only)
    args.directory.mkdir(parents=True, exist_ok=True)
    rows = [["name", "file", "status", "objective", "origin", "family"]]
    for name in names:
        family, size = problems[name]
        qp = family(np.random.default_rng([args.seed, zlib.crc32(name.encode())]), size)
        qp.P.eliminate_zeros()
        qp.A.eliminate_zeros()
        qpfile.write(qp, args.directory / f"{name}.qps")
        objective = reference_objective(name, qp)
        rows.append([name, f"{name}.qps", "optimal", repr(objective), "clarabel", family.__name__])
        print(f"{name:12} {len(qp.q):7} variables {len(qp.lower):7} rows {qp.P.nnz + qp.A.nnz:8} nonzeros", flush=True)
    with (args.directory / "reference.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
