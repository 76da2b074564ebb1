package ipm

import (
	"github.com/admm/admm/qp/internal/kkt"
)

// direction is a Newton step.
type direction struct {
	xy        []float64 // Δx, then the rows' Δy
	s, lambda []float64
	// The step lengths at which a slack, and a multiplier, first reach zero.
	primal, dual float64
}

// linearize sets K's diagonal. Eliminating Δs and Δλ leaves Δy = barrierWeight·Δw + offset
// for each constraint, in series with its compliance.
func (m *Method) linearize() {
	delta, w, barrierWeight := m.proximal.delta, m.residual.Activity, m.barrierWeight
	clear(barrierWeight)
	count := len(m.ConstraintIndex)
	s, lambda, overS, overLambda := m.s[:count], m.lambda[:count], m.overS[:count], m.overLambda[:count]
	theta, boundResidual, sign, bound := m.theta[:count], m.boundResidual[:count], m.Sign[:count], m.Bound[:count]
	for k, i := range m.ConstraintIndex {
		overS[k], overLambda[k] = 1/s[k], 1/lambda[k]
		theta[k] = 1 / (s[k]*overLambda[k] + delta)
		boundResidual[k] = sign[k]*w[i] - bound[k] + s[k]
		barrierWeight[i] += theta[k]
	}
	m.setDiagonal()
}

// setDiagonal sets the barrier weights of the equalities, and then K's diagonal.
func (m *Method) setDiagonal() {
	for _, i := range m.Equalities {
		m.barrierWeight[i] = 1 / m.proximal.delta
	}
	n, compliance, diagonal := m.p.N, m.p.Compliance, m.diagonal
	for j, k := range m.barrierWeight[:n] {
		if c := compliance[j]; c != 0 {
			k /= 1 + c*k
		}
		diagonal[j] = m.proximal.sigma + k
	}
	for i := n; i < len(diagonal); i++ {
		if m.barrierWeight[i] < 1/kkt.Off {
			m.barrierWeight[i] = 1 / kkt.Off
		}
		diagonal[i] = 1/m.barrierWeight[i] + compliance[i]
	}
}

// solve finds the direction for the present targets, refined or not.
func (m *Method) solve(d *direction, refine bool) {
	offset, count := m.offset, len(m.ConstraintIndex)
	theta, boundResidual, sign := m.theta[:count], m.boundResidual[:count], m.Sign[:count]
	target, overLambda := m.target[:count], m.overLambda[:count]
	clear(offset)
	for k, i := range m.ConstraintIndex {
		offset[i] += sign[k] * theta[k] * (boundResidual[k] + target[k]*overLambda[k])
	}
	for _, i := range m.Equalities {
		offset[i] = (m.residual.Activity[i] - m.p.Lower[i]) * m.barrierWeight[i]
	}
	m.solveReduced(d, m.residual.Stationarity, refine)

	s, overS, deltaS, deltaLambda, deltaW := m.s[:count], m.overS[:count], d.s[:count], d.lambda[:count], m.deltaW
	// The steepest relative falls of a slack and of a multiplier.
	fallS, fallLambda := 0.0, 0.0
	for k, i := range m.ConstraintIndex {
		dl := theta[k] * (sign[k]*deltaW[i] + boundResidual[k] + target[k]*overLambda[k])
		ds := (target[k] - s[k]*dl) * overLambda[k]
		deltaLambda[k], deltaS[k] = dl, ds
		if fall := -ds * overS[k]; fall > fallS {
			fallS = fall
		}
		if fall := -dl * overLambda[k]; fall > fallLambda {
			fallLambda = fall
		}
	}
	d.primal, d.dual = 1/fallS, 1/fallLambda
	if m.equalSteps {
		d.primal = min(d.primal, d.dual)
		d.dual = d.primal
	}
}

// solveReduced solves with K for Δx and the rows' Δy, given the offsets, and sets Δw.
func (m *Method) solveReduced(d *direction, gradient []float64, refine bool) {
	n, size := m.p.N, len(m.rhs)
	rhs, offset, barrierWeight := m.rhs, m.offset[:size], m.barrierWeight[:size]
	compliance, deltaW := m.p.Compliance[:size], m.deltaW[:size]
	for j, g := range gradient[:n] {
		boundTerm := offset[j]
		if c := compliance[j]; c != 0 {
			boundTerm /= 1 + c*barrierWeight[j]
		}
		rhs[j] = -g - boundTerm
	}
	for i := n; i < size; i++ {
		rhs[i] = -offset[i] / barrierWeight[i]
	}
	m.system.Solve(d.xy, rhs)
	if refine {
		m.accuracy.worst, m.accuracy.steps = m.system.Refine(d.xy, rhs, m.weight, refinementSteps)
	}
	for j, dx := range d.xy[:n] {
		if c := compliance[j]; c != 0 {
			dx = (dx - c*offset[j]) / (1 + c*barrierWeight[j])
		}
		deltaW[j] = dx
	}
	for i := n; i < size; i++ {
		deltaW[i] = d.xy[i]/barrierWeight[i] + rhs[i]
	}
}

// deltaY returns the step of an equality's multiplier. Its offset is the same for every target.
func (m *Method) deltaY(d *direction, i int) float64 {
	if i >= m.p.N {
		return d.xy[i]
	}
	return (m.barrierWeight[i]*d.xy[i] + m.offset[i]) / (1 + m.p.Compliance[i]*m.barrierWeight[i])
}
