package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
)

// Box is the set Lower ≤ x ≤ Upper. A nil bound is unbounded, and so is an infinite entry.
type Box struct{ Lower, Upper []float64 }

func (s Box) getBounds(i int) (lower, upper float64) {
	return entry(s.Lower, i, math.Inf(-1)), entry(s.Upper, i, math.Inf(1))
}

func (s Box) check(n int) error {
	if err := cmp.Or(checkLength("Box.Lower", s.Lower, n), checkLength("Box.Upper", s.Upper, n)); err != nil {
		return err
	}
	for i := range s.Size() {
		// The difference is NaN where both bounds are the same infinity.
		if lower, upper := s.getBounds(i); !(upper-lower >= 0) {
			return iterate.Invalid("prox.Box: no number lies between Lower[%d] = %g and Upper[%d] = %g", i, lower, i, upper)
		}
	}
	return nil
}

// Prox implements [admm.Block].
func (s Box) Prox(_ context.Context, x, v []float64, rho float64) error {
	return s.step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (s Box) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return s.step(x, v, penalty{diagonal: rho})
}

func (s Box) step(x, v []float64, rho penalty) error {
	if err := cmp.Or(rho.check("Box", x, v), s.check(len(v))); err != nil {
		return err
	}
	for i, vi := range v {
		lower, upper := s.getBounds(i)
		x[i] = clamp(vi, lower, upper)
	}
	return nil
}

// Value implements [admm.Valuer].
func (s Box) Value(x []float64) float64 {
	if s.check(len(x)) != nil {
		return math.NaN()
	}
	for i, xi := range x {
		lower, upper := s.getBounds(i)
		if nearest := clamp(xi, lower, upper); !(math.Abs(xi-nearest) <= membershipTolerance*math.Abs(nearest)) {
			return indicator(false)
		}
	}
	return indicator(true)
}

// Size implements [admm.Sizer].
func (s Box) Size() int { return max(len(s.Lower), len(s.Upper)) }
