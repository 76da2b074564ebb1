package prox

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// A sum of squares above this lost nothing to underflow.
const minSquaredNorm = 1e-280

// norm returns ‖x‖₂, by the slower scaled sum only where the squares leave the range of floats.
func norm(x []float64) float64 {
	if squared := kernel.Dot(x, x); squared > minSquaredNorm && kernel.IsFinite(squared) {
		return math.Sqrt(squared)
	}
	return floats.Norm(x, 2)
}

// L2 is the function λ‖x‖₂, not squared. Its proximal step shortens v by λ/ρ, and a
// shorter v becomes exactly zero. For the square, use [L1] with Ridge.
type L2 struct{ Lambda float64 }

func (f L2) check() error { return checkNotNegative("L2.Lambda", f.Lambda) }

// Prox implements [admm.Block].
func (f L2) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("L2", x, v), f.check()); err != nil {
		return err
	}
	floats.ScaleTo(x, computeShrinkFactor(norm(v), f.Lambda/rho), v)
	return nil
}

// computeShrinkFactor returns the factor that takes cut off a length, down to zero.
func computeShrinkFactor(length, cut float64) float64 {
	if length <= cut {
		return 0
	}
	return (length - cut) / length
}

// Value implements [admm.Valuer].
func (f L2) Value(x []float64) float64 {
	if f.check() != nil {
		return math.NaN()
	}
	return f.Lambda * norm(x)
}

// LInf is the function λ·max|xᵢ|. Its proximal step clips the entries at the level
// that takes λ/ρ off their magnitudes in all.
type LInf struct{ Lambda float64 }

func (f LInf) check() error { return checkNotNegative("LInf.Lambda", f.Lambda) }

// Prox implements [admm.Block].
func (f LInf) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("LInf", x, v), f.check()); err != nil {
		return err
	}
	top, depth := magnitudeLevel(x, v, f.Lambda/rho)
	level := max(top-depth, 0)
	for i, vi := range v {
		x[i] = clamp(vi, -level, level)
	}
	return nil
}

// Value implements [admm.Valuer].
func (f LInf) Value(x []float64) float64 {
	if f.check() != nil {
		return math.NaN()
	}
	return f.Lambda * kernel.MaxAbs(x)
}
