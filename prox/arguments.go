package prox

import (
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/validate"
)

// A point belongs to a set if its violation is at most this fraction of the terms that the violation is
// computed from. It covers the rounding error of sums over a million entries.
const membershipTolerance = 1e-10

// indicator is the value of a set.
func indicator(inside bool) float64 {
	if inside {
		return 0
	}
	return math.Inf(1)
}

// penalty is ρ: diagonal has one value for each entry, and if it is nil, scalar applies to all.
type penalty struct {
	scalar   float64
	diagonal []float64
}

func (p penalty) at(i int) float64 {
	if p.diagonal != nil {
		return p.diagonal[i]
	}
	return p.scalar
}

// check validates the arguments of a step of the named operator.
func (p penalty) check(name string, x, v []float64) error {
	switch {
	case len(x) != len(v):
		return iterate.Invalid("prox.%s: x has length %d, but v has %d", name, len(x), len(v))
	case p.diagonal == nil && len(v) > 0 && !(p.scalar > 0 && kernel.IsFinite(p.scalar)):
		return iterate.Invalid("prox.%s: ρ is %g; it must be positive and finite", name, p.scalar)
	case p.diagonal != nil && len(p.diagonal) != len(v):
		return iterate.Invalid("prox.%s: ρ has length %d, but v has %d", name, len(p.diagonal), len(v))
	}
	for i, rho := range p.diagonal {
		if !(rho > 0 && kernel.IsFinite(rho)) {
			return iterate.Invalid("prox.%s: ρ[%d] is %g; it must be positive and finite", name, i, rho)
		}
	}
	return nil
}

func checkNotNegative(field string, value float64) error {
	if value >= 0 && kernel.IsFinite(value) {
		return nil
	}
	return iterate.Invalid("prox.%s is %g; it must be finite and not negative", field, value)
}

// checkLength accepts n entries, or none, which stands for the default.
func checkLength(field string, values []float64, n int) error {
	if len(values) == 0 || len(values) == n {
		return nil
	}
	return validate.Length("prox."+field, values, n)
}

// checkVector accepts n finite entries, or none.
func checkVector(field string, values []float64, n int) error {
	return checkEntries(field, values, n, -math.MaxFloat64)
}

// checkWeights accepts n finite entries that are not negative, or none.
func checkWeights(field string, weights []float64, n int) error {
	return checkEntries(field, weights, n, 0)
}

func checkEntries(field string, values []float64, n int, minValue float64) error {
	// Every step validates, so the name is allocated only for an error.
	if len(values) == 0 || validate.VectorInRange(field, values, n, minValue, math.MaxFloat64) == nil {
		return nil
	}
	return validate.VectorInRange("prox."+field, values, n, minValue, math.MaxFloat64)
}

// entry returns values[i], or fallback if values is empty.
func entry(values []float64, i int, fallback float64) float64 {
	if len(values) == 0 {
		return fallback
	}
	return values[i]
}

// clamp limits v to [lower, upper], and propagates a NaN in v.
func clamp(v, lower, upper float64) float64 { return min(max(v, lower), upper) }
