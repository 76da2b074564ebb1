"""Quadratic and conic programs."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, NoReturn, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _header, _library
from ._arguments import Arguments, Floats, MatrixLike, whole
from ._library import Cancellation, Status


class Cone(NamedTuple):
    """Over the `size` rows from `first` on, Ax − row_lower lies in a cone. `alpha` is a power cone's."""

    kind: Literal[
        "second-order", "rotated second-order", "exponential", "dual exponential", "power", "dual power", "semidefinite"
    ]
    first: int
    size: int
    alpha: float = 0.0


@dataclass(slots=True, eq=False)
class Result:
    """The outcome of a solve. Look at `status` first.

    At an optimum Px + q + Aᵀy + z = 0, with y and z positive at an upper side and negative at a lower
    one. For "infeasible", y and z are the certificate, and for "unbounded", x is the ray. After any other
    ending they are the best iterate. `violation` is how far each row lies above its upper side, or if
    negative, below its lower one. `primal`, `dual` and `gap` are the errors that the tolerance bounds.
    """

    status: Status
    message: str
    x: Floats
    y: Floats
    z: Floats
    violation: Floats
    objective: float
    primal: float
    dual: float
    gap: float
    iterations: int
    factorizations: int
    setup_seconds: float
    solve_seconds: float


class Options(TypedDict, total=False):
    method: Literal["auto", "admm", "multipliers"]
    tolerance: float
    time_limit: float | None
    max_iterations: int | None
    threads: int | None


class _Vectors(TypedDict, total=False):
    lower: ArrayLike | None
    upper: ArrayLike | None
    row_compliance: ArrayLike | None
    bound_compliance: ArrayLike | None


class _Changes(_Vectors, total=False):
    P: MatrixLike | None
    q: ArrayLike | None
    A: MatrixLike | None
    row_lower: ArrayLike | None
    row_upper: ArrayLike | None


class _Keywords(_Vectors, Options, total=False):
    cones: Sequence[Cone]
    constant: float
    maximize: bool


def _fill(data: _header.Data, n: int, m: int, arrays: Mapping[str, Any], held: Arguments) -> None:
    for name, values in arrays.items():
        if name in ("q", "lower", "upper", "bound_compliance"):
            setattr(data, name, held.vector(name, values, n))
        elif name in ("row_lower", "row_upper", "row_compliance"):
            setattr(data, name, held.vector(name, values, m))
        elif name in ("P", "A"):
            setattr(data, name, held.matrix(name, values))
        else:
            raise TypeError(f"unexpected keyword argument {name!r}")


def _problem(
    held: Arguments,
    P: MatrixLike | None,
    A: MatrixLike | None,
    cones: Sequence[Cone] = (),
    constant: float = 0.0,
    maximize: bool = False,
    **rest: Any,
) -> tuple[_header.Model, _header.Options]:
    options = _arguments.options(**{name: rest.pop(name) for name in rest.keys() & Options.__optional_keys__})
    data = _header.Data(held.matrix("P", P), held.matrix("A", A))
    n = data.A.cols or data.P.cols or whole("the length of q", np.size(rest["q"]) if rest["q"] is not None else 0)
    _fill(data, n, data.A.rows, rest, held)
    listed = (_header.Cone * len(cones))()
    for k, cone in enumerate(Cone(*cone) for cone in cones):
        listed[k] = _header.Cone(cone.kind.encode(), whole("first", cone.first), whole("size", cone.size), cone.alpha)
    return _header.Model(n, data.A.rows, data, constant, bool(maximize), len(cones), listed), options


def _start(
    held: Arguments, n: int, m: int, x: ArrayLike | None, y: ArrayLike | None, z: ArrayLike | None
) -> _header.Start:
    return _header.Start(held.vector("x", x, n), held.vector("y", y, m), held.vector("z", z, n))


