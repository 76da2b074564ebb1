package ldl

import "math"

// The rule for pivots. Elimination has left d on the diagonal of a node, where the
// matrix had the entry original.

// A lost pivot is rounding noise. One much smaller than this would blow that noise up.
const minReplacement = 1e-8

// acceptable runs for every column, so it should stay small enough to be inlined.
func acceptable(original, d float64) bool {
	return math.Copysign(1, original)*d > 0
}

// replacement is the pivot to use where d is not acceptable.
func replacement(original, d float64) float64 {
	if math.Abs(d) > minReplacement {
		return math.Copysign(d, original)
	}
	return math.Copysign(minReplacement, original)
}
