// Package form holds the one shape in which every step of the solver sees a
// problem, and defines on it the errors and the certificates behind each status.
package form

import (
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/sparse"
)

// Roundoff is the magnitude below which a coefficient or a bound may be the rounding error of a zero.
const Roundoff = 1e-13

// Problem is
//
//	minimize ½xᵀPx + Qᵀx + Constant + ½yᵀCy   subject to   Lower ≤ [I; A]x − Cy ≤ Upper
//
// Its N + M constraints are the variables' bounds followed by the rows.
type Problem struct {
	N, M     int
	P        *sparse.Matrix // both triangles
	A, At    *sparse.Matrix // At is Aᵀ
	Q        []float64
	Constant float64

	Lower, Upper, Compliance []float64 // by constraint
	// Cones are placed by constraint, in order. On a cone's rows Lower and Upper are
	// both its vertex, and Ax less that lies in the cone.
	Cones []cone.Cone

	// Size is the magnitude that the equilibrated data suggest for each constraint's activity, and
	// ObjectiveSize that of a term of the objective. Both change with the units of the data.
	Size          []float64
	ObjectiveSize float64
	// The absolute term in the denominator of each relative error: for a constraint's activity, for its
	// multiplier, which for a variable is its entry of the gradient, and the largest one for the objective.
	Unit, CostUnit []float64
	ObjectiveUnit  float64
}

// New returns a problem with its vectors allocated, and no matrices.
func New(n, m int) *Problem {
	p := &Problem{N: n, M: m, Q: make([]float64, n)}
	Allocate(n+m, &p.Lower, &p.Upper, &p.Compliance, &p.Size, &p.Unit, &p.CostUnit)
	return p
}

// Allocate gives each vector the length n, out of one block.
func Allocate(n int, vectors ...*[]float64) {
	block := make([]float64, n*len(vectors))
	for k, v := range vectors {
		*v = block[k*n : (k+1)*n : (k+1)*n]
	}
}

// The gradient of a variable outside the cones has a unit of at most this multiple of its cost. However small that
// is beside the other costs, it then cannot pass for a residual. Steps on cones cannot afford the digits.
const maxCostUnitRatio = 1e5

// SetUnits derives the units from the sizes. None exceeds 1, so that the errors also bound the absolute ones.
func (p *Problem) SetUnits() {
	getCostUnit := func(i int) float64 { return min(1, p.ObjectiveSize/p.Size[i]) }
	for i, size := range p.Size {
		p.Unit[i], p.CostUnit[i] = min(1, size), getCostUnit(i)
	}
	for j, q := range p.Q {
		if term := math.Abs(q) * p.Size[j]; term > Roundoff*p.ObjectiveSize {
			p.CostUnit[j] = min(p.CostUnit[j], maxCostUnitRatio*math.Abs(q))
		}
	}
	for _, c := range p.Cones {
		for _, j := range p.At.Index[p.At.Start[c.First-p.N]:p.At.Start[c.First-p.N+c.Size]] {
			p.CostUnit[j] = getCostUnit(int(j))
		}
	}
	p.ObjectiveUnit = 1
}

// CopyConstraint gives constraint i the bounds, the compliance, the size and the units of the source's constraint.
func (p *Problem) CopyConstraint(i int, source *Problem, sourceIndex int) {
	p.Lower[i], p.Upper[i] = source.Lower[sourceIndex], source.Upper[sourceIndex]
	p.Compliance[i], p.Size[i] = source.Compliance[sourceIndex], source.Size[sourceIndex]
	p.Unit[i], p.CostUnit[i] = source.Unit[sourceIndex], source.CostUnit[sourceIndex]
}

// CopyObjectiveScalars gives p the constant, the size and the unit of the source's objective.
func (p *Problem) CopyObjectiveScalars(source *Problem) {
	p.Constant, p.ObjectiveSize, p.ObjectiveUnit = source.Constant, source.ObjectiveSize, source.ObjectiveUnit
}

// Bound returns the upper bound of constraint i if the multiplier y is positive, and otherwise the lower one.
func (p *Problem) Bound(i int, y float64) float64 {
	if y > 0 {
		return p.Upper[i]
	}
	return p.Lower[i]
}

// Nearest returns the value between the bounds of constraint i that is nearest to v.
func (p *Problem) Nearest(i int, v float64) float64 {
	if v < p.Lower[i] {
		return p.Lower[i]
	}
	if v > p.Upper[i] {
		return p.Upper[i]
	}
	return v
}

// BoundNorm returns the magnitude of the largest bound that the origin violates, and at least 1.
func (p *Problem) BoundNorm() float64 {
	size := 1.0
	for i, lower := range p.Lower {
		if upper := p.Upper[i]; lower > size || -upper > size {
			size = max(lower, -upper)
		}
	}
	return size
}

// IsSoft reports whether any constraint has a compliance.
func (p *Problem) IsSoft() bool {
	for _, c := range p.Compliance {
		if c > 0 {
			return true
		}
	}
	return false
}

// Point is an iterate: X by variable, and the multipliers Y by constraint.
type Point struct{ X, Y []float64 }

// NewPoint returns the origin of p.
func (p *Problem) NewPoint() Point {
	block := make([]float64, 2*p.N+p.M)
	return Point{block[:p.N:p.N], block[p.N:]}
}

// Set copies from into pt.
func (pt Point) Set(from Point) {
	copy(pt.X, from.X)
	copy(pt.Y, from.Y)
}

// Clear moves pt to the origin.
func (pt Point) Clear() {
	clear(pt.X)
	clear(pt.Y)
}
