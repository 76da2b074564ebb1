package sparse_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

// symmetrizeInRandomUnits returns the Symmetric of DaD, for a diagonal D with entries from 1e-8 to 1e8.
func symmetrizeInRandomUnits(t *testing.T, rng *rand.Rand, a mat.Matrix) (*sparse.Matrix, error) {
	t.Helper()
	n, _ := a.Dims()
	units := make([]float64, n)
	for j := range units {
		units[j] = math.Pow(10, 16*rng.Float64()-8)
	}
	var scaled mat.Dense
	scaled.Apply(func(i, j int, v float64) float64 { return units[i] * v * units[j] }, a)
	m, err := sparse.From(&scaled)
	if err != nil {
		t.Fatal(err)
	}
	return m.Symmetric()
}

func TestSymmetricAcceptsRoundoffInAnyUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		// product is F·diag(w)·Fᵀ in float32, and gram is FFᵀ + 1e-8·I with a condition number of about 1e10.
		const n, rank = 30, 20
		f := mat.NewDense(n, rank, nil)
		f.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, f)
		var gram, inverse, product mat.Dense
		gram.Mul(f, f.T())
		product.Apply(func(i, j int, _ float64) float64 {
			var sum float32
			for k := range rank {
				sum += float32(f.At(i, k)) * (1 / float32(k+3)) * float32(f.At(j, k))
			}
			return float64(sum)
		}, &gram)
		for j := range n {
			gram.Set(j, j, gram.At(j, j)+1e-8)
		}
		if err := inverse.Inverse(&gram); err != nil {
			t.Fatal(err)
		}
		for name, a := range map[string]*mat.Dense{"inverse": &inverse, "float32 product": &product} {
			if m, err := symmetrizeInRandomUnits(t, rng, a); err != nil || !mat.Equal(m, m.T()) {
				t.Errorf("%s was not symmetrized: %v", name, err)
			}
		}
	}
}

func TestSymmetricRejectsAsymmetryInAnyUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for name, entries := range map[string][]float64{
		"upper triangle":            {2, 1, 0, 2},
		"weakly coupled triangle":   {1, 0, 1e-6, 1},
		"mirror entries 1% apart":   {2, 1, 1.01, 2},
		"asymmetric, zero diagonal": {0, 1, 2, 0},
	} {
		for range 20 {
			if _, err := symmetrizeInRandomUnits(t, rng, mat.NewDense(2, 2, entries)); err == nil {
				t.Errorf("%s was accepted", name)
			}
		}
	}
}
