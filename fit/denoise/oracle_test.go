package denoise_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// solveAsQP minimizes ½‖y − x‖² + λ‖Dx‖₁ by its dual: x = y − Dᵀu for the |u| ≤ λ that makes x shortest.
func solveAsQP(t *testing.T, d *mat.Dense, y []float64, lambda float64) []float64 {
	t.Helper()
	m, n := d.Dims()
	var p mat.Dense
	var q, x mat.VecDense
	p.Mul(d, d.T())
	q.MulVec(d, mat.NewVecDense(n, y))
	q.ScaleVec(-1, &q)
	result, err := qp.Solve(t.Context(), &qp.Model{
		P: &p, Q: q.RawVector().Data, Lower: slices.Repeat([]float64{-lambda}, m),
		Upper: slices.Repeat([]float64{lambda}, m),
	}, qp.Options{Tolerance: 1e-10})
	if err != nil {
		t.Fatal(err)
	}
	x.MulVec(d.T(), mat.NewVecDense(m, result.X))
	return floats.SubTo(make([]float64, n), y, x.RawVector().Data)
}

func objective(d *mat.Dense, y, x []float64, lambda float64) float64 {
	var w mat.VecDense
	w.MulVec(d, mat.NewVecDense(len(x), x))
	return math.Pow(floats.Distance(x, y, 2), 2)/2 + lambda*w.Norm(1)
}

func differenceMatrix(n, order int) *mat.Dense {
	stencil := [][]float64{{-1, 1}, {1, -2, 1}, {-1, 3, -3, 1}}[order]
	d := mat.NewDense(n-order-1, n, nil)
	for i := range n - order - 1 {
		copy(d.RawRowView(i)[i:], stencil)
	}
	return d
}

func polynomialFit(t *testing.T, y []float64, order int) []float64 {
	t.Helper()
	powers := mat.NewDense(len(y), order+1, nil)
	powers.Apply(func(i, k int, _ float64) float64 { return math.Pow(float64(i)/float64(len(y)), float64(k)) }, powers)
	var c, x mat.VecDense
	if err := c.SolveVec(powers, mat.NewVecDense(len(y), y)); err != nil {
		t.Fatal(err)
	}
	x.MulVec(powers, &c)
	return x.RawVector().Data
}
