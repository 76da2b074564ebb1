package qp_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/admm/admm/qp"
)

// newRoundoffModel minimizes −2x − y with x + y ≤ 4 and 0 ≤ x, y ≤ 3. The minimum is −7 without the row "imaginary",
// which is 1e-15·(x − y) = 0, and −6 with it.
func newRoundoffModel() *qp.Model {
	return &qp.Model{
		Q: v{-2, -1}, Lower: v{0, 0}, Upper: v{3, 3},
		A: dense(2, 1, 1, 1e-15, -1e-15), RowLower: v{-inf, 0}, RowUpper: v{4, 0},
		Rows: []string{"capacity", "imaginary"},
	}
}

func checkRoundoffResult(t *testing.T, result *qp.Result, err error, objective float64, isDropped bool) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if !(math.Abs(result.Objective-objective) <= 1e-5) {
		t.Errorf("objective is %.9g; expected %g", result.Objective, objective)
	}
	hasWarning := slices.ContainsFunc(result.Notes, func(warning string) bool {
		return strings.Contains(warning, "imaginary") && strings.Contains(warning, "dropped")
	})
	if hasWarning != isDropped {
		t.Errorf("Notes is %q; expected a warning about the row: %t", result.Notes, isDropped)
	}
}

func TestRoundoffRowIsDroppedWithWarning(t *testing.T) {
	for _, solve := range []solveFunction{qp.Solve, solveWithNewSolver} {
		result, err := solve(t.Context(), newRoundoffModel(), qp.Options{MaxIterations: 200})
		checkRoundoffResult(t, result, err, -7, true)
	}
}

func TestTinyRowIsKeptWhereItsColumnsHaveNoLargerEntry(t *testing.T) {
	model := newRoundoffModel()
	model.A, model.RowUpper = dense(2, 1e-15, 1e-15, 1e-15, -1e-15), v{4e-15, 0}
	for _, solve := range []solveFunction{qp.Solve, solveWithNewSolver} {
		result, err := solve(t.Context(), model, qp.Options{MaxIterations: 200})
		checkRoundoffResult(t, result, err, -6, false)
	}
}

func TestUpdateRestoresRoundoffRow(t *testing.T) {
	model := newRoundoffModel()
	solver := newSolver(t, model, qp.Options{MaxIterations: 500})
	updateAndSolve := func(update qp.Update) (*qp.Result, error) {
		if err := solver.Update(t.Context(), update); err != nil {
			return nil, err
		}
		return solver.Solve(t.Context())
	}
	result, err := solver.Solve(t.Context())
	checkRoundoffResult(t, result, err, -7, true)

	result, err = updateAndSolve(qp.Update{A: dense(2, 1, 1, 1, -1)})
	checkRoundoffResult(t, result, err, -6, false)

	result, err = updateAndSolve(qp.Update{A: model.A})
	checkRoundoffResult(t, result, err, -7, true)

	// With y unbounded above and x below, the row becomes x − y = −1000, so x = −498 and y = 502.
	result, err = updateAndSolve(qp.Update{
		RowLower: v{-inf, -1e-12}, RowUpper: v{4, -1e-12}, Lower: v{-inf, 0}, Upper: v{3, inf},
	})
	checkRoundoffResult(t, result, err, 494, false)
}
