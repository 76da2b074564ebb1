// Package conic is the Newton finish for problems with cones: predictor-corrector steps on the
// cones' barriers, under small proximal weights on x and on the multipliers.
//
// It works in the homogeneous embedding, which has a solution even where the problem has
// none. Each bound k has a slack sₖ and a multiplier λₖ, as in package ipm, and each cone
// has s inside it and z = −y inside its dual. With w the activity and b the bounds, the residuals
//
//	Px + qτ + [I; A]ᵀy
//	signₖ(w − bτ) + sₖ,   s − (w − bτ) in a cone,   w − bτ for an equality
//	κ + qᵀx + bᵀy + (xᵀPx + yᵀCy)/τ
//
// fall to zero together with sᵀλ + sᵀz + τκ. After each step all is divided by τ. Without a
// solution, κ then grows without limit, and x or y with it, toward a certificate.
package conic

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/verify"
)

// Strategy is the settings of a run.
type Strategy struct {
	// A step goes minFraction of the way to the boundary, and up to maxFraction where that is far.
	minFraction, maxFraction float64
	shift                    float64 // the first proximal weight
}

// The strategies. Conservative stays nearer to the central path, which costs steps and loses fewer digits.
var (
	Default      = Strategy{minFraction: 0.9, maxFraction: 0.99, shift: 1e-12}
	Conservative = Strategy{minFraction: 0.8, maxFraction: 0.95, shift: 1e-10}
)

// barrier is what the method needs of every cone. Its vectors are the cone's own entries.
type barrier interface {
	// setCenter stores a point s with z = s on the central path at μ = 1, and returns sᵀs, the barrier's degree.
	setCenter(s []float64) float64
	// scale prepares the linearization Δs + HΔz = target at s and z, where Hz = s. It reports whether
	// they are inside the cones, and near enough to the path at μ.
	scale(ctx context.Context, s, z []float64, mu float64) bool
	// correct adds to the target its parts for the center at μ and for the predictor's second-order term.
	correct(ctx context.Context, target, deltaS, deltaZ []float64, mu, trust float64)
	// maxStepLength returns the largest step length, up to limit, at which s and z remain in their cones.
	maxStepLength(s, z, deltaS, deltaZ []float64, limit float64) float64
}

// block is a cone whose rows are nodes of K, which holds −H.
type block interface {
	barrier
	// assemble stores H in the system, from its first strip on, and in the diagonals of its rows and its pair.
	assemble(system *kkt.Blocked, strip int, rows, pair []float64)
	// multiply adds Hv to dst.
	multiply(dst, v []float64)
}

// coneBlock is a cone of the problem. It is either a block or a matrix.
type coneBlock struct {
	cone.Cone
	barrier
	block             block
	matrix            *semidefinite
	node, strip, pair int // its first in K
}

// variables are the iterate's, or a step's. x has the variables, y and s are by constraint, and
// slack and lambda by bound. Only the cones' entries of s are used.
type variables struct {
	all                    []float64
	x, y, s, slack, lambda []float64
	tau, kappa             float64
}

// Method is the iterate and the workspace. It implements [iterate.Loop].
type Method struct {
	p        *form.Problem
	verifier *verify.Verifier
	// system is K, with the semidefinite cones' rows eliminated.
	system *kkt.Blocked
	// solver is system, or in extended precision the one that is built on it.
	solver    kkt.System
	extended  *kkt.Extended
	workspace *matrixWorkspace
	// checkpoint is the last iterate before isDegraded, which an inaccurate factorization sets.
	checkpoint variables
	isDegraded bool
	cones      []coneBlock
	node       []int32 // by constraint, or −1

	form.Bounds
	degree, mu float64

	at, step, base, repair   variables
	residual                 *form.Residual
	strategy                 Strategy
	farkas                   []float64
	wasShortStep             bool // the last step was short
	linear                   linear
	stall                    iterate.StallDetector
	matrices, started, stuck bool
}

// Run solves the problem from the method's own starting point. It returns NumericalError where progress stops.
func (m *Method) Run(ctx context.Context, driver *iterate.Driver, strategy Strategy) (iterate.Status, error) {
	m.listBounds()
	m.isDegraded = false
	m.residual.IsCompensated = m.verifier.IsCompensated()
	m.farkas, m.wasShortStep = m.farkas[:0], false
	m.strategy, m.started, m.stuck, m.stall, m.system.Shift = strategy, false, false, iterate.StallDetector{}, strategy.shift
	return driver.RunLoop(ctx, m)
}

