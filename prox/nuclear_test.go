package prox_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func gaussianMatrix(r *rand.Rand, rows, cols int) *mat.Dense {
	a := mat.NewDense(rows, cols, nil)
	a.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, a)
	return a
}

// mapSingularValues returns A with each singular value replaced, and the sum of the new ones.
func mapSingularValues(t *testing.T, a *mat.Dense, replace func(i int, sigma float64) float64) (*mat.Dense, float64) {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThin) {
		t.Fatal("gonum failed")
	}
	var u, v, product mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	values := svd.Values(nil)
	for i, sigma := range values {
		values[i] = replace(i, sigma)
	}
	product.Product(&u, mat.NewDiagDense(len(values), values), v.T())
	return &product, floats.Sum(values)
}

func TestNuclearMatchesTheSingularValueDecomposition(t *testing.T) {
	spectra := []func(int, float64) float64{
		func(_ int, sigma float64) float64 { return sigma },
		func(i int, _ float64) float64 { return math.Pow(0.3, float64(i)) },
		func(i int, _ float64) float64 { return math.Pow(1e-5, float64(i/4)) },
		func(i int, _ float64) float64 { return max(0, float64(2-i)) },
		func(i int, _ float64) float64 { return max(float64(1-i), 1e-5*(1+1e-7*float64(i-10))) },
		func(int, float64) float64 { return 0 },
	}
	r, f := rand.New(rand.NewPCG(1, 2)), &prox.Nuclear{}
	for trial := range 360 {
		const rho = 4
		f.Rows, f.Cols = 1+r.IntN(45), 1+r.IntN(45)
		scale, tau := []float64{1, 1e-200, 1e200}[r.IntN(3)], []float64{3, 0.5, 1e-4, 1e-5, 1e-9, 0}[r.IntN(6)]
		a, sum := mapSingularValues(t, gaussianMatrix(r, f.Rows, f.Cols), spectra[trial%len(spectra)])
		expected, _ := mapSingularValues(t, a, func(_ int, sigma float64) float64 { return max(0, sigma-tau) })
		v, x := slices.Clone(a.RawMatrix().Data), slices.Repeat([]float64{math.NaN()}, f.Size())
		floats.Scale(scale, v)
		f.Lambda = tau * scale * rho
		if err := f.Prox(t.Context(), x, v, rho); err != nil {
			t.Fatal(err)
		}
		floats.Scale(1/scale, x)
		if errorNorm := floats.Distance(x, expected.RawMatrix().Data, 2); !(errorNorm <= 1e-10*mat.Norm(a, 2)) {
			t.Errorf("trial %d, %d × %d, τ = %g: the step is off by %g", trial, f.Rows, f.Cols, tau, errorNorm)
		}
		f.Lambda = 2
		if !(math.Abs(f.Value(v)/scale-2*sum) <= 1e-10*sum) {
			t.Errorf("trial %d: the value is %g, expected %g", trial, f.Value(v)/scale, 2*sum)
		}
	}
}

func TestMatrixOperatorsNameWhatIsWrong(t *testing.T) {
	four, nan := make([]float64, 4), []float64{1, math.NaN(), 0, 1}
	for _, c := range []struct {
		block interface {
			admm.Block
			admm.Valuer
		}
		v    []float64
		kind error
		text string
	}{
		{&prox.Nuclear{Lambda: 1}, four, admm.ErrInvalid, "Rows and Cols"},
		{&prox.Nuclear{Lambda: -1, Rows: 2, Cols: 2}, four, admm.ErrInvalid, "Lambda"},
		{&prox.Nuclear{Rows: 3, Cols: 1}, four, admm.ErrInvalid, "3 × 1"},
		{&prox.Nuclear{Rows: 2, Cols: 2}, nan, admm.ErrNotFinite, "Nuclear"},
		{&prox.LogDet{}, four[:3], admm.ErrInvalid, "square"},
		{&prox.LogDet{Weight: -1}, four, admm.ErrInvalid, "Weight"},
		{&prox.LogDet{S: mat.NewSymDense(3, nil)}, four, admm.ErrInvalid, "order 3"},
		{&prox.LogDet{}, nan, admm.ErrNotFinite, "(0, 1)"},
	} {
		err := c.block.Prox(t.Context(), make([]float64, len(c.v)), c.v, 1)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) || !math.IsNaN(c.block.Value(c.v)) {
			t.Errorf("got %v and the value %g; expected %q and NaN", err, c.block.Value(c.v), c.text)
		}
	}
}

func TestMatrixOperatorsRejectBadStepsAndStopWhenCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	x, v := make([]float64, 4), []float64{1, 2, 3, 4}
	for _, f := range []admm.Block{&prox.Nuclear{Rows: 2, Cols: 2}, &prox.LogDet{}} {
		if !errors.Is(f.Prox(t.Context(), x, v, 0), admm.ErrInvalid) ||
			!errors.Is(f.Prox(t.Context(), x[:3], v, 1), admm.ErrInvalid) {
			t.Errorf("%T took ρ = 0 or a short x", f)
		}
		if err := f.Prox(cancelled, x, v, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("%T gave %v when cancelled", f, err)
		}
	}
}

func TestMatrixOperatorsAllocateOnlyInTheirFirstStep(t *testing.T) {
	const n = 60
	x, ctx := make([]float64, n*n), t.Context()
	general := gaussianMatrix(rand.New(rand.NewPCG(1, 2)), n, n).RawMatrix().Data
	for _, block := range []func() admm.Block{
		func() admm.Block { return &prox.Nuclear{Lambda: 1, Rows: 90, Cols: 40} },
		func() admm.Block { return &prox.Nuclear{Lambda: 1, Rows: 40, Cols: 90} },
		func() admm.Block { return &prox.LogDet{S: mat.NewSymDense(n, nil)} },
	} {
		// AllocsPerRun does not count its first call, which starts from zero as a solver does.
		// It does count the runtime's own rare allocations, so each block has three fresh tries.
		count := math.Inf(1)
		for range 3 {
			f, v := block(), make([]float64, n*n)
			count = min(count, testing.AllocsPerRun(1, func() {
				if err := f.Prox(ctx, x, v, 1); err != nil {
					t.Error(err)
				}
				v = general
			}))
		}
		if count != 0 {
			t.Errorf("%T allocated %g times", block(), count)
		}
	}
}
