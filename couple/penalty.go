package couple

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

const (
	// The assumed relative accuracy of the participants' solutions.
	resolution = 1e-9
	// ρ stays within the factor penaltyRange of 1, and one update changes it by at most maxPenaltyFactor.
	penaltyRange, maxPenaltyFactor = 1e100, 1e8
	// The curvature of an endpoint that is fixed or linear is clamped to within this factor of the other
	// endpoints'.
	maxCurvatureSpread = 1e4
	// ρ is updated in each round from firstUpdateRound to lastSearchRound, until no factor exceeds
	// largePenaltyFactor.
	firstUpdateRound, lastSearchRound, largePenaltyFactor = 3, 14, 100
	// Later ρ is updated after initialUpdateInterval rounds, and then at growing intervals, if the error has not
	// decreased by the factor minErrorReduction. A change by less than minPenaltyFactor is skipped.
	initialUpdateInterval, minErrorReduction, minPenaltyFactor = 10, 10, 3
	// If a relative primal residual is at least largeResidual, ρ is increased until the residual costs
	// costMultiple times the largest observed cost, provided that the factor exceeds minScaleUpFactor.
	largeResidual, costMultiple, minScaleUpFactor = 0.5, 3, 10
	// During the search, the target ρ exceeds the estimated curvature by at most this factor.
	maxOvershootFactor = 8
	// Between model files, ρ is at most maxPenaltyMultiple times a field's gradient norm over its size. A field
	// with a zero gradient is assumed to account for at least minCostFraction of the largest cost.
	maxPenaltyMultiple, minCostFraction = 10.0, 1e-6
	// A model file's solution is unreliable for values larger than this.
	maxModelValue = 1e15
	// Gradients below this fraction of ‖ρx‖ may be lost in the participants' rounding errors.
	gradientResolution = 1e-7
	// The maximum number of times that a suspected false convergence divides a constraint's ρ by maxPenaltyFactor.
	maxConvergenceRetries = 3
)

// penaltySchedule decides when ρ is updated. Each change discards the acceleration's history.
type penaltySchedule struct {
	rounds, next, interval int
	stopRound              int // the round from which the tolerance suffices, once it has been met
	searching, due         bool
	best, bestBefore       float64 // errors
}

func (c *penaltySchedule) begin(cold bool) {
	*c = penaltySchedule{
		searching:  cold,
		next:       initialUpdateInterval,
		interval:   initialUpdateInterval,
		best:       1,
		bestBefore: 1,
	}
}

// advance counts a round with the given error, and reports whether the iteration has stalled.
func (c *penaltySchedule) advance(err float64) (stalled bool) {
	c.rounds, c.best = c.rounds+1, min(c.best, err)
	c.searching = c.searching && c.rounds <= lastSearchRound
	if c.searching {
		c.due, c.next = c.rounds >= firstUpdateRound, c.rounds+c.interval
		return false
	}
	c.due = false
	if c.rounds >= c.next {
		c.due = c.best > c.bestBefore/minErrorReduction
		c.interval += c.interval / 5
		c.next, c.best, c.bestBefore = c.rounds+c.interval, 1, c.best
	}
	return c.due
}

// penaltySearch is the state of a constraint's penalty updates. A change that reverses the last one is limited to
// half of it on a logarithmic scale, as in bisection.
type penaltySearch struct {
	last, maxFactor float64
	first           float64 // ρ, from the size of the start
	retryCount      int
	decreasePending bool
	smooth          bool // an endpoint has shown a curvature near ρ
}

func (s *penaltySearch) limitRatio(ratio float64) float64 {
	if s.last != 0 && ratio > 1 != (s.last > 1) {
		s.maxFactor = max(math.Sqrt(max(s.last, 1/s.last)), minPenaltyFactor)
	} else {
		s.maxFactor = min(s.maxFactor*s.maxFactor, maxPenaltyFactor)
	}
	s.last = min(max(ratio, 1/s.maxFactor), s.maxFactor)
	return s.last
}

