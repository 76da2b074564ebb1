package ipm

import (
	"context"
	"math"

	"github.com/admm/admm/internal/kernel"
)

const (
	// The shift is this many times the most negative slack or multiplier,
	overshoot = 1.5
	// and at least this, for a start that happens to lie on the boundary.
	minShift = 1e-3
	// A bound above this multiple of [form.Problem.BoundNorm] is effectively infinite. At full weight it would
	// dominate the least-squares start.
	largeBoundRatio = 1e6
)

// start computes the first iterate, as Mehrotra does. With a quadratic penalty on each bound, one solve gives the x
// that is nearest to all bounds, and another the minimum-norm multipliers that cancel the gradient there. Both are
// then shifted into the interior.
func (m *Method) start(ctx context.Context) error {
	p, d := m.p, &m.step
	m.point.Clear()
	m.setInitialPenalties()
	if err := m.system.Factor(ctx, m.diagonal); err != nil {
		return err
	}
	gradient := m.residual.Stationarity
	if len(m.ConstraintIndex) > 0 {
		clear(gradient)
		m.solveReduced(d, gradient, false)
		copy(m.point.X, d.xy)
		for k, i := range m.ConstraintIndex {
			m.s[k] = m.Bound[k] - m.Sign[k]*m.deltaW[i]
		}
		clear(m.offset)
	}
	p.P.MulTransposed(gradient, m.point.X)
	kernel.Axpy(1, p.Q, gradient)
	m.solveReduced(d, gradient, false)
	if len(m.ConstraintIndex) == 0 {
		copy(m.point.X, d.xy) // with equalities alone, this solve gives the solution
	}
	for k, i := range m.ConstraintIndex {
		m.lambda[k] = m.theta[k] * m.Sign[k] * m.deltaW[i]
	}
	for _, i := range m.Equalities {
		m.point.Y[i] = m.deltaY(d, int(i))
	}
	m.shiftInside()
	m.computeResiduals()
	return nil
}

// setInitialPenalties gives each bound the weight θ = 1, or less if the bound is large.
func (m *Method) setInitialPenalties() {
	clear(m.barrierWeight)
	clear(m.offset)
	largeBound := largeBoundRatio * m.p.BoundNorm()
	for k, i := range m.ConstraintIndex {
		m.theta[k] = 1
		if b := m.Bound[k]; b > largeBound {
			m.theta[k] = (largeBound / b) * (largeBound / b)
		}
		m.barrierWeight[i] += m.theta[k]
		m.offset[i] -= m.theta[k] * m.Sign[k] * m.Bound[k]
	}
	m.setDiagonal()
	for _, i := range m.Equalities {
		m.offset[i] = -m.p.Lower[i] * m.barrierWeight[i]
	}
}

func (m *Method) shiftInside() {
	shiftS, shiftLambda := 0.0, 0.0
	for k, s := range m.s {
		shiftS, shiftLambda = max(shiftS, -overshoot*s), max(shiftLambda, -overshoot*m.lambda[k])
	}
	product, sumS, sumLambda := 0.0, 0.0, 0.0
	for k, theta := range m.theta {
		s, lambda := m.s[k]+shiftS, m.lambda[k]+shiftLambda
		product, sumS, sumLambda = product+theta*s*lambda, sumS+theta*s, sumLambda+theta*lambda
	}
	if product > 0 {
		shiftS, shiftLambda = shiftS+product/sumLambda/2, shiftLambda+product/sumS/2
	}
	shiftS, shiftLambda = max(shiftS, minShift), max(shiftLambda, minShift)
	for k, theta := range m.theta {
		m.s[k] += shiftS
		m.lambda[k] += shiftLambda
		if theta < 1 {
			m.lambda[k] *= math.Sqrt(theta) // so that sλ does not grow with a large bound
		}
	}
}
