// Package validate checks callers' arguments. Its errors name the argument and its value, and match ErrInvalid.
package validate

import (
	"math"

	"github.com/admm/admm/internal/iterate"
)

// Length returns an error unless v is nil, which stands for its default, or has n entries.
func Length(name string, v []float64, n int) error {
	if v != nil && len(v) != n {
		return iterate.Invalid("%s has length %d, but needs %d", name, len(v), n)
	}
	return nil
}

// Vector is [Length] for entries that must also be finite.
func Vector(name string, v []float64, n int) error {
	return VectorInRange(name, v, n, -math.MaxFloat64, math.MaxFloat64)
}

// VectorInRange is [Length] for entries that must also lie between minValue and maxValue.
// A limit of ±[math.MaxFloat64] excludes only the infinity of that sign.
func VectorInRange(name string, v []float64, n int, minValue, maxValue float64) error {
	if err := Length(name, v, n); err != nil {
		return err
	}
	for i, x := range v {
		switch {
		case x >= minValue && x <= maxValue:
		case math.IsNaN(x):
			return iterate.Invalid("%s[%d] is NaN; it must be a number", name, i)
		case math.IsInf(x, 0):
			return iterate.Invalid("%s[%d] is %g; it must be finite", name, i, x)
		case x < minValue:
			return iterate.Invalid("%s[%d] is %g; it must be at least %g", name, i, x, minValue)
		default:
			return iterate.Invalid("%s[%d] is %g; it must be at most %g", name, i, x, maxValue)
		}
	}
	return nil
}
