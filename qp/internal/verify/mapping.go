package verify

import (
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/scale"
)

// Reduction maps between the original problem and the smaller one that is scaled. Restrict may change full.
type Reduction interface {
	Expand(full, small form.Point)
	ExpandFarkas(full, small []float64)
	ExpandRay(full, small []float64)
	Restrict(small, full form.Point)
}

// Mapping leads from the original problem, through a reduction and a scaling, to one that the methods solve.
type Mapping struct {
	Reduction Reduction
	scaling   *scale.Scaling
	// best is a point of the scaled problem, and small is a workspace for one of the reduced problem.
	best, small form.Point
}

// NewMapping returns the mapping for a scaling of the reduction's problem.
func NewMapping(reduction Reduction, scaling *scale.Scaling) *Mapping {
	p := scaling.Problem
	return &Mapping{Reduction: reduction, scaling: scaling, best: p.NewPoint(), small: p.NewPoint()}
}

func (m *Mapping) expand(full, scaled form.Point) {
	m.scaling.Unscale(m.small, scaled)
	m.Reduction.Expand(full, m.small)
}

func (m *Mapping) restrict(scaled, full form.Point) {
	m.Reduction.Restrict(scaled, full)
	m.scaling.Scale(scaled)
}

// expandCertificate stores in full the original problem's certificate for the scaled one in m.small, with a
// largest entry of 1 in its rows or variables, and returns the part of full that holds it.
func (m *Mapping) expandCertificate(full form.Point, kind certificate.Kind) []float64 {
	full.Clear()
	vector, independent := full.X, full.X
	if kind == certificate.Farkas {
		m.scaling.Unscale(m.small, form.Point{Y: m.small.Y})
		m.Reduction.ExpandFarkas(full.Y, m.small.Y)
		vector, independent = full.Y, full.Y[len(full.X):]
	} else {
		m.scaling.Unscale(m.small, form.Point{X: m.small.X})
		m.Reduction.ExpandRay(full.X, m.small.X)
	}
	norm := kernel.MaxAbs(independent)
	for i := range independent {
		independent[i] /= norm
	}
	return vector
}

// Compose returns the reduction that applies first, which gives the problem middle, and then second.
func Compose(first Reduction, middle *form.Problem, second Reduction) Reduction {
	return &composition{first, second, middle.NewPoint()}
}

type composition struct {
	first, second Reduction
	middle        form.Point
}

func (c *composition) Expand(full, small form.Point) {
	c.second.Expand(c.middle, small)
	c.first.Expand(full, c.middle)
}

func (c *composition) ExpandFarkas(full, small []float64) {
	c.second.ExpandFarkas(c.middle.Y, small)
	c.first.ExpandFarkas(full, c.middle.Y)
}

func (c *composition) ExpandRay(full, small []float64) {
	c.second.ExpandRay(c.middle.X, small)
	c.first.ExpandRay(full, c.middle.X)
}

func (c *composition) Restrict(small, full form.Point) {
	c.first.Restrict(c.middle, full)
	c.second.Restrict(small, c.middle)
}
