"""CVXPY's own tests of a solver, at their own precision and with their checks of the duals."""

import inspect
from typing import Any

import pytest
from cvxpy.tests import solver_test_helpers as standard

import admm_go

# These two do not apply as written, so their problems are solved below.
REWRITTEN = {"test_lp_7", "test_qp_bound_attr"}

CASES = [
    pytest.param(case, id=name)
    for group_name, group in vars(standard).items()
    if group_name.startswith("StandardTest")
    for name, case in inspect.getmembers(group)
    if name.startswith("test_") and not name.startswith("test_mi_") and name not in REWRITTEN
]


def test_every_group_was_found() -> None:
    assert len(CASES) >= 33


@pytest.mark.parametrize("case", CASES)
def test_standard(case: Any) -> None:
    duals = {"duals": True} if "duals" in inspect.signature(case).parameters else {}
    case(admm_go.CVXPY(), **duals)


def test_lp_7() -> None:
    """The original imports another solver, and checks nothing unless that has multiple precision."""
    problem = standard.lp_7()
    problem.solve(admm_go.CVXPY())
    problem.verify_objective(4)


def test_qp_bound_attr() -> None:
    """The original counts the inequalities under a key that only QP interfaces have."""
    problem = standard.qp_bound_attr()
    data, _, _ = problem.prob.get_problem_data(admm_go.CVXPY())
    assert data["dims"].nonneg == 0 and data["lower_bounds"] is not None and data["upper_bounds"] is not None
    problem.solve(admm_go.CVXPY())
    problem.verify_objective(4)
    problem.verify_primal_values(4)
