package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/kernel"
)

// TotalVariation is the function λ Σ wᵢ|xᵢ₊₁ − xᵢ|. Its proximal step is exact, takes
// linear time on any input, and gives runs of exactly equal entries. One value may
// serve many goroutines and lengths, as for the rows of an image, and x may be v.
type TotalVariation struct {
	Lambda float64
	// Weights has one entry fewer than x, or is nil for ones. A zero cuts the series in two.
	Weights []float64
}

func (f TotalVariation) check(n int) error {
	return cmp.Or(checkNotNegative("TotalVariation.Lambda", f.Lambda),
		checkWeights("TotalVariation.Weights", f.Weights, max(n-1, 0)))
}

// Prox implements [admm.Block].
func (f TotalVariation) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("TotalVariation", x, v), f.check(len(v))); err != nil {
		return err
	}
	n := len(v)
	if n < 2 || f.Lambda == 0 {
		copy(x, v)
		return nil
	}
	buffer := acquireScratch(5 * n)
	defer buffer.release()
	upper := buffer.data[:n]
	f.runForwardPass(x, upper, buffer.data[n:], v, rho)
	next := x[n-1]
	for k := n - 2; k >= 0; k-- {
		next = clamp(next, x[k], upper[k])
		x[k] = next
	}
	return nil
}

// runForwardPass is dynamic programming. With λₖ = λwₖ/ρ, the minimum cost of the entries up to
// k, given xₖ = t, has the derivative
//
//	mₖ(t) = clamp(mₖ₋₁(t), −λₖ₋₁, λₖ₋₁) + t − vₖ
//
// The best xₖ is then xₖ₊₁ clamped to the points where mₖ is −λₖ and λₖ, which are
// stored in lower and upper. The last λₖ is zero, so the last lower is the last x.
//
// mₖ is increasing and piecewise linear. knots[left:right] is a double-ended queue of
// its corners, each a position and then a change of slope. An entry adds two corners
// and each is removed at most once, so the time is linear.
func (f TotalVariation) runForwardPass(lower, upper, knots, v []float64, rho float64) {
	n := len(v)
	lower, upper = lower[:n], upper[:n]
	// No partial sum of v − x exceeds this, so a larger λₖ would only cost digits.
	limit := 2 * float64(n) * kernel.MaxAbs(v)
	scale := min(f.Lambda/rho, math.MaxFloat64)
	left, right, before, lambda := 2*n, 2*n, 0.0, min(scale, limit)
	for k, vk := range v {
		if k == n-1 {
			lambda = 0
		} else if len(f.Weights) > 0 {
			lambda = min(scale*f.Weights[k], limit)
		}
		// On the piece at hand, mₖ(t) + λₖ = slope·t − level.
		slope, level := 1.0, vk+(before-lambda)
		for ; left < right && slope*knots[left] < level; left += 2 {
			slope += knots[left+1]
			level += knots[left+1] * knots[left]
		}
		low, lowSlope := level/slope, slope
		// From the other end, it is mₖ(t) − λₖ.
		slope, level = 1, vk-(before-lambda)
		for ; left < right && slope*knots[right-2] > level; right -= 2 {
			slope -= knots[right-1]
			level -= knots[right-1] * knots[right-2]
		}
		high := level / slope
		knots[left-2], knots[left-1], knots[right], knots[right+1] = low, lowSlope, high, -slope
		left, right, before = left-2, right+2, lambda
		lower[k], upper[k] = low, high
	}
}

// Value implements [admm.Valuer].
func (f TotalVariation) Value(x []float64) float64 {
	if f.check(len(x)) != nil {
		return math.NaN()
	}
	sum := 0.0
	for i := range len(x) - 1 {
		sum += entry(f.Weights, i, 1) * math.Abs(x[i+1]-x[i])
	}
	return f.Lambda * sum
}

// Size implements [admm.Sizer].
func (f TotalVariation) Size() int {
	if len(f.Weights) == 0 {
		return 0
	}
	return len(f.Weights) + 1
}
