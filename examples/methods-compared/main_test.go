package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// direct is nodal analysis. With the incidence matrix N, it solves N R⁻¹Nᵀv = supply for the voltages.
func direct(t *testing.T, g grid) (currents, multipliers []float64) {
	t.Helper()
	var ohm, laplacian mat.Dense
	ohm.Apply(func(wire, _ int, sign float64) float64 { return sign / g.resistance[wire] }, g.incidence.T())
	laplacian.Mul(g.incidence, &ohm)
	var v, i mat.VecDense
	if err := v.SolveVec(&laplacian, mat.NewVecDense(len(g.supply), g.supply)); err != nil {
		t.Fatal(err)
	}
	i.MulVec(&ohm, &v)
	v.ScaleVec(-1, &v)
	return i.RawVector().Data, v.RawVector().Data
}

func TestEachMethodMatchesNodalAnalysisInMoreStepsThanTheLast(t *testing.T) {
	g := newGrid(side)
	currents, multipliers := direct(t, g)
	last := 0
	for _, method := range methods {
		r, history, err := solve(t.Context(), g, method)
		if err != nil {
			t.Fatalf("%s: %v", method, err)
		}
		allowed := 100 * tolerance
		if method == admm.Subgradient {
			allowed = 1e-3 // its default tolerance
		} else if r.Status != admm.Converged {
			t.Errorf("%s ended with %s", method, r.Status)
		}
		relativeError := max(floats.Distance(slices.Concat(r.X, r.Z), currents, 2)/floats.Norm(currents, 2),
			floats.Distance(r.Y, multipliers, 2)/floats.Norm(multipliers, 2))
		t.Logf("%s is off by %.1e", method, relativeError)
		if accurate := relativeError <= allowed; !accurate {
			t.Errorf("%s is off by more than %g", method, allowed)
		}
		if r.Iterations <= last || len(history) != r.Iterations {
			t.Errorf("%s took %d iterations and plots %d; the method before it took %d",
				method, r.Iterations, len(history), last)
		}
		last = r.Iterations
	}
}
