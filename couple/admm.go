package couple

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

const (
	relaxation = 1.5
	// Solver calls cost far more than Anderson acceleration, so it keeps up to this many
	// steps, or as many as fit in historyBudget numbers, and at least shortestMemory.
	maxMemory, minMemory, historyBudget = 80, 10, 1 << 24
)

func andersonMemory(n int) int { return min(max(historyBudget/(2*n+1), minMemory), maxMemory) }

// admmMethod is ADMM between minimizers, for Ax + Bz − c = Cy. With K = (I/ρ + C)⁻¹, a round is
//
//	z = argmin g + ½‖Bz + v‖²_K
//	y = K(Bz + v)
//	x = argmin f + ½‖Ax + Bz − c + y/ρ‖²_K
//	v += Ax + Bz − c − Cy
//
// Of two minimizers, g is the first and f the second. Any other number are all in f.
// The driver sees v and both groups' d, scaled so that the map does not expand distances.
type admmMethod struct {
	driver      *iterate.Driver
	tolerance   float64
	g, f        *blockGroup
	constraints []*constraintState
	rho         []float64 // by constraint
	// By row.
	offset, compliance, inverseRho, rowPenalty, y, residual, shift []float64

	state, metric, current, next []float64 // current and next are unscaled
	energy                       float64   // the largest product of a field's gradient norm and its size
	schedule                     penaltySchedule
	started                      bool
	// onStall, where set, returns a termination status when the residuals have stopped decreasing.
	onStall func(context.Context) admm.Status
}

func newADMMMethod(
	driver *iterate.Driver, members []*participantState, constraints []*couplingConstraint, o Options, project bool,
) (s *admmMethod, err error) {
	s = &admmMethod{driver: driver, tolerance: o.Tolerance}
	for _, t := range constraints {
		s.offset, s.compliance = append(s.offset, t.offset...), append(s.compliance, t.compliance...)
	}
	rows, firstGroupSize := len(s.offset), 0
	if len(members) == 2 {
		firstGroupSize = 1
	}
	if s.g, err = newBlockGroup(members[:firstGroupSize], constraints, rows, o, project); err != nil {
		return nil, err
	}
	if s.f, err = newBlockGroup(members[firstGroupSize:], constraints, rows, o, project); err != nil {
		return nil, err
	}
	for _, v := range []*[]float64{&s.inverseRho, &s.rowPenalty, &s.y, &s.residual, &s.shift} {
		*v = make([]float64, rows)
	}
	for _, v := range []*[]float64{&s.state, &s.metric, &s.current, &s.next} {
		*v = make([]float64, rows+s.g.size+s.f.size)
	}
	_, dg, df := s.splitState(s.next)
	s.g.computeRowValues(dg)
	s.f.computeRowValues(df)
	s.initConstraints(constraints)
	s.setPenalty()
	s.computeState(s.state)
	return s, nil
}

// splitState cuts a vector that is laid out like the state into v and the two d.
func (s *admmMethod) splitState(state []float64) (v, dg, df []float64) {
	rows := len(s.y)
	return state[:rows], state[rows:][:s.g.size], state[rows+s.g.size:]
}

func (s *admmMethod) setPenalty() {
	root, dg, df := s.splitState(s.metric)
	for i, c := range s.constraints {
		for r := c.from; r < c.to; r++ {
			s.inverseRho[r] = 1 / s.rho[i]
			s.rowPenalty[r] = 1 / (s.inverseRho[r] + s.compliance[r])
			root[r] = math.Sqrt(s.rowPenalty[r])
		}
	}
	s.g.setPenalty(s.rowPenalty, s.rho, dg)
	s.f.setPenalty(s.rowPenalty, s.rho, df)
}

// computeState stores the state that follows from the last x and y under the present ρ.
func (s *admmMethod) computeState(state []float64) {
	for r, y := range s.y {
		s.next[r] = y * s.inverseRho[r]
		if len(s.g.members) > 0 {
			s.next[r] += s.f.ax[r] - s.offset[r]
		} else {
			s.next[r] += s.compliance[r] * y
		}
	}
	for i, weight := range s.metric {
		state[i] = weight * s.next[i]
	}
}

// run iterates until termination. A later call resumes with the state, ρ and acceleration history of the last.
func (s *admmMethod) run(ctx context.Context) (admm.Status, error) {
	scheme := iterate.Scheme{
		Relaxation: relaxation,
		Memory:     andersonMemory(len(s.state)),
		Penalty:    iterate.PenaltyRule{Updater: s, Power: 1, Trusted: true},
	}
	s.schedule.begin(!s.started)
	for _, c := range s.constraints {
		c.resetCurvature()
	}
	if !s.started {
		s.started = true
		return s.driver.Run(ctx, s, s.state, scheme)
	}
	s.driver.Carry()
	return s.driver.Resume(ctx, s, s.state, scheme)
}

// Step implements [iterate.FixedPointMap].
func (s *admmMethod) Step(ctx context.Context, residual, state []float64) error {
	for i, weight := range s.metric {
		s.current[i] = state[i] / weight
	}
	v, dg, df := s.splitState(s.current)
	nextV, nextG, nextF := s.splitState(s.next)
	if err := s.g.minimize(ctx, s.rowPenalty, v, dg, nextG); err != nil {
		return err
	}
	for r, bz := range s.g.ax {
		s.y[r] = s.rowPenalty[r] * (bz + v[r])
		s.shift[r] = bz - s.offset[r] + s.y[r]*s.inverseRho[r]
	}
	if err := s.f.minimize(ctx, s.rowPenalty, s.shift, df, nextF); err != nil {
		return err
	}
	for r, y := range s.y {
		s.residual[r] = s.f.ax[r] + s.g.ax[r] - s.offset[r] - s.compliance[r]*y
		nextV[r] = v[r] + s.residual[r]
	}
	for i, weight := range s.metric {
		residual[i] = weight * (s.next[i] - s.current[i])
	}
	copy(residual, s.residual) // without the cancellation in next − now
	for r := range s.residual {
		residual[r] *= s.metric[r]
	}
	return nil
}

// objective returns the members' objectives plus ½yᵀCy.
func (s *admmMethod) objective() float64 {
	sum, maximize := 0.0, true
	for r, y := range s.y {
		sum += s.compliance[r] * y * y / 2
	}
	for _, m := range slices.Concat(s.g.members, s.f.members) {
		if m.last.Objective == nil {
			return math.NaN()
		}
		sum, maximize = sum+*m.last.Objective, maximize && m.Maximize
	}
	if maximize {
		return 0 - sum
	}
	return sum
}
