package newton

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/inner"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// The model gets this fraction of each column's curvature added, and more after a
	// short step, since the loss may be flat where it stands.
	minDamping, maxDamping = 1e-12, 1
	// Sums of this relative size are rounding.
	rounding = 1e-14
	// The multipliers move once a step gains less than this fraction of what their move would.
	updateRatio = 0.1
	// Damping hides some of that gain: about this multiple of it, for each unit of damping.
	dampedGain = 1e5
	// A set up to this size may have a dense Hessian.
	largestDense = 4000
	// A Hessian from this many rows for each variable still gains a digit in a step.
	sampledRows     = 100
	allowedSetbacks = 2
	// A Hessian is kept while each step leaves less than this fraction of the last one's gain.
	keptHessian = 0.03
	// The solve stops after maxStallIterations steps in which neither the gap nor the objective
	// reached a new minimum. The objective must decrease by minDecreaseRatio times the tolerance.
	maxStallIterations, minDecreaseRatio = 60, 0.01
	// Of the steps that still gain more than rounding, only one in this many counts.
	slowProgressInterval = 10
)

// stepper is the state of the Newton steps on the working set.
type stepper struct {
	hessian         []float64 // of order known, with the stride capacity
	known, capacity int
	product         inner.Product
	setbacks        int  // steps on a fresh sample that gained little
	stride          int  // of the rows in the last Hessian
	current         bool // it may serve again
	precise         bool // a sample or sweeps have failed, so only the whole dense Hessian will do

	dense   inner.Dense
	sparse  inner.Sparse
	lowRank inner.LowRank

	next, descent, ridge, direction []float64
	mapValue                        mapValue // of the direction
	ray                             loss.Ray
	damping, gain                   float64

	gap, minObjective float64
	stall             iterate.StallDetector
	due               bool // the multipliers should move
}

func (t *stepper) forgetHessian() {
	t.known, t.current = 0, false
	z := &t.product.Z
	z.Cols, z.Index, z.Value = 0, z.Index[:0], z.Value[:0]
}

// solveSet minimizes over the working set, until the gap there is within the tolerance.
func (s *Solver) solveSet(ctx context.Context, lambda float64) iterate.Status {
	t := &s.stepper
	s.set.penalty.Lambda, s.Penalty.Lambda = lambda, lambda
	t.damping, t.gain, t.stall = minDamping, math.Inf(1), iterate.StallDetector{}
	t.setbacks, t.minObjective = 0, math.Inf(1)
	s.apply(s.at, s.set.variables, s.set.theta)
	s.refresh()
	status := iterate.Optimal
	t.gap = s.setGap(ctx)
	if !(t.gap <= s.tolerance/2) {
		// A step fails only by the context, which the status reports.
		status, _ = s.driver.RunLoop(ctx, s)
	}
	for a, v := range s.set.variables {
		s.theta[v] = s.set.theta[a]
	}
	return status
}

// Step implements [iterate.Loop].
func (s *Solver) Step(ctx context.Context) error {
	t, w := &s.stepper, &s.set
	if err := s.minimizeModel(ctx); err != nil {
		return err
	}
	t.direction = floats.SubTo(slices.Grow(t.direction[:0], len(t.next))[:len(t.next)], t.next, w.theta)
	s.apply(t.mapValue, w.variables, t.direction)
	gain := kernel.Dot(w.correlation, t.direction) + w.penalty.Value(w.theta) - w.penalty.Value(t.next)
	length := s.searchLine(gain)
	s.correlate(w.correlation, w.variables, s.dualPoint())

	s.adaptDamping(length)
	if t.stride > 1 && !t.current && (length < 1 || gain > t.gain/2) {
		t.setbacks++
		t.precise = t.setbacks > allowedSetbacks
	}
	t.current = length == 1 && gain < keptHessian*t.gain && kernel.IsFinite(t.gain) && s.smoother == nil && s.A.Rows == 0
	t.gain = gain
	s.checkMultipliers(gain)
	return nil
}

// adaptDamping raises the damping after a short step, and otherwise lowers it.
func (s *Solver) adaptDamping(length float64) {
	switch t := &s.stepper; {
	case length < 1 && s.smoother == nil:
		t.damping = min(max(t.damping, 1e-6)*4/length, maxDamping)
	case length < 0.5:
		// Here a step of the best length is seldom whole, and damping would hide the kinks that it seeks.
		t.damping = min(max(max(t.damping, 1e-10)*0.03/length, minDamping), maxDamping)
	default:
		t.damping = max(t.damping/10, minDamping)
	}
}

