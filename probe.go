package admm

import (
	"context"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// If a step changes two points by less than this fraction of their distance, they are the sets' nearest
	// points. For sets that intersect, the relative change is about the angle of intersection.
	stationaryTolerance = 1e-7
	// Under a fixed ρ the residual is checked after firstProbeIteration steps, then twice as many, and so on. It
	// has stalled if it is at least stallRatio times its value at the previous check.
	firstProbeIteration, stallRatio = 32, 0.99
)

// probe is the workspace of a trial step, which does not modify the iteration's state.
type probe struct {
	state, fixedPointResidual, bz []float64
	nextIteration                 int     // iteration of the next check
	residualNorm                  float64 // residual norm at the last check
}

func newProbe(n int) probe {
	return probe{state: make([]float64, n), fixedPointResidual: make([]float64, n), bz: make([]float64, n)}
}

// confirmInfeasibility returns Infeasible only if a trial step confirms it, under a multiplier that dominates the
// objective. The adaptive ρ has produced such a multiplier by then. Under a fixed ρ, the trial step raises ρ
// itself.
func (m *admmMethod) confirmInfeasibility(ctx context.Context, status Status) Status {
	p, rho := &m.probe, m.penalty
	if status != Infeasible {
		if status != iterate.Running || !m.options.FixedPenalty || m.driver.Iterations() < p.nextIteration {
			return status
		}
		before := p.residualNorm
		p.nextIteration, p.residualNorm, rho = 2*m.driver.Iterations(), m.norms.residualNorm, divergenceFactor*rho
		if before == 0 || p.residualNorm < stallRatio*before || m.primal <= m.options.Tolerance {
			return status
		}
	}
	if m.isAtNearestPoints(ctx, rho) {
		return Infeasible
	}
	return iterate.Running
}

// isAtNearestPoints reports whether a step with the penalty rho leaves both Bz and the residual unchanged. It returns
// false if the step fails: the next regular step reports a persistent error.
func (m *admmMethod) isAtNearestPoints(ctx context.Context, rho float64) bool {
	p, fixedPointResidual, penalty := &m.probe, m.fixedPointResidual, m.penalty
	defer func() { m.fixedPointResidual, m.penalty = fixedPointResidual, penalty }()
	if rho != penalty && m.setPenalty(ctx, rho) != nil {
		return false
	}
	copy(p.bz, m.g.ax)
	m.computeState(p.state)
	kernel.Axpy(1, fixedPointResidual, p.state)
	if m.Step(ctx, p.fixedPointResidual, p.state) != nil {
		return false
	}
	change := max(distance(p.fixedPointResidual, fixedPointResidual), distance(p.bz, m.g.ax))
	return change <= stationaryTolerance*m.norms.residualNorm+roundingTolerance*m.norms.size
}
