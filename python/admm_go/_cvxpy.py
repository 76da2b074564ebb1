"""The solver as one of CVXPY's."""

from dataclasses import dataclass, field
from typing import Any, Unpack

import cvxpy.settings as keys
import numpy as np
import scipy.sparse as sp
from cvxpy.constraints import SOC, ExpCone, PowCone3D, SvecPSD
from cvxpy.reductions.solution import Solution, failure_solution
from cvxpy.reductions.solvers import utilities
from cvxpy.reductions.solvers.conic_solvers.conic_solver import ConicSolver
from cvxpy.utilities.psd_utils import TriangleKind

from ._solve import Cone, Options, Result, Solver, solve

_STATUSES = {
    "optimal": keys.OPTIMAL,
    "infeasible": keys.INFEASIBLE,
    "unbounded": keys.UNBOUNDED,
    "iteration_limit": keys.USER_LIMIT,
    "time_limit": keys.USER_LIMIT,
    "interrupted": keys.USER_LIMIT,
    "numerical_error": keys.SOLVER_ERROR,
}

# On a cone's curved boundary, x and the duals are only within about the square root of the tolerance.
# This gives the four digits that CVXPY's tests expect of a solver.
_CONIC_TOLERANCE = 1e-8

# An iterate that rounding stopped within this of the optimum is still of use, and CVXPY warns about it.
_INACCURATE = 1e-4


