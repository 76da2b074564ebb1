package scale

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

// anchor is what a constraint's bounds say about its size.
type anchor struct {
	constraint int32
	// magnitude is that of the nonzero bound nearest to the origin, or 0 if there is none.
	magnitude float64
	// isViolated says that the origin violates that bound, which is then a lower limit on the size, and not an upper one.
	isViolated bool
	// isSimple marks an inequality on one variable. Users write 1e-9 for "positive" and 1e9 for "no limit" in those.
	isSimple bool
}

// computeBoundRoundoff returns the magnitude up to which a bound of p counts as zero.
func computeBoundRoundoff(p *form.Problem) float64 {
	largest := 0.0
	for i, lower := range p.Lower {
		for _, bound := range [2]float64{lower, p.Upper[i]} {
			bound = math.Abs(bound)
			if bound > largest && kernel.IsFinite(bound) {
				largest = bound
			}
		}
		if largest >= 1 {
			return form.Roundoff
		}
	}
	return form.Roundoff * largest
}

// listAnchors sets e.anchors, for the constraints that have one.
func (e *Estimator) listAnchors(p *form.Problem) {
	roundoff, cones := computeBoundRoundoff(p), p.Cones
	e.anchors = slices.Grow(e.anchors[:0], min(len(p.Lower), p.N+p.A.Entries()))
	for i, lower := range p.Lower {
		upper := p.Upper[i]
		a := selectBound(lower, upper, roundoff)
		if a.magnitude == 0 {
			continue
		}
		for len(cones) > 0 && cones[0].First+cones[0].Size <= i {
			cones = cones[1:]
		}
		isInequality := lower != upper || len(cones) > 0 && cones[0].First <= i
		a.constraint, a.isSimple = int32(i), isInequality && (i < p.N || isSingleton(p, i))
		e.anchors = append(e.anchors, a)
	}
}

func isSingleton(p *form.Problem, i int) bool {
	_, row := p.At.Column(i - p.N)
	count := 0
	for k := 0; k < len(row) && count < 2; k++ {
		if row[k] != 0 {
			count++
		}
	}
	return count == 1
}

func selectBound(lower, upper, roundoff float64) anchor {
	switch {
	case lower > roundoff:
		return anchor{magnitude: lower, isViolated: true}
	case upper < -roundoff:
		return anchor{magnitude: -upper, isViolated: true}
	}
	magnitude := math.Inf(1)
	if lower < -roundoff {
		magnitude = -lower
	}
	if upper > roundoff && upper < magnitude {
		magnitude = upper
	}
	if !kernel.IsFinite(magnitude) {
		return anchor{}
	}
	return anchor{magnitude: magnitude}
}

// mean accumulates an arithmetic mean, which is 0 without terms.
type mean struct{ sum, count float64 }

func (m *mean) add(v float64) { m.sum, m.count = m.sum+v, m.count+1 }

func (m *mean) get() float64 { return m.sum / max(m.count, 1) }

// computeSolutionFactor returns the factor by which the solution is expected to exceed p.Size. The bounds that the
// origin violates give a lower limit. The other bounds, and the minimizer along the curvature, give upper ones.
func (e *Estimator) computeSolutionFactor(p *form.Problem) float64 {
	var violatedRows, violatedSimple, logInactiveRows, logInactiveSimple, logSize mean
	for _, a := range e.anchors {
		size := p.Size[a.constraint]
		switch ratio := a.magnitude / size; {
		case a.isViolated && a.isSimple:
			violatedSimple.add(ratio)
			logSize.add(approximateLog2(size))
		case a.isViolated:
			violatedRows.add(ratio)
		case a.isSimple:
			logInactiveSimple.add(approximateLog2(ratio))
		default:
			logInactiveRows.add(approximateLog2(ratio))
		}
	}
	lowerLimit, upperLimit := max(violatedRows.get(), violatedSimple.get()), math.Inf(1)
	for _, logarithm := range [2]mean{logInactiveRows, logInactiveSimple} {
		if logarithm.count > 0 {
			upperLimit = min(upperLimit, approximateExp2(logarithm.get()))
		}
	}
	var slope, curvature float64
	for j, d := range e.curvature {
		if d > 0 {
			slope += math.Abs(p.Q[j]) * p.Size[j]
			curvature += d * p.Size[j] * p.Size[j]
		}
	}
	estimate := 0.0
	switch hasUpperLimit := kernel.IsFinite(upperLimit); {
	case slope > 0:
		estimate = slope / curvature
	case violatedRows.count > 0:
	case violatedSimple.count > 0 && hasUpperLimit: // either limit may be nominal, so the given units decide
		estimate = approximateExp2(-logSize.get())
	case hasUpperLimit:
		estimate = upperLimit
	case lowerLimit == 0:
		estimate = 1
	}
	return approximateExp2(approximateLog2(max(lowerLimit, min(estimate, upperLimit))))
}

// computeObjectiveSize returns the mean of the objective's terms where x is p.Size. Without any, it returns the
// geometric mean of the soft constraints' terms, or else 1.
func (e *Estimator) computeObjectiveSize(p *form.Problem) float64 {
	var term, logSoftTerm mean
	for j, q := range p.Q {
		if size := (math.Abs(q) + e.curvature[j]*p.Size[j]) * p.Size[j]; size > 0 {
			term.add(size)
		}
	}
	if term.count > 0 {
		return approximateExp2(approximateLog2(term.get()))
	}
	for i, c := range p.Compliance {
		if c > 0 {
			logSoftTerm.add(approximateLog2(p.Size[i] * p.Size[i] / c))
		}
	}
	return approximateExp2(logSoftTerm.get())
}
