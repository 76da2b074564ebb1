package conic

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// The second-order term is trusted in full only after a predictor this long.
	trustedPredictor = 0.05
	// A step shorter than this indicates an iterate far from the central path, and the next is a pure centering
	// step.
	shortStep = 0.1
)

// findDirection sets the step by Mehrotra's predictor and corrector, and reports
// whether the factorization was accurate enough for it.
//
// A change of τ by t is written as t times the iterate plus t times a step at fixed τ, which
// is base. Its data are the residuals, and not q and b, so that nothing large cancels in it.
func (m *Method) findDirection(ctx context.Context) bool {
	l, at, d := &m.linear, &m.at, &m.step
	l.worst = 0
	m.setComplementarityTarget(2)
	m.solve(ctx, &m.base, 1)
	gap := at.kappa + m.gapDerivative(at) - kernel.Dot(at.x, m.residual.Px) - m.complianceTerm(at)
	slope := m.gapDerivative(&m.base) + gap - 2*at.kappa
	complete := func(fraction, target float64) {
		m.solve(ctx, d, fraction)
		d.tau = -(fraction*gap + target + m.gapDerivative(d)) / slope
		d.kappa = target - at.kappa*d.tau
		kernel.Axpy(d.tau, m.base.all, d.all)
		kernel.Axpy(d.tau, at.all, d.all)
	}
	m.setComplementarityTarget(1)
	complete(1, -at.kappa)

	maxStep := m.maxStepLength(d, 1)
	centering := (1 - maxStep) * (1 - maxStep) * (1 - maxStep)
	trust := min(1, maxStep/trustedPredictor)
	if m.wasShortStep {
		centering, trust = 1, 0
	}
	targetMu := centering * m.mu
	for k := range l.boundTarget {
		l.boundTarget[k] += targetMu - trust*d.slack[k]*d.lambda[k]
	}
	for _, c := range m.cones {
		c.correct(ctx, c.Of(l.target), c.Of(d.s), c.Of(l.deltaZ), targetMu, trust)
	}
	complete(1-centering, targetMu-at.kappa-trust*d.tau*d.kappa)
	return l.worst <= form.MaxResidualRatio
}

// setComplementarityTarget sets the target change of each product of a slack and a multiplier to −factor times that
// product.
func (m *Method) setComplementarityTarget(factor float64) {
	l, at := &m.linear, &m.at
	for k, s := range at.slack {
		l.boundTarget[k] = -factor * s * at.lambda[k]
	}
	for _, c := range m.cones {
		if c.block != nil {
			floats.ScaleTo(c.Of(l.target), -factor, c.Of(at.s))
		} else {
			floats.ScaleTo(c.Of(l.target), factor, c.Of(at.y))
		}
	}
}

// gapDerivative returns the derivative of qᵀx + bᵀy + xᵀPx + yᵀCy along a step.
func (m *Method) gapDerivative(d *variables) float64 {
	return kernel.Dot(m.p.Q, d.x) + 2*kernel.Dot(m.residual.Px, d.x) + 2*m.complianceTerm(d) + m.boundTerm(d)
}

// boundTerm returns bᵀy.
func (m *Method) boundTerm(d *variables) float64 {
	p, sum := m.p, kernel.Dot(m.Bound, d.lambda)
	for _, i := range m.Equalities {
		sum += p.Lower[i] * d.y[i]
	}
	for _, c := range m.cones {
		sum += kernel.Dot(c.Of(p.Lower), c.Of(d.y))
	}
	return sum
}

// complianceTerm returns yᵀCΔy.
func (m *Method) complianceTerm(d *variables) (sum float64) {
	for from, to := range m.p.Linear {
		for i, c := range m.p.Compliance[from:to] {
			if c != 0 {
				sum += c * m.at.y[from+i] * d.y[from+i]
			}
		}
	}
	return sum
}
