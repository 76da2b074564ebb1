package prox

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// Simplex is the set x ≥ 0, Σxᵢ = Total. Its projection lowers every entry by one
// amount, and clips at zero.
type Simplex struct {
	// Total is the sum. Zero means 1, the probability simplex.
	Total float64
}

func (s Simplex) check() error { return checkNotNegative("Simplex.Total", s.Total) }

// Prox implements [admm.Block].
func (s Simplex) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("Simplex", x, v), s.check()); err != nil || len(v) == 0 {
		return err
	}
	top := floats.Max(v)
	for i, vi := range v {
		x[i] = top - vi
	}
	depth := solveDepth(x, cmp.Or(s.Total, 1))
	for i, vi := range v {
		x[i] = max(depth-(top-vi), 0)
	}
	return nil
}

// Value implements [admm.Valuer].
func (s Simplex) Value(x []float64) float64 {
	if s.check() != nil {
		return math.NaN()
	}
	total := cmp.Or(s.Total, 1)
	sumMatches := math.Abs(floats.Sum(x)-total) <= membershipTolerance*total
	return indicator(sumMatches && floats.Min(x) >= -membershipTolerance*total)
}

// L1Ball is the set ‖x‖₁ ≤ Radius. Its projection is a soft threshold.
type L1Ball struct{ Radius float64 }

func (s L1Ball) check() error { return checkNotNegative("L1Ball.Radius", s.Radius) }

// Prox implements [admm.Block].
func (s L1Ball) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("L1Ball", x, v), s.check()); err != nil {
		return err
	}
	if floats.Norm(v, 1) <= s.Radius {
		copy(x, v)
		return nil
	}
	top, depth := magnitudeLevel(x, v, s.Radius)
	for i, vi := range v {
		x[i] = math.Copysign(max(depth-(top-math.Abs(vi)), 0), vi) + 0 // adding 0 turns −0 into 0
	}
	return nil
}

// Value implements [admm.Valuer].
func (s L1Ball) Value(x []float64) float64 {
	if s.check() != nil {
		return math.NaN()
	}
	return indicator(floats.Norm(x, 1) <= (1+membershipTolerance)*s.Radius)
}

// magnitudeLevel returns the threshold θ = top − depth with Σ max(|vᵢ| − θ, 0) = total. The two parts avoid
// cancellation where v is much larger than total. It overwrites buffer.
func magnitudeLevel(buffer, v []float64, total float64) (top, depth float64) {
	top = kernel.MaxAbs(v)
	for i, vi := range v {
		buffer[i] = top - math.Abs(vi)
	}
	return top, solveDepth(buffer, total)
}

// solveDepth returns the depth d with Σ max(d − offsetᵢ, 0) = total, where the smallest offset is zero. It
// overwrites offsets. It is Newton's method from above on that convex sum: each pass drops the offsets that
// are at least d, and halves either their number or the excess.
func solveDepth(offsets []float64, total float64) float64 {
	for depth, previousCount := total, -1; ; {
		activeCount, sum := 0, 0.0
		for _, offset := range offsets {
			offsets[activeCount] = offset
			sum += max(depth-offset, 0)
			if offset < depth {
				activeCount++
			}
		}
		if activeCount == 0 || !kernel.IsFinite(depth) {
			return depth
		}
		depth -= (sum - total) / float64(activeCount)
		if activeCount == previousCount {
			return depth
		}
		offsets, previousCount = offsets[:activeCount], activeCount
	}
}
