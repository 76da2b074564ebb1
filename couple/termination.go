package couple

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A difference below this fraction of its operands is rounding error.
	roundingTolerance = 1e-14
	// A field whose values or gradients are near zero is measured against this fraction of a reference scale.
	minScaleRatio = 1e-3
)

// constraintState is the iteration state of a couplingConstraint.
type constraintState struct {
	name      string
	from, to  int // its rows
	endpoints []*endpoint
	// The norms of the last round, and the largest size so far.
	residualNorm, size, maxSize float64
	primal, dual                float64
	search                      penaltySearch
	allModels                   bool // all its endpoints are model files
}

// endpoint is one port of a constraint. A prox step gives the subgradient ρ(target − x) of the participant's
// objective at x, and two steps give a curvature estimate.
type endpoint struct {
	group    *blockGroup
	port     *port
	gradient []float64
	last     []float64 // x, or nil before the first step
	// The norms of x, of the gradient, of the dual residual and of ρx, and the largest norm of x so far.
	size, gradientNorm, residualNorm, penaltyNorm, maxSize float64
	// Σρ·Δx² and ΣΔgradient²/ρ since the last penalty update, and √(dualChange/primalChange) of the last round.
	primalChange, dualChange, curvatureRatio float64
}

func (s *admmMethod) initConstraints(constraints []*couplingConstraint) {
	row := 0
	for _, t := range constraints {
		c := &constraintState{
			name:      t.name,
			from:      row,
			to:        row + len(t.offset),
			search:    penaltySearch{maxFactor: maxPenaltyFactor},
			allModels: true,
		}
		row = c.to
		for _, term := range t.terms {
			if slices.ContainsFunc(c.endpoints, func(e *endpoint) bool { return e.port == term.port }) {
				continue
			}
			e := &endpoint{group: s.f, port: term.port, gradient: make([]float64, len(term.port.value))}
			if _, first := s.g.portOffsets[term.port]; first {
				e.group = s.g
			}
			c.endpoints, c.allModels = append(c.endpoints, e), c.allModels && term.port.participant.Model
		}
		c.search.first = s.initialPenalty(c)
		s.constraints, s.rho = append(s.constraints, c), append(s.rho, c.search.first)
	}
}

// initialPenalty returns the ρ at which a change as large as the initial values costs about 1.
func (s *admmMethod) initialPenalty(c *constraintState) float64 {
	size := max(rms(s.g.magnitude[c.from:c.to]), rms(s.f.magnitude[c.from:c.to]))
	if c.from == c.to {
		size = rms(c.endpoints[0].port.value)
	}
	if size == 0 {
		return 1
	}
	return min(max(1/(size*size), 1/penaltyRange), penaltyRange)
}

// resetCurvature discards the last step, which does not estimate the curvature in the next time step.
func (c *constraintState) resetCurvature() {
	for _, e := range c.endpoints {
		e.last, e.primalChange, e.dualChange, e.curvatureRatio = e.last[:0], 0, 0, 0
	}
}

// updateResiduals computes the norms of the last step. At a solution, the gradient equals −Aᵀy.
func (e *endpoint) updateResiduals(y []float64) {
	g, x := e.group, e.port.value
	rho, target, offset := g.slicePort(g.rho, e.port), g.slicePort(g.target, e.port), g.portOffsets[e.port]
	var size, gradientNorm, residualNorm, penaltyNorm, primalChange, dualChange, noise float64
	for i := range x {
		gradient, aty := rho[i]*(target[i]-x[i]), 0.0
		rows, values := g.a.Column(offset + i)
		for k, r := range rows {
			aty += values[k] * y[r]
		}
		size = size + x[i]*x[i]
		gradientNorm = gradientNorm + gradient*gradient
		residualNorm = residualNorm + (gradient+aty)*(gradient+aty)
		penaltyNorm += (rho[i] * x[i]) * (rho[i] * x[i])
		if len(e.last) > 0 {
			primalChange += rho[i] * (x[i] - e.last[i]) * (x[i] - e.last[i])
			dualChange += (gradient - e.gradient[i]) * (gradient - e.gradient[i]) / rho[i]
			noise += rho[i] * (x[i]*x[i] + target[i]*target[i])
		}
		e.gradient[i] = gradient
	}
	e.size = math.Sqrt(size)
	e.gradientNorm = math.Sqrt(gradientNorm)
	e.residualNorm = math.Sqrt(residualNorm)
	e.penaltyNorm = math.Sqrt(penaltyNorm)
	e.last, e.maxSize, e.curvatureRatio = append(e.last[:0], x...), max(e.maxSize, e.size), 0
	noise *= resolution * resolution
	if primalChange+dualChange > noise {
		e.curvatureRatio = math.Sqrt(dualChange / primalChange)
		if e.port.participant.Model {
			primalChange, dualChange = primalChange+e.primalChange, dualChange+e.dualChange
		}
		e.primalChange, e.dualChange = primalChange, dualChange
	}
}