// Groups implements [iterate.PenaltyUpdater].
func (s *admmMethod) Groups() int { return len(s.constraints) }

// ComputeRatios implements [iterate.PenaltyUpdater]. For two quadratics, the best ρ is the geometric
// mean of their curvatures.
func (s *admmMethod) ComputeRatios(ratio []float64) {
	due, hasLargeChange := s.schedule.due, false
	for i, c := range s.constraints {
		ratio[i] = 1
		if c.search.decreasePending {
			ratio[i], c.search.decreasePending = 1/maxPenaltyFactor, false
		} else if scaleUp := s.scaleUpFactor(i); scaleUp > minScaleUpFactor {
			ratio[i] = scaleUp
		} else if due {
			estimate := c.curvatureImbalance() * s.effectivePenalty(i) * s.overshootFactor(c)
			targetRatio := c.clampPenalty(s.rho[i], estimate, s.energy) / s.rho[i]
			if math.Abs(math.Log(targetRatio)) > math.Log(minPenaltyFactor) {
				ratio[i] = c.search.limitRatio(targetRatio)
			}
		}
		ratio[i] = min(max(ratio[i], 1/(penaltyRange*s.rho[i])), penaltyRange/s.rho[i])
		hasLargeChange = hasLargeChange || math.Abs(math.Log(ratio[i])) > math.Log(largePenaltyFactor)
	}
	if due && !hasLargeChange {
		s.schedule.searching = false
	}
}

// scaleUpFactor returns, during the search, the factor on constraint i's ρ at which a change as large as the field
// exceeds the other costs, if its primal residual stays large. Its endpoints may then be fixed and give no
// curvature estimate, but all costs have the same unit.
func (s *admmMethod) scaleUpFactor(i int) float64 {
	c, maxCost := s.constraints[i], 0.0
	if !s.schedule.due || !s.schedule.searching || c.allModels || c.from == c.to || len(s.constraints) == 1 ||
		c.primal < largeResidual {
		return 1
	}
	for _, other := range s.constraints {
		for _, e := range other.endpoints {
			if other.search.smooth {
				maxCost = max(maxCost, e.size*e.gradientNorm)
			}
		}
	}
	return costMultiple * maxCost / (s.rho[i] * max(c.maxSize*c.maxSize, float64(c.to-c.from)/c.search.first))
}

// clampPenalty returns rho·ratio, which between model files is clamped near the field's gradient norm over its
// size. Each endpoint of an LP is either fixed or free, so its curvature gives only the direction of the change.
func (c *constraintState) clampPenalty(rho, ratio, energy float64) float64 {
	gradientNorm := 0.0
	for _, e := range c.endpoints {
		gradientNorm = max(gradientNorm, e.gradientNorm)
	}
	if !c.allModels || energy == 0 {
		return rho * ratio
	}
	size := max(c.maxSize, 1)
	referenceRho := func(fraction float64) float64 { return max(gradientNorm, fraction*energy/size) / size }
	minRho, maxRho := referenceRho(minCostFraction), maxPenaltyMultiple*referenceRho(1/maxPenaltyMultiple)
	if c.primal < minScaleRatio*c.dual { // the remaining gradients make the values drift
		minRho *= c.dual
	} else if c.dual < minScaleRatio*c.primal { // the multipliers drift
		maxRho /= max(c.primal, minScaleRatio)
	}
	return min(max(rho*min(max(ratio, 1.0/largePenaltyFactor), largePenaltyFactor), minRho), maxRho)
}

// overshootFactor returns the factor by which the search's target ρ exceeds the estimated curvature. The first
// steps change a field's smoothest modes, which have the lowest curvature. The acceleration also converges faster
// with a few modes of curvature below ρ than with many above it.
func (s *admmMethod) overshootFactor(c *constraintState) float64 {
	if !s.schedule.searching {
		return 1
	}
	return min(math.Sqrt(float64(len(c.endpoints[0].gradient))), maxOvershootFactor)
}

