package admm

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// The first step changes y by this fraction of Options.Penalty·‖residual‖. The iteration count grows
	// logarithmically if that step is too short, and quadratically if it is too long.
	initialStepFraction = 1e-6
	// An epoch ends when it is this fraction of all iterations so far.
	epochFraction = 0.5
)

// subgradient is dual subgradient ascent. Its step is the distance travelled over
// the root of the summed squared residuals (Ivgi, Hinder and Carmon), which
// diminishes by itself and needs no scale. The solution is the mean of the iterates
// since the last epoch began.
//
// Each x minimizes the Lagrangian at its own y, so the mean's objective exceeds the
// optimum by at most the mean of −yᵀ·residual. That bound is the dual error.
type subgradient struct {
	dualFunction
	origin               []float64
	maxDistance, squares float64
	count, steps         int
	meanResidual         []float64
	excess               float64
}

func newSubgradient(d dualFunction) *subgradient {
	return &subgradient{dualFunction: d, origin: make([]float64, len(d.y)), meanResidual: make([]float64, len(d.y))}
}

func (m *subgradient) run(ctx context.Context) (Status, error) {
	m.start()
	copy(m.origin, m.y)
	m.maxDistance, m.squares, m.count, m.steps = 0, 0, 0, 0
	return m.driver.RunLoop(ctx, m)
}

// Step implements [iterate.Loop].
func (m *subgradient) Step(ctx context.Context) error {
	if err := m.evaluateGradient(ctx); err != nil {
		return err
	}
	copy(m.residual, m.gradient)
	if m.implicit != nil {
		kernel.Axpy(1, m.g.ax, m.residual) // the last z is the one that belongs to this y
	}
	m.steps++
	m.updateMeans()
	return m.ascend(ctx, m.y, m.stepSize())
}

func (m *subgradient) stepSize() float64 {
	length := norm(m.residual)
	if m.options.FixedPenalty {
		return m.firstStep / math.Sqrt(float64(m.steps))
	}
	m.squares += length * length
	if m.squares == 0 {
		return m.firstStep
	}
	m.maxDistance = max(cmp.Or(m.maxDistance, initialStepFraction*m.firstStep*length), distance(m.y, m.origin))
	return m.maxDistance / math.Sqrt(m.squares)
}

// updateMeans adds the iterate to the means, which start afresh with each epoch.
func (m *subgradient) updateMeans() {
	if float64(m.count) >= epochFraction*float64(m.steps) {
		m.count = 0
	}
	m.count++
	weight := 1 / float64(m.count)
	blend := func(mean, latest []float64) {
		for i, v := range latest {
			mean[i] += weight * (v - mean[i])
		}
	}
	blend(m.solution.xz, m.f.x)
	blend(m.solution.xz[len(m.f.x):], m.g.x)
	blend(m.solution.y, m.y)
	blend(m.meanResidual, m.residual)
	m.excess += weight * (-kernel.Dot(m.y, m.residual) - m.excess)
}

// CheckTermination implements [iterate.Loop].
func (m *subgradient) CheckTermination(_ context.Context, p *Progress) Status {
	// The means set the scale: a single iterate can swing far beyond them.
	x, z := m.solution.xz[:len(m.f.x)], m.solution.xz[len(m.f.x):]
	n := m.updatePrimalResidual(m.meanResidual, max(m.f.termSize(x), m.g.termSize(z)))
	m.dual = relativeResidual(m.excess, norm(m.solution.y)*n.size, 0)
	if m.implicit != nil && m.steps <= 2 {
		m.dual = 1 // the mean still holds the start's z, which belongs to no multiplier
	}
	if status := m.checkConvergence(p); status != iterate.Running {
		return status
	}
	return m.detectDivergence(m.y, m.meanResidual, n)
}
