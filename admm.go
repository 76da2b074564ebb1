package admm

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
)

const (
	// Over-relaxation converges up to 2 on hard constraints, and 1.5 on compliant ones.
	relaxation     = 1.5
	andersonMemory = 10
	// Where Aᵀy cancels, the dual residual is relative to this fraction of the magnitude of its terms.
	cancellationFraction = 1e-3
)

// admmMethod is ADMM, and without g the method of multipliers. With
// K = (I/ρ + C)⁻¹, its state is v = y/ρ + Cy − Bz, from which a step computes
//
//	z = argmin g + ½‖Bz + v‖²_K
//	y = K(Bz + v)
//	x = argmin f + ½‖Ax + Bz − c + y/ρ‖²_K
//
// and adds the residual Ax + Bz − c − Cy to v. That is the standard iteration, with the state taken after the
// x-step. The dual residual is AᵀK·residual, the difference between −Aᵀy and the subgradient of f.
type admmMethod struct {
	*termination
	driver *iterate.Driver
	f, g   *blockGroup
	k      *penaltyMatrix
	offset []float64
	copied *copyForm // or nil

	state, y, target, fixedPointResidual []float64
	aty                                  []float64 // buffer for Aᵀy
	maxTermNorm                          float64   // largest norm of a constraint term in this solve
	offsetSize                           float64
	norms                                norms // at the current solution
	penaltyState                         penaltyState
	probe                                probe
}

func newADMMMethod(r *termination, driver *iterate.Driver) (*admmMethod, error) {
	m := &admmMethod{termination: r, driver: driver}
	direct, err := m.attach(r.structure)
	if err == nil && !direct {
		m.copied, err = newCopyForm(r.structure, r.options.Threads)
		if err == nil {
			_, err = m.attach(m.copied.outer)
		}
	}
	if err != nil {
		return nil, err
	}
	n := len(m.offset)
	m.state, m.y, m.target = make([]float64, n), make([]float64, n), make([]float64, n)
	m.aty = make([]float64, len(m.f.x))
	m.penaltyState = newPenaltyState(n)
	m.probe = newProbe(n)
	r.groups = []*blockGroup{m.f, m.g}
	r.penalty = cmp.Or(r.options.Penalty, computeInitialPenalty(m.f.scale))
	r.firstStep = r.penalty
	return m, nil
}

// attach builds the block groups of s, and reports whether their subproblems can be solved without a copyForm.
func (m *admmMethod) attach(s *structure) (direct bool, err error) {
	m.k, err = newPenaltyMatrix(s.c, m.options.Threads)
	if err != nil {
		return false, err
	}
	m.f = newBlockGroup(s.f, s.a, m.options.Threads)
	m.g = newBlockGroup(s.g, s.b, m.options.Threads)
	m.offset = s.offset
	return m.f.attach(m.k) && m.g.attach(m.k), nil
}

// hasSingleBlock reports whether g is absent, which makes this the method of multipliers.
func (m *admmMethod) hasSingleBlock() bool { return len(m.g.blocks) == 0 }

// run iterates from m.solution until a termination criterion holds.
func (m *admmMethod) run(ctx context.Context) (Status, error) {
	if err := m.start(ctx); err != nil {
		return iterate.Failure(ctx, err)
	}
	scheme := iterate.Scheme{Penalty: m.penaltyRule()}
	if !m.options.Unaccelerated {
		scheme.Memory = andersonMemory
		if !m.hasSingleBlock() {
			scheme.Relaxation = relaxation
		}
	}
	initialPenalty := m.penalty
	status, err := m.driver.Run(ctx, m, m.state, scheme)
	m.selectNextPenalty(status, initialPenalty)
	if m.driver.Iterations() > 0 && math.IsNaN(m.dual) && err == nil {
		m.dual = m.dualError(0)
	}
	return status, err
}

// start takes the half step from z and y that leads to the first state.
func (m *admmMethod) start(ctx context.Context) error {
	if rho := cmp.Or(m.penaltyState.next, m.penalty); m.k.rho != rho || m.penalty != rho {
		if err := m.setPenalty(ctx, rho); err != nil {
			return err
		}
	}
	if m.copied != nil {
		m.copied.load(m.solution, m.f.x, m.g.x, m.y)
	} else {
		copy(m.g.x, m.solution.xz[copy(m.f.x, m.solution.xz):])
		copy(m.y, m.solution.y)
	}
	m.g.mul(m.g.ax, m.g.x)
	m.maxTermNorm, m.offsetSize = 0, norm(m.offset)
	m.probe.nextIteration, m.probe.residualNorm = firstProbeIteration, 0
	m.penaltyState.saveIterate(m.g.ax, m.y)
	m.computeState(m.state)
	if m.hasSingleBlock() {
		return nil
	}
	if err := m.minimizeX(ctx, m.target); err != nil {
		return err
	}
	for i, residual := range m.target {
		m.state[i] += residual
	}
	return nil
}

func (m *admmMethod) setPenalty(ctx context.Context, rho float64) error {
	if err := m.k.setPenalty(ctx, rho); err != nil {
		return err
	}
	m.f.setPenalty()
	m.g.setPenalty()
	m.penalty = rho
	return nil
}

// computeState stores v = y/ρ + Cy − Bz in state, for the current z and y.
func (m *admmMethod) computeState(state []float64) {
	m.k.mulCompliance(state, m.y)
	for i, y := range m.y {
		state[i] += y/m.k.rho - m.g.ax[i]
	}
}

