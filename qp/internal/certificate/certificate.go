// Package certificate checks and refines Farkas vectors and rays. A large solution looks like a ray, and a
// distant feasible set like an empty one, so no normwise threshold separates them. The test is a componentwise
// backward error, which does not depend on units.
//
// Both kinds are a vector u by constraint, of which one part determines the other:
//
//	Farkas vector   u = −(z, y),  z = −Aᵀy,  u in the dual cones,  Σ uᵢ·boundᵢ > 0
//	ray             u = (d, Ad),  Pd = 0,    u in the cones,       −qᵀd > 0
//
// The bounds restrict the sign of each entry outside the cones.
package certificate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

// Kind is what a certificate shows.
type Kind int

// The kinds.
const (
	Farkas Kind = iota // no point is feasible
	Ray                // the objective falls without limit from any feasible point
)

// Each residual of a certificate is bounded relative to the sum of its own terms' magnitudes. The documented limit
// is 1e-12. Without cones, refinement reaches rounding error, and a curvature of 1e-9 beside entries of 1e3 is real.
const maxLinearBackwardError, maxConicBackwardError = 2e-14, 9e-13

// A margin below this fraction of its terms is rounding error in the data.
const minRelativeMargin = 2e-12

// Checker is the workspace. Its zero value is ready.
type Checker struct {
	// Projector serves the cones, and its Threads also the factorizations.
	Projector *cone.Projector

	p     *form.Problem
	kind  Kind
	cones []cone.Cone
	// u[from:to] is the independent part. For a ray, u continues with Pd.
	from, to int
	// For a dependent entry, value is what the independent part gives it, u is the nearest allowed value,
	// and terms is the sum of the magnitudes in value.
	u, value, terms []float64
	// size is the magnitude to which a change of each entry is relative, and cut is the normal of each cone
	// at the last projection that changed it.
	size, cut, projected []float64
	// A dependent entry up to this magnitude is zero.
	cutoff           float64
	maxBackwardError float64
}

// Check returns the backward error of vector as a certificate for p, or +Inf if it has no margin, and whether that
// is within the limit. A Farkas vector is by constraint, and a ray by variable. Check zeroes the entries of the
// wrong sign, projects onto the cones and sets the bounds' multipliers.
func (c *Checker) Check(ctx context.Context, p *form.Problem, kind Kind,
	vector []float64) (backwardError float64, isValid bool) {
	c.load(p, kind, vector)
	backwardError = c.evaluate(ctx)
	c.store(vector)
	if c.computeMargin() == 0 {
		return math.Inf(1), false
	}
	return backwardError, backwardError <= c.maxBackwardError
}

func (c *Checker) load(p *form.Problem, kind Kind, vector []float64) {
	c.p, c.kind, c.cutoff = p, kind, 0
	c.maxBackwardError = maxLinearBackwardError
	if p.Cones != nil {
		c.maxBackwardError = maxConicBackwardError
	}
	length := p.N + p.M
	if kind == Ray {
		length += p.N
	}
	for _, v := range [...]*[]float64{&c.u, &c.value, &c.terms, &c.size, &c.cut} {
		*v = slices.Grow((*v)[:0], length)[:length]
		clear(*v)
	}
	if kind == Ray {
		c.from, c.to, c.cones = 0, p.N, append(c.cones[:0], p.Cones...)
		copy(c.u, vector)
	} else {
		c.from, c.to, c.cones = p.N, p.N+p.M, p.ListDualCones(c.cones[:0])
		floats.ScaleTo(c.u, -1, vector)
	}
}

func (c *Checker) store(vector []float64) {
	copy(vector, c.u)
	if c.kind == Farkas {
		for i, u := range vector {
			vector[i] = 0 - u // never −0
		}
	}
}

// getEquation returns the column and the sign whose product with the independent part gives dependent entry i.
func (c *Checker) getEquation(i int) (matrix *sparse.Matrix, column int, sign float64) {
	switch p := c.p; {
	case c.kind == Farkas:
		return p.A, i, -1
	case i < p.N+p.M:
		return p.At, i - p.N, 1
	default:
		return p.P, i - p.N - p.M, 1
	}
}

func (c *Checker) getDependentRange() (from, to int) {
	if c.kind == Farkas {
		return 0, c.from
	}
	return c.to, len(c.u)
}