// effectivePenalty returns the root mean square of K over the rows of constraint i, divided by its ρ.
func (s *admmMethod) effectivePenalty(i int) float64 {
	c := s.constraints[i]
	if c.from == c.to {
		return unconstrainedPenaltyRatio
	}
	return rms(s.rowPenalty[c.from:c.to]) / s.rho[i]
}

// curvatureImbalance returns the geometric mean of the endpoints' curvatures since the last penalty update,
// divided by their effective penalty.
func (c *constraintState) curvatureImbalance() float64 {
	var logs []float64
	for _, e := range c.endpoints {
		if e.primalChange+e.dualChange > 0 {
			logs = append(logs, min(max(math.Log(e.dualChange/e.primalChange)/2, -math.Log(maxPenaltyFactor)), math.Log(maxPenaltyFactor)))
		}
		e.primalChange, e.dualChange = 0, 0
	}
	if len(logs) == 0 { // its steps are lost in rounding
		if c.dual > max(c.primal, minScaleRatio) {
			return 1 / maxCurvatureSpread
		}
		return math.NaN()
	}
	nearest, sum := min(max(0, slices.Min(logs)), slices.Max(logs)), 0.0
	for _, l := range logs {
		sum += min(max(l, nearest-math.Log(maxCurvatureSpread)), nearest+math.Log(maxCurvatureSpread))
	}
	return math.Exp(sum / float64(len(logs)))
}

// Rescale implements [iterate.PenaltyUpdater].
func (s *admmMethod) Rescale(_ context.Context, factor, state []float64) error {
	for r, residual := range s.residual {
		s.y[r] += s.rowPenalty[r] * residual // f's own multiplier, which goes with x
	}
	for i, c := range s.constraints {
		s.rho[i] *= factor[i]
		if factor[i] != 1 {
			c.search.smooth = false
		}
		for _, e := range c.endpoints {
			e.primalChange, e.dualChange = 0, 0
		}
	}
	s.setPenalty()
	s.computeState(state)
	return nil
}

// detectFalseConvergence reports whether some constraint's residuals may be small only because its ρ is so large
// that the gradients are lost in rounding. It schedules a decrease of ρ for those constraints.
func (s *admmMethod) detectFalseConvergence() (found bool) {
	for _, c := range s.constraints {
		belowResolution := !c.search.smooth && c.search.retryCount < maxConvergenceRetries
		for _, e := range c.endpoints {
			belowResolution = belowResolution && e.gradientNorm < gradientResolution*e.penaltyNorm &&
				e.penaltyNorm*e.size > s.energy/minScaleRatio
		}
		if belowResolution || c.search.retryCount < maxConvergenceRetries && c.isDrifting() {
			c.search.retryCount++
			c.search.decreasePending, found = true, true
		}
	}
	return found
}

// isDrifting reports whether the constraint has a dual residual while the curvature of every endpoint is far below
// ρ. Its values then take short steps toward a solution that may be distant.
func (c *constraintState) isDrifting() (hasDualResidual bool) {
	for _, e := range c.endpoints {
		if e.port.participant.Model || e.curvatureRatio > 1/maxCurvatureSpread {
			return false
		}
		hasDualResidual = hasDualResidual ||
			e.curvatureRatio > 0 && e.residualNorm > max(roundingTolerance*e.penaltyNorm, e.gradientNorm/minErrorReduction)
	}
	return hasDualResidual
}

// detectDivergence reports whether some constraint still has a dual residual at the smallest ρ, or with values
// above maxModelValue, or has values that are not finite.
func (s *admmMethod) detectDivergence() bool {
	for i, c := range s.constraints {
		if !kernel.IsFinite(c.size) ||
			c.dual > minScaleRatio && (s.rho[i] < minPenaltyFactor/penaltyRange || c.allModels && c.size > maxModelValue) {
			return true
		}
	}
	return false
}
