// Package cone describes the convex cones that the project knows, and projects onto them.
package cone

import (
	"fmt"
	"math"
)

// Kind names a cone of vectors s.
type Kind string

// The cones.
const (
	// SecondOrder is s₀ ≥ ‖(s₁, s₂, ...)‖.
	SecondOrder Kind = "second-order"
	// Rotated is 2s₀s₁ ≥ ‖(s₂, s₃, ...)‖², with s₀, s₁ ≥ 0.
	Rotated Kind = "rotated second-order"
	// Exponential is the closure of s₀ ≥ s₁·exp(s₂/s₁), with s₁ > 0.
	Exponential Kind = "exponential"
	// DualExponential is the closure of s₀ ≥ −s₂·exp(s₁/s₂ − 1), with s₂ < 0.
	DualExponential Kind = "dual exponential"
	// Power is s₀^α·s₁^(1−α) ≥ |s₂|, with s₀, s₁ ≥ 0.
	Power Kind = "power"
	// DualPower is (s₀/α)^α·(s₁/(1−α))^(1−α) ≥ |s₂|, with s₀, s₁ ≥ 0.
	DualPower Kind = "dual power"
	// Semidefinite is the positive semidefinite matrices. s is the lower triangle, row by
	// row, with the entries off the diagonal times √2, so that sᵀt is the trace of the product.
	Semidefinite Kind = "semidefinite"
)

// MaxOrder bounds the order of a semidefinite cone.
const MaxOrder = 10_000

// Cone asks that the Size entries from First on lie in a cone.
type Cone struct {
	Kind        Kind
	First, Size int
	// Alpha is a power cone's α, between 0 and 1.
	Alpha float64
}

// Of returns the cone's entries of v.
func (c Cone) Of(v []float64) []float64 { return v[c.First:][:c.Size:c.Size] }

// Order returns the order of a semidefinite cone's matrix.
func (c Cone) Order() int { return int(math.Sqrt(float64(2 * c.Size))) }

// Dual returns the cone of the vectors whose product with each of c's is not negative.
func (c Cone) Dual() Cone {
	switch c.Kind {
	case Exponential:
		c.Kind = DualExponential
	case DualExponential:
		c.Kind = Exponential
	case Power:
		c.Kind = DualPower
	case DualPower:
		c.Kind = Power
	}
	return c
}

// Validate reports a kind that is unknown, or a size or α that the kind cannot have.
func (c Cone) Validate() error {
	fits := c.Size == 3
	switch c.Kind {
	case SecondOrder:
		fits = c.Size >= 1
	case Rotated:
		fits = c.Size >= 2
	case Exponential, DualExponential:
	case Power, DualPower:
		if !(c.Alpha > 0 && c.Alpha < 1) {
			return fmt.Errorf("a %s cone's α is %g; it must lie between 0 and 1", c.Kind, c.Alpha)
		}
	case Semidefinite:
		if c.Size > MaxOrder*(MaxOrder+1)/2 {
			return fmt.Errorf("a semidefinite cone's order is at most %d", MaxOrder)
		}
		fits = c.Size >= 1 && c.Order()*(c.Order()+1)/2 == c.Size
	default:
		return fmt.Errorf("%q is not a kind of cone", c.Kind)
	}
	if !fits {
		return fmt.Errorf("a %s cone cannot have %d entries", c.Kind, c.Size)
	}
	return nil
}
