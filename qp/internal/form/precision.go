package form

import "math"

const (
	// At the precision limit, a residual is relative to at least this fraction of its terms' magnitudes. An absolute
	// unit is otherwise unattainable for data in large units.
	termFraction = 1e-4
	// There, the gap of an objective that may be zero is relative to at least maxZeroFloor times ObjectiveSize if
	// ObjectiveUnit allows it, and in any case to minZeroFloor times it.
	minZeroFloor, maxZeroFloor = 1e-4, 1e-2
)

// ComputeRelaxedErrors returns the errors at the precision limit, for a residual that is filled for pt.
// They never exceed r.Errors, and decide only after those have stopped falling. The computation ends at
// the first error above limit.
func (p *Problem) ComputeRelaxedErrors(r *Residual, pt Point, limit float64) Errors {
	e := Errors{Objective: r.Objective, Primal: r.Primal, Dual: r.Dual, Gap: p.computeRelaxedGap(r, pt, limit)}
	if !(e.Gap <= limit) {
		return e
	}
	if r.Primal > 0 {
		e.Primal = min(r.Primal, p.ComputeRelaxedPrimalError(r, pt, limit))
	}
	if e.Primal <= limit && r.Dual > 0 {
		e.Dual = min(r.Dual, p.computeRelaxedDualError(r, pt, limit))
	}
	return e
}

// ComputeRelaxedGapScale is [Problem.ComputeMinGapScale] at the precision limit.
func (p *Problem) ComputeRelaxedGapScale() float64 {
	return max(min(p.ObjectiveUnit, maxZeroFloor*p.ObjectiveSize), minZeroFloor*p.ObjectiveSize)
}

func (p *Problem) computeRelaxedGap(r *Residual, pt Point, limit float64) float64 {
	scale := max(r.GapScale, objectiveFloor*r.objectiveTerms)
	if r.isObjectiveZero() {
		scale = max(scale, p.ComputeRelaxedGapScale())
	}
	// A small objective, such as the norm of a residual, can be the difference of large terms in the constraints.
	if r.AbsoluteGap > limit*scale && r.AbsoluteGap <= limit*objectiveFloor*p.limitTerms(math.Inf(1)) {
		terms := 0.0
		for i, y := range pt.Y {
			terms += math.Abs(y) * p.SumActivityTerms(i, pt.X)
		}
		scale = max(scale, objectiveFloor*p.limitTerms(terms))
	}
	return r.AbsoluteGap / scale
}

// ComputeRelaxedPrimalError returns the primal part of [Problem.ComputeRelaxedErrors].
func (p *Problem) ComputeRelaxedPrimalError(r *Residual, pt Point, limit float64) float64 {
	worst := 0.0
	for from, to := range p.Linear {
		for i := from; i < to && worst <= limit; i++ {
			nearest := p.Nearest(i, r.Activity[i])
			violation, size := math.Abs(r.Activity[i]-nearest), p.Unit[i]+math.Abs(nearest)
			if violation > worst*size {
				worst = max(worst, violation/max(size, termFraction*(p.Size[i]+p.SumActivityTerms(i, pt.X))))
			}
		}
	}
	for _, c := range p.Cones {
		if !(worst <= limit) {
			break
		}
		worst = max(worst, p.computeConeError(r, c, func(i int) float64 {
			return termFraction * (p.Size[i] + p.SumActivityTerms(i, pt.X))
		}))
	}
	return worst
}

func (p *Problem) computeRelaxedDualError(r *Residual, pt Point, limit float64) float64 {
	worst := r.dualConeError
	for j := 0; j < p.N && worst <= limit; j++ {
		residual, size := math.Abs(r.Stationarity[j]), p.CostUnit[j]+max(math.Abs(p.Q[j]), math.Abs(r.Px[j]))
		if residual > worst*size {
			worst = max(worst, residual/max(size, termFraction*(p.ObjectiveSize/p.Size[j]+p.SumGradientTerms(j, pt))))
		}
	}
	return worst
}

// IsContradictedBy reports whether y, which is nearly a Farkas vector, shows that pt is infeasible although its
// relative errors are small. A point can be large enough to hide any violation beside its own terms. Weighted by y,
// the violations and their rounding errors then account for the margin of y. Those of a feasible point do not.
func (p *Problem) IsContradictedBy(y []float64, r *Residual, pt Point, tolerance float64) bool {
	const roundingError = 1e-15
	var margin, allowed, violation float64
	for i, multiplier := range y {
		if multiplier != 0 {
			bound := p.Bound(i, multiplier)
			margin -= multiplier * bound
			allowed += tolerance * math.Abs(multiplier) * (p.Unit[i] + math.Abs(bound))
			violation += roundingError * math.Abs(multiplier) * p.SumActivityTerms(i, pt.X)
		}
	}
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			violation += math.Abs(y[i] * (r.Activity[i] - p.Nearest(i, r.Activity[i])))
		}
	}
	for _, c := range p.Cones {
		for i := c.First; i < c.First+c.Size; i++ {
			violation += math.Abs(y[i] * (r.Activity[i] - p.Lower[i] - r.inside[i]))
		}
	}
	return margin > allowed && violation > margin/2
}
