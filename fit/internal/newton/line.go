package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

const (
	// A step must gain this fraction of what the model predicts.
	sufficientGain = 1e-3
	maxHalvings    = 40
	// The search for the best length ends where the slope is this fraction of the step's predicted gain.
	flatSlope = 1e-3
	// The whole step, which keeps the model's zeros, is taken up to this fraction.
	nearlyWhole = 0.1
)

// bestLength returns the length, up to 1, that minimizes a piecewise quadratic loss along
// the direction. It ends on a row that gains curvature there, which step halving would skip.
func (s *Solver) bestLength(gain float64) float64 {
	t, w := &s.stepper, &s.set
	if s.smoother == nil || s.smoother.Quadratic() || !(gain > rounding*math.Abs(s.null)) {
		return 1
	}
	s.smoother.ResetRay(&t.ray, s.at.rows, t.mapValue.rows)
	from, to := 0.0, 1.0
	for halvings, length := 0, 1.0; halvings < maxHalvings; halvings, length = halvings+1, (from+to)/2 {
		slope := t.ray.Slope(length) + w.penalty.Slope(w.theta, t.direction, length) +
			s.constraints.slope(s.at.constraints, t.mapValue.constraints, length)
		switch {
		case math.Abs(slope) <= flatSlope*gain, length == 1 && slope <= gain*nearlyWhole:
			return length
		case slope < 0:
			from = length
		default:
			to = length
		}
		t.ray.Narrow(from, to)
	}
	return to
}

// searchLine moves θ toward next, halving the step until it gains enough, and returns its length.
func (s *Solver) searchLine(gain float64) float64 {
	t, w := &s.stepper, &s.set
	before := s.smoothed + w.penalty.Value(w.theta)
	noise := rounding * (math.Abs(before) + math.Abs(s.null))
	taken := 0.0
	for halvings, length := 0, s.bestLength(gain); ; halvings, length = halvings+1, length/2 {
		if halvings == maxHalvings {
			length = 0
		}
		if length < 1 {
			floats.AddScaledTo(t.next, w.theta, length, t.direction)
		}
		if halvings > 0 && !kernel.IsFinite(s.smoothed) {
			s.apply(s.at, w.variables, t.next) // what overflowed cannot be taken back
		} else {
			kernel.Axpy(length-taken, t.mapValue.rows, s.at.rows)
			kernel.Axpy(length-taken, t.mapValue.constraints, s.at.constraints)
		}
		taken = length
		s.smoothed = s.Loss.Smoothed(s.slope, s.at.rows) + s.constraints.smoothed(s.at.constraints)
		if length == 0 || s.smoothed+w.penalty.Value(t.next) <= before-sufficientGain*length*gain+noise {
			copy(w.theta, t.next)
			if halvings > 8 {
				s.apply(s.at, w.variables, w.theta) // going far out and back has cost digits
				s.smoothed = s.Loss.Smoothed(s.slope, s.at.rows) + s.constraints.smoothed(s.at.constraints)
			}
			return max(length, math.SmallestNonzeroFloat64)
		}
	}
}
