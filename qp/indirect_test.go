package qp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// expander returns a QP with n variables and ten times as many entries at random positions, so
// that its factor is dense, together with its solution, from which its costs and bounds are made.
func expander(tb testing.TB, n int) (*qp.Model, []float64) {
	tb.Helper()
	rng, x := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	model := &qp.Model{Q: make([]float64, n), Lower: make([]float64, n), Upper: slices.Repeat([]float64{1}, n)}
	for j := range x {
		free := 2*rng.Float64() - 0.5
		x[j] = min(max(free, 0), 1)
		model.Q[j] = x[j] - free
	}
	var a, p sparse.Builder
	add := func(i, j int, v float64) { p.Add(i, j, v); model.Q[i] -= v * x[j] }
	for j := range n {
		k, link := (j+1+rng.IntN(n-1))%n, rng.Float64()
		add(j, j, link+0.1)
		add(k, k, link)
		add(j, k, -link)
		add(k, j, -link)
	}
	for i := range n / 2 {
		y, activity := []float64{rng.NormFloat64(), rng.Float64(), 0, 0}[i%4], 0.0
		for range 14 {
			j, v := rng.IntN(n), rng.NormFloat64()
			a.Add(i, j, v)
			activity, model.Q[j] = activity+v*x[j], model.Q[j]-v*y
		}
		model.RowLower, model.RowUpper = append(model.RowLower, activity-float64(min(i%4, 1))),
			append(model.RowUpper, activity+float64(i%4/2))
	}
	var errA, errP error
	model.A, errA = a.Matrix(n/2, n)
	model.P, errP = p.Matrix(n, n)
	if errA != nil || errP != nil {
		tb.Fatal(errA, errP)
	}
	return model, x
}

func TestADenseFactorIsAvoided(t *testing.T) {
	model, expected := expander(t, 10_000)
	var first []float64
	for _, threads := range []int{1, 2} {
		r, err := qp.Solve(t.Context(), model, qp.Options{Threads: threads})
		if err != nil || r.Factorizations > 0 {
			t.Fatalf("%v after %d factorizations", err, r.Factorizations)
		}
		for j, x := range r.X {
			if math.Abs(x-expected[j]) > 1e-4 || first != nil && x != first[j] {
				t.Fatalf("x[%d] is %v on %d threads; expected %v", j, x, threads, expected[j])
			}
		}
		first = r.X
	}
}

func BenchmarkMillionVariables(b *testing.B) {
	model, _ := expander(b, 1_000_000)
	for b.Loop() {
		r, err := qp.Solve(b.Context(), model, qp.Options{Tolerance: 1e-4, Threads: 1})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(r.Iterations), "iterations")
	}
}
