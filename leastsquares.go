package admm

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// LeastSquares is the block ½‖Dx − b‖². It factors the smaller of DᵀD + ρI and
// DDᵀ + ρI, again only when ρ changes, and never makes a sparse D dense. It serves
// one solver at a time.
type LeastSquares struct {
	d           *mat.Dense // nil for a sparse D
	b, residual []float64
	// general takes every step but the scalar one on wide, dense data, which is wide's.
	// For tall, dense data it has P = DᵀD and q = −Dᵀb, and otherwise D and b themselves.
	general *Quadratic
	wide    *shifted
}

// NewLeastSquares returns the block. It copies D and b.
func NewLeastSquares(d mat.Matrix, b []float64) (*LeastSquares, error) {
	if sparse.IsNil(d) {
		return nil, iterate.Invalid("D is nil")
	}
	m, n := d.Dims()
	f := &LeastSquares{b: make([]float64, m), residual: make([]float64, m), general: newQuadratic(n)}
	var err error
	if _, isSparse := d.(mat.NonZeroDoer); isSparse || m == 0 || n == 0 {
		err = f.keepRows(d)
	} else {
		err = f.formGram(mat.DenseCopyOf(d))
	}
	if err != nil {
		return nil, iterate.Invalid("D: %w", err)
	}
	return f, f.SetTarget(b)
}

func (f *LeastSquares) keepRows(d mat.Matrix) error {
	rows, err := sparse.From(d)
	if err == nil {
		f.general.p, f.general.dt, f.general.b = sparse.Zero(rows.Cols, rows.Cols), rows.Transpose(), f.b
	}
	return err
}

func (f *LeastSquares) formGram(d *mat.Dense) error {
	m, n := d.Dims()
	data, order := dense.ByRows(m, n, d.RawMatrix().Data), min(m, n)
	if !kernel.IsFinite(kernel.MaxAbs(data.Data)) {
		_, err := sparse.From(d) // which names the entry
		return err
	}
	gram := &shifted{matrix: dense.ByRows(order, order, make([]float64, order*order))}
	f.d = d
	if m < n {
		f.wide, data = gram, data.T()
	} else {
		f.general.full = gram
	}
	return gram.workspace.AddGram(context.Background(), gram.matrix, 1, data)
}

// SetTarget changes b, with no new factorization.
func (f *LeastSquares) SetTarget(b []float64) error {
	if err := copyValidated("b", f.b, b); err != nil || f.general.full == nil {
		return err
	}
	clear(f.general.q)
	for i, target := range f.b {
		kernel.Axpy(-target, f.d.RawRowView(i), f.general.q)
	}
	return nil
}

// Size implements [Sizer].
func (f *LeastSquares) Size() int {
	if f.general == nil {
		return 0
	}
	return f.general.Size()
}

// computeResidual stores b − Dx in f.residual.
func (f *LeastSquares) computeResidual(x []float64) {
	if f.d == nil {
		f.general.dt.MulTransposed(f.residual, x)
		floats.SubTo(f.residual, f.b, f.residual)
		return
	}
	for i, target := range f.b {
		f.residual[i] = target - kernel.Dot(f.d.RawRowView(i), x)
	}
}

// Value implements [Valuer].
func (f *LeastSquares) Value(x []float64) float64 {
	f.computeResidual(x)
	return kernel.Dot(f.residual, f.residual) / 2
}

// Prox implements [Block]. On wide data it is x = v + Dᵀ(DDᵀ + ρI)⁻¹(b − Dv).
func (f *LeastSquares) Prox(ctx context.Context, x, v []float64, rho float64) error {
	if f.wide != nil {
		f.computeResidual(v)
		if err := f.wide.solve(ctx, f.residual, f.residual, rho); !errors.Is(err, dense.ErrNotPositiveDefinite) {
			copy(x, v)
			for i, weight := range f.residual {
				kernel.Axpy(weight, f.d.RawRowView(i), x)
			}
			return err
		}
	}
	return f.quadratic().Prox(ctx, x, v, rho)
}

// quadratic returns the general block, which wide data fills only on demand.
func (f *LeastSquares) quadratic() *Quadratic {
	if f.wide != nil && f.general.p == nil {
		_ = f.keepRows(f.d) // its entries are known to be finite
	}
	return f.general
}

// ProxDiagonal implements [DiagonalBlock].
func (f *LeastSquares) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return f.quadratic().ProxDiagonal(ctx, x, v, rho)
}

// ProxMatrix implements [MatrixBlock].
func (f *LeastSquares) ProxMatrix(ctx context.Context, x, v []float64, spring *Spring) error {
	return f.quadratic().ProxMatrix(ctx, x, v, spring)
}

// Minimize implements [Minimizer].
func (f *LeastSquares) Minimize(ctx context.Context, x, linearTerm []float64) error {
	return f.quadratic().Minimize(ctx, x, linearTerm)
}
