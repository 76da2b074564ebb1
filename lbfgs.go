package admm

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

const (
	// The memory starts at initialPairs. It doubles when a minimization takes iterationsPerPair iterations for
	// each stored pair, as on an ill-conditioned function, up to maxPairs pairs or maxBufferEntries in each ring
	// buffer.
	initialPairs, iterationsPerPair = 12, 10
	maxPairs, maxBufferEntries      = 384, 1 << 23
	// A line search ends where the magnitude of the directional derivative has fallen to this fraction (strong
	// Wolfe).
	wolfeCurvature = 0.5
	// A line search that halves or doubles its step this many times has exceeded the range of float64.
	maxTrials = 200
	// A step that takes more iterations than this is not converging.
	maxDescents = 20000
)

// lbfgs is the limited-memory BFGS method. Its line search reads only slopes, which
// stay accurate long after differences of values are lost in rounding.
type lbfgs struct {
	steps, changes           [][]float64 // of x and of the gradient, in a ring
	inverseCurvature, weight []float64   // 1/stepᵀchange, and the recursion's coefficients
	count, newest            int
	scale                    float64 // the inverse curvature along the last step

	g, direction, trial, trialG []float64
}

func (l *lbfgs) resize(n int) {
	if len(l.g) == n {
		return
	}
	*l = lbfgs{
		scale: 1, g: make([]float64, n), direction: make([]float64, n),
		trial: make([]float64, n), trialG: make([]float64, n),
	}
	l.grow(initialPairs)
}

// grow clears the history, and allocates buffers for the given number of pairs.
func (l *lbfgs) grow(pairs int) {
	for len(l.steps) < pairs {
		l.steps, l.changes = append(l.steps, make([]float64, len(l.g))), append(l.changes, make([]float64, len(l.g)))
	}
	l.inverseCurvature, l.weight, l.count = make([]float64, pairs), make([]float64, pairs), 0
}

// minimize improves x until the gradient is small beside the terms that cancel in
// it and the next step is small beside x, or until rounding stops it.
func (l *lbfgs) minimize(ctx context.Context, f *Smooth, x []float64, accuracy float64) error {
	l.resize(len(x))
	terms := f.gradient(l.g, x)
	if !kernel.IsFinite(norm(l.g)) {
		return fmt.Errorf("%w: its gradient at the start, which must lie in its domain", ErrNotFinite)
	}
	first := norm(l.g)
	for descent := range maxDescents {
		pairs := 2 * len(l.steps)
		if descent == iterationsPerPair*len(l.steps) && pairs <= min(maxPairs, maxBufferEntries/len(x)) {
			l.grow(pairs)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		l.findDirection()
		gradientNorm := norm(l.g)
		if gradientNorm <= roundingTolerance*first ||
			gradientNorm <= accuracy*terms && norm(l.direction) <= accuracy*norm(x) {
			return nil
		}
		trialTerms, found, err := l.searchLine(f, x)
		if err != nil || !found && l.count == 0 {
			return err
		}
		if !found {
			l.count = 0 // the memory may be of another penalty
			continue
		}
		terms = trialTerms
		l.acceptStep(x)
		if norm(l.steps[l.newest]) <= 0x1p-52*norm(x) {
			return nil
		}
	}
	return errors.New("its inner iteration does not converge: " +
		"the function is not smooth and convex, or its variables need rescaling")
}

// findDirection applies the inverse Hessian's estimate to −g, by the two-loop recursion.
func (l *lbfgs) findDirection() {
	d := floats.ScaleTo(l.direction, -1, l.g)
	for age := range l.count {
		k := (l.newest - age + len(l.steps)) % len(l.steps)
		l.weight[k] = l.inverseCurvature[k] * kernel.Dot(l.steps[k], d)
		kernel.Axpy(-l.weight[k], l.changes[k], d)
	}
	floats.Scale(l.scale, d)
	for age := l.count - 1; age >= 0; age-- {
		k := (l.newest - age + len(l.steps)) % len(l.steps)
		kernel.Axpy(l.weight[k]-l.inverseCurvature[k]*kernel.Dot(l.changes[k], d), l.steps[k], d)
	}
}

// searchLine brackets the zero of the slope along the direction, and leaves a point
// near it in trial. It finds none where rounding has made the slope erratic.
func (l *lbfgs) searchLine(f *Smooth, x []float64) (terms float64, found bool, err error) {
	first := kernel.Dot(l.g, l.direction)
	low, lowSlope, high, highSlope, t := 0.0, first, math.Inf(1), math.NaN(), 1.0
	for range maxTrials {
		floats.AddScaledTo(l.trial, x, t, l.direction)
		terms = f.gradient(l.trialG, l.trial)
		slope := kernel.Dot(l.trialG, l.direction)
		switch {
		case math.Abs(slope) <= -wolfeCurvature*first:
			return terms, true, nil
		case slope < 0 && kernel.IsFinite(slope):
			low, lowSlope = t, slope
		default:
			high, highSlope = t, slope
		}
		width := high - low
		if width*norm(l.direction) <= 0x1p-52*norm(l.trial) && kernel.IsFinite(width) {
			return 0, false, nil
		}
		switch secant := lowSlope / (lowSlope - highSlope); {
		case !kernel.IsFinite(high):
			t *= 4
		case kernel.IsFinite(secant):
			t = low + width*min(max(secant, 0.01), 0.9)
		default:
			t = low + width/2
		}
	}
	if !kernel.IsFinite(high) {
		return 0, false, errNoMinimizer
	}
	return 0, false, nil
}

// acceptStep moves x to the trial point, and records the step.
func (l *lbfgs) acceptStep(x []float64) {
	l.newest, l.count = (l.newest+1)%len(l.steps), min(l.count+1, len(l.steps))
	step, change := floats.SubTo(l.steps[l.newest], l.trial, x), floats.SubTo(l.changes[l.newest], l.trialG, l.g)
	copy(x, l.trial)
	l.g, l.trialG = l.trialG, l.g
	if curvature := kernel.Dot(step, change); curvature > 0 {
		l.inverseCurvature[l.newest], l.scale = 1/curvature, curvature/kernel.Dot(change, change)
	} else {
		l.count = 0
	}
}
