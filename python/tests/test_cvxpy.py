"""What CVXPY's own tests leave out: sequences of solves, options, limits, and cones with a quadratic objective."""

import pickle
from typing import Any

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.tests.solver_test_helpers import SolverTestHelper

import admm_go


def result(problem: cp.Problem) -> Any:
    return problem.solver_stats.extra_stats


def test_later_solves_are_warm_and_follow_every_parameter() -> None:
    x, target, weight, normal = cp.Variable(3), cp.Parameter(3), cp.Parameter(nonneg=True), cp.Parameter(3)
    plane = normal @ x == 1
    problem = cp.Problem(cp.Minimize(weight * cp.sum_squares(x) - target @ x + 7), [plane])
    rng = np.random.default_rng(1)
    for tick in range(9):
        target.value = t = rng.normal(size=3)
        if tick % 3 == 0:
            weight.value, normal.value = w, a = 1 + rng.random(), rng.normal(size=3) * [1, 1, tick]
        problem.solve(solver=admm_go.CVXPY())
        price = (a @ t - 2 * w) / (a @ a)
        assert x.value == pytest.approx((t - price * a) / (2 * w), abs=1e-6)
        assert plane.dual_value == pytest.approx(price, abs=1e-6)
        assert problem.solution.opt_val == pytest.approx(problem.value)
        assert tick % 3 < 2 or result(problem).factorizations == 0
    problem.solve(solver=admm_go.CVXPY(), warm_start=False)
    assert result(problem).factorizations > 0


def test_a_sequence_passes_through_infeasibility_with_changing_bounds() -> None:
    top = cp.Parameter()
    x = cp.Variable(2, bounds=[0, top])
    problem = cp.Problem(cp.Maximize(cp.sum(x)), [cp.norm(x - 2) <= np.sqrt(2)])
    for top.value, value in (0.5, -np.inf), (2, 4), (0.5, -np.inf), (5, 6):
        assert problem.solve(solver=admm_go.CVXPY()) == pytest.approx(value)
    assert pickle.loads(pickle.dumps(problem)).solve(solver=admm_go.CVXPY()) == pytest.approx(6)


def test_every_cone_with_a_quadratic_objective_meets_the_optimality_conditions() -> None:
    x, rng = cp.Variable(20), np.random.default_rng(2)
    matrix = cp.reshape(x[11:], (3, 3), order="F")
    constraints = [
        cp.PowCone3D(x[0], x[1], x[2], 0.3),
        cp.ExpCone(x[3:5], x[5:7], x[7:9]),
        cp.SOC(x[9], x[:3] + x[10]),
        matrix + matrix.T >> 0,
        cp.sum(x) == 1,
        x[:4] <= 0.5,
    ]
    objective = cp.Minimize(cp.sum_squares(x - 2 * rng.normal(size=20)))
    check = SolverTestHelper((objective, None), [(x, None)], [(c, None) for c in constraints])
    check.solve(admm_go.CVXPY())
    check.check_primal_feasibility(4)
    check.check_complementarity(4)
    check.check_dual_domains(4)
    check.check_stationary_lagrangian(4)


def test_options_and_endings(capsys: pytest.CaptureFixture[str]) -> None:
    rng = np.random.default_rng(3)
    x = cp.Variable(20)
    problem = cp.Problem(cp.Minimize(cp.norm1(rng.normal(size=(50, 20)) @ x - 1)))
    with pytest.warns(UserWarning, match="inaccurate"):
        problem.solve(solver=admm_go.CVXPY(method="admm"), max_iterations=2, verbose=True)
    assert problem.status == cp.USER_LIMIT and "iteration_limit after 2" in capsys.readouterr().out
    problem.solve(solver=admm_go.CVXPY(method="admm"), use_quad_obj=False)
    assert problem.status == cp.OPTIMAL
    with pytest.raises(TypeError, match="eps"):
        problem.solve(solver=admm_go.CVXPY(), eps=1e-3)
    with pytest.raises(cp.SolverError, match="mixed-integer"):
        cp.Problem(cp.Minimize(cp.Variable(boolean=True))).solve(solver=admm_go.CVXPY())