// minimizeModel stores in next the minimizer of the quadratic model plus the penalty.
func (s *Solver) minimizeModel(ctx context.Context) error {
	t, w := &s.stepper, &s.set
	t.next, t.descent, t.ridge = append(t.next[:0], w.theta...), append(t.descent[:0], w.correlation...), t.ridge[:0]
	curvature, entries := s.curvature, 0
	if s.smoother != nil {
		curvature = s.smoother.Curvature()
	}
	for _, v := range w.variables {
		column := s.Variables[v].Column
		t.ridge = append(t.ridge, t.damping*curvature*cmp.Or(s.Design.Size[column], 1))
		entries += len(s.Design.Columns[column].Values)
	}
	if !s.quadratic() && (!t.current || max(t.known, t.product.Z.Cols) != len(w.variables)) {
		t.forgetHessian()
	}
	// Each step should finish a quadratic loss, and otherwise keep up with Newton's own convergence.
	accuracy := min(max(s.tolerance/t.gap/30, 1e-9), 1e-2)
	if !s.quadratic() {
		accuracy = max(accuracy, min(t.gap, 1)/100)
	}
	if s.useLowRank(entries) {
		if solved, err := t.lowRank.Minimize(ctx, s.short(w.variables), t.ridge, &w.penalty, t.next, t.descent); solved || err != nil {
			return err
		}
	}
	if s.useDense(entries) {
		h, err := s.denseHessian(ctx)
		if err != nil {
			return err
		}
		return t.dense.Minimize(ctx, h, t.ridge, &w.penalty, t.next, t.descent, min(accuracy, 1e-3))
	}
	s.extendProduct(&t.product, w.variables)
	reached, err := t.sparse.Minimize(ctx, &t.product, t.ridge, &w.penalty, t.next, t.descent, accuracy)
	t.precise = t.precise || !reached
	return err
}

// useLowRank reports whether a system over the rows is possible, smaller than one
// over the variables, and cheaper than the hundreds of sweeps that ridge regression takes.
func (s *Solver) useLowRank(entries int) bool {
	k, m := float64(len(s.set.variables)), float64(s.Design.N+s.A.Rows)
	return 2*m < k && m <= largestDense && m*k*(1+m/100) < 500*float64(entries) && s.slope.Coupling == nil &&
		s.set.penalty.Smooth()
}

// useDense compares the nanoseconds of a dense Hessian with those of some dozens of sparse sweeps.
func (s *Solver) useDense(entries int) bool {
	k, n := float64(len(s.set.variables)), float64(s.Design.N)
	illConditioned := s.stepper.precise || s.isNonsmooth() || s.A.Rows > 0
	return k <= largestDense && (illConditioned || n*k*(0.5+k/100)+k*k*k/100 < 80*float64(entries))
}

func (s *Solver) denseHessian(ctx context.Context) (dense.Matrix, error) {
	t, k := &s.stepper, len(s.set.variables)
	if t.known == k {
		return dense.Matrix{Rows: k, Cols: k, RowStep: t.capacity, ColStep: 1, Data: t.hessian}, nil
	}
	if k > t.capacity {
		old, stride := t.hessian, t.capacity
		t.capacity = kernel.RoundUp(min(k+k/2, max(k, len(s.Variables))))
		t.hessian = make([]float64, t.capacity*t.capacity)
		for a := range t.known {
			copy(t.hessian[a*t.capacity:], old[a*stride:][:t.known])
		}
	}
	for a := t.known; a < k; a++ {
		clear(t.hessian[a*t.capacity:][:k])
	}
	t.stride = 1
	if s.smoother == nil && !t.precise {
		t.stride = max(1, s.Design.N/(sampledRows*k))
	}
	h, known := dense.Matrix{Rows: k, Cols: k, RowStep: t.capacity, ColStep: 1, Data: t.hessian}, t.known
	t.known = 0
	if err := s.addHessian(ctx, h, s.set.variables, known, t.stride); err != nil {
		return h, err
	}
	t.known = k
	return h, nil
}

// checkMultipliers records whether the smoothed problem is solved well enough for a multiplier update.
func (s *Solver) checkMultipliers(gain float64) {
	pending := s.constraints.pending()
	if s.isNonsmooth() {
		pending += s.smoother.Pending(s.slope)
	}
	s.stepper.due = pending > 0 && gain*(1+s.stepper.damping*dampedGain) <= updateRatio*pending
}

// CheckTermination implements [iterate.Loop].
func (s *Solver) CheckTermination(ctx context.Context, p *iterate.Progress) iterate.Status {
	t := &s.stepper
	t.gap = s.setGap(ctx)
	p.Method, p.Objective, p.Gap, p.Penalty = "newton", s.certifier.objective, t.gap, s.Penalty.Lambda
	switch {
	case t.stall.RecordError(t.gap, 0.9):
	case p.Objective < t.minObjective-minDecreaseRatio*s.tolerance*math.Abs(p.Objective):
		t.minObjective, t.stall.StallCount = p.Objective, 0
	case t.gain > rounding*math.Abs(p.Objective) && s.driver.Iterations()%slowProgressInterval > 0:
		t.stall.StallCount--
	}
	switch {
	case s.separable():
		return iterate.Unbounded
	case t.gap <= s.tolerance/2:
		return iterate.Optimal
	case t.stall.StallCount > maxStallIterations:
		return iterate.NumericalError
	}
	if t.due {
		s.constraints.update()
		if s.isNonsmooth() {
			s.smoother.Update(s.slope, s.at.rows)
		}
		s.refresh()
	}
	return iterate.Running
}

// separable reports whether, with nothing to stop them, the coefficients or their last step tell the classes apart.
func (s *Solver) separable() bool {
	if s.Penalty.Lambda > 0 || s.A.Rows > 0 {
		return false
	}
	p := &s.set.penalty
	open := func(direction []float64) bool {
		for a, d := range direction {
			if d > 0 && kernel.IsFinite(p.Upper[a]) || d < 0 && kernel.IsFinite(p.Lower[a]) {
				return false
			}
		}
		return true
	}
	return open(s.set.theta) && s.Loss.Separates(s.at.rows) ||
		open(s.stepper.direction) && s.Loss.Separates(s.stepper.mapValue.rows)
}
