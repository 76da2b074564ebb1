// Package polish guesses which bounds are active, and solves the problem exactly
// with those as equalities and the other constraints left out.
package polish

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
	// The proximal weight on x and on the multipliers. It keeps K nonsingular, and
	// where the active rows are dependent, keeps the multipliers near the guess's.
	proximalWeight = 1e-8
	// Each step of the method of multipliers gains about eight digits.
	maxSteps = 6
	// Steps end at this fraction of the tolerance, or when the residual exceeds slowGain times its previous value.
	exactEnough = 1e-6
	slowGain    = 0.25
)

// Polisher is the workspace.
type Polisher struct {
	// Expired reports whether the solve's time is up.
	Expired func() bool

	p        *form.Problem
	system   kkt.System
	verifier *verify.Verifier

	point    form.Point
	residual *form.Residual
	// active is −1 at a lower bound, +1 at an upper bound or an equality, and otherwise 0.
	active                []int8
	diagonal, rhs, change []float64
}

// New returns the polisher of a scaled problem.
func New(p *form.Problem, system kkt.System, verifier *verify.Verifier) *Polisher {
	s := &Polisher{
		p: p, system: system, verifier: verifier, point: p.NewPoint(), residual: p.NewResidual(),
		active: make([]int8, p.N+p.M),
	}
	form.Allocate(p.N+p.M, &s.diagonal, &s.rhs, &s.change)
	return s
}

// Polish starts from the active set that guess suggests, and corrects it up to
// rounds−1 times while that helps. It reports whether the verifier accepted the result.
func (s *Polisher) Polish(ctx context.Context, guess form.Point, rounds int) (bool, error) {
	s.start(guess)
	for changes := math.MaxInt; rounds > 0; rounds-- {
		if err := s.factor(ctx); err != nil {
			return false, err
		}
		s.finish()
		previous := changes
		changes = s.correctActive()
		if s.verifier.Accepts(ctx, s.point, s.residual) {
			return true, nil
		}
		if changes == 0 || changes >= previous {
			break
		}
	}
	return false, nil
}

// HasSlope reports whether the point that [Polisher.Polish] has accepted has a dual residual beyond rounding error,
// which further steps do not remove. Its active set then leaves a direction of descent, with a slope below the tolerance.
func (s *Polisher) HasSlope(ctx context.Context) bool {
	const minSlope, extraSteps = 3e-14, 2
	for step := 0; ; step++ {
		terms := max(kernel.MaxAbs(s.p.Q), kernel.MaxAbs(s.point.Y), kernel.MaxAbs(s.residual.Px))
		slope := 0.0
		for j, residual := range s.residual.Stationarity {
			// The multiplier of an active bound has the rounding error of its large weight.
			residual = math.Abs(residual)
			if s.active[j] == 0 && residual > minSlope*terms {
				slope = max(slope, residual-minSlope*s.p.SumGradientTerms(j, s.point))
			}
		}
		if slope <= minSlope*terms || s.factor(ctx) != nil {
			return false
		}
		if step == extraSteps {
			return true
		}
		s.setRightHandSide()
		s.step()
	}
}

// Where the objective is curved, the corrections to a nearby problem's active set nearly always converge, though
// not monotonically. They are limited to maxUpdateRounds rounds, and to maxStallRounds in a row without a new
// minimum.
const maxUpdateRounds, maxStallRounds = 20, 5

// UpdateActiveSet is [Polisher.Polish] for a guess that solved a nearby problem. It takes one step
// on each active set, and finishes only the one that needs no correction.
func (s *Polisher) UpdateActiveSet(ctx context.Context, guess form.Point) (bool, error) {
	s.start(guess)
	var stall iterate.StallDetector
	for range maxUpdateRounds {
		if err := s.factor(ctx); err != nil {
			return false, err
		}
		s.setRightHandSide()
		s.step()
		changes := s.correctActive()
		if changes == 0 {
			s.finish()
			changes = s.correctActive()
		}
		if s.verifier.Accepts(ctx, s.point, s.residual) { // which also keeps the best point, for a deadline
			return true, nil
		}
		stall.RecordError(float64(changes), 1)
		if changes == 0 || stall.StallCount > maxStallRounds || stall.StallCount > 0 && s.p.P.Entries() == 0 || s.Expired() {
			break
		}
	}
	return false, nil
}

