package main

import (
	"flag"
	"math"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/sweep"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var benchmarkSize = flag.Int("size", 200, "the benchmark's rows and columns")

func TestThePlantedPartsAreRecovered(t *testing.T) {
	for _, d := range []data{generate(60, 60), generate(45, 100), generate(100, 45)} {
		r, err := admm.Solve(t.Context(), problem(d, 3), admm.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if relativeError := floats.Distance(r.X, d.lowRank, 2) / floats.Norm(d.lowRank, 2); !(relativeError < 1e-5) {
			t.Errorf("%d × %d: the low-rank part has relative error %g", d.rows, d.cols, relativeError)
		}
		var svd mat.SVD
		if !svd.Factorize(mat.NewDense(d.rows, d.cols, d.lowRank), mat.SVDNone) {
			t.Fatal("gonum failed")
		}
		want := 3 * (floats.Sum(svd.Values(nil)) + floats.Distance(d.observed, d.lowRank, 1)/math.Sqrt(float64(max(d.rows, d.cols))))
		if !(math.Abs(r.Objective-want) < 1e-5*want) {
			t.Errorf("%d × %d: the objective is %g, want %g", d.rows, d.cols, r.Objective, want)
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	d := generate(*benchmarkSize, *benchmarkSize)
	var r *admm.Result
	for b.Loop() {
		var err error
		r, err = admm.Solve(b.Context(), problem(d, 1), admm.Options{})
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(r.Iterations), "iterations")
	sweep.Publish(b, map[string]any{"matrix": d.observed, "x": r.X})
}
