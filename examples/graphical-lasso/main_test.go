package main

import (
	"flag"
	"math"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/sweep"
	"gonum.org/v1/gonum/mat"
)

var benchmarkSize = flag.Int("size", 600, "the benchmark's number of variables")

// At the optimum, X⁻¹ − S is zero on the diagonal, λ·sign Xᵢⱼ on an edge, and within ±λ elsewhere.
func TestTheEstimateMeetsTheOptimalityConditions(t *testing.T) {
	const n = 40
	d := generate(n)
	r, err := admm.Solve(t.Context(), problem(d, 3), admm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(mat.NewDense(n, n, r.Z)); err != nil {
		t.Fatal(err)
	}
	for k, x := range r.Z {
		i, j := k/n, k%n
		excess, want := inverse.At(i, j)-d.covariance.At(i, j), math.Copysign(d.lambda, x)
		if i == j {
			want = 0
		} else if x == 0 {
			want = max(-d.lambda, min(excess, d.lambda))
		}
		if !(math.Abs(excess-want) < 1e-5) {
			t.Errorf("at (%d, %d), X⁻¹ − S is %g, want %g", i, j, excess, want)
		}
	}
	if found, correct, planted := d.countEdges(r.Z); 3*correct < 2*planted || found > n*n/8 {
		t.Errorf("%d edges, with %d of the %d true ones", found, correct, planted)
	}
}

// With two variables, the estimate is the inverse of S with its correlation lowered by λ.
func TestTwoVariablesHaveTheClosedForm(t *testing.T) {
	d := data{covariance: mat.NewSymDense(2, []float64{1, 0.8, 0.8, 1}), lambda: 0.3}
	r, err := admm.Solve(t.Context(), problem(d, 1), admm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := mat.NewDense(2, 2, []float64{4.0 / 3, -2.0 / 3, -2.0 / 3, 4.0 / 3})
	if !mat.EqualApprox(mat.NewDense(2, 2, r.Z), want, 1e-5) || !(math.Abs(r.Objective-2-math.Log(0.75)) < 1e-5) {
		t.Errorf("got %v, with the objective %g", r.Z, r.Objective)
	}
}

func BenchmarkSolve(b *testing.B) {
	d := generate(*benchmarkSize)
	var r *admm.Result
	for b.Loop() {
		var err error
		r, err = admm.Solve(b.Context(), problem(d, 1), admm.Options{})
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(r.Iterations), "iterations")
	sweep.Publish(b, map[string]any{"matrix": mat.DenseCopyOf(d.covariance).RawMatrix().Data, "lambda": d.lambda, "x": r.Z})
}
