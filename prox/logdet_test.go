package prox_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/admm/admm/prox"
	"gonum.org/v1/gonum/mat"
)

// The step is the positive definite X with w(S − X⁻¹) + ρ(X − (V + Vᵀ)/2) = 0.
func TestLogDetStepIsStationaryAndItsValueIsGonums(t *testing.T) {
	r, f := rand.New(rand.NewPCG(1, 2)), &prox.LogDet{}
	for trial := range 60 {
		n, rho := 1+r.IntN(50), math.Exp(2*r.NormFloat64())
		var s mat.SymDense
		s.SymOuterK(1/float64(n), gaussianMatrix(r, n, 1+r.IntN(2*n)))
		f.S, f.Weight = &s, 0.5+r.Float64()
		v, x := gaussianMatrix(r, n, n), make([]float64, f.Size())
		if err := f.Prox(t.Context(), x, v.RawMatrix().Data, rho); err != nil {
			t.Fatal(err)
		}
		var cholesky mat.Cholesky
		var inverse mat.SymDense
		if !cholesky.Factorize(mat.NewSymDense(n, x)) || cholesky.InverseTo(&inverse) != nil {
			t.Fatalf("trial %d: X is not positive definite", trial)
		}
		var gradient, product mat.Dense
		gradient.Apply(func(i, j int, _ float64) float64 {
			return f.Weight*(s.At(i, j)-inverse.At(i, j)) + rho*(x[i*n+j]-(v.At(i, j)+v.At(j, i))/2)
		}, v)
		if errorNorm := mat.Norm(&gradient, 2) / mat.Norm(&inverse, 2); !(errorNorm < 1e-10) {
			t.Errorf("trial %d: the gradient is %g", trial, errorNorm)
		}
		product.Mul(&s, mat.NewDense(n, n, x))
		if expected := f.Weight * (product.Trace() - cholesky.LogDet()); !(math.Abs(f.Value(x)-expected) < 1e-10*(1+math.Abs(expected))) {
			t.Errorf("trial %d: the value is %g, expected %g", trial, f.Value(x), expected)
		}
	}
}

func TestLogDetKeepsItsDigitsAtExtremes(t *testing.T) {
	f, x := &prox.LogDet{S: (*mat.SymDense)(nil)}, []float64{0}
	for v, expected := range map[float64]float64{-1e200: 1e-200, -1e9: 1e-9, 0: 1, 1e200: 1e200} {
		if err := f.Prox(t.Context(), x, []float64{v}, 1); err != nil || !(math.Abs(x[0]/expected-1) < 1e-14) {
			t.Errorf("the step from %g is %g, expected %g: %v", v, x[0], expected, err)
		}
	}
}

func TestLogDetIsInfiniteOutsideItsDomain(t *testing.T) {
	for _, x := range [][]float64{{1, 2, 2, 1}, {-1, 0, 0, -1}, {0, 0, 0, 0}, {2, 1, 0, 2}} {
		if value := new(prox.LogDet).Value(x); !math.IsInf(value, 1) {
			t.Errorf("the value at %v is %g", x, value)
		}
	}
}
