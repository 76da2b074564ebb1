package splitting

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// Certificate refinement may take one step for every refinementRatio steps of the method, and tests its result
	// every refinementInterval steps.
	refinementRatio, refinementInterval = 16, 10
	// The bounds on the cones' errors seldom exceed the errors by more than this factor.
	overstatement = 100
)

// tryConicCertificates tests candidates other than the fixed-point residual, which converges too slowly along a
// cone's curved face.
func (m *Method) tryConicCertificates(ctx context.Context, e form.Errors) iterate.Status {
	switch tolerance := m.verifier.Tolerance; {
	case m.meetsConstraints(ctx):
		return iterate.Optimal
	case e.Dual > tolerance && m.verifier.VerifyRay(ctx, append(m.rhs[:0], m.point.X...)):
		// A diverging x stays in the cones.
		return iterate.Unbounded
	case e.Primal > tolerance && m.refineCertificate(ctx):
		return iterate.Infeasible
	}
	return iterate.Running
}

// meetsConstraints offers x without multipliers, if there is no objective. Where the
// feasible set is small, x is inside it long before y has decayed.
func (m *Method) meetsConstraints(ctx context.Context) bool {
	if kernel.MaxAbs(m.p.Q) > 0 || m.p.P.Entries() > 0 {
		return false
	}
	clear(m.rhs)
	return m.acceptedExactly(ctx, form.Point{X: m.point.X, Y: m.rhs})
}

// nearlyDone reports whether errors that only bound the cones' own are worth measuring exactly.
func (m *Method) nearlyDone(e form.Errors) bool {
	tolerance := m.verifier.Tolerance
	return len(m.p.Cones) > 0 && m.schedule.steps%expensiveCheckInterval == 0 && e.Dual <= tolerance &&
		e.Worst() <= overstatement*tolerance
}

// acceptedExactly offers the verifier a point, with errors that take two projections to measure.
func (m *Method) acceptedExactly(ctx context.Context, pt form.Point) bool {
	m.p.Measure(m.residual, pt)
	m.p.MeasureCones(ctx, m.residual, pt, &m.verifier.Cones)
	return m.residual.Worst() <= m.verifier.Tolerance && m.verifier.Accepts(ctx, pt, m.residual)
}

// refineCertificate iterates from the fixed-point residual on the problem with zero costs and zero bounds, which
// has the same K. That problem's multipliers lie in the dual cones and have [I; A]ᵀy = 0, and the steps find ones
// near the residual. They need not be its limit, which is on the boundary, where convergence is slow.
func (m *Method) refineCertificate(ctx context.Context) bool {
	for i, primalResidual := range m.primalResidual {
		m.rhs[i] = m.rho[i] * primalResidual
	}
	if m.schedule.steps < refinementRatio*refinementInterval ||
		!kernel.IsFinite(certificate.EstimateDefect(m.p, certificate.Farkas, m.rhs)) {
		return false
	}
	if m.cones.homogeneous == nil {
		m.cones.homogeneous = m.newHomogeneousMethod()
	}
	h, fixedPointResidual := m.cones.homogeneous, m.rhs
	for i, primalResidual := range m.primalResidual {
		h.state[i] = m.root[i] * primalResidual
	}
	for range m.schedule.steps / (refinementRatio * refinementInterval) {
		for range refinementInterval {
			if h.Step(ctx, fixedPointResidual, h.state) != nil { // the method's next step reports it
				return false
			}
			kernel.Axpy(relaxation, fixedPointResidual, h.state)
		}
		m.schedule.totalWork += refinementInterval * m.schedule.step
		if !kernel.IsFinite(certificate.EstimateDefect(m.p, certificate.Farkas, h.y)) {
			return false
		}
		if m.verifier.VerifyInfeasibility(ctx, h.y) {
			return true
		}
	}
	return false
}

// newHomogeneousMethod returns a method for refineCertificate's problem, which shares this one's ρ and factorization.
func (m *Method) newHomogeneousMethod() *Method {
	p := *m.p
	p.Q, p.Lower, p.Upper = make([]float64, p.N), zeroFiniteBounds(p.Lower), zeroFiniteBounds(p.Upper)
	h := &Method{p: &p, system: m.system, rho: m.rho, root: m.root, overRoot: m.overRoot, diagonal: m.diagonal}
	form.Allocate(len(m.w), &h.state, &h.w, &h.y, &h.primalResidual, &h.rhs, &h.cones.inside)
	h.cones.Threads = m.cones.Threads
	return h
}

// zeroFiniteBounds returns the bounds with each finite one moved to zero.
func zeroFiniteBounds(bounds []float64) []float64 {
	bounds = slices.Clone(bounds)
	for i, bound := range bounds {
		if kernel.IsFinite(bound) {
			bounds[i] = 0
		}
	}
	return bounds
}
