"""Penalized linear models."""

import ctypes
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _header, _library
from ._arguments import Arguments, Floats, MatrixLike, whole
from ._library import Cancellation, Status


@dataclass(slots=True, eq=False)
class Path:
    """The fits along a path of λ, on the data's own scale. If it stopped early, the last is the iterate.

    `intercepts` has a row for each λ, and a column for each output: one, or each class of the multinomial
    loss. `coefficients` has a row for each feature, and a column for each entry of `intercepts.ravel()`.
    `best` indexes the least held-out loss, and `one_se` the largest λ within one standard error of it.
    Without cross-validation both index the last fit.
    """

    status: Status
    message: str
    lambdas: Floats
    objectives: Floats
    gaps: Floats
    intercepts: Floats
    coefficients: sp.csc_array
    held_out_loss: Floats | None
    standard_error: Floats | None
    best: int
    one_se: int
    iterations: int


def _copy(address: int | None, length: int, kind: Any = ctypes.c_double) -> NDArray[Any]:
    return np.array((kind * length).from_address(address) if address else [], dtype=kind)


def _path(status: Status, message: str, path: _header.Path) -> Path:
    count, stored = path.count, path.coefficients
    start = _copy(stored.start, stored.cols + 1, ctypes.c_int32)
    index, value = _copy(stored.index, start[-1], ctypes.c_int32), _copy(stored.value, start[-1])
    return Path(
        status,
        message,
        lambdas=_copy(path.lambdas, count),
        objectives=_copy(path.objectives, count),
        gaps=_copy(path.gaps, count),
        intercepts=_copy(path.intercepts, stored.cols).reshape(count, path.outputs),
        coefficients=sp.csc_array((value, index, start), shape=(stored.rows, stored.cols)),
        held_out_loss=_copy(path.held_out_loss, count) if path.held_out_loss else None,
        standard_error=_copy(path.standard_error, count) if path.standard_error else None,
        best=path.best,
        one_se=path.one_se,
        iterations=path.iterations,
    )


def fit_path(
    X: MatrixLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    loss: str = "squared",
    lambdas: int | ArrayLike = 100,
    min_ratio: float | None = None,
    l1_ratio: float = 1.0,
    standardize: bool = True,
    factors: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    A: MatrixLike | None = None,
    row_lower: ArrayLike | None = None,
    row_upper: ArrayLike | None = None,
    folds: ArrayLike | None = None,
    ordered: bool = False,
    tolerance: float = 1e-6,
    time_limit: float | None = None,
    max_iterations: int | None = None,
    threads: int | None = None,
    cancel: Cancellation | None = None,
) -> Path:
    """Minimizes the weighted mean loss + λ Σ factor·(l1_ratio·|β| + (1 − l1_ratio)·β²/2) at each λ.

    `lambdas` is a list, or an integer for that many, falling from the λ that keeps no feature. Classes are
    numbered from 0. lower ≤ β ≤ upper and row_lower ≤ Aβ ≤ row_upper limit the coefficients. `folds` numbers
    each row's fold, to cross-validate; if `ordered`, each is predicted from the earlier ones only.
    """
    if not 0 <= l1_ratio <= 1:
        raise ValueError(f"l1_ratio is {l1_ratio}; it must lie between 0 and 1")
    held = Arguments()
    r = _header.Regression(X=held.matrix("X", X), A=held.matrix("A", A), min_ratio=min_ratio or 0)
    r.loss, r.ridge, r.raw, r.ordered = loss.encode(), 1 - l1_ratio, not standardize, bool(ordered)
    n, p, m = r.X.rows, r.X.cols, r.A.rows
    r.y, r.weights, r.folds = held.vector("y", y, n), held.vector("weights", weights, n), held.labels("folds", folds, n)
    r.factors, r.groups = held.vector("factors", factors, p), held.labels("groups", groups, p)
    r.lower, r.upper = held.vector("lower", lower, p), held.vector("upper", upper, p)
    r.row_lower, r.row_upper = held.vector("row_lower", row_lower, m), held.vector("row_upper", row_upper, m)
    if isinstance(lambdas, int | np.integer):
        r.count = whole("lambdas", int(lambdas))
    else:
        r.count, r.lambdas = np.size(lambdas), held.vector("lambdas", lambdas, np.size(lambdas))
    if r.count == 0:
        raise ValueError("the path has no values of λ; for the one value 0, give [0]")
    options, path = _arguments.options(None, tolerance, time_limit, max_iterations, threads), _header.Path()
    try:
        return _path(*_library.call("admm_fit", r, options, path, cancel=cancel), path)
    finally:
        _library.free("admm_path_free", path)


def predict(
    what: Literal["link", "values", "probabilities"], loss: str, coef: Floats, intercept: ArrayLike, X: MatrixLike
) -> Floats:
    """Applies one fit, whose `coef` has a row for each output. The result has a row for each of X's."""
    held, outputs = Arguments(), len(coef)
    features = held.matrix("X", X)
    columns = {"link": outputs, "values": 1, "probabilities": max(outputs, 2)}[what]
    out = np.empty((features.rows, columns), order="F")
    path = _header.Path(1, outputs, coefficients=held.matrix("coef", coef.T))
    path.intercepts = held.vector("intercept", intercept, outputs)
    prediction = _header.Prediction(**{what: held.address(out)})
    _library.call("admm_predict", loss.encode(), path, 0, features, prediction, brief=True)
    return out
