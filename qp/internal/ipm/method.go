// Package ipm is an interior-point method with proximal multiplier updates. Each update follows one
// predictor-corrector Newton step on a log barrier.
//
// Every finite bound k of an inequality has a slack sₖ and a multiplier λₖ. With w
// the activity, signₖ = +1 at an upper bound and −1 at a lower one, and
// y = Σ signₖλₖ, a step solves
//
//	(P + σI)Δx + [I; A]ᵀΔy  = −(Px + q + [I; A]ᵀy)
//	signₖΔw + Δsₖ − δΔλₖ    = −(signₖ(w − boundₖ) + sₖ)
//	λₖΔsₖ + sₖΔλₖ           = targetₖ
//	Δw − δΔy                = −(w − bound)         for an equality
//
// σ and δ are the proximal weights on x and on the multipliers.
package ipm

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/verify"
)

// Method is the iterate and the workspace. It implements [iterate.Loop].
type Method struct {
	p        *form.Problem
	system   kkt.System
	verifier *verify.Verifier

	point    form.Point
	residual *form.Residual

	form.Bounds
	s, lambda []float64 // by bound
	// By bound: 1/s, 1/λ, θ = 1/(s/λ + δ), the primal residual, and the target of λΔs + sΔλ.
	overS, overLambda, theta, boundResidual, target []float64
	// By constraint: Σθ, the constant part of Δy, K's diagonal, the right-hand
	// bound, the residual's weights, and Δw.
	barrierWeight, offset, diagonal, rhs, weight, deltaW []float64

	step, trial direction
	mu          float64 // the mean of sλ
	centering   float64 // the target μ as a fraction of the current one
	equalSteps  bool    // curvature or compliance ties the primal and dual step lengths
	proximal    proximal
	accuracy    accuracy
	started     bool
	stall       stallDetector
	shortSteps  shortStepDetector
}

// New returns the method for a scaled problem.
func New(p *form.Problem, system kkt.System, verifier *verify.Verifier) *Method {
	m := &Method{p: p, system: system, verifier: verifier, point: p.NewPoint(), residual: p.NewResidual()}
	form.Allocate(p.N+p.M, &m.barrierWeight, &m.offset, &m.diagonal, &m.rhs, &m.weight, &m.deltaW,
		&m.step.xy, &m.trial.xy)
	return m
}

// Run solves the problem as it is now, from the method's own starting point. It
// returns NumericalError where progress stops.
func (m *Method) Run(ctx context.Context, driver *iterate.Driver) (iterate.Status, error) {
	m.listBounds()
	m.residual.IsCompensated = m.verifier.IsCompensated()
	m.equalSteps = m.p.P.Entries() > 0 || m.p.IsSoft()
	m.started, m.stall, m.accuracy = false, stallDetector{}, accuracy{}
	m.shortSteps = shortStepDetector{}
	m.proximal = proximal{sigma: firstWeight, delta: firstWeight}
	return driver.RunLoop(ctx, m)
}

// GetIterate returns the last iterate.
func (m *Method) GetIterate() form.Point { return m.point }

// listBounds lists the lower bounds and then the upper ones, and sizes the vectors that have an entry for each.
func (m *Method) listBounds() {
	m.ListBounds(m.p, []float64{-1}, []float64{+1})
	if count := len(m.Bound); count != len(m.s) {
		form.Allocate(count, &m.s, &m.lambda, &m.overS, &m.overLambda, &m.theta, &m.boundResidual,
			&m.target, &m.step.s, &m.step.lambda, &m.trial.s, &m.trial.lambda)
	}
}

// Step implements [iterate.Loop].
func (m *Method) Step(ctx context.Context) error {
	if !m.started {
		m.started = true
		return m.start(ctx)
	}
	m.shiftAfterShortSteps()
	for {
		m.linearize()
		if err := m.system.Factor(ctx, m.diagonal); err != nil {
			return err
		}
		if m.findDirection() || !m.proximal.increaseRegularization() {
			break
		}
	}
	m.adaptWeights()
	m.takeStep()
	return nil
}

// A step covers at least minStepFraction of the distance to the boundary, and up to maxStepFraction as the
// centering parameter falls, so that the last steps converge superlinearly.
const minStepFraction, maxStepFraction = 0.995, 0.9999

// takeStep updates the iterate, stopping short of the boundary.
func (m *Method) takeStep() {
	d, n := &m.step, m.p.N
	fraction := min(max(minStepFraction, 1-m.centering), maxStepFraction)
	d.primal, d.dual = min(1, fraction*d.primal), min(1, fraction*d.dual)
	kernel.Axpy(d.primal, d.xy[:n], m.point.X)
	kernel.Axpy(d.primal, d.s, m.s)
	kernel.Axpy(d.dual, d.lambda, m.lambda)
	for _, i := range m.Equalities {
		m.point.Y[i] += d.dual * m.deltaY(d, int(i))
	}
	m.computeResiduals()
}

// computeResiduals sums the bounds' multipliers, and computes the residuals and μ.
func (m *Method) computeResiduals() {
	m.SumMultipliers(m.point.Y, m.lambda)
	m.p.Measure(m.residual, m.point)
	m.mu = kernel.Dot(m.s, m.lambda) / math.Max(1, float64(len(m.s)))
}