// Step implements [iterate.FixedPointMap].
func (m *admmMethod) Step(ctx context.Context, fixedPointResidual, state []float64) error {
	if m.k.rho != m.penalty { // after a probe
		if err := m.setPenalty(ctx, m.penalty); err != nil {
			return err
		}
	}
	if err := m.minimizeZ(ctx, state); err != nil {
		return err
	}
	m.updateMultiplier(state)
	m.fixedPointResidual = fixedPointResidual
	return m.minimizeX(ctx, fixedPointResidual)
}

func (m *admmMethod) minimizeZ(ctx context.Context, state []float64) error {
	target := m.target[:len(state)]
	for i, v := range state {
		target[i] = -v
	}
	return m.g.minimize(ctx, target)
}

func (m *admmMethod) updateMultiplier(state []float64) {
	y, bz := m.y[:len(state)], m.g.ax[:len(state)]
	if m.k.uniform {
		weight := m.k.entry[0]
		for i, v := range state {
			y[i] = weight * (v + bz[i])
		}
		return
	}
	for i, v := range state {
		y[i] = v + bz[i]
	}
	m.k.applyPenalty(y, y)
}

// minimizeX takes the x-step, and stores the residual.
func (m *admmMethod) minimizeX(ctx context.Context, residual []float64) error {
	n, overRho := len(residual), 1/m.k.rho
	target, c, ax, bz, y := m.target[:n], m.offset[:n], m.f.ax[:n], m.g.ax[:n], m.y[:n]
	for i := range target {
		target[i] = c[i] - bz[i] - y[i]*overRho
	}
	if err := m.f.minimize(ctx, target); err != nil {
		return err
	}
	if m.k.uniform {
		compliance := m.k.diagonal[0]
		for i := range residual {
			residual[i] = ax[i] + bz[i] - c[i] - compliance*y[i]
		}
		return nil
	}
	m.k.mulCompliance(residual, y)
	for i, cy := range residual {
		residual[i] = ax[i] + bz[i] - c[i] - cy
	}
	return nil
}

// CheckTermination implements [iterate.FixedPointMap].
func (m *admmMethod) CheckTermination(ctx context.Context, p *Progress) Status {
	if m.driver.Rejected() {
		m.checkConvergence(p) // reports the last accepted iterate
		return iterate.Running
	}
	residual := m.fixedPointResidual
	if m.hasSingleBlock() {
		residual = m.finishStep()
	}
	n := &m.norms
	n.y, n.residualNorm, n.size = norm(m.y), norm(residual), max(norm(m.f.ax), norm(m.g.ax), m.offsetSize)
	m.maxTermNorm = max(m.maxTermNorm, n.size)
	roundoff := m.estimateRoundoff(max(m.maxTermNorm, n.y/m.k.rho))
	m.primal, m.dual = relativeResidual(n.residualNorm, n.size, roundoff), math.NaN()
	m.storeSolution()
	if m.primal <= m.options.Tolerance || m.needsResiduals() {
		m.dual = m.dualError(m.estimateRoundoff(m.maxTermNorm))
	}
	if m.copied != nil && m.primal <= m.options.Tolerance {
		m.primal = max(m.primal, m.copied.primalError(m.solution, roundoff))
	}
	if status := m.checkConvergence(p); status != iterate.Running {
		return status
	}
	return m.confirmInfeasibility(ctx, m.detectDivergence(m.y, residual, *n))
}

// estimateRoundoff returns the residual norm attributable to rounding, given earlier terms of magnitude
// pastMagnitude. It is zero until ρ has stabilized, because a step below rounding level may only mean that ρ is
// badly scaled.
func (m *admmMethod) estimateRoundoff(pastMagnitude float64) float64 {
	if !m.penaltyState.isStable() {
		return 0
	}
	return m.f.estimateRoundoff(m.norms, pastMagnitude)
}

// finishStep takes the multiplier step of the method of multipliers, after which x is exactly stationary. It
// returns the residual at the new multiplier.
func (m *admmMethod) finishStep() []float64 {
	m.k.applyPenalty(m.target, m.fixedPointResidual)
	for i, change := range m.target {
		m.y[i] += change
		m.target[i] = change / m.k.rho
	}
	return m.target
}

func (m *admmMethod) storeSolution() {
	copy(m.solution.xz, m.f.x)
	if m.copied != nil {
		copy(m.solution.y, m.copied.y)
		return
	}
	copy(m.solution.xz[len(m.f.x):], m.g.x)
	copy(m.solution.y, m.y)
}

// dualError returns the relative error in f's subgradient, or 0 if the primal residual is at most roundoff.
func (m *admmMethod) dualError(roundoff float64) float64 {
	if m.hasSingleBlock() || m.norms.residualNorm == 0 {
		return 0
	}
	m.f.mulTransposed(m.aty, m.y)
	size := max(norm(m.aty), cancellationFraction*m.f.scale*m.norms.y)
	if m.k.uniform {
		weight := m.k.entry[0]
		m.f.mulTransposed(m.aty, m.fixedPointResidual)
		return relativeResidual(weight*norm(m.aty), size, weight*m.f.scale*roundoff)
	}
	m.k.applyPenalty(m.target, m.fixedPointResidual)
	m.f.mulTransposed(m.aty, m.target)
	return relativeResidual(norm(m.aty), size, roundoff*m.f.scale*norm(m.target)/m.norms.residualNorm)
}
