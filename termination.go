package admm

import (
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A residual below this fraction of the terms that produced it is rounding error.
	roundingTolerance = 1e-13
	// The accuracy requested from inexact blocks is this fraction of the current relative residual.
	innerAccuracyRatio = 1e-2
	// An iterate diverges if it grows by divergenceFactor while its residual does not fall to minDecreaseRatio
	// times its earlier value.
	divergenceFactor, minDecreaseRatio = 1e14, 0.9
	// The multiplier certifies infeasibility only while its cosine with the residual is above this.
	minCertificateCosine = 0.7
)

// point is an iterate, with x and z joined in xz.
type point struct{ xz, y []float64 }

// norms are those of the multiplier, the residual and the constraint's largest term.
type norms struct{ y, residualNorm, size float64 }

// termination holds the current solution, and the state of the termination tests that all methods share.
type termination struct {
	*structure
	options  Options
	solution point
	// The solution's relative residuals, and the penalty at which it was computed.
	primal, dual, penalty float64
	cy                    []float64 // buffer for Cy

	previousIterations int     // of the last solve
	firstStep          float64 // the first ρ or α

	groups   []*blockGroup
	inexact  bool
	accuracy float64 // that the inexact blocks have
	// The norms of the multiplier and the variables when the residual last fell, and that residual.
	anchor struct{ y, x, residual float64 }
}

func (r *termination) begin() {
	r.primal, r.dual = math.NaN(), math.NaN()
	r.anchor.residual, r.anchor.y, r.anchor.x = math.Inf(1), 0, 0
	r.setAccuracy(max(innerAccuracyRatio*innerAccuracyRatio, innerAccuracyRatio*r.options.Tolerance))
}

func (r *termination) setAccuracy(relative float64) {
	r.accuracy, r.inexact = relative, false
	for _, s := range r.groups {
		r.inexact = s.setAccuracy(relative) || r.inexact
	}
}

// objective returns f(x) + g(z) + ½yᵀCy at r.solution.
func (r *termination) objective() float64 {
	r.c.MulTransposed(r.cy, r.solution.y)
	return sumValues(r.f, r.solution.xz) + sumValues(r.g, r.solution.xz[r.a.Cols:]) +
		kernel.Dot(r.solution.y, r.cy)/2
}

// needsResiduals reports whether a progress callback or an inexact block needs the residuals of every iteration.
func (r *termination) needsResiduals() bool { return r.options.Progress != nil || r.inexact }

// checkConvergence fills p for the progress callback. It returns Converged if both residuals are within the tolerance
// and the inexact blocks' accuracy is at most a tenth of it. Otherwise it tightens that accuracy as needed.
func (r *termination) checkConvergence(p *Progress) Status {
	if r.options.Progress != nil {
		p.Method, p.Objective = string(r.options.Method), r.objective()
		p.Primal, p.Dual, p.Penalty = r.primal, r.dual, r.penalty
	}
	worst, tolerance := max(r.primal, r.dual), r.options.Tolerance
	if worst <= tolerance && (!r.inexact || r.accuracy <= tolerance/10) {
		return Converged
	}
	targetAccuracy := innerAccuracyRatio * max(worst, tolerance)
	if r.inexact && targetAccuracy < r.accuracy {
		r.setAccuracy(targetAccuracy)
	}
	return iterate.Running
}

// detectDivergence returns Diverged, Infeasible or Running, given the multiplier y and the constraint residual.
//
// Each x minimizes f + yᵀAx, and each z likewise. Under a multiplier so large that
// f and g no longer count, they make yᵀ(Ax + Bz) as small as their domains allow.
// If yᵀ·residual is still positive, y separates the domains from the constraint.
func (r *termination) detectDivergence(y, residual []float64, n norms) Status {
	a, yNorm, residualNorm, size := &r.anchor, n.y, n.residualNorm, n.size
	switch {
	case !kernel.IsFinite(yNorm + residualNorm + size):
		return Diverged
	case a.x > 0 && size > divergenceFactor*a.x && yNorm < divergenceFactor*r.firstStep*a.x:
		// An unbounded objective does not need a large multiplier. If the multiplier has diverged too, the variables
		// may be large only because the sets intersect at a small angle.
		return Diverged
	case residualNorm < minDecreaseRatio*a.residual:
		a.residual, a.y, a.x = residualNorm, yNorm, size
	case a.y > 0 && yNorm > divergenceFactor*max(a.y, r.firstStep*residualNorm) &&
		r.primal > r.options.Tolerance && residualNorm < 10*a.residual &&
		kernel.Dot(y, residual) > minCertificateCosine*yNorm*residualNorm:
		return Infeasible
	}
	if a.y == 0 {
		a.y = yNorm
	}
	if a.x == 0 {
		a.x = size
	}
	return iterate.Running
}

// relativeResidual returns residualNorm/size, capped at 1, or 0 if residualNorm is at most roundoff.
func relativeResidual(residualNorm, size, roundoff float64) float64 {
	if residualNorm <= roundoff {
		return 0
	}
	return residualNorm / max(size, residualNorm)
}
