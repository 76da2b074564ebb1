"""solve and Solver, against closed forms."""

import copy
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import admm_go
from admm_go import Cone

P = np.array([[4.0, 1, 0], [1, 2, 0], [0, 0, 3]])
A = np.array([[1.0, 2, 0], [0, 1, -1]])
Q, B = np.array([1.0, -1, 2]), np.array([1.0, 3])


def saddle_point(P: Any, q: Any, A: Any, b: Any, compliance: float = 0.0) -> Any:
    return np.linalg.solve(np.block([[P, A.T], [A, -compliance * np.eye(len(b))]]), np.r_[-q, b])


def assert_solves(result: admm_go.Result, *problem: Any) -> None:
    assert result.status == "optimal"
    assert_allclose(np.r_[result.x, result.y], saddle_point(*problem), atol=1e-6)


def unsorted_halves(matrix: Any) -> sp.csc_array:
    """Each entry twice, with the rows falling and 64-bit indices."""
    rows, cols = matrix.shape
    index = np.tile(np.arange(rows, dtype=np.int64)[::-1], 2 * cols)
    values = np.vstack([matrix[::-1] / 2] * 2).ravel("F")
    return sp.csc_array((values, index, 2 * rows * np.arange(cols + 1, dtype=np.int64)), shape=matrix.shape)


FORMS = [
    np.array,
    np.asfortranarray,
    np.ndarray.tolist,
    lambda m: m.astype(np.int8),
    lambda m: m.astype(">f4"),
    lambda m: np.repeat(m, 2, axis=1)[:, ::2],
    sp.csc_matrix,
    sp.csr_array,
    sp.coo_array,
    sp.lil_matrix,
    lambda m: sp.csc_array(m, dtype=np.int64),
    unsorted_halves,
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_matrix_gives_the_same_answer(form: Any) -> None:
    assert_solves(admm_go.solve(form(P), Q.tolist(), form(A), np.repeat(B, 2)[::2], B.astype(int)), P, Q, A, B)


def test_the_callers_matrix_is_left_as_it_was() -> None:
    given = unsorted_halves(A)
    admm_go.solve(P, Q, given, B, B)
    assert given.indices.tolist() == unsorted_halves(A).indices.tolist()


def test_bounds_soft_rows_and_maximizing() -> None:
    assert_solves(admm_go.solve(P, Q, A, B, B, row_compliance=0.5), P, Q, A, B, 0.5)
    r = admm_go.solve(q=[1, -2], lower=0, upper=[3, 4], constant=10, maximize=True)
    assert_allclose([*r.x, *r.z, r.objective], [3, 0, 1, -2, 13], atol=1e-6)
    assert_allclose(admm_go.solve(q=[-1], upper=2, bound_compliance=0.25).x, [2.25], atol=1e-6)


@pytest.mark.parametrize(
    ("cone", "fixed", "least"),
    [
        (Cone("second-order", 0, 3), [3, 4], 5),
        (Cone("rotated second-order", 0, 3), [2, 6], 9),
        (Cone("exponential", 0, 3), [1, 2], np.exp(2)),
        (Cone("dual exponential", 0, 3), [-3, -1], np.exp(2)),
        (Cone("power", 0, 3, 0.25), [1, 2], 16),
        (Cone("dual power", 0, 3, 0.5), [0.5, 2], 2),
        (Cone("semidefinite", 0, 3), [3 * np.sqrt(2), 2], 4.5),
    ],
)
def test_the_least_first_entry_of_each_cone(cone: Cone, fixed: list[float], least: float) -> None:
    r = admm_go.solve(None, [1], [[1], [0], [0]], [0, -fixed[0], -fixed[1]], cones=[cone], tolerance=1e-8)
    assert r.status == "optimal" and r.objective == pytest.approx(least)


def test_certificates() -> None:
    r = admm_go.solve(A=[[1, 1], [1, 1]], row_lower=[2, -np.inf], row_upper=[np.inf, 1])
    assert r.status == "infeasible" and r.y[1] > 0 and r.y[0] == pytest.approx(-r.y[1])
    assert np.isnan(r.violation).all() and np.isnan(r.objective)
    r = admm_go.solve(q=[-1, 0], lower=0, upper=[np.inf, 1])
    assert r.status == "unbounded" and r.x[0] > 0 and r.x[1] == pytest.approx(0)
    r = admm_go.solve(q=[1, 1], lower=[0, 2], upper=1)
    assert r.status == "infeasible" and "variable 1" in r.message


def test_a_limit_leaves_the_iterate_and_its_violations() -> None:
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(60, 30))
    r = admm_go.solve(np.eye(30), 10 * rng.normal(size=30), rows, -1, 1, method="admm", max_iterations=2)
    assert r.status == "iteration_limit" and np.abs(r.violation).max() > 0
    assert_allclose(r.violation, rows @ r.x - np.clip(rows @ r.x, -1, 1), atol=1e-9)


