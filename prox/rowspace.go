package prox

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// rowSpace is the linear algebra of an affine set, for a matrix A.
type rowSpace interface {
	// factor factors AAᵀ + shift·I.
	factor(shift float64) error
	// multiply stores Ax in dst.
	multiply(dst, x []float64)
	// correct subtracts Aᵀ(AAᵀ + shift·I)⁻¹·residual from x. It may overwrite residual.
	correct(x, residual []float64)
}

// newRowSpace copies A with its rows scaled to unit length, and returns their lengths.
func newRowSpace(a mat.Matrix) (rowSpace, []float64, error) {
	m, n := a.Dims()
	if _, isSparse := a.(mat.NonZeroDoer); isSparse || m == 0 || m > n {
		return newSparseRows(a)
	}
	r := &denseRows{a: mat.DenseCopyOf(a), gram: dense.ByRows(m, m, make([]float64, m*m))}
	data := r.a.RawMatrix().Data
	if !kernel.IsFinite(kernel.MaxAbs(data)) {
		_, err := sparse.From(a) // which names the entry
		return nil, nil, err
	}
	lengths := make([]float64, m)
	for i := range lengths {
		lengths[i] = normalize(r.a.RawRowView(i))
	}
	return r, lengths, r.workspace.AddGram(context.Background(), r.gram, 1, dense.ByRows(m, n, data).T())
}

// normalize divides row by its length, or by 1 if that is zero, and returns the divisor.
func normalize(row []float64) float64 {
	length := cmp.Or(norm(row), 1)
	floats.Scale(1/length, row)
	return length
}

// denseRows factors the Gram matrix of a wide A.
type denseRows struct {
	a         *mat.Dense
	gram      dense.Matrix
	cholesky  dense.Cholesky
	workspace dense.Workspace
}

func (r *denseRows) factor(shift float64) error {
	return r.cholesky.Factor(context.Background(), &r.workspace, r.gram, shift)
}

func (r *denseRows) multiply(dst, x []float64) {
	for i := range dst {
		dst[i] = kernel.Dot(r.a.RawRowView(i), x)
	}
}

func (r *denseRows) correct(x, residual []float64) {
	r.cholesky.Solve(residual, residual)
	// The last rows are those that multiply left in the cache.
	for i := len(residual) - 1; i >= 0; i-- {
		kernel.Axpy(-residual[i], r.a.RawRowView(i), x)
	}
}

// sparseRows factors [I Aᵀ; A −shift·I], which a dense column of A does not fill.
type sparseRows struct {
	transposed         *sparse.Matrix
	system             *ldl.Factor
	diagonal, solution []float64
}

func newSparseRows(a mat.Matrix) (rowSpace, []float64, error) {
	given, err := sparse.From(a)
	if err != nil {
		return nil, nil, err
	}
	m, n := given.Dims()
	r := &sparseRows{transposed: given.Transpose(), diagonal: make([]float64, n+m), solution: make([]float64, n+m)}
	lengths := make([]float64, m)
	for i := range lengths {
		_, row := r.transposed.Column(i)
		lengths[i] = normalize(row)
	}
	upper := ldl.Upper(sparse.Zero(n, n), r.transposed, nil, r.diagonal)
	r.system, err = ldl.Analyze(context.Background(), upper, ldl.Options{Leading: n})
	return r, lengths, err
}

var errLostPivot = errors.New("a pivot was lost to rounding")

func (r *sparseRows) factor(shift float64) error {
	for i := range r.diagonal {
		r.diagonal[i] = 1
		if i >= r.transposed.Rows {
			r.diagonal[i] = -shift
		}
	}
	repaired, err := r.system.Factor(context.Background(), r.diagonal)
	if repaired > 0 {
		return errLostPivot
	}
	return err
}

func (r *sparseRows) multiply(dst, x []float64) { r.transposed.MulTransposed(dst, x) }

// correct uses only the multipliers of the solution, so that x moves within the row
// space however inexact the factorization is.
func (r *sparseRows) correct(x, residual []float64) {
	n := len(x)
	clear(r.solution[:n])
	copy(r.solution[n:], residual)
	r.system.Solve(r.solution, r.solution)
	for i, y := range r.solution[n:] {
		columns, row := r.transposed.Column(i)
		for k, j := range columns {
			x[j] += y * row[k]
		}
	}
}
