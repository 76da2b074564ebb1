package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// A larger problem needs gigabytes.
	maxSize            = 2000
	samplesPerVariable = 5
	// Each variable depends on this many earlier ones, each with this weight.
	parents, influence = 2, 0.4
)

type data struct {
	covariance *mat.SymDense
	lambda     float64
	precision  *mat.SymDense // that of the distribution, before its variables were standardized
}

// generate samples n variables, each of which is noise plus the influence of a few
// earlier ones, and standardizes them. That is Bx = noise, so the precision is BᵀB.
func generate(n int) data {
	random := rand.New(rand.NewPCG(1, 2))
	count := samplesPerVariable * n
	b, samples := mat.NewDense(n, n, nil), mat.NewDense(n, count, nil)
	for i := range n {
		b.Set(i, i, 1)
		row := samples.RawRowView(i)
		for k := range row {
			row[k] = random.NormFloat64()
		}
		for _, j := range random.Perm(i)[:min(i, parents)] {
			b.Set(i, j, math.Copysign(influence, random.NormFloat64()))
			for k, parent := range samples.RawRowView(j) {
				row[k] -= b.At(i, j) * parent
			}
		}
	}
	// √(log n / samples) is the size of the largest correlations that arise by chance.
	d := data{&mat.SymDense{}, math.Sqrt(math.Log(float64(n)) / float64(count)), &mat.SymDense{}}
	stat.CorrelationMatrix(d.covariance, samples.T(), nil)
	d.precision.SymOuterK(1, b.T())
	return d
}

// countEdges returns the numbers of edges in the estimate, in both it and the truth, and in the truth.
func (d data) countEdges(estimate []float64) (found, correct, planted int) {
	n := d.precision.SymmetricDim()
	for i := range n {
		for j := range i {
			if d.precision.At(i, j) != 0 {
				planted++
			}
			if estimate[i*n+j] != 0 {
				found++
				if d.precision.At(i, j) != 0 {
					correct++
				}
			}
		}
	}
	return found, correct, planted
}
