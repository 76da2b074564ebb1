package presolve_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/problemtest"
)

// isDegenerate reports whether the constraints with nonzero multipliers are linearly dependent. One of them can
// then be redundant, and Restrict drops its multiplier.
func isDegenerate(p *form.Problem, y []float64) bool {
	active, activeCount := mat.NewDense(p.N+p.M, p.N, nil), 0
	for i := range y {
		if y[i] == 0 {
			continue
		}
		activeCount++
		if i < p.N {
			active.Set(i, i, 1)
		} else {
			active.SetRow(i, mat.Row(nil, i-p.N, p.A))
		}
	}
	var svd mat.SVD
	return !svd.Factorize(active, mat.SVDNone) || svd.Rank(1e-10) < activeCount
}

func TestReducedOptimumExpandsToOriginalOptimum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	removedVariableCount, removedRowCount := 0, 0
	for trial := range 1000 {
		options := problemtest.Options{
			VariableCount: 10, RowCount: 10, ZeroFraction: 0.8, IsLinear: trial%2 == 0, IsSoft: trial%3 == 0,
		}
		if trial%5 == 0 {
			options.Cones = []cone.Cone{{Kind: cone.SecondOrder, Size: 3}}
		}
		p, optimum := problemtest.Generate(rng, options)
		if isDegenerate(p, optimum.Y) {
			continue
		}
		objective := problemtest.ComputeObjective(p, optimum)
		reduction := presolve.Reduce(p, 1e-6)
		if reduction.HasConflict() {
			t.Fatalf("trial %d: a feasible problem has a conflict", trial)
		}
		reduced, expanded := reduction.Problem.NewPoint(), p.NewPoint()
		reduction.Restrict(reduced, optimum)
		problemtest.CheckOptimal(t, reduction.Problem, reduced, 1e-11)
		problemtest.CheckObjective(t, reduction.Problem, reduced, objective, 1e-11)
		reduction.Expand(expanded, reduced)
		problemtest.CheckOptimal(t, p, expanded, 1e-11)
		removedVariableCount += p.N - reduction.Problem.N
		removedRowCount += p.M - reduction.Problem.M
	}
	if min(removedVariableCount, removedRowCount) < 100 {
		t.Errorf("%d variables and %d rows removed; expected at least 100 each", removedVariableCount, removedRowCount)
	}
}

func TestForcingRowGetsMultiplier(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		// Minimize −x₀ − 6x₁ + ½x₂² + ½x₃² subject to x₀ + 2x₁ ≤ 0, x₀ + x₂ + x₃ = 2, x₀ ≥ 0 and x₁ ≥ 0.
		rows := mat.NewDense(2, 4, []float64{sign, 2 * sign, 0, 0, 1, 0, 1, 1})
		p := problemtest.New(mat.NewDiagDense(4, []float64{0, 0, 1, 1}), rows)
		copy(p.Q, []float64{-1, -6})
		clear(p.Lower[:2])
		p.Lower[5], p.Upper[5] = 2, 2
		if sign > 0 {
			p.Upper[4] = 0
		} else {
			p.Lower[4] = 0
		}
		reduction := presolve.Reduce(p, 1e-6)
		if reduction.Problem.N != 2 || reduction.Problem.M != 1 {
			t.Fatalf("%d variables and %d rows remain; expected 2 and 1", reduction.Problem.N, reduction.Problem.M)
		}
		expanded := p.NewPoint()
		reduction.Expand(expanded, form.Point{X: []float64{1, 1}, Y: []float64{0, 0, -1}})
		problemtest.CheckOptimal(t, p, expanded, 1e-15)
	}
}

func TestConflictExpandsToFarkasVector(t *testing.T) {
	// The rows 2x₀ ≤ 2 and −4x₁ ≥ −4 become bounds that contradict x₀ + x₁ ≥ 3.
	p := problemtest.New(mat.NewDense(2, 2, nil), mat.NewDense(3, 2, []float64{2, 0, 0, -4, 1, 1}))
	p.Upper[2], p.Lower[3], p.Lower[4] = 2, -4, 3
	reduction := presolve.Reduce(p, 1e-6)
	reduced, expanded := reduction.Problem.NewPoint().Y, p.NewPoint().Y
	if !reduction.Conflict(reduced) {
		t.Fatal("Conflict is false for an infeasible problem")
	}
	for j := range reduction.Problem.N {
		reduced[j] = -form.Dot(reduction.Problem.A, j, reduced[reduction.Problem.N:])
	}
	reduction.ExpandFarkas(expanded, reduced)
	problemtest.CheckClose(t, "Farkas vector", expanded, []float64{0, 0, 0.5, -0.25, -1}, 0)
}
