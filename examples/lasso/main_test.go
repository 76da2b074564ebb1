package main

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/signal"
	"github.com/admm/admm/examples/internal/sweep"
)

func coordinateDescent(a *mat.Dense, b []float64, lambda float64) []float64 {
	_, n := a.Dims()
	x, residual := make([]float64, n), slices.Clone(b)
	for range 200 {
		for j := range x {
			column := mat.Col(nil, j, a)
			squares := floats.Dot(column, column)
			correlation := floats.Dot(column, residual) + squares*x[j]
			next := math.Copysign(max(math.Abs(correlation)-lambda, 0), correlation) / squares
			floats.AddScaled(residual, x[j]-next, column)
			x[j] = next
		}
	}
	return x
}

func TestSolutionMatchesCoordinateDescent(t *testing.T) {
	a, b, _ := signal.Measure(40, 100, 4, 0.01)
	problem, err := lasso(a, b, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	r, err := admm.Solve(t.Context(), problem, admm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for j, want := range coordinateDescent(a, b, 0.05) {
		if math.Abs(r.Z[j]-want) > 1e-5 || (want == 0) != (r.Z[j] == 0) {
			t.Errorf("z[%d] = %g; want %g", j, r.Z[j], want)
		}
	}
}

func TestTheDefaultsNeedNoTuning(t *testing.T) {
	sweep.Check(t, admm.ADMM, func(scale float64) admm.Form {
		a, b, _ := signal.Measure(150, 500, 8, 0.01)
		a.Scale(math.Sqrt(scale), a)
		floats.Scale(math.Sqrt(scale), b)
		problem, err := lasso(a, b, 0.05*scale)
		if err != nil {
			t.Fatal(err)
		}
		return problem
	})
}
