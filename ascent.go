package admm

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
)

const (
	// A step whose α·curvature exceeds this has overshot, and is repeated with a smaller α.
	overshootThreshold = 2
	// The curvature estimate decays by the fraction curvatureDecay in each step, so that α can increase after a
	// region of high curvature. α grows by at most the factor maxStepGrowth.
	curvatureDecay, maxStepGrowth = 0.1, 10
)

// ascent is dual ascent with Nesterov's momentum. The step α is one over the
// largest curvature ‖Δgradient‖²/(−ΔgradientᵀΔy) seen lately, which needs no function values.
type ascent struct {
	dualFunction
	// The last point at which the gradient was evaluated, that gradient, and the last two iterates before
	// extrapolation.
	lastY, lastGradient, stepped, lastStepped []float64
	curvature                                 float64
	momentumSteps                             int // steps since momentum restarted
	// probing lasts until a first step has stopped short of the maximum.
	hasLastGradient, probing, stepRejected bool
}

func newAscent(d dualFunction) *ascent {
	n := len(d.y)
	return &ascent{
		dualFunction: d, lastY: make([]float64, n), lastGradient: make([]float64, n),
		stepped: make([]float64, n), lastStepped: make([]float64, n),
	}
}

func (m *ascent) run(ctx context.Context) (Status, error) {
	m.start()
	copy(m.stepped, m.y)
	m.curvature, m.momentumSteps, m.hasLastGradient, m.probing = 0, 0, false, true
	return m.driver.RunLoop(ctx, m)
}

// Step implements [iterate.Loop].
func (m *ascent) Step(ctx context.Context) error {
	if m.hasLastGradient {
		m.extrapolate()
	}
	if err := m.evaluateGradient(ctx); err != nil {
		return err
	}
	alpha := m.penalty
	m.stepRejected = false
	if m.hasLastGradient && !m.options.FixedPenalty {
		alpha = m.stepSize()
	}
	if m.stepRejected {
		copy(m.y, m.lastY)
		copy(m.gradient, m.lastGradient)
		m.momentumSteps = 0
	}
	copy(m.lastY, m.y)
	copy(m.lastGradient, m.gradient)
	m.hasLastGradient, m.stepped, m.lastStepped = true, m.lastStepped, m.stepped
	return m.ascend(ctx, m.stepped, alpha)
}

// stepSize returns the next α, and sets stepRejected after an overshoot.
func (m *ascent) stepSize() float64 {
	if m.probing {
		// Far beyond the maximum the gradient may be flat, and show no curvature.
		m.stepRejected = m.directionalDerivative() < 0
		if m.stepRejected {
			return m.penalty / maxStepGrowth
		}
		m.probing = false
	}
	squares, slope := 0.0, 0.0
	for i, g := range m.gradient {
		change := g - m.lastGradient[i]
		squares, slope = squares+change*change, slope-change*(m.y[i]-m.lastY[i])
	}
	observedCurvature := 0.0
	if slope > 0 && math.Sqrt(squares) > roundingTolerance*norm(m.f.ax) {
		observedCurvature = squares / slope
	}
	m.stepRejected = m.penalty*observedCurvature > overshootThreshold
	m.curvature = max(observedCurvature, (1-curvatureDecay)*m.curvature)
	return min(1/m.curvature, maxStepGrowth*m.penalty)
}

// directionalDerivative returns the dual function's derivative along the last step, at its end.
func (m *ascent) directionalDerivative() float64 {
	sum := 0.0
	for i, g := range m.gradient {
		if m.implicit != nil {
			g += m.g.ax[i]
		}
		sum += g * (m.y[i] - m.lastY[i])
	}
	return sum
}

// extrapolate moves y past the last plain step. Momentum restarts when it points against the residual.
func (m *ascent) extrapolate() {
	alignment := 0.0
	for i, r := range m.residual {
		alignment += r * (m.stepped[i] - m.lastStepped[i])
	}
	if alignment < 0 || m.options.Unaccelerated {
		m.momentumSteps = 0
	}
	momentum := float64(m.momentumSteps) / float64(m.momentumSteps+3)
	m.momentumSteps++
	for i, y := range m.stepped {
		m.y[i] = y + momentum*(y-m.lastStepped[i])
	}
}

// CheckTermination implements [iterate.Loop].
func (m *ascent) CheckTermination(_ context.Context, p *Progress) Status {
	if m.stepRejected {
		m.checkConvergence(p) // reports the last accepted iterate
		return iterate.Running
	}
	copy(m.solution.xz[copy(m.solution.xz, m.f.x):], m.g.x)
	copy(m.solution.y, m.y)
	n := m.updatePrimalResidual(m.residual, max(norm(m.f.ax), norm(m.g.ax)))
	m.dual = 0
	if m.implicit != nil {
		// z belongs to the new multiplier, and x to the old.
		copy(m.solution.y, m.stepped)
		m.dual = relativeResidual(distance(m.stepped, m.y), norm(m.stepped), roundingTolerance*m.penalty*n.size)
	}
	if status := m.checkConvergence(p); status != iterate.Running {
		return status
	}
	return m.detectDivergence(m.y, m.residual, n)
}
