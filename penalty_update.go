package admm

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A cold solve first updates ρ after coldUpdateInterval steps. A warm solve keeps ρ and its factorizations for
	// minWarmInterval steps, or twice the previous solve's iteration count if that is more.
	coldUpdateInterval, minWarmInterval = 2, 50
	// One update changes ρ by at most the factor maxPenaltyRatio, and ρ stays within the factor penaltyRange of 1.
	maxPenaltyRatio, penaltyRange = 100, 1e30
	// After this many updates ρ has the right order of magnitude.
	warmupUpdates = 3
	// After those updates, a ratio within this factor of 1 is partly oscillation, so only its square root is
	// applied.
	minUndampedRatio = 20
	// The method of multipliers raises ρ until each step reduces the residual to this fraction.
	targetRate = 0.05
	// The constraint is inactive if ‖y‖ is below this fraction of ρ times the norm of its largest term.
	inactiveTolerance = 1e-10
	// The first ρ is a power of this, so that it is 1 for ordinary matrices.
	penaltyGrid = 1e4
	// If the previous solve gave no estimate of ρ, a warm solve may update ρ after this many steps.
	earlyUpdateInterval = 10
	// With convex blocks and a constant ρ the residual never grows. Growth by the factor maxResidualGrowth
	// indicates a nonconvex block, and multiplies ρ by nonconvexPenaltyFactor.
	maxResidualGrowth, nonconvexPenaltyFactor = 1.1, 4
)

// penaltyState holds the iterate at the last penalty update, from which the next ρ is estimated.
type penaltyState struct {
	bz, y       []float64
	residual    float64
	updateCount int
	steps       int // iteration count at the last update
	// The minimum residual at an update under the current ρ, and the lower bound on ρ in this solve.
	minResidual, minPenalty float64
	// next, unless zero, is the ρ for the next solve, because the last solve gave no estimate of ρ.
	next float64
}

func newPenaltyState(n int) penaltyState {
	return penaltyState{bz: make([]float64, n), y: make([]float64, n)}
}

// computeInitialPenalty returns about the ρ at which ρAᵀA has unit size.
func computeInitialPenalty(columnSize float64) float64 {
	rho := math.Pow(penaltyGrid, math.Round(-2*math.Log(columnSize)/math.Log(penaltyGrid)))
	return min(max(rho, 1/penaltyRange), penaltyRange)
}

func (b *penaltyState) saveIterate(bz, y []float64) {
	copy(b.bz, bz)
	copy(b.y, y)
}

func (b *penaltyState) isStable() bool { return b.updateCount >= warmupUpdates }

func (m *admmMethod) penaltyRule() iterate.PenaltyRule {
	b := &m.penaltyState
	b.residual, b.steps, b.minResidual, b.minPenalty = 0, 0, math.Inf(1), 1/penaltyRange
	if m.options.FixedPenalty {
		b.updateCount = warmupUpdates
		return iterate.PenaltyRule{}
	}
	rule := iterate.PenaltyRule{Updater: m, UpdateInterval: coldUpdateInterval, Power: 1}
	if m.previousIterations > 0 {
		rule.First = max(minWarmInterval, 2*m.previousIterations)
		if b.next != 0 {
			rule.First = max(earlyUpdateInterval, 2*m.previousIterations)
		}
		b.updateCount = warmupUpdates
	}
	return rule
}

// selectNextPenalty sets the next solve's ρ to initialPenalty if this solve was infeasible, diverged, or converged
// with an inactive constraint. An inactive constraint drives ρ toward zero, which is no estimate for later
// multipliers.
func (m *admmMethod) selectNextPenalty(status Status, initialPenalty float64) {
	m.penaltyState.next = 0
	inactive := status == Converged && m.norms.y <= inactiveTolerance*initialPenalty*m.norms.size
	if status == Infeasible || status == Diverged || inactive {
		m.penaltyState.next = initialPenalty
	}
}

// Groups implements [iterate.PenaltyUpdater].
func (m *admmMethod) Groups() int { return 1 }

// ComputeRatios implements [iterate.PenaltyUpdater]. ADMM never increases ‖y − y*‖²/ρ + ρ‖B(z − z*)‖²,
// whose terms balance at ρ = ‖y − y*‖/‖B(z − z*)‖. The changes in y and Bz since the last update
// approximate those distances.
func (m *admmMethod) ComputeRatios(ratio []float64) {
	b, residual, steps := &m.penaltyState, norm(m.fixedPointResidual), m.driver.Iterations()
	if m.hasSingleBlock() {
		ratio[0] = 1
		rate := math.Pow(residual/b.residual, 1/float64(steps-b.steps))
		if b.residual == 0 || rate > targetRate {
			ratio[0] = min(rate, 1) / targetRate
		}
	} else {
		ratio[0] = distance(m.y, b.y) / distance(m.g.ax, b.bz) / m.k.rho
		if b.isStable() && math.Abs(math.Log(ratio[0])) < math.Log(minUndampedRatio) {
			ratio[0] = math.Sqrt(ratio[0])
		}
		if m.detectResidualGrowth(residual) {
			b.minPenalty = min(nonconvexPenaltyFactor*m.k.rho, penaltyRange)
		}
	}
	ratio[0] = min(max(ratio[0], 1.0/maxPenaltyRatio, b.minPenalty/m.k.rho), maxPenaltyRatio, penaltyRange/m.k.rho)
	b.saveIterate(m.g.ax, m.y)
	b.residual, b.steps = residual, steps
	b.updateCount++
}

// detectResidualGrowth reports whether the residual has grown in a way that convex blocks rule out.
// That holds in the norm of K, and for steps that are exact.
func (m *admmMethod) detectResidualGrowth(residual float64) bool {
	b := &m.penaltyState
	b.minResidual = min(b.minResidual, residual)
	return m.k.uniform && !m.inexact && residual > maxResidualGrowth*b.minResidual &&
		residual > math.Sqrt(roundingTolerance)*max(m.norms.size, m.norms.y/m.k.rho)
}

// Rescale implements [iterate.PenaltyUpdater].
func (m *admmMethod) Rescale(ctx context.Context, factor, state []float64) error {
	if err := m.setPenalty(ctx, m.k.rho*factor[0]); err != nil {
		return err
	}
	m.penaltyState.minResidual = math.Inf(1)
	m.computeState(state)
	if !m.hasSingleBlock() {
		kernel.Axpy(1, m.fixedPointResidual, state) // reuses the x-step, so that the change costs no iteration
	}
	return nil
}