def test_updates_and_warm_starts() -> None:
    given = Q.copy()
    solver = admm_go.Solver(P, given, A, B, B)
    given[:] = np.nan  # the solver has its own copy
    first = solver.solve()
    solver.update(q=-Q, row_lower=2 * B, row_upper=2 * B)
    assert_solves(second := solver.solve(), P, -Q, A, 2 * B)
    assert second.factorizations == 0
    solver.update(P=sp.csc_array(2 * P), A=A + 1, row_compliance=0.5)
    assert_solves(last := solver.solve(), 2 * P, -Q, A + 1, 2 * B, 0.5)
    assert_solves(first, P, Q, A, B)  # later solves did not overwrite it
    solver.warm_start()
    assert solver.solve().iterations > 0
    other = admm_go.Solver(2 * P, -Q, A + 1, 2 * B, 2 * B, row_compliance=0.5)
    other.warm_start(last.x, last.y, last.z)
    assert other.solve().iterations == 0
    assert admm_go.solve(P, Q, A, B, B, x=first.x, y=first.y).iterations == 0


def test_a_refused_update_changes_nothing() -> None:
    solver = admm_go.Solver(P, Q, A, B, B)
    with pytest.raises(ValueError, match="not convex"):
        solver.update(q=-Q, P=-P)
    assert_solves(solver.solve(), P, Q, A, B)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(solver)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"P": np.triu(P)}, ValueError, "give both triangles"),
        ({"P": np.eye(2)}, ValueError, "P is 2 × 2"),
        ({"A": A[0]}, ValueError, "two dimensions"),
        ({"A": A * np.nan}, ValueError, "A: .*NaN"),
        ({"A": sp.coo_array((1 << 32, 3))}, ValueError, "32 bits"),
        ({"A": None}, ValueError, r"row_lower has the shape \(2,\), but needs \(0,\)"),
        ({"A": None, "row_lower": 0, "row_upper": 1}, ValueError, "row_lower .* no rows"),
        ({"q": Q[:2]}, ValueError, r"q has the shape \(2,\), but needs \(3,\)"),
        ({"q": Q * 1j}, TypeError, "q holds complex128"),
        ({"q": [1, np.nan, 1]}, ValueError, "variable 1 is NaN"),
        ({"cones": [Cone("second-order", 1, 3)]}, ValueError, "cone 0"),
        ({"method": "simplex"}, ValueError, "simplex"),
        ({"time_limit": np.nan}, ValueError, "time limit"),
        ({"max_iterations": 1e4}, TypeError, "max_iterations is 10000.0"),
        ({"eps_abs": 1e-3}, TypeError, "eps_abs"),
    ],
)
def test_bad_input_is_named(change: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        admm_go.solve(**{"P": P, "q": Q, "A": A, "row_lower": B, "row_upper": B} | change)
