package splitting

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/verify"
)

const (
	// Polishing is tried once at most this fraction of the constraints became active or inactive since the last
	// test.
	maxFlipFraction = 0.01
	// It may correct its active set polishRounds−1 times, and take polishWorkFraction of all the work.
	polishRounds, polishWorkFraction = 4, 0.2
	// The rate of convergence is estimated after each such fraction of the budget.
	rateCheckFraction = 0.1
	// A rate estimate waits this many steps after a factorization, whose cost is immediate and whose gain is not.
	recovery = 2 * checkInterval
	// The tests that cost more than the stopping test are at least this many steps apart.
	expensiveCheckInterval = 4 * checkInterval
	// Verifying a certificate with cones costs many projections, so attempts are steps/certificateSpacing steps
	// apart.
	certificateSpacing = 4
	// x diverges if ‖x‖∞ exceeds divergenceFactor times the bound norm while the penalty level is below lowLevel.
	divergenceFactor, lowLevel = 1e5, 1e-4
)

// schedule counts work, in the units of [kkt.System.Work].
type schedule struct {
	factor, step float64 // what each costs
	budget       float64
	totalWork    float64
	steps        int
	factoredAt   int  // the count of steps at the last factorization
	stale        bool // K is not factored for the present ρ

	hasSearchedRay  bool
	nextCertificate int     // the count of steps at which a certificate is next tried
	nextPolish      float64 // the work at which polishing is next allowed
	// The minimum error, now and at the last rate estimate, and the work done at that estimate.
	minError, previousError, previousWork float64
}

// StepWork estimates the cost of one step: a solve that costs solveWork, the projections, and passes over the vectors.
func StepWork(p *form.Problem, solveWork float64) float64 {
	work := 1.3*solveWork + 14*float64(p.N+p.M) + 300
	for _, c := range p.Cones {
		work += c.Work()
	}
	return work
}

func newSchedule(p *form.Problem, system kkt.System, budget float64) schedule {
	factor, solve := system.Work()
	step := StepWork(p, solve)
	return schedule{
		factor: factor, step: step, budget: budget, nextPolish: 2*factor + 15*step, minError: math.Inf(1),
		previousError: math.Inf(1),
	}
}

// CheckTermination implements [iterate.FixedPointMap].
func (m *Method) CheckTermination(ctx context.Context, progress *iterate.Progress) iterate.Status {
	flips := m.measureIterate()
	e := m.residual.Errors
	m.verifier.Describe(progress, e)
	progress.Method, progress.Penalty = "admm", m.balance.level
	if m.verifier.Accepts(ctx, m.point, m.residual) || m.nearlyDone(e) && m.acceptedExactly(ctx, m.point) {
		return iterate.Optimal
	}
	if status := m.tryCertificates(ctx, e); status != iterate.Running {
		return status
	}
	s := &m.schedule
	s.minError = min(s.minError, e.Worst())
	if m.polisher != nil && len(m.p.Cones) == 0 && s.totalWork >= s.nextPolish &&
		float64(flips) <= maxFlipFraction*float64(len(m.w)) {
		// An error here is the context's, which the driver sees next.
		if done, _ := m.polisher.Polish(ctx, m.point, polishRounds); done {
			return iterate.Optimal
		}
		s.stale = true
		cost := 3 * (s.factor + 4*s.step)
		s.totalWork += cost
		s.nextPolish = s.totalWork + max(cost/polishWorkFraction, s.totalWork/4)
	}
	if m.verifier.IsAtPrecisionLimit(ctx, verify.ADMMIdleFraction) {
		return iterate.NumericalError
	}
	if s.exceedsBudget(m.verifier.Tolerance) {
		return iterate.SwitchMethod
	}
	return iterate.Running
}

// measureIterate measures the last step's x and the multipliers that follow from it.
// It returns how many constraints became active or inactive since the last time.
func (m *Method) measureIterate() (flips int) {
	for from, to := range m.p.Linear {
		for i := from; i < to; i++ {
			next, y := m.computeNextIterate(i)
			if (y == 0) != (m.point.Y[i] == 0) {
				flips++
			}
			m.point.Y[i] = y
			if i < m.p.N {
				m.point.X[i] = next
			}
		}
	}
	for _, c := range m.p.Cones { // advancing these would cost a projection
		copy(c.Of(m.point.Y), c.Of(m.y))
	}
	m.p.Measure(m.residual, m.point)
	m.p.BoundCones(m.residual, m.point, m.cones.inside)
	return flips
}

// tryCertificates tests the fixed-point residual, which tends to a certificate if there is no solution.
func (m *Method) tryCertificates(ctx context.Context, e form.Errors) iterate.Status {
	if m.schedule.steps%expensiveCheckInterval != 0 || m.schedule.steps < m.schedule.nextCertificate {
		return iterate.Running
	}
	if e.Primal > m.verifier.Tolerance {
		for i, primalResidual := range m.primalResidual {
			m.rhs[i] = m.rho[i] * primalResidual
		}
		if m.verifier.VerifyInfeasibility(ctx, m.rhs) {
			return iterate.Infeasible
		}
	}
	if e.Dual > m.verifier.Tolerance && m.verifier.VerifyRay(ctx, append(m.rhs[:0], m.primalResidual[:m.p.N]...)) {
		return iterate.Unbounded
	}
	if len(m.p.Cones) > 0 {
		m.schedule.nextCertificate = m.schedule.steps + m.schedule.steps/certificateSpacing
		return m.tryConicCertificates(ctx, e)
	}
	if m.SearchRay != nil && !m.schedule.hasSearchedRay && m.balance.level < lowLevel &&
		kernel.MaxAbs(m.point.X) > divergenceFactor*m.p.BoundNorm() {
		m.schedule.hasSearchedRay = true
		if m.SearchRay(ctx) {
			return iterate.Unbounded
		}
	}
	return iterate.Running
}

// exceedsBudget estimates the convergence rate after each rateCheckFraction of the budget, and reports whether
// reaching tolerance at that rate would cost more than the budget.
func (s *schedule) exceedsBudget(tolerance float64) bool {
	if s.steps <= checkInterval {
		s.previousError, s.previousWork = s.minError, s.totalWork
		return false
	}
	if s.totalWork-s.previousWork < rateCheckFraction*s.budget ||
		s.steps < s.factoredAt+recovery && s.totalWork <= s.budget {
		return false
	}
	rate := math.Log(s.previousError/s.minError) / (s.totalWork - s.previousWork)
	s.previousError, s.previousWork = s.minError, s.totalWork
	return s.totalWork > s.budget || !(math.Log(s.minError/tolerance) < rate*s.budget)
}
