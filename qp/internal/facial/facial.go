// Package facial is facial reduction for a diagonal entry that is zero whatever x is. It forces the rest of its
// row and column to zero, so the cone has no interior, and Newton steps gain only half of the digits. The reduced
// problem states those entries as equalities, and has a constant on that diagonal.
package facial

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

// The original's multipliers may exist only in the limit. Those that are returned lie outside their cone by this
// fraction of the tolerance, or for a Farkas vector by farkasDistance.
const toleranceFraction, farkasDistance = 1e-2, 1e-14

// Reduction is a problem with the same variables and constraints as its source, followed by the equalities.
type Reduction struct {
	Problem *form.Problem
	source  *form.Problem
	// forced lists the off-diagonal entries in the order of the equalities, by constraint.
	forced    []cone.Dependency
	isZero    []bool // by constraint, for the diagonal entries
	zeroCount int
	tolerance float64
}

// Reduce returns the reduction of p's semidefinite and rotated cones, or nil if none has a zero diagonal entry.
func Reduce(p *form.Problem, tolerance float64) *Reduction {
	r := &Reduction{source: p, isZero: make([]bool, p.N+p.M), tolerance: tolerance}
	for _, c := range p.Cones {
		if c.Kind != cone.Semidefinite && c.Kind != cone.Rotated {
			continue
		}
		for k := range c.Principal() {
			if isConstantZero(p, c.First+k) {
				r.isZero[c.First+k] = true
				r.zeroCount++
			}
		}
		for d := range c.Dependencies() {
			d = d.Offset(c.First)
			if (r.isZero[d.First] || r.isZero[d.Second]) && !isConstantZero(p, d.Entry) {
				r.forced = append(r.forced, d)
			}
		}
	}
	if r.zeroCount == 0 {
		return nil
	}
	r.buildProblem()
	return r
}

func isConstantZero(p *form.Problem, i int) bool {
	_, row := p.At.Column(i - p.N)
	return p.Lower[i] == 0 && kernel.MaxAbs(row) == 0
}

func (r *Reduction) buildProblem() {
	p, reduced := r.source, form.New(r.source.N, r.source.M+len(r.forced))
	reduced.P, reduced.Q, reduced.Cones = p.P, p.Q, p.Cones
	reduced.CopyObjectiveScalars(p)
	// origin gives each constraint the source's whose coefficients it has, or −1.
	origin := make([]int, reduced.N+reduced.M)
	for i := range p.N + p.M {
		origin[i] = i
		reduced.CopyConstraint(i, p, i)
		if r.isZero[i] {
			reduced.Lower[i], reduced.Upper[i] = -p.Size[i], -p.Size[i]
		}
	}
	for k, d := range r.forced {
		equality := p.N + p.M + k
		origin[equality], origin[d.Entry] = d.Entry, -1
		reduced.CopyConstraint(equality, p, d.Entry)
		reduced.Lower[d.Entry], reduced.Upper[d.Entry] = 0, 0
	}
	at := sparse.Zero(p.N, reduced.M)
	for row, i := range origin[p.N:] {
		if i >= 0 {
			index, value := p.At.Column(i - p.N)
			at.Index, at.Value = append(at.Index, index...), append(at.Value, value...)
		}
		at.Start[row+1] = int32(len(at.Index))
	}
	reduced.At, reduced.A = at, at.Transpose()
	r.Problem = reduced
}

// Expand stores in full the source's point for one of Problem.
func (r *Reduction) Expand(full, small form.Point) {
	copy(full.X, small.X)
	r.expandMultipliers(full.Y, small.Y, toleranceFraction*r.tolerance, 1)
}

// ExpandFarkas does the same for a Farkas vector.
func (r *Reduction) ExpandFarkas(full, small []float64) {
	r.expandMultipliers(full, small, farkasDistance, 0)
}

// expandMultipliers moves the equalities' multipliers u into the cone, and raises each zero diagonal's multiplier,
// which enters neither the gradient nor the gap, by uᵀ(εD)⁻¹u. D is the rest of the diagonal, and at least
// unitWeight times its units. The multipliers are then within ε = distance of the cone.
func (r *Reduction) expandMultipliers(full, small []float64, distance, unitWeight float64) {
	copy(full, small)
	diagonal := slices.Clone(full)
	for k, d := range r.forced {
		u := small[len(full)+k]
		full[d.Entry] = u
		for _, pair := range [2][2]int{{d.First, d.Second}, {d.Second, d.First}} {
			zero, other := pair[0], pair[1]
			size := max(math.Abs(diagonal[other]), unitWeight*r.source.CostUnit[other])
			if r.isZero[zero] && size > 0 {
				full[zero] -= float64(r.zeroCount) * u * u / (2 * distance * size)
			}
		}
	}
}

// ExpandRay does the same for a ray.
func (r *Reduction) ExpandRay(full, small []float64) { copy(full, small) }

// Restrict is the inverse of [Reduction.Expand].
func (r *Reduction) Restrict(small, full form.Point) {
	small.Set(full)
	for k, d := range r.forced {
		small.Y[len(full.Y)+k], small.Y[d.Entry] = full.Y[d.Entry], 0
	}
	for i, isZero := range r.isZero {
		if isZero {
			small.Y[i] = 0
		}
	}
}
