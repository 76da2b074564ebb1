package main

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/signal"
	"github.com/admm/admm/examples/internal/sweep"
)

func planted(t *testing.T, weight float64) (admm.Form, []float64) {
	a, b, truth := signal.Measure(100, 400, 15, 0)
	problem, err := basisPursuit(a, b, weight)
	if err != nil {
		t.Fatal(err)
	}
	return problem, truth
}

// With so few nonzeros, the signal itself is the solution of least 1-norm.
func TestTheSignalIsRecovered(t *testing.T) {
	problem, truth := planted(t, 1)
	r, err := admm.Solve(t.Context(), problem, admm.Options{})
	if err != nil || !floats.EqualApprox(r.Z, truth, 1e-5) {
		t.Errorf("%v, with an error of %g", err, floats.Distance(r.Z, truth, 2))
	}
}

func TestTheDefaultsNeedNoTuning(t *testing.T) {
	sweep.Check(t, admm.ADMM, func(scale float64) admm.Form {
		problem, _ := planted(t, scale)
		return problem
	})
}

func BenchmarkSolve(b *testing.B) {
	a, measured, _ := signal.Measure(400, 1600, 60, 0)
	var r *admm.Result
	for b.Loop() {
		problem, err := basisPursuit(a, measured, 1)
		if err == nil {
			r, err = admm.Solve(b.Context(), problem, admm.Options{})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	sweep.Publish(b, map[string]any{"a": a.RawMatrix().Data, "b": measured, "x": r.Z})
}