// CheckTermination implements [iterate.FixedPointMap]. Each constraint is tested in its own units: its primal residual
// relative to its values, and each endpoint's dual residual relative to its gradient.
func (s *admmMethod) CheckTermination(ctx context.Context, p *iterate.Progress) admm.Status {
	s.energy = 0
	for _, c := range s.constraints {
		c.residualNorm = norm(s.residual[c.from:c.to])
		c.size = max(norm(s.g.magnitude[c.from:c.to]), norm(s.f.magnitude[c.from:c.to]))
		c.maxSize = max(c.maxSize, c.size)
		for _, e := range c.endpoints {
			e.updateResiduals(s.y)
			s.energy = max(s.energy, e.size*e.gradientNorm)
			c.search.smooth = c.search.smooth ||
				!e.port.participant.Model && math.Abs(math.Log(e.curvatureRatio)) < math.Log(maxCurvatureSpread)
		}
	}
	p.Method, p.Objective = "admm", s.objective()
	for i, c := range s.constraints {
		c.computeRelativeResiduals(s.rho[i], s.energy)
		p.Primal, p.Dual, p.Penalty = max(p.Primal, c.primal), max(p.Dual, c.dual), p.Penalty+math.Log(s.rho[i])
	}
	p.Penalty = math.Exp(p.Penalty / float64(len(s.constraints)))
	p.Gap = s.relativeGap(p.Objective)
	worst := max(p.Primal, p.Dual, p.Gap)
	if worst <= s.tolerance && s.shouldStop(worst) && !s.detectFalseConvergence() {
		return admm.Optimal
	}
	if !s.schedule.advance(worst) {
		return iterate.Running
	}
	if s.onStall != nil && p.Primal > s.tolerance {
		if status := s.onStall(ctx); status != iterate.Running {
			return status
		}
	}
	if s.detectDivergence() {
		return admm.Diverged
	}
	return iterate.Running
}

// shouldStop reports whether to stop at an error within the tolerance. An error in a shared variable
// is magnified in a model's other variables, and calls of model files are cheap. So those
// go on toward a smaller error, for a bounded number of rounds.
func (s *admmMethod) shouldStop(worst float64) bool {
	const extraAccuracy, minExtraRounds = 100, 20
	schedule := &s.schedule
	if schedule.stopRound == 0 {
		schedule.stopRound = schedule.rounds + max(minExtraRounds, schedule.rounds/2)
	}
	return worst <= s.tolerance/extraAccuracy || schedule.rounds >= schedule.stopRound || slices.ContainsFunc(s.constraints, func(c *constraintState) bool {
		return !c.allModels
	})
}

// relativeGap bounds the relative change in the objective that the residuals between model files can cause.
func (s *admmMethod) relativeGap(objective float64) float64 {
	sum := 0.0
	for _, c := range s.constraints {
		if !c.allModels {
			return 0
		}
		sum += math.Abs(kernel.Dot(s.y[c.from:c.to], s.residual[c.from:c.to]))
		for _, e := range c.endpoints {
			if e.residualNorm > roundingTolerance*e.penaltyNorm {
				sum += e.residualNorm * e.size
			}
		}
	}
	return relativeResidual(sum, max(math.Abs(objective), minScaleRatio*s.energy, s.tolerance))
}

func (c *constraintState) computeRelativeResiduals(rho, energy float64) {
	c.primal, c.dual = 0, 0
	if c.residualNorm > roundingTolerance*c.size {
		referenceScale := min(c.maxSize, max(math.Sqrt(energy/rho), minScaleRatio*minScaleRatio*c.maxSize))
		if c.allModels {
			referenceScale = 1 // as in a model's own solve
		}
		c.primal = relativeResidual(c.residualNorm, max(c.size, minScaleRatio*referenceScale))
	}
	// A dual residual changes the values by that residual divided by the largest curvature of any endpoint.
	maxCurvature, gradientNorm := 0.0, 0.0
	for _, e := range c.endpoints {
		maxCurvature, gradientNorm = max(maxCurvature, e.curvatureRatio), max(gradientNorm, e.gradientNorm)
	}
	maxCurvature = min(maxCurvature, 1/unconstrainedPenaltyRatio)
	if c.from < c.to {
		maxCurvature = min(maxCurvature, 1)
	}
	for _, e := range c.endpoints {
		if e.residualNorm > roundingTolerance*e.penaltyNorm {
			referenceScale := maxCurvature * e.penaltyNorm
			maxSize := e.maxSize
			if c.allModels {
				maxSize = max(maxSize, 1)
			}
			if maxSize > 0 {
				referenceScale = max(referenceScale, min(energy/maxSize, maxSize*rms(e.group.slicePort(e.group.rho, e.port))))
			}
			c.dual = max(c.dual, relativeResidual(e.residualNorm, max(e.gradientNorm, minScaleRatio*referenceScale)))
		}
	}
}

func norm(v []float64) float64 { return math.Sqrt(kernel.Dot(v, v)) }

func rms(v []float64) float64 { return norm(v) / math.Sqrt(float64(max(len(v), 1))) }
