package prox_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

func BenchmarkStep(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	run := func(name string, f admm.Block, v []float64) {
		b.Run(fmt.Sprint(name, "/", len(v)), func(b *testing.B) {
			x, ctx := stepOf(b, f, v, 1), b.Context()
			for b.Loop() {
				if err := f.Prox(ctx, x, v, 1); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(v)), "ns/entry")
		})
	}
	v := gaussian(random, 1_000_000)
	ramp := make([]float64, len(v)) // a slow drift, which makes long runs
	for i := range ramp {
		ramp[i] = float64(i) / 1e12
	}
	for _, n := range []int{100_000, 1_000_000} {
		run("TotalVariation", prox.TotalVariation{Lambda: 2}, v[:n])
		run("TotalVariationRamp", prox.TotalVariation{Lambda: 0.001}, ramp[:n])
		run("Simplex", prox.Simplex{Total: float64(n) / 100}, v[:n])
	}
	v = v[:100_000]
	run("L1", prox.L1{Lambda: 1}, v)
	run("Box", prox.Box{Lower: make([]float64, len(v))}, v)
	run("Huber", prox.Huber{Delta: 1}, v)
	run("Logistic", prox.Logistic{}, v)
	run("Batch", ridges(4, 0), v)
	run("BatchOneThread", ridges(4, 1), v)
	run("Affine500Rows", must(prox.NewAffine(mat.NewDense(500, 2000, gaussian(random, 500*2000)), v[:500])), v[:2000])
}
