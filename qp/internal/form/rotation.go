package form

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/sparse"
)

// Rotation restates as a rotated cone each second-order cone (u + v, u − v, w), which is how modelling systems
// write 4uv ≥ ‖w‖². Where u is far from v, both rows lose the smaller one: the methods lose digits, and a vector
// that shows only that u is large passes for a certificate. The map is orthogonal, and so valid for any values.
type Rotation struct {
	// Problem is the source itself where no cone has that form.
	Problem    *Problem
	source     *Problem
	operations []RowOperation
}

// NewRotation finds the cones of that form by their coefficients. [Rotation.Reload] must follow.
func NewRotation(p *Problem) *Rotation {
	return newRotation(p, func(c cone.Cone) int {
		for i := c.First + 1; i < c.First+c.Size; i++ {
			if haveEqualMagnitudes(p.At, c.First-p.N, i-p.N) || areSumAndDifferenceVariables(p, c.First-p.N, i-p.N) {
				return i
			}
		}
		return -1
	})
}

// An entry above this fraction of a cone's first one is taken for u − v.
const dominantFraction = 0.99

// NewRotationAt finds the cones of that form by their values at x, and returns nil if there are none.
// That reveals those whose sum and difference arise in other ways.
func NewRotationAt(p *Problem, x []float64) *Rotation {
	getEntry := func(i int) float64 { return Dot(p.At, i-p.N, x) - p.Lower[i] }
	r := newRotation(p, func(c cone.Cone) int {
		first := getEntry(c.First)
		for i := c.First + 1; i < c.First+c.Size && first > 0; i++ {
			if math.Abs(getEntry(i)) > dominantFraction*first {
				return i
			}
		}
		return -1
	})
	if r.Problem == p {
		return nil
	}
	r.Reload(true)
	return r
}

// newRotation rotates each second-order cone for which findDifference returns a constraint, and not −1.
func newRotation(p *Problem, findDifference func(cone.Cone) int) *Rotation {
	const h = 1 / math.Sqrt2
	r := &Rotation{Problem: p, source: p}
	for k, c := range p.Cones {
		if c.Kind != cone.SecondOrder || c.Size < 3 {
			continue
		}
		difference := findDifference(c)
		if difference < 0 {
			continue
		}
		if r.Problem == p {
			rotated := *p
			rotated.Cones = slices.Clone(p.Cones)
			Allocate(p.N+p.M, &rotated.Lower, &rotated.Upper)
			r.Problem = &rotated
		}
		r.Problem.Cones[k].Kind = cone.Rotated
		if difference != c.First+1 {
			r.operations = append(r.operations, RowOperation{c.First + 1, difference, [2][2]float64{{0, 1}, {1, 0}}})
		}
		r.operations = append(r.operations, RowOperation{c.First, c.First + 1, [2][2]float64{{h, h}, {h, -h}}})
	}
	return r
}

func haveEqualMagnitudes(m *sparse.Matrix, first, second int) bool {
	index, value := m.Column(first)
	otherIndex, otherValue := m.Column(second)
	return len(index) > 0 && slices.Equal(index, otherIndex) &&
		slices.EqualFunc(value, otherValue, func(a, b float64) bool { return math.Abs(a) == math.Abs(b) })
}

// areSumAndDifferenceVariables reports whether two rows are one variable each, and the other rows that have either
// variable have their sum or their difference. That is the same cone in a model whose cones hold variables.
func areSumAndDifferenceVariables(p *Problem, first, second int) bool {
	firstVariables, _ := p.At.Column(first)
	secondVariables, _ := p.At.Column(second)
	if len(firstVariables) != 1 || len(secondVariables) != 1 {
		return false
	}
	index, value := p.A.Column(int(firstVariables[0]))
	otherIndex, _ := p.A.Column(int(secondVariables[0]))
	if len(index) < 2 || len(index) != len(otherIndex) {
		return false
	}
	for k, i := range index {
		if int(i) != first && math.Abs(value[k]) != math.Abs(p.A.At(int(i), int(secondVariables[0]))) {
			return false
		}
	}
	return true
}

// Reload takes the source's present bounds, and with hasNewMatrix its A.
func (r *Rotation) Reload(hasNewMatrix bool) {
	p := r.Problem
	if p == r.source {
		return
	}
	if hasNewMatrix {
		p.P, p.At = r.source.P, ApplyRowOperations(r.source.At, r.operations)
		p.A = p.At.Transpose()
	}
	copy(p.Lower, r.source.Lower)
	copy(p.Upper, r.source.Upper)
	for _, o := range r.operations {
		o.Apply(p.Lower)
		o.Apply(p.Upper)
	}
}

// Rotate maps the source's multipliers, by row, to those of Problem.
func (r *Rotation) Rotate(y []float64) {
	for _, o := range r.operations {
		o.First, o.Second = o.First-r.source.N, o.Second-r.source.N
		o.Apply(y)
	}
}

// Unrotate is the inverse of [Rotation.Rotate].
func (r *Rotation) Unrotate(y []float64) {
	for _, o := range slices.Backward(r.operations) {
		o.First, o.Second = o.First-r.source.N, o.Second-r.source.N
		o.ApplyTransposed(y)
	}
}

// Expand stores in full the source's point for one of Problem.
func (r *Rotation) Expand(full, small Point) {
	copy(full.X, small.X)
	r.ExpandFarkas(full.Y, small.Y)
}

// ExpandFarkas does the same for a Farkas vector.
func (r *Rotation) ExpandFarkas(full, small []float64) {
	copy(full, small)
	r.Unrotate(full[r.source.N:])
}

// ExpandRay does the same for a ray.
func (r *Rotation) ExpandRay(full, small []float64) { copy(full, small) }

// Restrict is the inverse of [Rotation.Expand].
func (r *Rotation) Restrict(small, full Point) {
	small.Set(full)
	r.Rotate(small.Y[r.source.N:])
}
