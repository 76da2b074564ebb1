package prox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// A matrix counts as symmetric within this fraction of its largest entry, which allows for rounding.
const symmetryTolerance = 1e-9

// LogDet is the function w·(−log det X + tr SX) of a symmetric, positive definite
// X: the negative log-likelihood of a Gaussian with the precision X, given the
// sample covariance S. The variable holds all n² entries of X, row by row.
//
// Use it through a pointer, with one solver at a time.
type LogDet struct {
	// S is nil for zero, and then X may have any order.
	S mat.Symmetric
	// Weight is w. Zero means 1.
	Weight float64

	work     dense.Workspace
	eigen    dense.Eigen
	cholesky dense.Cholesky
	shifted  []float64
}

// Size implements [admm.Sizer].
func (f *LogDet) Size() int {
	if sparse.IsNil(f.S) {
		return 0
	}
	return f.S.SymmetricDim() * f.S.SymmetricDim()
}

// Prox implements [admm.Block]. With t = w/ρ, X has the eigenvectors of
// (V + Vᵀ)/2 − tS, and for each eigenvalue d the positive root of x − t/x = d.
func (f *LogDet) Prox(ctx context.Context, x, v []float64, rho float64) error {
	n, err := f.order(v)
	if err := cmp.Or(err, penalty{scalar: rho}.check("LogDet", x, v)); err != nil {
		return err
	}
	s, t := f.covariance(), cmp.Or(f.Weight, 1)/rho
	f.shifted = slices.Grow(f.shifted[:0], n*n)[:n*n]
	for j := range n {
		for i := j; i < n; i++ {
			entry := v[j*n+i]/2 + v[i*n+j]/2 - t*entryOrZero(s, j, i)
			if !kernel.IsFinite(entry) {
				return fmt.Errorf("prox.LogDet: entry (%d, %d) of S or of the variable is %w", j, i, admm.ErrNotFinite)
			}
			f.shifted[j*n+i] = entry
		}
	}
	if err := f.eigen.Decompose(ctx, &f.work, dense.ByColumns(n, n, f.shifted), math.Inf(-1)); err != nil {
		return err
	}
	for j, d := range f.eigen.Values {
		root := math.Abs(d)/2 + math.Hypot(d/2, math.Sqrt(t))
		if d < 0 {
			root = t / root
		}
		floats.Scale(math.Sqrt(root), f.eigen.Vectors.Column(j))
	}
	clear(x)
	return f.work.AddGram(ctx, dense.ByColumns(n, n, x), 1, f.eigen.Vectors.T())
}

// Value implements [admm.Valuer]. It is +Inf unless X is symmetric and positive
// definite, and NaN for invalid fields or entries.
func (f *LogDet) Value(x []float64) float64 {
	n, err := f.order(x)
	s, trace := f.covariance(), 0.0
	if err != nil || !kernel.IsFinite(kernel.MaxAbs(x)) {
		return math.NaN()
	}
	for j := range n {
		for i := range n {
			trace += entryOrZero(s, j, i) * x[j*n+i]
		}
	}
	if !isSymmetric(n, x) || f.cholesky.Factor(context.Background(), &f.work, dense.ByColumns(n, n, x), 0) != nil {
		return math.Inf(1)
	}
	return cmp.Or(f.Weight, 1) * (trace - f.cholesky.LogDet())
}

func isSymmetric(n int, x []float64) bool {
	slack := symmetryTolerance * kernel.MaxAbs(x)
	for j := range n {
		for i := range j {
			if math.Abs(x[j*n+i]-x[i*n+j]) > slack {
				return false
			}
		}
	}
	return true
}

// covariance returns S, with a nil pointer made a nil interface.
func (f *LogDet) covariance() mat.Symmetric {
	if sparse.IsNil(f.S) {
		return nil
	}
	return f.S
}

func entryOrZero(s mat.Symmetric, i, j int) float64 {
	if s == nil {
		return 0
	}
	return s.At(i, j)
}

// order validates the fields, and returns the order of the matrix that v holds.
func (f *LogDet) order(v []float64) (int, error) {
	n := int(math.Sqrt(float64(len(v))))
	switch {
	case !sparse.IsNil(f.S) && len(v) != f.Size():
		return 0, iterate.Invalid("prox.LogDet.S has order %d, so its variable needs %d entries, not %d",
			f.S.SymmetricDim(), f.Size(), len(v))
	case n*n != len(v):
		return 0, iterate.Invalid("prox.LogDet: the variable has %d entries, which do not fill a square matrix", len(v))
	}
	return n, checkNotNegative("LogDet.Weight", f.Weight)
}
