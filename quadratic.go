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

// Quadratic is the block ½xᵀPx + qᵀx. It factors once, and again only when ρ
// changes. It serves one solver at a time.
type Quadratic struct {
	p, dt *sparse.Matrix // dt is the Dᵀ of a sparse least-squares term ½‖Dx − b‖²
	q, b  []float64
	// full is P, where that is dense. A scalar penalty then needs no analysis, and p is made only on demand.
	full    *shifted
	systems [2]*saddle // without a penalty term, and with the latest [Spring]
	g       []float64
}

// A matrix with at least this fraction of nonzeros is cheaper to factor as a dense one.
const minDenseFraction = 0.25

// NewQuadratic returns the block for a symmetric, positive semidefinite P, with both
// triangles given. Either P or q may be nil for zero. It copies both. A P that rounding
// has left indefinite has its diagonal raised, by no more than the rounding error.
func NewQuadratic(p mat.Matrix, q []float64) (*Quadratic, error) {
	n := len(q)
	if sparse.IsNil(p) {
		p = sparse.Zero(n, n)
	}
	n, _ = p.Dims()
	checked, err := validatePSD("P", p, n)
	if err != nil {
		return nil, err
	}
	f := newQuadratic(n)
	f.p = checked
	if n > 0 && float64(checked.Entries()) >= minDenseFraction*float64(n)*float64(n) {
		full := make([]float64, n*n)
		checked.DoNonZero(func(i, j int, v float64) { full[i*n+j] = v })
		f.full = &shifted{matrix: dense.ByRows(n, n, full)}
	}
	return f, f.SetLinear(q)
}

func newQuadratic(n int) *Quadratic {
	return &Quadratic{dt: sparse.Zero(n, 0), q: make([]float64, n), g: make([]float64, n)}
}

// SetLinear changes q, with no new factorization.
func (f *Quadratic) SetLinear(q []float64) error { return copyValidated("q", f.q, q) }

// Size implements [Sizer].
func (f *Quadratic) Size() int { return len(f.q) }

// Value implements [Valuer].
func (f *Quadratic) Value(x []float64) float64 {
	f.p.MulTransposed(f.g, x)
	return kernel.Dot(x, f.g)/2 + kernel.Dot(x, f.q)
}

// Prox implements [Block].
func (f *Quadratic) Prox(ctx context.Context, x, v []float64, rho float64) error {
	for j, q := range f.q {
		f.g[j] = rho*v[j] - q
	}
	return f.solve(ctx, x, nil, rho, nil, nil)
}

// ProxDiagonal implements [DiagonalBlock].
func (f *Quadratic) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	for j, q := range f.q {
		f.g[j] = rho[j]*v[j] - q
	}
	return f.solve(ctx, x, nil, 0, rho, nil)
}

// ProxMatrix implements [MatrixBlock].
func (f *Quadratic) ProxMatrix(ctx context.Context, x, v []float64, spring *Spring) error {
	floats.ScaleTo(f.g, -1, f.q)
	return f.solve(ctx, x, v, 0, nil, spring)
}

// Minimize implements [Minimizer].
func (f *Quadratic) Minimize(ctx context.Context, x, linearTerm []float64) error {
	for j, q := range f.q {
		f.g[j] = -linearTerm[j] - q
	}
	return f.solve(ctx, x, nil, 0, nil, nil)
}

func (f *Quadratic) solve(ctx context.Context, x, v []float64, rho float64, diagonal []float64, spring *Spring) (err error) {
	if f.full != nil && diagonal == nil && spring == nil {
		// The sparse path can also handle a P that is singular beside ρ.
		if err := f.full.solve(ctx, x, f.g, rho); !errors.Is(err, dense.ErrNotPositiveDefinite) {
			return err
		}
	}
	system := &f.systems[0]
	if spring != nil {
		system = &f.systems[1]
	}
	if *system == nil || (*system).spring != spring {
		*system, err = f.newSystem(ctx, spring)
		if err != nil {
			return err
		}
	}
	(*system).setDiagonal(rho, diagonal)
	return (*system).solve(ctx, x, f.g, f.b, v)
}

func (f *Quadratic) newSystem(ctx context.Context, spring *Spring) (s *saddle, err error) {
	if f.p == nil {
		n := len(f.q)
		f.p, err = sparse.From(mat.NewDense(n, n, f.full.matrix.Data))
		if err != nil {
			return nil, iterate.Invalid("P: %w", err)
		}
	}
	s, err = newSaddle(ctx, f.p, f.dt, spring)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// shifted solves with a dense symmetric matrix plus ρI, and keeps the last factorization.
type shifted struct {
	matrix    dense.Matrix
	workspace dense.Workspace
	cholesky  dense.Cholesky
	rho       float64
	factored  bool
	err       error
}

func (s *shifted) solve(ctx context.Context, x, b []float64, rho float64) error {
	if !s.factored || rho != s.rho {
		s.err = s.cholesky.Factor(ctx, &s.workspace, s.matrix, rho)
		s.rho, s.factored = rho, ctx.Err() == nil
	}
	if s.err == nil {
		s.cholesky.Solve(x, b)
	}
	return s.err
}
