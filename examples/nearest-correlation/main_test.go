package main

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// dykstra alternates between the semidefinite matrices and those with a unit diagonal.
func dykstra(t *testing.T, given *mat.SymDense) *mat.SymDense {
	t.Helper()
	n := given.SymmetricDim()
	x, correction := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	x.CopySym(given)
	for range 500 {
		var eigen mat.EigenSym
		var vectors mat.Dense
		x.AddSym(x, correction)
		if !eigen.Factorize(x, true) {
			t.Fatal("no eigenvalues")
		}
		eigen.VectorsTo(&vectors)
		x.Zero()
		correction.Zero()
		for k, value := range eigen.Values(nil) {
			x.SymRankOne(x, max(value, 0), vectors.ColView(k))
			correction.SymRankOne(correction, min(value, 0), vectors.ColView(k))
		}
		for i := range n {
			x.SetSym(i, i, 1)
		}
	}
	return x
}

func TestSolutionMatchesAlternatingProjections(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{3, 8, 20} {
		given := mat.NewSymDense(n, nil)
		for i := range n {
			given.SetSym(i, i, 1)
			for j := range i {
				given.SetSym(i, j, 2*rng.Float64()-1)
			}
		}
		x, err := nearest(t.Context(), given)
		if err != nil {
			t.Fatal(err)
		}
		if want := dykstra(t, given); !mat.EqualApprox(x, want, 1e-4) {
			t.Errorf("got\n%.5f\nwant\n%.5f", mat.Formatted(x), mat.Formatted(want))
		}
	}
}