// isAllowed reports whether entry i may have the sign of u. On a cone, only its projection decides.
func (c *Checker) isAllowed(i int, u float64) bool {
	if c.kind == Farkas {
		return isResisting(c.p, i, -u)
	}
	return i < len(c.p.Lower) && !kernel.IsFinite(c.p.Bound(i, u))
}

// isResisting reports whether constraint i can have a multiplier of the sign of y without limit.
func isResisting(p *form.Problem, i int, y float64) bool {
	return p.Compliance[i] == 0 && kernel.IsFinite(p.Bound(i, y))
}

// evaluate makes u admissible, and returns the largest relative difference between u and value.
func (c *Checker) evaluate(ctx context.Context) float64 {
	for i := c.from; i < c.to; i++ {
		if !c.isAllowed(i, c.u[i]) {
			c.u[i] = 0
		}
		c.size[i] = math.Abs(c.u[i])
	}
	if c.kind == Farkas && c.projectOntoCones(ctx) != nil {
		return math.NaN()
	}
	from, to := c.getDependentRange()
	independent := c.u[c.from:c.to]
	for i := from; i < to; i++ {
		matrix, column, sign := c.getEquation(i)
		value := sign * form.DotCompensated(matrix, column, independent)
		terms := form.SumMagnitudes(matrix, column, independent)
		c.value[i], c.terms[i], c.u[i] = value, terms, 0
		if c.isAllowed(i, value) && math.Abs(value) > max(c.cutoff, c.maxBackwardError*terms) {
			c.u[i] = value
		}
		c.size[i] = math.Abs(c.u[i])
	}
	if c.kind == Ray {
		for _, k := range c.cones {
			copy(k.Of(c.u), k.Of(c.value))
			copy(k.Of(c.size), k.Of(c.terms))
		}
		if c.projectOntoCones(ctx) != nil {
			return math.NaN()
		}
	}
	worst := 0.0
	for i := from; i < to; i++ {
		if difference := math.Abs(c.value[i] - c.u[i]); difference != 0 {
			worst = max(worst, difference/c.terms[i])
		}
	}
	return worst
}

// computeMargin returns the sum that must be positive, or 0 where rounding error in the bounds or in q could undo it.
func (c *Checker) computeMargin() float64 {
	margin, terms := c.sumMargin()
	if !(margin > minRelativeMargin*terms && kernel.IsFinite(margin)) {
		return 0
	}
	return margin
}

// sumMargin returns that sum and the magnitudes of its terms. A bound outside the cones also counts with its size.
func (c *Checker) sumMargin() (margin, terms float64) {
	p := c.p
	if c.kind == Ray {
		for j, q := range p.Q {
			terms += math.Abs(q * c.u[j])
		}
		return -kernel.Dot(p.Q, c.u[:p.N]), terms
	}
	for i, u := range c.u {
		if u != 0 {
			term := u * p.Bound(i, -u)
			margin, terms = margin+term, terms+math.Abs(term)
		}
	}
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			terms += math.Abs(c.u[i]) * p.Size[i]
		}
	}
	return margin, terms
}

// IsRefutedBy reports whether the residuals of the last certificate, weighted by pt, can account for its margin.
// A nearly optimal pt then contradicts it. That happens where a ray without slope carries a trace of a direction
// of weak curvature, whose residual is below rounding error. A relative margin of decisiveRatio times the backward
// error is beyond that, since the point that contradicts it owes its existence to the rounding of the data.
func (c *Checker) IsRefutedBy(pt form.Point, backwardError float64) bool {
	const roundingError, safetyFactor, decisiveRatio = 0x1p-52, 10, 1e12
	margin, terms := c.sumMargin()
	if margin > decisiveRatio*max(backwardError, roundingError)*terms {
		return false
	}
	from, to := c.getDependentRange()
	weighted := 0.0
	for i := from; i < to; i++ {
		var weight float64
		switch {
		case c.kind == Farkas:
			weight = pt.X[i]
		case i < len(pt.Y):
			weight = pt.Y[i]
		default:
			weight = pt.X[i-len(pt.Y)]
		}
		weighted += math.Abs(weight) * (math.Abs(c.value[i]-c.u[i]) + roundingError*c.terms[i])
	}
	return safetyFactor*weighted > margin
}
