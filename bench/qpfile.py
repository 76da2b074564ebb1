"""Quadratic programs as arrays, read by HiGHS and checked without the product's help.

minimize   x'Px/2 + q'x + r      subject to   lower <= Ax <= upper,   lb <= x <= ub
"""

from __future__ import annotations

import gzip
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import highspy
import numpy as np
import scipy.sparse as sp

ROUNDING = 1e-13
TINY = 1e-12  # the least that HiGHS allows for small_matrix_value


@dataclass
class QP:
    P: sp.csc_array
    q: np.ndarray
    r: float
    A: sp.csc_array
    lower: np.ndarray
    upper: np.ndarray
    lb: np.ndarray
    ub: np.ndarray
    sense: int = 1  # -1 where the file maximizes; the arrays always minimize

    def stacked(self) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
        """The rows followed by one identity row for each variable."""
        rows = sp.vstack([self.A, sp.eye_array(len(self.q))], format="csr")
        return rows, np.r_[self.lower, self.lb], np.r_[self.upper, self.ub]

    def objective(self, x: np.ndarray) -> float:
        return float(x @ (self.P @ x) / 2 + self.q @ x + self.r)


def _read_tiny_entries(mps_text: bytes, lp: highspy.HighsLp) -> sp.csc_array:
    """Returns the coefficients of COLUMNS that HiGHS drops, which are those up to TINY."""
    rows = {name.encode(): i for i, name in enumerate(lp.row_names_)}
    columns = {name.encode(): j for j, name in enumerate(lp.col_names_)}
    tiny = sp.dok_array((lp.num_row_, lp.num_col_))
    section = re.search(rb"(?ms)^COLUMNS\s*$(.*?)^[A-Z]", mps_text)
    for line in section[1].splitlines() if section else []:
        if not re.search(rb"[eE]-0*[1-9]\d|\.0{11}", line):
            continue
        column, *pairs = line.split()
        for row, value in zip(pairs[::2], pairs[1::2], strict=False):
            if column in columns and row in rows and 0 < abs(float(value)) <= TINY:
                tiny[rows[row], columns[column]] = float(value)
    return sp.csc_array(tiny)


def read(path: Path) -> QP:
    packed = path.suffix == ".gz"
    text = gzip.decompress(path.read_bytes()) if packed else path.read_bytes()
    is_lp = path.name.removesuffix(".gz").lower().endswith(".lp")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("small_matrix_value", TINY)
    with tempfile.NamedTemporaryFile(suffix=".lp" if is_lp else ".mps") as plain:
        plain.write(text)
        plain.flush()
        if highs.readModel(plain.name) == highspy.HighsStatus.kError:
            raise ValueError(f"HiGHS cannot read {path}")
    model = highs.getModel()
    lp, hessian = model.lp_, model.hessian_
    n, a = lp.num_col_, lp.a_matrix_
    A = sp.csc_array((a.value_, a.index_, a.start_), shape=(lp.num_row_, n))
    if not is_lp and (tiny := _read_tiny_entries(text, lp)).nnz:
        A = A + tiny
    P = sp.csc_array((n, n))
    if hessian.dim_:
        triangle = sp.csc_array((hessian.value_, hessian.index_, hessian.start_), shape=(n, n))
        P = (triangle + sp.tril(triangle, -1).T).tocsc()
        P.eliminate_zeros()
    sense = -1 if lp.sense_ == highspy.ObjSense.kMaximize else 1
    lower, upper, lb, ub = map(np.array, (lp.row_lower_, lp.row_upper_, lp.col_lower_, lp.col_upper_))
    return QP(sense * P, sense * np.array(lp.col_cost_), sense * lp.offset_, A, lower, upper, lb, ub, sense)


