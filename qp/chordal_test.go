package qp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// shifted is: minimize t subject to tI − M ⪰ 0, for a random M with a ring's pattern and a few chords.
func shifted(t *testing.T, seed uint64, n int) (*qp.Model, *mat.SymDense) {
	t.Helper()
	rng, m := rand.New(rand.NewPCG(seed, 9)), mat.NewSymDense(n, nil)
	for i := range n {
		m.SetSym(i, (i+1)%n, rng.NormFloat64())
		if i%9 == 0 {
			m.SetSym(i, rng.IntN(n), rng.NormFloat64())
		}
	}
	var a sparse.Builder
	model := &qp.Model{Q: []float64{1}, Cones: []qp.Cone{{Kind: qp.Semidefinite, Size: n * (n + 1) / 2}}}
	for i := range n {
		for j := range i {
			model.RowLower = append(model.RowLower, math.Sqrt2*m.At(i, j))
		}
		a.Add(len(model.RowLower), 0, 1)
		model.RowLower = append(model.RowLower, m.At(i, i))
	}
	var err error
	model.A, err = a.Matrix(len(model.RowLower), 1)
	if err != nil {
		t.Fatal(err)
	}
	return model, m
}

func spectrum(m *mat.SymDense) []float64 {
	var eigen mat.EigenSym
	eigen.Factorize(m, false)
	return eigen.Values(nil)
}

// dualMatrix returns the matrix that −y stands for.
func dualMatrix(y []float64, n int) *mat.SymDense {
	m := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			m.SetSym(i, j, -y[j]/math.Sqrt2)
		}
		m.SetSym(i, i, -y[i])
		y = y[i+1:]
	}
	return m
}

func TestASparseConeIsDecomposedAndItsDualCompleted(t *testing.T) {
	const n = 120
	for seed := range uint64(3) {
		model, m := shifted(t, seed, n)
		for _, method := range []qp.Method{qp.Multipliers, qp.ADMM} {
			r, err := qp.Solve(t.Context(), model, qp.Options{Method: method})
			if err != nil {
				t.Fatal(seed, method, err)
			}
			dual := dualMatrix(r.Y, n)
			if expected, minEigenvalue := spectrum(m)[n-1], spectrum(dual)[0]; math.Abs(r.Objective-expected) > 2e-5 ||
				minEigenvalue < -2e-6 || math.Abs(mat.Trace(dual)-1) > 2e-6 {
				t.Errorf("seed %d, %s: objective %g, expected %g; the dual has the trace %g and the eigenvalue %g",
					seed, method, r.Objective, expected, mat.Trace(dual), minEigenvalue)
			}
		}
	}
}

func TestADecomposedConeKeepsItsCertificates(t *testing.T) {
	const n = 120
	model, m := shifted(t, 1, n)
	model.Upper = []float64{spectrum(m)[n-1] - 0.1}
	r, err := qp.Solve(t.Context(), model, qp.Options{})
	if !errors.Is(err, admm.ErrInfeasible) {
		t.Fatal(err)
	}
	var product mat.Dense
	dual := dualMatrix(r.Y, n)
	product.Mul(dual, m)
	if spectrum(dual)[0] < -1e-12 || mat.Trace(&product) <= model.Upper[0]*mat.Trace(dual) {
		t.Errorf("the certificate proves nothing: eigenvalue %g, traces %g and %g", spectrum(dual)[0],
			mat.Trace(&product), mat.Trace(dual))
	}
	model.Upper, model.Maximize = nil, true
	if r, err := qp.Solve(t.Context(), model, qp.Options{}); !errors.Is(err, admm.ErrUnbounded) || r.X[0] <= 0 {
		t.Errorf("%v, %v", r.X, err)
	}
}
