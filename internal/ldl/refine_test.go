package ldl_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// Plain refinement diverges when a factored pivot is far too small. Each such
// pivot costs the Krylov method one step.
func TestRefinementRecoversFromWrongPivots(t *testing.T) {
	const n, wrong = 30, 3
	rng := rand.New(rand.NewPCG(1, 2))
	upper, diagonal, want := mat.NewDense(n, n, nil), make([]float64, n), make([]float64, n)
	for j := range n {
		diagonal[j], want[j] = 4+rng.Float64(), rng.NormFloat64()
		for i := max(0, j-3); i < j; i++ {
			upper.Set(i, j, rng.Float64()/5)
		}
	}
	var k mat.Dense
	k.Add(upper, upper.T())
	k.Add(&k, mat.NewDiagDense(n, diagonal))
	b := mat.NewVecDense(n, nil)
	b.MulVec(&k, mat.NewVecDense(n, want))

	pattern, err := sparse.From(upper)
	if err != nil {
		t.Fatal(err)
	}
	f, err := ldl.Analyze(t.Context(), pattern, ldl.Options{})
	if err != nil {
		t.Fatal(err)
	}
	perturbed := slices.Clone(diagonal)
	for p := range wrong {
		perturbed[10*p] /= 10 + float64(p)
	}
	if _, err := f.Factor(t.Context(), perturbed); err != nil {
		t.Fatal(err)
	}
	x := make([]float64, n)
	f.Solve(x, b.RawVector().Data)
	worst, steps := new(ldl.Refiner).Refine(f, x, b.RawVector().Data, diagonal, slices.Repeat([]float64{1e10}, n), 10)
	if worst > 1 || steps != wrong || !floats.EqualApprox(x, want, 1e-9) {
		t.Errorf("weighted residual %g after %d steps, error %g", worst, steps, floats.Distance(x, want, 2))
	}
}