func (s *Polisher) start(guess form.Point) {
	s.point.Set(guess)
	s.residual.IsCompensated = s.verifier.IsCompensated()
	s.p.Measure(s.residual, s.point)
	if s.guessActive() {
		s.p.Measure(s.residual, s.point)
	}
}

// guessActive takes a bound as active where its multiplier exceeds its slack. It drops the
// other multipliers, and reports whether there were any.
func (s *Polisher) guessActive() (dropped bool) {
	p := s.p
	for i, y := range s.point.Y {
		switch pushed := s.residual.Activity[i] + y; {
		case p.Lower[i] == p.Upper[i] || pushed > p.Upper[i] && y >= 0:
			s.active[i] = +1
		case pushed < p.Lower[i] && y <= 0:
			s.active[i] = -1
		default:
			s.active[i], s.point.Y[i], dropped = 0, 0, dropped || y != 0
		}
	}
	return dropped
}

// correctActive releases the bounds whose multipliers have the wrong sign, adds violated ones, and
// returns how many changed. It leaves a point whose multipliers have the right signs.
func (s *Polisher) correctActive() (changes int) {
	p, released := s.p, false
	for i, y := range s.point.Y {
		w, margin := s.residual.Activity[i], s.verifier.Tolerance*p.Unit[i]/10
		switch {
		case p.Lower[i] == p.Upper[i]:
			continue
		case y*float64(s.active[i]) < 0:
			s.active[i], s.point.Y[i], released = 0, 0, true
		case s.active[i] == 0 && w > p.Upper[i]+margin:
			s.active[i] = +1
		case s.active[i] == 0 && w < p.Lower[i]-margin:
			s.active[i] = -1
		default:
			continue
		}
		changes++
	}
	if released {
		p.Measure(s.residual, s.point)
	}
	return changes
}

// factor prepares K for the active set.
func (s *Polisher) factor(ctx context.Context) error {
	p := s.p
	for i, active := range s.active {
		softness := proximalWeight + p.Compliance[i]
		switch {
		case i < p.N && active != 0:
			s.diagonal[i] = proximalWeight + 1/softness
		case i < p.N:
			s.diagonal[i] = proximalWeight
		case active != 0:
			s.diagonal[i] = softness
		default:
			s.diagonal[i] = kkt.Off
		}
	}
	return s.system.Factor(ctx, s.diagonal)
}

// finish runs the proximal method of multipliers on the active set.
func (s *Polisher) finish() {
	previous := math.Inf(1)
	for step := 0; ; step++ {
		maxResidual := s.setRightHandSide()
		if step == maxSteps ||
			!(maxResidual > exactEnough*s.verifier.Tolerance && (step < 2 || maxResidual < slowGain*previous)) {
			return
		}
		previous = maxResidual
		s.step()
	}
}

// violation returns the signed distance of an active constraint from its bound.
func (s *Polisher) violation(i int) float64 {
	return s.residual.Activity[i] - s.p.Bound(i, float64(s.active[i]))
}

// setRightHandSide sets s.rhs, and returns the largest relative residual of the active set's equations.
func (s *Polisher) setRightHandSide() (maxResidual float64) {
	p := s.p
	for i, active := range s.active {
		s.rhs[i] = 0
		if active != 0 {
			s.rhs[i] = -s.violation(i)
			maxResidual = max(maxResidual, math.Abs(s.rhs[i])/(p.Unit[i]+math.Abs(s.residual.Activity[i])))
		}
		if i < p.N {
			s.rhs[i] = s.rhs[i]/(proximalWeight+p.Compliance[i]) - s.residual.Stationarity[i]
		}
	}
	return max(maxResidual, s.residual.Dual)
}

// step takes a step of the method for the right-hand side, and measures the new point.
func (s *Polisher) step() {
	p := s.p
	s.system.Solve(s.change, s.rhs)
	kernel.Axpy(1, s.change[:p.N], s.point.X)
	for i, active := range s.active {
		switch {
		case active == 0:
		case i < p.N:
			s.point.Y[i] += (s.change[i] + s.violation(i)) / (proximalWeight + p.Compliance[i])
		default:
			s.point.Y[i] += s.change[i]
		}
	}
	p.Measure(s.residual, s.point)
}
