package form

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
)

// Linear yields the ranges of constraints that lie in no cone.
func (p *Problem) Linear(yield func(from, to int) bool) {
	from := 0
	for _, c := range p.Cones {
		if c.First > from && !yield(from, c.First) {
			return
		}
		from = c.First + c.Size
	}
	yield(from, p.N+p.M)
}

// ListDualCones appends the duals of p's cones to list.
func (p *Problem) ListDualCones(list []cone.Cone) []cone.Cone {
	for _, c := range p.Cones {
		list = append(list, c.Dual())
	}
	return list
}

// ConeWorkspace is the memory of the checks that project. Its zero value is ready.
type ConeWorkspace struct {
	cone.Projector
	given, nearest, size []float64
	duals                []cone.Cone
}

// The context is consulted before each cone of more than this many entries.
const minInterruptedSize = 1 << 16

// project stores in w.nearest a point of each cone near w.given: the nearest one after the automorphism that
// brings the principal entries to 1, or those below their unit to less.
func (w *ConeWorkspace) project(ctx context.Context, cones []cone.Cone, unit []float64) error {
	w.nearest = append(w.nearest[:0], w.given...)
	if len(w.size) != len(unit) {
		w.size = make([]float64, len(unit))
	}
	for _, c := range cones {
		if c.Size > minInterruptedSize && ctx.Err() != nil {
			return ctx.Err()
		}
		setConeSizes(c, c.Of(w.size), c.Of(w.given), c.Of(unit))
		c.Normalize(c.Of(w.nearest), c.Of(w.size))
	}
	if err := w.Project(ctx, cones, w.nearest); err != nil {
		return err
	}
	for _, c := range cones {
		c.Denormalize(c.Of(w.nearest), c.Of(w.size))
	}
	return nil
}

func setConeSizes(c cone.Cone, size, s, unit []float64) {
	for k := range c.Principal() {
		size[k] = max(unit[k], math.Abs(s[k]))
	}
	c.CompleteSizes(size)
}

// distanceSums accumulates the relative distance of s from a point of its cone, in two norms.
type distanceSums struct {
	distance, norm, scaledDistance, scaledNorm, unit float64
}

// add takes an entry of s, its difference from that point, its size under the cone's automorphism and its unit.
func (d *distanceSums) add(s, difference, size, unit float64) {
	d.distance += difference * difference
	d.norm += s * s
	if unit > d.unit {
		d.unit = unit
	}
	if math.Abs(s) > size {
		size = math.Abs(s)
	}
	s, difference = s/size, difference/size
	d.scaledDistance += difference * difference
	d.scaledNorm += s * s
}

// computeError returns the larger of the two relative distances. The plain norm alone would hide a small entry
// beside a large one.
func (d *distanceSums) computeError() float64 {
	return max(math.Sqrt(d.distance)/(d.unit+math.Sqrt(d.norm)), math.Sqrt(d.scaledDistance/max(1, d.scaledNorm)))
}

// computeConeError returns the relative distance of s = Ax − Lower from r.inside on cone c. Where minUnit is
// not nil, it gives a lower bound on the unit of each constraint.
func (p *Problem) computeConeError(r *Residual, c cone.Cone, minUnit func(i int) float64) float64 {
	r.coneSize = slices.Grow(r.coneSize[:0], c.Size)[:c.Size]
	size, activity, vertex, inside, unit := r.coneSize, c.Of(r.Activity), c.Of(p.Lower), c.Of(r.inside), c.Of(p.Unit)
	for k := range c.Principal() {
		size[k] = max(unit[k], math.Abs(activity[k]-vertex[k]))
		if minUnit != nil {
			size[k] = max(size[k], minUnit(c.First+k))
		}
	}
	c.CompleteSizes(size)
	var sums distanceSums
	for k, w := range activity {
		s := w - vertex[k]
		if minUnit == nil {
			sums.add(s, s-inside[k], size[k], unit[k])
		} else {
			floor := minUnit(c.First + k)
			sums.add(s, s-inside[k], max(size[k], floor), max(unit[k], floor))
		}
	}
	return sums.computeError()
}

// BoundCones adds the cones' errors to a residual that [Problem.Measure] has filled, for a method whose −y lie
// in the dual cones, and which has points inside the cones, by constraint, that stand for s = Ax − Lower.
// The residual refers to inside until it is filled again.
func (p *Problem) BoundCones(r *Residual, pt Point, inside []float64) {
	r.inside, r.dualConeError = inside, 0
	for _, c := range p.Cones {
		var complementarity, infeasibility float64
		for i := c.First; i < c.First+c.Size; i++ {
			// An entry that is exactly zero adds nothing to yᵀs, however large facial reduction makes its multiplier.
			if s := r.Activity[i] - p.Lower[i]; s != 0 {
				complementarity += pt.Y[i] * inside[i]
				infeasibility += pt.Y[i] * (s - inside[i])
			}
		}
		r.Primal = max(r.Primal, p.computeConeError(r, c, nil))
		r.AbsoluteGap += math.Abs(complementarity) + math.Abs(infeasibility)
	}
	p.setRelativeGap(r)
}

// MeasureCones is [Problem.BoundCones] for any point. It projects −y onto the dual cones and s onto the cones.
// An error that it cannot compute, as after ctx has ended, is NaN.
func (p *Problem) MeasureCones(ctx context.Context, r *Residual, pt Point, w *ConeWorkspace) {
	if len(p.Cones) == 0 {
		return
	}
	dualError, err := p.measureDualCones(ctx, pt.Y, w)
	if err == nil {
		floats.SubTo(w.given, r.Activity, p.Lower)
		err = w.project(ctx, p.Cones, p.Unit)
	}
	if err != nil {
		nan := math.NaN()
		r.Primal, r.Dual, r.Gap, r.AbsoluteGap = nan, nan, nan, nan
		return
	}
	p.BoundCones(r, pt, w.nearest)
	r.Dual, r.dualConeError = max(r.Dual, dualError), dualError
}

// measureDualCones returns the largest relative distance of −y from a dual cone.
func (p *Problem) measureDualCones(ctx context.Context, y []float64, w *ConeWorkspace) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	w.duals = p.ListDualCones(w.duals[:0])
	w.given = append(w.given[:0], y...)
	floats.Scale(-1, w.given)
	if err := w.project(ctx, w.duals, p.CostUnit); err != nil {
		return 0, err
	}
	worst := 0.0
	for _, c := range w.duals {
		var sums distanceSums
		for i := c.First; i < c.First+c.Size; i++ {
			sums.add(w.given[i], w.given[i]-w.nearest[i], w.size[i], p.CostUnit[i])
		}
		worst = max(worst, sums.computeError())
	}
	return worst, ctx.Err()
}
