package conic

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/verify"
)

const (
	// The run ends after this many steps in which neither an error nor μ/κ² reached a new minimum,
	maxStallIterations = 12
	// or after this many under the largest proximal weight, which leaves nothing to repair a factorization with,
	maxRegularizedStallIterations = 3
	// or after this many in all.
	maxSteps = 300
	// A certificate is looked for once κ² is this many times μ.
	certificateThreshold = 100
	// μ/κ² is about τ², so below this, its fall is beyond the precision of any certificate.
	minCertificateRatio = 1e-32
)

// CheckTermination implements [iterate.Loop].
func (m *Method) CheckTermination(ctx context.Context, progress *iterate.Progress) iterate.Status {
	e, w, at, scratch := m.residual.Errors, &m.stall, &m.at, m.linear.offset
	m.verifier.Describe(progress, e)
	progress.Method, progress.Penalty = "multipliers", 1/m.system.Shift
	if m.verifier.Accepts(ctx, m.GetIterate(), m.residual) {
		return iterate.Optimal
	}
	kappaMuRatio := m.kappaMuRatio()
	if kappaMuRatio > certificateThreshold || len(m.farkas) > 0 || m.stuck {
		if len(m.farkas) > 0 && m.verifier.VerifyInfeasibility(ctx, m.farkas) ||
			m.verifier.VerifyInfeasibility(ctx, append(scratch[:0], at.y...)) {
			return iterate.Infeasible
		}
		if m.verifier.VerifyRay(ctx, append(scratch[:0], at.x...)) {
			return iterate.Unbounded
		}
	}
	// Under the largest proximal weight, τ goes on falling while the certificate gains nothing.
	isRegularized, minRatio := m.system.Shift >= maxShift, minCertificateRatio
	if isRegularized {
		minRatio = math.Inf(1)
	}
	form.RecordProgress(w, e, m.verifier.Tolerance, 1/kappaMuRatio, minRatio)
	isStalled := w.StallCount > maxStallIterations || isRegularized && w.StallCount > maxRegularizedStallIterations
	if m.verifier.IsAtPrecisionLimit(ctx, verify.NewtonIdleFraction) || m.stuck || isStalled || w.Steps > maxSteps ||
		math.IsNaN(e.Worst()) {
		return iterate.NumericalError
	}
	return iterate.Running
}