func (m *Method) listBounds() {
	p := m.p
	m.ListBounds(p, []float64{-1, +1})
	boundCount, size := len(m.ConstraintIndex), p.N+p.M
	if m.at.all != nil && len(m.at.slack) == boundCount {
		return
	}
	for _, v := range []*variables{&m.at, &m.step, &m.base, &m.repair} {
		v.all = make([]float64, p.N+2*size+2*boundCount)
		v.x, v.y, v.s = v.all[:p.N], v.all[p.N:][:size], v.all[p.N+size:][:size]
		v.slack, v.lambda = v.all[p.N+2*size:][:boundCount], v.all[p.N+2*size+boundCount:]
	}
	form.Allocate(boundCount, &m.linear.theta, &m.linear.boundResidual, &m.linear.boundTarget)
}

// start puts every cone and bound on the central path. A large bound gets its slack at the origin.
func (m *Method) start(ctx context.Context) {
	at, size := &m.at, math.Sqrt(m.p.BoundNorm())
	clear(at.all)
	m.degree, at.tau, at.kappa = float64(len(m.ConstraintIndex)), 1, size
	for k, bound := range m.Bound {
		at.slack[k] = max(size, bound)
		at.lambda[k] = size / at.slack[k]
	}
	for _, c := range m.cones {
		m.degree += c.setCenter(c.Of(at.s))
		floats.ScaleTo(c.Of(at.y), -1, c.Of(at.s))
		floats.Scale(size, c.Of(at.s))
	}
	m.stuck = !m.scale(ctx)
}

// Step implements [iterate.Loop].
func (m *Method) Step(ctx context.Context) error {
	if !m.started {
		m.started = true
		m.start(ctx)
		m.computeResiduals()
		return ctx.Err()
	}
	m.saveCheckpoint()
	m.linearize(ctx)
	for {
		if err := m.solver.Factor(ctx, m.linear.diagonal); err != nil {
			return err
		}
		if m.findDirection(ctx) {
			break
		}
		m.isDegraded = true
		if !m.increaseRegularization() {
			break
		}
	}
	m.refineCertificate(ctx)
	m.takeStep(ctx)
	m.computeResiduals()
	return ctx.Err()
}

// A step that leaves the neighborhood of the path is shortened by this factor, down to shortestStep.
const backtrack, shortestStep = 0.8, 1e-5

// takeStep updates the iterate, and backtracks until it is in the neighborhood of the central path.
func (m *Method) takeStep(ctx context.Context) {
	at, d, before := &m.at, &m.step, &m.repair
	copy(before.all, at.all)
	minFraction, maxFraction := m.strategy.minFraction, m.strategy.maxFraction
	kappa, maxStep := at.kappa, m.maxStepLength(d, 1/maxFraction)
	length := min(1, maxStep*(minFraction+(maxFraction-minFraction)*min(maxStep, 1)))
	for ; length > shortestStep && ctx.Err() == nil; length *= backtrack {
		tau := 1 + length*d.tau
		floats.ScaleTo(at.all, 1/tau, before.all)
		kernel.Axpy(length/tau, d.all, at.all)
		at.kappa = (kappa + length*d.kappa) / tau
		if m.scale(ctx) {
			m.wasShortStep = length < shortStep
			return
		}
	}
	copy(at.all, before.all)
	m.stuck = true
}

// scale computes μ, and linearizes the cones.
func (m *Method) scale(ctx context.Context) bool {
	at, z := &m.at, m.linear.z
	m.mu = (kernel.Dot(at.slack, at.lambda) - kernel.Dot(at.s, at.y) + at.kappa) / (m.degree + 1)
	floats.ScaleTo(z, -1, at.y)
	for _, c := range m.cones {
		if !c.scale(ctx, c.Of(at.s), c.Of(z), m.mu) {
			return false
		}
	}
	return m.mu > 0
}

// maxStepLength returns the longest step, up to limit, that leaves nothing outside its cone.
func (m *Method) maxStepLength(d *variables, limit float64) float64 {
	at, deltaZ := &m.at, m.linear.deltaZ
	fall := max(1/limit, -d.tau, -d.kappa/at.kappa)
	for k, s := range at.slack {
		fall = max(fall, -d.slack[k]/s, -d.lambda[k]/at.lambda[k])
	}
	limit = 1 / fall
	floats.ScaleTo(deltaZ, -1, d.y)
	for _, c := range m.cones {
		limit = c.maxStepLength(c.Of(at.s), c.Of(m.linear.z), c.Of(d.s), c.Of(deltaZ), limit)
	}
	return limit
}

// computeResiduals sums the bounds' multipliers afresh, and computes the residuals.
func (m *Method) computeResiduals() {
	at := &m.at
	m.SumMultipliers(at.y, at.lambda)
	m.p.Measure(m.residual, m.GetIterate())
	m.p.BoundCones(m.residual, m.GetIterate(), at.s)
}

// GetIterate returns the last iterate.
func (m *Method) GetIterate() form.Point { return form.Point{X: m.at.x, Y: m.at.y} }
