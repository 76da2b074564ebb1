package prox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// RᵀR gives a singular value σ with an error of ε‖R‖²/σ. Those below this fraction of ‖R‖ are deferred to
	// another pass, which keeps the error under about 1e-11·‖R‖.
	gramCutoff = 1e-5
	// A remainder below this fraction of the matrix's norm is rounding error.
	gramNoise = 1e-14
)

// Nuclear is the function λ‖X‖⁎, λ times the sum of the singular values of a
// Rows × Cols matrix that is stored row by row. Its proximal step lowers each
// singular value by λ/ρ, and those below that become zero.
//
// Use it through a pointer, with one solver at a time.
type Nuclear struct {
	Lambda     float64
	Rows, Cols int

	work                dense.Workspace
	eigen               dense.Eigen
	remainder, gram, rq []float64
}

// Size implements [admm.Sizer].
func (f *Nuclear) Size() int { return max(f.Rows, 0) * max(f.Cols, 0) }

// Prox implements [admm.Block].
func (f *Nuclear) Prox(ctx context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("Nuclear", x, v), f.validate(v)); err != nil {
		return err
	}
	clear(x)
	_, err := f.shrink(ctx, x, v, f.Lambda/rho)
	return err
}

// Value implements [admm.Valuer]. It is NaN where Prox would fail.
func (f *Nuclear) Value(x []float64) float64 {
	if f.validate(x) != nil {
		return math.NaN()
	}
	norm, err := f.shrink(context.Background(), nil, x, 0)
	if err != nil {
		return math.NaN()
	}
	return f.Lambda * norm
}

func (f *Nuclear) validate(v []float64) error {
	switch {
	case f.Rows <= 0 || f.Cols <= 0:
		return iterate.Invalid("prox.Nuclear is %d × %d; Rows and Cols must be positive", f.Rows, f.Cols)
	case len(v)/f.Rows != f.Cols || len(v)%f.Rows != 0:
		return iterate.Invalid("prox.Nuclear is %d × %d, but its variable has %d entries", f.Rows, f.Cols, len(v))
	case !kernel.IsFinite(kernel.MaxAbs(v)):
		return fmt.Errorf("prox.Nuclear: an entry of the matrix is %w", admm.ErrNotFinite)
	}
	return checkNotNegative("Nuclear.Lambda", f.Lambda)
}

// tall views data as the matrix or its transpose, whichever has fewer columns.
func (f *Nuclear) tall(data []float64) dense.Matrix {
	if f.Rows < f.Cols {
		return dense.ByRows(f.Rows, f.Cols, data).T()
	}
	return dense.ByRows(f.Rows, f.Cols, data)
}

// shrink returns Σ(σ − τ)₊ over the singular triples (u, σ, q) of V, and adds
// Σ(σ − τ)₊·uqᵀ to x unless that is nil. Each pass takes out of the remainder R,
// which starts as V, the triples that RᵀR gives accurately. One is usually enough.
func (f *Nuclear) shrink(ctx context.Context, x, v []float64, tau float64) (float64, error) {
	scale := dense.Unit(kernel.MaxAbs(v))
	f.remainder = slices.Grow(f.remainder[:0], len(v))[:len(v)]
	floats.ScaleTo(f.remainder, 1/scale, v)
	r, norm, sum := f.tall(f.remainder), f.remainderNorm(), 0.0
	f.work.ReserveProduct(r.Rows, r.Cols)
	tau /= scale
	for floor := max(tau, gramNoise*norm); ; {
		cut := max(tau, gramCutoff*norm)
		rq, err := f.triplesAbove(ctx, r, cut)
		if err != nil {
			return 0, err
		}
		if cut > tau {
			if err := f.work.AddProduct(ctx, r, -1, rq, f.eigen.Vectors.T()); err != nil {
				return 0, err
			}
			norm = f.remainderNorm()
		}
		sum += shortenColumns(rq, tau)
		if x != nil {
			if err := f.work.AddProduct(ctx, f.tall(x), scale, rq, f.eigen.Vectors.T()); err != nil {
				return 0, err
			}
		}
		if cut == tau || norm <= floor {
			return sum * scale, nil
		}
	}
}

func (f *Nuclear) remainderNorm() float64 { return math.Sqrt(kernel.Dot(f.remainder, f.remainder)) }

// triplesAbove leaves in f.eigen the right singular vectors Q of R whose values
// exceed cut, and returns RQ, whose columns are σu.
func (f *Nuclear) triplesAbove(ctx context.Context, r dense.Matrix, cut float64) (dense.Matrix, error) {
	f.gram = slices.Grow(f.gram[:0], r.Cols*r.Cols)
	f.rq = slices.Grow(f.rq[:0], r.Rows*r.Cols)
	gram := dense.ByColumns(r.Cols, r.Cols, f.gram)
	clear(gram.Data)
	if err := f.work.AddGram(ctx, gram, 1, r); err != nil {
		return dense.Matrix{}, err
	}
	if err := f.eigen.Decompose(ctx, &f.work, gram, cut*cut); err != nil {
		return dense.Matrix{}, err
	}
	rq := dense.ByColumns(r.Rows, len(f.eigen.Values), f.rq)
	clear(rq.Data)
	return rq, f.work.AddProduct(ctx, rq, 1, r, f.eigen.Vectors)
}

// shortenColumns makes each column shorter by τ, or zero, and returns the sum of the new lengths.
func shortenColumns(m dense.Matrix, tau float64) (sum float64) {
	for j := range m.Cols {
		column := m.Column(j)
		length := math.Sqrt(kernel.Dot(column, column))
		floats.Scale(max(0, 1-tau/length), column)
		sum += max(0, length-tau)
	}
	return sum
}
