package ldl

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// TestRoundedCovarianceIsAccepted and TestIndefiniteMatrixIsNotConvexInAnyUnits bound these from both sides.
const (
	// relativeRounding covers entries with five or more significant digits, and so float32.
	relativeRounding = 1e-4
	// With more steps than this in the largest entry, float64 cannot tell a common step from a coincidence.
	maxStepCount = 1e7
	// A matrix whose median diagonal entry has fewer steps than this holds exact small integers, not measurements.
	minMedianStepCount = 20
	// A diagonal that has a decimal digit fewer than the other entries, as a correlation matrix's has, is exact.
	maxDiagonalStepRatio = 9.5
	// stepRoundoff is the relative error of a ratio of two entries after a few multiplications each.
	stepRoundoff = 4e-15
)

// ShiftFractions are the fractions of a [RoundingShift] that a repair tries, so that it changes the matrix little.
var ShiftFractions = []float64{1e-5, 1e-3, 1e-2, 1e-1, 0.25, 0.4, 0.6, 1}

// RoundingShift returns an s for which P + diag(s) is positive semidefinite if P was so before its entries were rounded:
//
//	sⱼ = 1e-4·‖Cⱼ‖₂·Pⱼⱼ + h·√kⱼ
//
// C is P scaled to a unit diagonal, kⱼ counts the entries of column j, and h is the step of a fixed number of
// decimals, or 0 if P shows none. Independent errors of at most h/2 have a spectral norm of about 0.6·h·√k.
//
// The first term is independent of all units. The second is independent of a factor common to all entries, but
// a different factor for each variable hides h.
func RoundingShift(p *sparse.Matrix) []float64 {
	diagonal := make([]float64, p.Cols)
	for j := range diagonal {
		diagonal[j] = p.At(j, j)
	}
	return computeShift(p, diagonal, findRoundingStep(p, diagonal))
}

// computeShift returns the [RoundingShift] for h = step.
func computeShift(p *sparse.Matrix, diagonal []float64, step float64) []float64 {
	shift := make([]float64, p.Cols)
	for j := range shift {
		if diagonal[j] <= 0 {
			continue
		}
		index, value := p.Column(j)
		squaredNorm := 0.0
		for k, i := range index {
			if diagonal[i] > 0 {
				// A correlation above 1 must not enlarge its own allowance.
				squaredNorm += min(1, value[k]/diagonal[i]*(value[k]/diagonal[j]))
			}
		}
		shift[j] = relativeRounding*math.Sqrt(squaredNorm)*diagonal[j] + step*math.Sqrt(float64(len(index)))
	}
	return shift
}

// findRoundingStep returns the h of which all entries are multiples, if they appear rounded to it, and otherwise 0.
func findRoundingStep(p *sparse.Matrix, diagonal []float64) float64 {
	step := findCommonStep(p.Value)
	positive := slices.DeleteFunc(slices.Sorted(slices.Values(diagonal)), func(v float64) bool { return v <= 0 })
	if step == 0 || len(positive) == 0 {
		return 0
	}
	if math.Round(positive[len(positive)/2]/step) < minMedianStepCount {
		return 0
	}
	if findCommonStep(positive) > maxDiagonalStepRatio*step {
		return 0
	}
	// The shift grows with √k, so in a large matrix it would hide one correlation above 1.
	explained := true
	p.DoNonZero(func(i, j int, v float64) {
		limit := math.Sqrt(diagonal[i]+step/2) * math.Sqrt(diagonal[j]+step/2)
		explained = explained && math.Abs(v)-step/2 <= limit
	})
	if !explained {
		return 0
	}
	return step
}

// findCommonStep returns the greatest common divisor of values up to roundoff, or 0 if they have none.
func findCommonStep(values []float64) float64 {
	largest := kernel.MaxAbs(values)
	if largest == 0 {
		return 0
	}
	stepCount := 1.0
	for _, v := range values {
		stepCount *= findDenominator(math.Abs(v)/largest*stepCount, maxStepCount/stepCount)
		if stepCount == 0 {
			return 0
		}
	}
	return largest / stepCount
}

// findDenominator returns the smallest q ≤ limit for which q·x is an integer up to roundoff, or 0.
// The candidates are the denominators of x's continued fraction.
func findDenominator(x, limit float64) float64 {
	previous, q, remainder := 0.0, 1.0, x
	for q <= limit {
		if product := q * x; math.Abs(product-math.Round(product)) <= stepRoundoff*product {
			return q
		}
		remainder = 1 / (remainder - math.Floor(remainder))
		previous, q = q, math.Floor(remainder)*q+previous
	}
	return 0
}
