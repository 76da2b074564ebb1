package ipm

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/verify"
)

const (
	// The run ends after this many steps in which no error reached a new minimum,
	maxStallIterations = 20
	// or after this many that met the tolerance here but not on the original data,
	maxRejections = 6
	// or after this many in all.
	maxSteps = 500
)

// stallDetector adds the limits of this method to [iterate.StallDetector].
type stallDetector struct {
	iterate.StallDetector
	last           form.Errors
	rejectionCount int
}

// recordStep takes the step's errors, and Σsλ in the objective's own unit, and reports whether the run has stalled.
// The relative gap cannot show progress while the objective falls as fast as Σsλ.
func (w *stallDetector) recordStep(e form.Errors, complementarity, tolerance float64) bool {
	form.RecordProgress(&w.StallDetector, e, tolerance, complementarity, tolerance)
	if e.Worst() <= tolerance {
		w.rejectionCount++
	}
	w.last = e
	return w.StallCount > maxStallIterations || w.rejectionCount > maxRejections || w.Steps > maxSteps ||
		math.IsNaN(e.Worst())
}

// CheckTermination implements [iterate.Loop].
func (m *Method) CheckTermination(ctx context.Context, progress *iterate.Progress) iterate.Status {
	e, tolerance := m.residual.Errors, m.verifier.Tolerance
	m.verifier.Describe(progress, e)
	progress.Method, progress.Penalty = "multipliers", 1/m.proximal.delta
	// A certificate is tested when an error keeps this fraction of its previous value.
	const stagnationRatio = 0.7
	// A ray is tested when ‖x‖∞ exceeds this multiple of the bound norm.
	const divergenceFactor = 100
	first, scratch, n := m.stall.Steps == 0, m.rhs, m.p.N
	switch {
	case m.verifier.Accepts(ctx, m.point, m.residual):
		return iterate.Optimal
	case !first && e.Primal > max(tolerance, stagnationRatio*m.stall.last.Primal) &&
		(m.verifier.VerifyInfeasibility(ctx, append(scratch[:0], m.step.xy...)) ||
			m.verifier.VerifyInfeasibility(ctx, append(scratch[:0], m.point.Y...))):
		return iterate.Infeasible
	case !first && e.Dual > max(tolerance, stagnationRatio*m.stall.last.Dual) &&
		kernel.MaxAbs(m.point.X) > divergenceFactor*m.p.BoundNorm() &&
		m.verifier.VerifyRay(ctx, append(scratch[:0], m.step.xy[:n]...)):
		return iterate.Unbounded
	case m.verifier.IsAtPrecisionLimit(ctx, verify.NewtonIdleFraction) ||
		m.stall.recordStep(e, m.mu*float64(len(m.s))/m.p.ComputeMinGapScale(), tolerance):
		return iterate.NumericalError
	}
	return iterate.Running
}
