package main

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/sweep"
)

// One flow crosses two links of capacity 3, and each link has a flow of its own. The
// long flow pays twice, so it gets half the rate. A third link has spare capacity, and is free.
func TestALongFlowPaysForEachLink(t *testing.T) {
	n := network{
		capacity: []float64{3, 3, 9}, worth: [][]float64{{1}, {1, 1}},
		routes: []mat.Matrix{mat.NewDense(3, 1, []float64{1, 1, 1}), mat.NewDense(3, 2, []float64{1, 0, 0, 1, 0, 0})},
	}
	for _, method := range []admm.Method{admm.DualAscent, admm.ADMM} {
		r, err := admm.Solve(t.Context(), pricing(n), admm.Options{Method: method})
		if err != nil || !floats.EqualApprox(r.X, []float64{1, 2, 2}, 1e-5) ||
			!floats.EqualApprox(r.Y, []float64{0.5, 0.5, 0}, 1e-5) {
			t.Errorf("%s: %v, with rates %v and prices %v", method, err, r.X, r.Y)
		}
	}
}

func TestTheDefaultsNeedNoTuning(t *testing.T) {
	sweep.Check(t, admm.DualAscent, func(scale float64) admm.Form {
		n := randomNetwork(200, 4, 150)
		for _, worth := range n.worth {
			floats.Scale(scale, worth)
		}
		return pricing(n)
	})
}

func BenchmarkSolve(b *testing.B) {
	n := randomNetwork(1500, 4, 1000)
	var r *admm.Result
	for b.Loop() {
		var err error
		r, err = admm.Solve(b.Context(), pricing(n), admm.Options{Method: admm.DualAscent})
		if err != nil {
			b.Fatal(err)
		}
	}
	sweep.Publish(b, map[string]any{"routes": n.routes, "worth": n.worth, "capacity": n.capacity, "x": r.X})
}
