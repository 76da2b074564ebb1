package main

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// A larger problem needs gigabytes.
	maxSize = 2000
	// At this rank and this fraction of errors, the convex problem recovers the planted parts exactly.
	rowsPerRank   = 20
	errorFraction = 0.05
	errorSize     = 10
)

// data holds matrices row by row.
type data struct {
	rows, cols        int
	observed, lowRank []float64
}

// generate plants a matrix of low rank, and corrupts some of its entries.
func generate(rows, cols int) data {
	random := rand.New(rand.NewPCG(1, 2))
	normal := func(_, _ int, _ float64) float64 { return random.NormFloat64() }
	rank := max(1, min(rows, cols)/rowsPerRank)
	left, right := mat.NewDense(rows, rank, nil), mat.NewDense(rank, cols, nil)
	left.Apply(normal, left)
	right.Apply(normal, right)
	var product mat.Dense
	product.Mul(left, right)
	d := data{rows: rows, cols: cols, lowRank: product.RawMatrix().Data}
	d.observed = slices.Clone(d.lowRank)
	for i := range d.observed {
		if random.Float64() < errorFraction {
			d.observed[i] += errorSize * random.NormFloat64()
		}
	}
	return d
}