def write(qp: QP, path: Path) -> None:
    """Writes the minimization form as free-format QPS, gzipped where the name says so."""
    out = [f"NAME {path.name.split('.')[0]}", "ROWS", " N obj"]
    rhs, ranges, bounds = [f" rhs obj {-qp.r!r}"] if qp.r else [], [], []
    for i, (lo, hi) in enumerate(zip(qp.lower.tolist(), qp.upper.tolist(), strict=True)):
        if lo == -np.inf and hi == np.inf:
            raise ValueError(f"row {i} has no finite side")
        kind = "E" if lo == hi else "L" if lo == -np.inf else "G"
        out.append(f" {kind} r{i}")
        if side := hi if kind == "L" else lo:
            rhs.append(f" rhs r{i} {side!r}")
        if kind == "G" and hi < np.inf:
            ranges.append(f" rng r{i} {hi - lo!r}")
    out.append("COLUMNS")
    A = sp.csc_array(qp.A)
    for j, (cost, lo, hi) in enumerate(zip(qp.q.tolist(), qp.lb.tolist(), qp.ub.tolist(), strict=True)):
        span = slice(A.indptr[j], A.indptr[j + 1])
        out.append(f" x{j} obj {cost!r}")
        out += [f" x{j} r{i} {v!r}" for i, v in zip(A.indices[span].tolist(), A.data[span].tolist(), strict=True)]
        if lo == -np.inf:
            bounds.append(f" {'FR' if hi == np.inf else 'MI'} bnd x{j}")
        elif lo != 0:
            bounds.append(f" LO bnd x{j} {lo!r}")
        if hi < np.inf:
            bounds.append(f" UP bnd x{j} {hi!r}")
    out += ["RHS", *rhs, "RANGES", *ranges, "BOUNDS", *bounds]
    if qp.P.nnz:
        triangle = sp.tril(qp.P, format="csc").tocoo()
        entries = zip(triangle.col.tolist(), triangle.row.tolist(), triangle.data.tolist(), strict=True)
        out += ["QUADOBJ", *(f" x{j} x{i} {v!r}" for j, i, v in entries)]
    text = "\n".join([*out, "ENDATA", ""]).encode()
    path.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)


def shuffled(qp: QP, seed: int) -> QP:
    """The same problem with its rows and columns in another order, and without free rows."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.flatnonzero(np.isfinite(qp.lower) | np.isfinite(qp.upper)))
    cols = rng.permutation(len(qp.q))
    P, A = sp.csc_array(qp.P[cols][:, cols]), sp.csc_array(qp.A[rows][:, cols])
    return QP(P, qp.q[cols], qp.r, A, qp.lower[rows], qp.upper[rows], qp.lb[cols], qp.ub[cols])


def _peak(v: np.ndarray) -> float:
    return float(np.abs(v).max(initial=0))


def _active_side(y: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drops multipliers that push on an infinite side; returns the rest and the sides they push on."""
    side = np.where(y > 0, upper, lower)
    finite = np.isfinite(side)
    return np.where(finite, y, 0), np.where(finite, side, 0)


def compute_optimality_error(qp: QP, x: np.ndarray, y: np.ndarray) -> float:
    """The largest of the three errors that `optimal` bounds (docs/qp.md); y covers rows, then variables."""
    A, lower, upper = qp.stacked()
    y, side = _active_side(y, lower, upper)
    Ax, Px = A @ x, qp.P @ x
    nearest = np.clip(Ax, lower, upper)
    stationarity = Px + qp.q + A.T @ y
    row_noise = ROUNDING * (abs(A) @ abs(x))
    column_noise = ROUNDING * (abs(qp.P) @ abs(x) + abs(A).T @ abs(y))
    primal = np.maximum(abs(Ax - nearest) - row_noise, 0) / (1 + abs(nearest))
    dual = np.maximum(abs(stationarity) - column_noise, 0) / (1 + np.maximum(abs(qp.q), abs(Px)))
    gap = (abs(y) @ abs(side - Ax) + abs(x @ stationarity)) / (1 + abs(qp.objective(x)))
    return _peak(np.r_[primal, dual, gap])


def normwise_violation(qp: QP, x: np.ndarray) -> float:
    """Constraint violation relative to the largest row, which is all that the peers promise."""
    A, lower, upper = qp.stacked()
    Ax = A @ x
    return _peak(Ax - np.clip(Ax, lower, upper)) / (1 + _peak(Ax))


def _negligible(residual: float, margin: float, terms: float) -> bool:
    """A certificate's residual must be small beside what it proves and beside the terms that cancel in it."""
    return margin > 0 and residual <= min(1e-6 * margin, 1e-8 * terms)


def proves_infeasible(qp: QP, y: np.ndarray) -> bool:
    """Whether y, over rows and then variables, is a Farkas certificate."""
    A, lower, upper = qp.stacked()
    y, side = _active_side(y, lower, upper)
    margin = float(-y @ side - 1e-12 * abs(y) @ (1 + abs(side)))  # a margin within rounding error certifies nothing
    return _negligible(_peak(A.T @ y), margin, _peak(abs(A).T @ abs(y)))


def proves_unbounded(qp: QP, d: np.ndarray) -> bool:
    """Whether d is a direction of descent that no constraint or curvature stops."""
    A, lower, upper = qp.stacked()
    Ad = A @ d
    blocked = np.where(Ad > 0, np.isfinite(upper), np.isfinite(lower)) * Ad
    terms = max(_peak(abs(A) @ abs(d)), _peak(abs(qp.P) @ abs(d)))
    return _negligible(_peak(np.r_[qp.P @ d, blocked]), float(-qp.q @ d), terms)
