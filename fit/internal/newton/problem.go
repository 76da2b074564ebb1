// Package newton fits a penalized loss by proximal Newton steps on a working set.
// Kinks in the loss and linear constraints are smoothed by the method of multipliers.
// It stops on the duality gap over all the variables, and on nothing else.
package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/sparse"
)

// Variable is the coefficient of a column in one class's prediction.
type Variable struct{ Column, Class int32 }

// Problem is: minimize Loss(Design·θ) + Penalty(θ) subject to Lower ≤ Aθ ≤ Upper.
type Problem struct {
	Design    *design.Design
	Loss      loss.Loss
	Variables []Variable
	Penalty   *penalty.Penalty
	// A has a column for each variable, and rows of about unit norm.
	A            *sparse.Matrix
	Lower, Upper []float64
}

// Solution is a fit at one λ.
type Solution struct {
	Lambda float64
	// Variables lists those whose Values are not zero.
	Variables []int32
	Values    []float64
	// Gap is relative. It is infinite while a linear constraint is broken.
	Objective, Gap float64
	Iterations     int
}

// constraints smooths Lower ≤ Aθ ≤ Upper by the method of multipliers.
type constraints struct {
	lower, upper []float64
	multiplier   []float64
	rho, limit   float64
	// At the last point: the multiplier estimate, which has the sign of the loss's U, and the Hessian's root.
	dual, root []float64
}

const (
	// ρ starts at this multiple of the loss's curvature, and each update raises it, up to constraintRange times.
	firstConstraintRho, constraintGrowth, constraintRange = 100, 4, 1e4
)

// smoothed returns the augmented term at the activities Aθ.
func (c *constraints) smoothed(activity []float64) float64 {
	sum := 0.0
	for i, w := range activity {
		shifted := w - c.multiplier[i]/c.rho
		c.dual[i], c.root[i] = c.rho*(min(max(shifted, c.lower[i]), c.upper[i])-shifted), 0
		if c.dual[i] != 0 || c.lower[i] == c.upper[i] {
			c.root[i] = math.Sqrt(c.rho)
		}
		sum += (c.dual[i] - c.multiplier[i]) * (c.dual[i] + c.multiplier[i]) / (2 * c.rho)
	}
	return sum
}

// slope returns the derivative of smoothed along activity + t·d.
func (c *constraints) slope(activity, d []float64, t float64) float64 {
	sum := 0.0
	for i, w := range activity {
		shifted := w + t*d[i] - c.multiplier[i]/c.rho
		sum += d[i] * (shifted - min(max(shifted, c.lower[i]), c.upper[i]))
	}
	return c.rho * sum
}

// pending is how much the next update would move, in units of the objective.
func (c *constraints) pending() float64 {
	distance := floats.Distance(c.dual, c.multiplier, 2)
	return distance * distance / (2 * c.rho)
}

func (c *constraints) update() {
	copy(c.multiplier, c.dual)
	c.rho = min(constraintGrowth*c.rho, c.limit)
}

// MinDualTerm returns the minimum of dualᵀw over Lower ≤ w ≤ Upper.
func (p *Problem) MinDualTerm(dual []float64) float64 {
	sum := 0.0
	for i, f := range dual {
		if f > 0 {
			sum += f * p.Lower[i]
		} else if f < 0 {
			sum += f * p.Upper[i]
		}
	}
	return sum
}

// Violation returns the largest distance of an activity from its range.
func (p *Problem) Violation(activity []float64) float64 {
	worst := 0.0
	for i, w := range activity {
		worst = max(worst, p.Lower[i]-w, w-p.Upper[i])
	}
	return worst
}
