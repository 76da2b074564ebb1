// Package signal makes the data of the examples that recover a sparse vector.
package signal

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Measure returns a random rows × cols matrix A, an x with so many nonzeros, and
// b = Ax plus noise of the given standard deviation. It is seeded.
func Measure(rows, cols, nonzeros int, noise float64) (a *mat.Dense, b, x []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	a, b, x = mat.NewDense(rows, cols, nil), make([]float64, rows), make([]float64, cols)
	a.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() / math.Sqrt(float64(rows)) }, a)
	for _, j := range rng.Perm(cols)[:nonzeros] {
		x[j] = rng.NormFloat64()
	}
	for i := range b {
		b[i] = floats.Dot(a.RawRowView(i), x) + noise*rng.NormFloat64()
	}
	return a, b, x
}
