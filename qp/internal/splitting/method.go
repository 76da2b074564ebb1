// Package splitting is ADMM on the split w = [I; A]x, with a penalty ρᵢ for each
// constraint. Its state is √ρ·v with v = w + y/ρ, from which a step computes
//
//	w = Π(v) + ρc/(1 + ρc)·(v − Π(v)),   y = ρ(v − w)
//	x = argmin ½xᵀPx + qᵀx + ½‖[I; A]x − w + y/ρ‖²_ρ
//
// and moves v by [I; A]x − w. Π is the projection between the bounds or onto a cone, and c
// the compliance.
package splitting

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/polish"
	"github.com/admm/admm/qp/internal/verify"
)

const (
	relaxation = 1.6
	memory     = 10 // of Anderson acceleration
	// On a cone's curved face the map is smooth, so older steps stay informative.
	conicMemory = 25
	// Each update multiplies a penalty by its ratio to this power. The first comes after updateInterval steps, plus
	// as many as one factorization costs.
	power, updateInterval = 0.5, 10
	// The stopping test costs about as much as a step.
	checkInterval = 5
)

// Method is the iterate and the workspace. It implements [iterate.FixedPointMap] and [iterate.PenaltyUpdater].
type Method struct {
	// SearchRay, where set, is called once if x diverges in a problem without cones. It reports whether the
	// verifier has a ray.
	SearchRay func(context.Context) bool

	p        *form.Problem
	system   kkt.System
	verifier *verify.Verifier
	polisher *polish.Polisher

	state []float64
	// By constraint: ρ, √ρ, 1/√ρ, K's diagonal.
	rho, root, overRoot, diagonal []float64
	// The last step's w and y, [I; A]x − w, and the right-hand side of the linear system.
	w, y, primalResidual, rhs []float64

	point    form.Point // the last step's result, as of the last termination test
	residual *form.Residual
	balance  balance
	schedule schedule
	spread   float64
	overrun  func() float64 // the last solve's work beyond the estimate, or nil
	cones    conic
}

// New returns the method for a scaled problem.
func New(p *form.Problem, system kkt.System, verifier *verify.Verifier, polisher *polish.Polisher) *Method {
	m := &Method{
		p: p, system: system, verifier: verifier, polisher: polisher, spread: exactSpread,
		point: p.NewPoint(), residual: p.NewResidual(),
	}
	form.Allocate(p.N+p.M, &m.state, &m.rho, &m.root, &m.overRoot, &m.diagonal, &m.w, &m.y, &m.primalResidual, &m.rhs,
		&m.balance.w, &m.balance.y)
	return m
}

// NewInexact is [New] for a system that solves by iteration. It does not polish.
func NewInexact(p *form.Problem, system kkt.Inexact, verifier *verify.Verifier) *Method {
	m := New(p, system, verifier, nil)
	m.spread, m.overrun = inexactSpread, system.Overrun
	return m
}

// Run solves the problem as it is now, from start. It returns SwitchMethod once
// finishing is predicted to cost more than budget, in the units of [kkt.System.Work].
func (m *Method) Run(ctx context.Context, driver *iterate.Driver, start form.Point,
	budget float64) (iterate.Status, error) {
	m.point.Set(start)
	m.p.Measure(m.residual, m.point)
	for i, w := range m.residual.Activity {
		m.w[i], m.y[i] = m.p.Nearest(i, w)+m.p.Compliance[i]*start.Y[i], start.Y[i]
	}
	m.startCones()
	m.initializePenalty()
	m.schedule = newSchedule(m.p, m.system, budget)
	m.setPenalty(m.state)
	rule := iterate.PenaltyRule{
		Updater: m, Power: power, UpdateInterval: updateInterval + int(m.schedule.factor/m.schedule.step),
	}
	scheme := iterate.Scheme{Relaxation: relaxation, Memory: memory, CheckInterval: checkInterval, Penalty: rule}
	if len(m.p.Cones) > 0 {
		scheme.Memory = conicMemory
	}
	return driver.Run(ctx, m, m.state, scheme)
}

// project splits v into w and y for constraint i.
func (m *Method) project(i int, v float64) (w, y float64) {
	y = m.rho[i] * (v - m.p.Nearest(i, v))
	if c := m.p.Compliance[i]; c != 0 {
		y /= 1 + m.rho[i]*c
		return m.p.Nearest(i, v) + c*y, y
	}
	return m.p.Nearest(i, v), y
}

// Step implements [iterate.FixedPointMap].
func (m *Method) Step(ctx context.Context, fixedPointResidual, state []float64) error {
	if m.schedule.stale {
		if err := m.system.Factor(ctx, m.diagonal); err != nil {
			return err
		}
		m.schedule.stale, m.schedule.factoredAt = false, m.schedule.steps
		m.schedule.totalWork += m.schedule.factor
	}
	n, size := m.p.N, len(state)
	w, y, rhs, primalResidual := m.w[:size], m.y[:size], m.rhs[:size], m.primalResidual[:size]
	rho, root, overRoot := m.rho[:size], m.root[:size], m.overRoot[:size]
	for from, to := range m.p.Linear {
		for i := from; i < to; i++ {
			w[i], y[i] = m.project(i, state[i]*overRoot[i])
		}
	}
	if err := m.projectCones(ctx, state); err != nil {
		return err
	}
	for j, q := range m.p.Q {
		rhs[j] = rho[j]*w[j] - y[j] - q
	}
	for i := n; i < size; i++ {
		rhs[i] = w[i] - y[i]*m.diagonal[i]
	}
	m.system.Solve(primalResidual, rhs)
	for j := range n {
		primalResidual[j] -= w[j]
		fixedPointResidual[j] = root[j] * primalResidual[j]
	}
	for i := n; i < size; i++ {
		primalResidual[i] = (primalResidual[i] - y[i]) * m.diagonal[i]
		fixedPointResidual[i] = root[i] * primalResidual[i]
	}
	m.schedule.totalWork += m.schedule.step
	if m.overrun != nil {
		m.schedule.totalWork += m.overrun()
	}
	m.schedule.steps++
	return nil
}

// setPenalty derives what depends on ρ, and the state that stands for w and y.
func (m *Method) setPenalty(state []float64) {
	for i, rho := range m.rho {
		m.root[i] = math.Sqrt(rho)
		m.overRoot[i] = 1 / m.root[i]
		m.diagonal[i] = rho
		if i >= m.p.N {
			m.diagonal[i] = 1 / rho
		}
		state[i] = m.root[i] * (m.w[i] + m.y[i]/rho)
	}
	m.schedule.stale = true
}
