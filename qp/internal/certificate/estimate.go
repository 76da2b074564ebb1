package certificate

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// In a defect, the residual counts relative to the vector and to this multiple of the margin.
	marginWeight = 1e3
	// A multiplier below smallMultiplier of the largest, on a bound beyond farBound, costs the margin more
	// than it costs the residual.
	smallMultiplier, farBound = 1e-8, 1e6
)

// EstimateDefect returns a normwise residual of vector as a certificate for an equilibrated problem, or +Inf if
// it has no margin. It is a cheap filter that ignores the cones, and proves nothing. It zeroes the entries of
// the wrong sign, and overwrites the bounds' multipliers.
func EstimateDefect(p *form.Problem, kind Kind, vector []float64) float64 {
	var residual, margin, norm float64
	if kind == Farkas {
		residual, margin, norm = measureFarkas(p, vector)
	} else {
		residual, margin, norm = measureRay(p, vector)
	}
	if !(margin > 0) || !kernel.IsFinite(margin) {
		return math.Inf(1)
	}
	return residual / min(norm, marginWeight*margin)
}

func measureFarkas(p *form.Problem, y []float64) (residual, margin, norm float64) {
	z, rows := y[:p.N], y[p.N:]
	for i, v := range rows {
		if !isResisting(p, p.N+i, v) {
			rows[i] = 0
		}
	}
	norm = kernel.MaxAbs(rows)
	isTooFar := func(i int, y float64) bool {
		return math.Abs(y) < smallMultiplier*norm && y*p.Bound(i, y) > farBound*math.Abs(y)
	}
	for i, v := range rows {
		if v == 0 || isTooFar(p.N+i, v) {
			rows[i] = 0
		} else {
			margin -= v * p.Bound(p.N+i, v)
		}
	}
	p.A.MulTransposed(z, rows)
	for j, aty := range z {
		if aty == 0 || !isResisting(p, j, -aty) || isTooFar(j, -aty) {
			z[j], residual = 0, max(residual, math.Abs(aty))
		} else {
			z[j], margin = -aty, margin+aty*p.Bound(j, -aty)
		}
	}
	return residual, margin, norm
}

func measureRay(p *form.Problem, d []float64) (residual, margin, norm float64) {
	for j, v := range d {
		if kernel.IsFinite(p.Bound(j, v)) {
			d[j] = 0
		}
	}
	margin, norm = -kernel.Dot(p.Q, d), kernel.MaxAbs(d)
	if !(margin > 0) {
		return 0, margin, norm
	}
	for from, to := range p.Linear {
		for i := max(from, p.N); i < to && residual <= margin; i++ {
			if v := form.Dot(p.At, i-p.N, d); kernel.IsFinite(p.Bound(i, v)) {
				residual = max(residual, math.Abs(v))
			}
		}
	}
	for j := 0; j < p.N && residual <= margin; j++ {
		residual = max(residual, math.Abs(form.Dot(p.P, j, d)))
	}
	return residual, margin, norm
}

// MeasureConicDefect returns the normwise residual of vector after its projection onto the cones, which
// [EstimateDefect] ignores. It leaves vector unchanged.
func (c *Checker) MeasureConicDefect(ctx context.Context, p *form.Problem, kind Kind, vector []float64) float64 {
	c.load(p, kind, vector)
	if math.IsNaN(c.evaluate(ctx)) {
		return math.Inf(1)
	}
	from, to := c.getDependentRange()
	return floats.Distance(c.value[from:to], c.u[from:to], math.Inf(1)) / kernel.MaxAbs(c.u[c.from:c.to])
}