def _run(function: str, n: int, m: int, *arguments: Any, cancel: Cancellation | None) -> Result:
    buffer = np.empty(2 * (n + m))
    address, width = buffer.ctypes.data, buffer.itemsize
    r = _header.Result(address, address + width * n, address + width * (n + m), address + width * (2 * n + m))
    status, message = _library.call(function, *arguments, r, cancel=cancel)
    x, y, z, violation = buffer[:n], buffer[n : n + m], buffer[n + m : 2 * n + m], buffer[2 * n + m :]
    errors, work = (r.primal, r.dual, r.gap), (r.iterations, r.factorizations, r.setup_seconds, r.solve_seconds)
    return Result(status, message, x, y, z, violation, r.objective, *errors, *work)


def solve(
    P: MatrixLike | None = None,
    q: ArrayLike | None = None,
    A: MatrixLike | None = None,
    row_lower: ArrayLike | None = None,
    row_upper: ArrayLike | None = None,
    *,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    z: ArrayLike | None = None,
    cancel: Cancellation | None = None,
    **keywords: Unpack[_Keywords],
) -> Result:
    """Minimizes ½xᵀPx + qᵀx + constant subject to row_lower ≤ Ax ≤ row_upper and lower ≤ x ≤ upper.

    P has both triangles. A missing side is infinite, and a single number stands for every entry. A row or
    bound with `row_compliance` or `bound_compliance` c > 0 may be broken by v at the cost v²/(2c). The other
    keywords are `cones`, `maximize`, `method`, `tolerance` (1e-6), `time_limit` (seconds), `max_iterations`
    and `threads`. x, y and z are a first iterate.

    Bad input raises ValueError. Every other outcome is in the result's status.
    """
    held = Arguments()
    model, options = _problem(held, P, A, q=q, row_lower=row_lower, row_upper=row_upper, **keywords)
    return _run("admm_solve", model.n, model.m, model, options, _start(held, model.n, model.m, x, y, z), cancel=cancel)


class Solver:
    """Solves a problem again and again as its data change, each time from the last answer.

    It takes the problem as `solve` does, and copies it. One thread at a time may use it.
    """

    def __init__(
        self,
        P: MatrixLike | None = None,
        q: ArrayLike | None = None,
        A: MatrixLike | None = None,
        row_lower: ArrayLike | None = None,
        row_upper: ArrayLike | None = None,
        *,
        cancel: Cancellation | None = None,
        **keywords: Unpack[_Keywords],
    ) -> None:
        held = Arguments()
        model, options = _problem(held, P, A, q=q, row_lower=row_lower, row_upper=row_upper, **keywords)
        self._n, self._m, self._handle = model.n, model.m, _header.Solver()
        release: Any = weakref.finalize(self, _library.free, "admm_solver_free", self._handle)
        release.atexit = False  # the program's own exit handlers may still solve
        _library.complete("admm_solver_new", model, options, self._handle, cancel=cancel)

    def update(self, **changes: Unpack[_Changes]) -> None:
        """Replaces any of the matrices and vectors. After an error the solver is as it was."""
        held, data = Arguments(), _header.Data()
        _fill(data, self._n, self._m, changes, held)
        if "P" in changes:  # the test of convexity may take long
            _library.complete("admm_solver_update", self._handle, data)
        else:
            _library.call("admm_solver_update", self._handle, data, brief=True)

    def warm_start(self, x: ArrayLike | None = None, y: ArrayLike | None = None, z: ArrayLike | None = None) -> None:
        """Makes the next solve begin here. A missing part is zero, and with none the start is cold."""
        held = Arguments()
        _library.call("admm_solver_warm_start", self._handle, _start(held, self._n, self._m, x, y, z), brief=True)

    def solve(self, *, cancel: Cancellation | None = None) -> Result:
        """Solves the problem as it is now."""
        return _run("admm_solver_solve", self._n, self._m, self._handle, cancel=cancel)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Solver cannot be copied or pickled; set up another from the data")
