package qp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// computeProjector returns I − QQᵀ for an orthonormal Q whose range contains e₀, so that column 0 is roundoff.
func computeProjector(rng *rand.Rand, n, rank int) *mat.Dense {
	basis := mat.NewDense(n, rank, nil)
	basis.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, basis)
	basis.SetCol(rank-1, mat.Col(nil, 0, basis))
	basis.Set(0, rank-1, basis.At(0, 0)+1)
	var qr mat.QR
	var q, projector mat.Dense
	qr.Factorize(basis)
	qr.QTo(&q)
	orthonormal := q.Slice(0, n, 0, rank)
	projector.Mul(orthonormal, orthonormal.T())
	projector.Scale(-1, &projector)
	for j := range n {
		projector.Set(j, j, 1+projector.At(j, j))
	}
	return &projector
}

func TestComputedProjectorIsAcceptedWithWarning(t *testing.T) {
	const n = 8
	rng := rand.New(rand.NewPCG(1, 1))
	roundoffCount := 0
	for trial := range 30 {
		projector := computeProjector(rng, n, 3)
		hessian, err := sparse.From(projector)
		if err != nil {
			t.Fatal(err)
		}
		// With q = −Pt for a feasible t, the minimum is −½tᵀPt.
		negatedTarget := mat.NewVecDense(n, slices.Repeat([]float64{-1}, n))
		model := &qp.Model{
			P: hessian, Q: make([]float64, n),
			Lower: slices.Repeat([]float64{-2}, n), Upper: slices.Repeat([]float64{2}, n),
		}
		mat.NewVecDense(n, model.Q).MulVec(projector, negatedTarget)
		expected := -mat.Inner(negatedTarget, projector, negatedTarget) / 2
		result, err := qp.Solve(t.Context(), model, qp.Options{})
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		if math.Abs(result.Objective-expected) > 1e-5*math.Abs(expected) {
			t.Errorf("trial %d: the objective is %g; expected %g", trial, result.Objective, expected)
		}
		if !mat.Equal(hessian, projector) {
			t.Errorf("trial %d: Solve changed Model.P", trial)
		}
		if projector.At(0, 0) <= 0 {
			roundoffCount++
			if !strings.Contains(strings.Join(result.Notes, "\n"), "convex only up to rounding") {
				t.Errorf("trial %d: Notes is %q; expected the rounding warning", trial, result.Notes)
			}
		}
	}
	if roundoffCount == 0 {
		t.Error("no projector has a non-positive diagonal entry")
	}
}

func TestNegativeDiagonalIsAcceptedOnlyAsRoundoff(t *testing.T) {
	solver, err := qp.NewSolver(t.Context(), &qp.Model{P: dense(2, 1, 0, 0, -1e-17)}, qp.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for diagonal, expected := range map[float64]error{
		1e6: admm.ErrInvalid, 1 << 30: admm.ErrInvalid, 1e12: admm.ErrInvalid, 1e17: nil,
	} {
		err := solver.Update(t.Context(), qp.Update{P: dense(2, diagonal, 0, 0, -1)})
		if !errors.Is(err, expected) {
			t.Errorf("Update with diag(%g, -1) returns %v; expected %v", diagonal, err, expected)
		}
	}
}
