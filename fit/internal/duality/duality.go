// Package duality holds the parts of the duality gap that the local and the distributed fit share:
// the gap's denominator, and the test of whether a dual point needs a projection.
//
// A dual point bounds the optimum only if it is orthogonal to the unpenalized variables. Each solver
// computes that projection and the bound itself: the local one from the rows, and the distributed
// one from the shards' sums.
package duality

import (
	"math"

	"github.com/admm/admm/fit/internal/penalty"
)

const (
	// MaxProjections bounds the projections of one dual point. Each gains up to about ten digits.
	MaxProjections = 3
	// FeasibilityRatio times the tolerance and ‖θ‖∞ is the maximum violation of a linear constraint.
	FeasibilityRatio = 1e-3

	// nullObjectiveRatio times the objective of the intercepts alone is the minimum denominator of the gap.
	nullObjectiveRatio = 1e-6
	// A correlation below orthogonalityTolerance times the magnitude of its terms is rounding error.
	orthogonalityTolerance = 1e-12
)

// ComputeGapScale returns the denominator of the relative gap. nullObjective is that of the intercepts alone.
func ComputeGapScale(objective, nullObjective float64) float64 {
	return max(math.Abs(objective), nullObjectiveRatio*math.Abs(nullObjective))
}

// FindUnconverged returns the indices of p's unpenalized variables that have no active bound at theta,
// or nil if the dual point is orthogonal to all of them. termMagnitude(v) is the magnitude of the terms
// whose sum is correlation[v].
func FindUnconverged(p *penalty.Penalty, theta, correlation []float64, termMagnitude func(v int32) float64) []int32 {
	var indices []int32
	orthogonal := true
	for _, unit := range p.Units {
		for v := unit.From; v < unit.To && p.Free(unit); v++ {
			if p.IsBoundInactive(v, theta[v], correlation[v]) {
				indices = append(indices, v)
				orthogonal = orthogonal && math.Abs(correlation[v]) <= orthogonalityTolerance*termMagnitude(v)
			}
		}
	}
	if orthogonal {
		return nil
	}
	return indices
}
