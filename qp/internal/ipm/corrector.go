package ipm

import (
	"math"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// The second-order term is trusted in full only after a predictor this long.
	trustedPredictor = 0.05
	// One centrality corrector is used where a factorization costs firstCorrectorAt solves, and one more at each
	// tripling, up to maxCorrectors.
	firstCorrectorAt, maxCorrectors = 1.5, 3
	// The nanoseconds around a solve, for each bound and each constraint.
	vectorWork = 6
	// A corrector tries to lengthen the step by stepIncrease, unless its length is already goodStep.
	stepIncrease, goodStep = 0.3, 0.9
	// Products sλ within this factor of the target μ are not corrected.
	centralBand = 10
)

// findDirection sets the step by Mehrotra's predictor and corrector, and reports
// whether the factorization was accurate enough for it.
func (m *Method) findDirection() bool {
	m.weighResiduals()
	if len(m.ConstraintIndex) > 0 {
		m.predict()
	}
	m.solve(&m.step, true)
	if !(m.accuracy.worst <= form.MaxResidualRatio) {
		return false
	}
	factor, solve := m.system.Work()
	solve += vectorWork * float64(len(m.ConstraintIndex)+len(m.rhs))
	for k, cost := 0, firstCorrectorAt*solve; k < maxCorrectors && cost < factor && m.correctCentrality(); k++ {
		cost *= 3
	}
	return true
}

// predict computes the affine step toward sλ = 0, and from its length sets the targets centering·μ − sλ − ΔsΔλ.
func (m *Method) predict() {
	d, count := &m.step, len(m.ConstraintIndex)
	s, lambda, target := m.s[:count], m.lambda[:count], m.target[:count]
	deltaS, deltaLambda := d.s[:count], d.lambda[:count]
	for k := range target {
		target[k] = -s[k] * lambda[k]
	}
	m.solve(d, false) // it only sets targets, so refinement would gain nothing
	primal, dual := min(1, d.primal), min(1, d.dual)
	change := primal*kernel.Dot(deltaS, lambda) + dual*kernel.Dot(s, deltaLambda) +
		primal*dual*kernel.Dot(deltaS, deltaLambda)
	m.centering = math.Pow(min(max(1+change/float64(count)/m.mu, 0), 1), 3)
	targetMu, trust := m.centering*m.mu, min(1, min(primal, dual)/trustedPredictor)
	for k := range target {
		target[k] += targetMu - trust*deltaS[k]*deltaLambda[k]
	}
}

// correctCentrality is Gondzio's corrector. It evaluates the products sλ at step lengths larger by stepIncrease,
// and corrects those outside centralBand. It keeps the new direction if that lengthens the step, and reports
// whether to try again.
func (m *Method) correctCentrality() bool {
	d := &m.step
	primal, dual := min(1, d.primal), min(1, d.dual)
	if min(primal, dual) >= goodStep {
		return false
	}
	farPrimal, farDual := min(1, primal+stepIncrease), min(1, dual+stepIncrease)
	low, high := m.centering*m.mu/centralBand, m.centering*m.mu*centralBand
	for k := range m.target {
		product := (m.s[k] + farPrimal*d.s[k]) * (m.lambda[k] + farDual*d.lambda[k])
		if product < low {
			m.target[k] += low - product
		} else if product > high {
			m.target[k] += max(high-product, -high)
		}
	}
	before := m.accuracy
	m.solve(&m.trial, before.steps > 0)
	newPrimal, newDual := min(1, m.trial.primal), min(1, m.trial.dual)
	if !(m.accuracy.worst <= form.MaxResidualRatio && newPrimal+newDual > 1.01*(primal+dual) &&
		min(newPrimal, newDual) > 0.9*min(primal, dual)) {
		m.accuracy = before
		return false
	}
	m.step, m.trial = m.trial, m.step
	return newPrimal+newDual > primal+dual+stepIncrease/5
}
