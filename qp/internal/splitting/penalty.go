package splitting

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// Each ρᵢ is a common level times a multiple. An active constraint converges
// fastest under a large penalty and a slack one under a small one, so the
// multiple follows |yᵢ|/slackᵢ, as the interior-point method's barrier weight does.
const (
	firstLevel = 0.1
	// The multiples lie within this factor of 1. Equalities get the largest, and
	// constraints with no bound the smallest.
	// Conjugate gradients need a far narrower range, since it enters their condition number.
	exactSpread, inexactSpread = 1e5, 5
	// No ρ lies further from 1 than this, beyond which K loses too many digits.
	penaltyRange = 1e8
	// A multiplier or a slack counts as zero below this fraction of the recent movement.
	resolution = 1e-3
	// One update changes the level by at most this factor.
	levelJump = 100
)

// balance is the level, with the iterate at its last update.
type balance struct {
	level float64
	w, y  []float64
}

// computePenaltyMultiple returns ρᵢ over the level, given the evidence that the constraint is active.
func (m *Method) computePenaltyMultiple(i int, activeness float64) float64 {
	switch lower, upper := m.p.Lower[i], m.p.Upper[i]; {
	case lower == upper:
		return m.spread
	case !kernel.IsFinite(lower) && !kernel.IsFinite(upper):
		return 1 / m.spread
	case math.IsNaN(activeness):
		return 1
	}
	return min(max(activeness, 1/m.spread), m.spread)
}

// clampPenalty keeps ρ in range. A soft constraint's range ends at its penalty weight 1/c instead.
func (m *Method) clampPenalty(i int, rho float64) float64 {
	rho = max(rho, 1/penaltyRange)
	if c := m.p.Compliance[i]; c > 0 {
		return rho / (1 + rho*c)
	}
	return min(rho, penaltyRange)
}

func (m *Method) initializePenalty() {
	m.balance.level = firstLevel
	for i := range m.rho {
		m.rho[i] = m.clampPenalty(i, firstLevel*m.computePenaltyMultiple(i, 1))
	}
	for _, c := range m.p.Cones {
		for i := range c.Size {
			m.rho[c.First+i] = firstLevel
		}
	}
	copy(m.balance.w, m.w)
	copy(m.balance.y, m.y)
}

// Groups implements [iterate.PenaltyUpdater].
func (m *Method) Groups() int { return len(m.rho) }

// ComputeRatios implements [iterate.PenaltyUpdater]. The level moves halfway toward
// ‖Δy‖/‖Δw‖, taken since the last update.
func (m *Method) ComputeRatios(ratio []float64) {
	b := &m.balance
	movedW, movedY := 0.0, 0.0
	for i, w := range m.w {
		dw, dy := w-b.w[i], m.y[i]-b.y[i]
		movedW, movedY = movedW+dw*dw, movedY+dy*dy
	}
	if movedW+movedY > 0 {
		b.level = min(max(math.Sqrt(b.level*math.Sqrt(movedY/movedW)), b.level/levelJump, 1/penaltyRange),
			b.level*levelJump, penaltyRange)
	}
	count := float64(len(m.w))
	smallW, smallY := resolution*math.Sqrt(movedW/count), resolution*math.Sqrt(movedY/count)
	for i, w := range m.w {
		slack := max(0, min(w-m.p.Lower[i], m.p.Upper[i]-w))
		activeness := (1 + math.Abs(m.y[i])/smallY) / (1 + slack/smallW)
		ratio[i] = m.clampPenalty(i, b.level*m.computePenaltyMultiple(i, activeness)) / m.rho[i]
	}
	m.balanceCones(ratio, smallW, smallY)
	copy(b.w, m.w)
	copy(b.y, m.y)
}

// Rescale implements [iterate.PenaltyUpdater].
func (m *Method) Rescale(_ context.Context, factor, state []float64) error {
	for from, to := range m.p.Linear {
		for i := from; i < to; i++ {
			m.w[i], m.y[i] = m.computeNextIterate(i)
		}
	}
	floats.Mul(m.rho, factor)
	for _, c := range m.p.Cones {
		keepShape(c, c.Of(m.rho))
	}
	m.setPenalty(state)
	return nil
}

// computeNextIterate returns w and y of constraint i after adding the last step's residual.
func (m *Method) computeNextIterate(i int) (w, y float64) {
	return m.project(i, m.w[i]+m.y[i]/m.rho[i]+m.primalResidual[i])
}
