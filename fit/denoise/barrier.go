package denoise

import (
	"context"
	"math"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A step goes this fraction of the way to the nearest bound.
	stepFraction = 0.99
	// After this many steps without a smaller gap, rounding error prevents further progress.
	maxBarrierStallIterations = 40
)

// barrier takes predictor-corrector Newton steps on the conditions
//
//	x + Dᵀu = y,   Dx = w = p − q,   p(λ − u) = q(λ + u) = μ
//
// as μ falls to zero. Unlike ADMM's, their number hardly depends on the length of the trend's pieces.
type barrier struct {
	filter   *filter
	smoother *smoother
	bounds   []bound
	x, w, u  []float64
	// The Newton equations, and their solution.
	c, h, target, du []float64
}

// A bound is the two sides of one |u| ≤ λ. The slacks are kept apart from u, since
// they become smaller than its rounding.
type bound struct {
	p, q         float64
	a, b         float64 // λ − u and λ + u
	overA, overB float64 // 1/a and 1/b
	dp, dq       float64
}

// newBarrier starts at the polynomial, with a gap of the size of its objective.
func newBarrier(f *filter) *barrier {
	n := len(f.y)
	m := &barrier{
		filter: f, smoother: newSmoother(n, f.order), bounds: make([]bound, len(f.w)), w: make([]float64, len(f.w)),
	}
	allocate(n, &m.x, &m.u, &m.c, &m.h, &m.target, &m.du)
	start := f.objective / float64(n) / f.lambda
	for i := range m.bounds {
		m.bounds[i] = bound{p: start, q: start, a: f.lambda, b: f.lambda}
	}
	return m
}

// Step implements [iterate.Loop].
func (m *barrier) Step(context.Context) error {
	complementarity := m.linearize()
	if !m.smoother.factor(m.c) {
		return iterate.ErrNumerical
	}
	step, curvature := m.direction()
	left := max(1-step+step*step*curvature/complementarity, 0)
	m.setComplementarityTarget(left*left*left*complementarity/float64(2*len(m.bounds)), step)
	step, _ = m.direction()
	m.advance(stepFraction * step)
	return nil
}

// linearize sets the equations of the predictor, which targets μ = 0, and returns Σ pa + qb.
func (m *barrier) linearize() (complementarity float64) {
	for i := range m.bounds {
		s := &m.bounds[i]
		s.overA, s.overB = 1/s.a, 1/s.b
		s.dp, s.dq = -s.p, -s.q
		m.c[i], m.h[i] = s.p*s.overA+s.q*s.overB, 0
		complementarity += s.p*s.a + s.q*s.b
	}
	return complementarity
}

// setComplementarityTarget sets the equations of the corrector, from a predictor that could go as far as step.
func (m *barrier) setComplementarityTarget(mu, step float64) {
	for i := range m.bounds {
		s, du := &m.bounds[i], step*m.du[i]
		p, q := (mu+s.dp*du)*s.overA, (mu-s.dq*du)*s.overB
		s.dp, s.dq, m.h[i] = p-s.p, q-s.q, p-q
	}
}

// direction solves the equations, and adds to dp and dq their parts that depend on du. It
// returns the longest step up to 1 within the bounds, and the second-order term of Σ pa + qb.
func (m *barrier) direction() (step, curvature float64) {
	m.smoother.solve(m.target, m.du, m.filter.y, m.u, m.h)
	step = 1
	for i := range m.bounds {
		s, du := &m.bounds[i], m.du[i]
		s.dp += s.p * s.overA * du
		s.dq -= s.q * s.overB * du
		curvature += (s.dq - s.dp) * du
		step = limitStep(limitStep(step, s.p, s.dp), s.q, s.dq)
		step = limitStep(limitStep(step, s.a, -du), s.b, du)
	}
	return step, curvature
}

// limitStep shortens step so that v + step·dv is not negative.
func limitStep(step, v, dv float64) float64 {
	if v+step*dv < 0 {
		return math.Abs(v / dv)
	}
	return step
}

func (m *barrier) advance(step float64) {
	for i := range m.bounds {
		s, du := &m.bounds[i], step*m.du[i]
		s.p, s.q, s.a, s.b = s.p+step*s.dp, s.q+step*s.dq, s.a-du, s.b+du
		m.w[i] = s.p - s.q
		m.u[i] += du
	}
	kernel.Axpy(-1, m.x, m.target)
	kernel.Axpy(step, m.target, m.x)
}

// CheckTermination implements [iterate.Loop].
func (m *barrier) CheckTermination(_ context.Context, p *admm.Progress) admm.Status {
	p.Method = "newton"
	m.filter.offer(m.x, m.w, m.u)
	return m.filter.checkTermination(p, maxBarrierStallIterations)
}