def _cones(dims: Any) -> list[Cone]:
    """The cones in the order of CVXPY's rows."""
    shapes: list[tuple[Any, int, float]] = [
        *(("second-order", size, 0.0) for size in dims.soc),
        *(("semidefinite", order * (order + 1) // 2, 0.0) for order in dims.psd),
        *[("exponential", 3, 0.0)] * dims.exp,
        *(("power", 3, alpha) for alpha in dims.p3d),
    ]
    cones, first = [], dims.zero + dims.nonneg
    for kind, size, alpha in shapes:
        cones.append(Cone(kind, first, size, alpha))
        first += size
    return cones


def _arrays(data: dict[str, Any]) -> dict[str, Any]:
    """CVXPY asks that b − Ax lie in the cones, and the solver that Ax − row_lower do."""
    sides = -data[keys.B]
    return {
        "P": data.get(keys.P),
        "q": data[keys.C],
        "A": -data[keys.A],
        "row_lower": sides,
        "row_upper": np.where(np.arange(len(sides)) < data[keys.DIMS].zero, sides, np.inf),
        "lower": -np.inf if data[keys.LOWER_BOUNDS] is None else data[keys.LOWER_BOUNDS],
        "upper": np.inf if data[keys.UPPER_BOUNDS] is None else data[keys.UPPER_BOUNDS],
    }


@dataclass
class _Sequence:
    """The solves of one problem whose parameters change.

    The first has presolve. A second shows that more will come, and sets up a solver for updates.
    """

    layout: Any = None  # all that an update cannot change
    arrays: dict[str, Any] = field(default_factory=dict)
    result: Result | None = None
    solver: Solver | None = None

    def solve(self, arrays: dict[str, Any], fixed: dict[str, Any]) -> Result:
        if self.solver is not None:
            # A new matrix costs a factorization.
            same = [name for name in "PA" if sp.issparse(arrays[name]) and not (arrays[name] != self.arrays[name]).nnz]
            self.solver.update(**{name: values for name, values in arrays.items() if name not in same})
        elif self.result is not None:
            self.solver = Solver(**arrays, **fixed)
            if np.isfinite(self.result.objective) and self.result.status != "numerical_error":
                self.solver.warm_start(self.result.x, self.result.y, self.result.z)
        self.arrays = arrays
        self.result = solve(**arrays, **fixed) if self.solver is None else self.solver.solve()
        return self.result

    def __getstate__(self) -> dict[str, Any]:
        """A problem can be copied or pickled after a solve, and the copy sets up a solver of its own."""
        return vars(self) | {"solver": None}


class CVXPY(ConicSolver):
    """A solver for `problem.solve(solver=admm_go.CVXPY())`.

    Its options are `method`, `tolerance`, `time_limit`, `max_iterations` and `threads`. All but `method`,
    which CVXPY takes for itself, may also be given to `problem.solve`. The tolerance is 1e-6, or with cones 1e-8.
    """

    BOUNDED_VARIABLES = True
    SUPPORTED_CONSTRAINTS: Any = [*ConicSolver.SUPPORTED_CONSTRAINTS, SOC, ExpCone, PowCone3D, SvecPSD]
    EXP_CONE_ORDER: Any = [2, 1, 0]
    # The upper triangle by columns is the lower one by rows.
    PSD_TRIANGLE_KIND: Any = TriangleKind.UPPER
    PSD_SQRT2_SCALING: Any = True

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self.options = options

    # CVXPY keeps a problem's compiled form and its warm start only while the solver compares equal.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, CVXPY) and self.options == other.options

    def __hash__(self) -> int:
        return hash(frozenset(self.options.items()))

    def name(self) -> str:
        return "ADMM_GO"

    def import_solver(self) -> None:
        """There is nothing more to import."""

    def cite(self, data: Any) -> str:
        return "@misc{admm,\n  title = {admm},\n  url = {https://github.com/admm/admm}\n}"

    def supports_quad_obj(self) -> bool:
        return True

    def solve_via_data(
        self, data: Any, warm_start: bool, verbose: bool, solver_opts: Any, solver_cache: Any = None
    ) -> Result:
        cones = _cones(data[self.DIMS])
        fixed: dict[str, Any] = {"cones": cones, "tolerance": _CONIC_TOLERANCE} if cones else {}
        fixed |= {**self.options, **(solver_opts or {})}
        fixed.pop("use_quad_obj", None)  # it is for CVXPY's own reductions
        cache = {} if solver_cache is None else solver_cache
        layout = fixed, data[keys.A].shape, keys.P in data
        if not (warm_start and self.name() in cache and cache[self.name()].layout == layout):
            cache[self.name()] = _Sequence(layout)
        r: Result = cache[self.name()].solve(_arrays(data), fixed)
        if verbose:
            errors = f"primal {r.primal:.1e}, dual {r.dual:.1e}, gap {r.gap:.1e}"
            print(f"{r.status} after {r.iterations} iterations: {errors}. {r.message}".rstrip())
        return r

    def invert(self, solution: Result, inverse_data: Any) -> Solution:
        status = _STATUSES[solution.status]
        if status == keys.SOLVER_ERROR and np.max([solution.primal, solution.dual, solution.gap]) <= _INACCURATE:
            status = keys.OPTIMAL_INACCURATE
        statistics = {
            keys.SETUP_TIME: solution.setup_seconds,
            keys.SOLVE_TIME: solution.solve_seconds,
            keys.NUM_ITERS: solution.iterations,
            keys.EXTRA_STATS: solution,
        }
        if status in keys.SOLUTION_PRESENT:
            value, primal = solution.objective + inverse_data[keys.OFFSET], {inverse_data[self.VAR_ID]: solution.x}
            return Solution(status, value, primal, self._duals(solution, inverse_data), statistics)
        certificate = self._duals(solution, inverse_data) if status == keys.INFEASIBLE else {}
        return failure_solution(status, statistics, certificate)

    def _duals(self, solution: Result, inverse_data: Any) -> Any:
        duals, dims = 0.0 - solution.y, inverse_data[self.DIMS]
        end = len(duals) - 3 * len(dims.p3d)
        exponential = duals[end - 3 * dims.exp : end]
        exponential[:] = exponential[utilities.expcone_permutor(dims.exp, self.EXP_CONE_ORDER)]
        constraints = inverse_data[self.EQ_CONSTR] + inverse_data[self.NEQ_CONSTR]
        return utilities.get_dual_values(duals, utilities.extract_dual_value, constraints)
