package admm_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
)

// Eight blocks that are each many gradient evaluations.
func BenchmarkConsensus(b *testing.B) {
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			for b.Loop() {
				rng, blocks := newRandom(1), make([]admm.Block, 8)
				for i := range blocks {
					blocks[i] = logCosh(normals(rng, 2000*20), 20)
				}
				must(admm.Solve(b.Context(), admm.Consensus{Blocks: blocks, Size: 20}, admm.Options{Threads: threads}))
			}
		})
	}
}

// logCosh is Σ log cosh(rowᵀx − 1), over the rows of the data.
func logCosh(data []float64, n int) *admm.Smooth {
	return &admm.Smooth{Gradient: func(g, x []float64) {
		clear(g)
		for row := range slices.Chunk(data, n) {
			floats.AddScaled(g, math.Tanh(floats.Dot(row, x)-1), row)
		}
	}}
}
