package couple

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

const (
	// Extrapolation ends once the random outputs change by less than so many standard errors.
	averagingThreshold = 10
	// The residuals are averaged over this many rounds. They are at the noise floor if
	// their mean is within floorErrors of its standard error.
	window, floorErrors = 5, 2
)

// noiseAverager is the fixed-point iteration near the noise floor, where differences of outputs are dominated by
// noise. Each random input takes a step of size 1/k toward the supplied value, so that it becomes a running mean.
// k grows only when the residual reverses direction (Kesten's rule), so that a drift is still tracked.
type noiseAverager struct {
	*fixedPoint
	means  map[*dependency]*runningMean
	rounds int // of averaging
	// sums holds the window's sums of the random outputs.
	sums map[*port][]float64
}

type runningMean struct {
	last, sum []float64 // the last residual or, before averaging, the last supplied values; and the window's sum
	k         float64
}

func (a *noiseAverager) resetAverages() {
	a.means, a.sums, a.rounds = map[*dependency]*runningMean{}, map[*port][]float64{}, 0
}

// noiseNorm returns the norm of the standard errors of the supplied values.
func (d *dependency) noiseNorm() float64 {
	if d.from.noise == nil {
		return 0
	}
	mapped := make([]float64, len(d.supplied))
	d.transposed.MulTransposed(mapped, d.from.noise)
	return norm(mapped)
}

// isNoiseAboveTolerance reports whether a random field is too noisy for a small residual to mean anything.
func (a *noiseAverager) isNoiseAboveTolerance(tolerance float64) bool {
	return len(a.feedback) > 0 && slices.ContainsFunc(a.dependencies, func(d *dependency) bool {
		return d.noiseNorm() > tolerance*norm(d.supplied)
	})
}

// shouldStartAveraging records a round of the accelerated iteration, and reports whether to switch to averaging.
func (a *noiseAverager) shouldStartAveraging(tolerance float64) bool {
	near := a.isNoiseAboveTolerance(tolerance)
	for _, d := range a.dependencies {
		if noise := d.noiseNorm(); noise > 0 {
			m := a.means[d]
			near = near && m != nil && floats.Distance(m.last, d.supplied, 2) <= averagingThreshold*noise
			a.means[d] = &runningMean{last: slices.Clone(d.supplied)}
		}
	}
	if near {
		for _, d := range a.dependencies {
			a.means[d] = &runningMean{last: make([]float64, len(d.supplied)), sum: make([]float64, len(d.supplied)), k: 2}
		}
	}
	return near
}

// updateInput steps a dependency's input toward the supplied values.
func (a *noiseAverager) updateInput(d *dependency) {
	m, alignment := a.means[d], 0.0
	for i, supplied := range d.supplied {
		residual := supplied - d.to.value[i]
		alignment += residual * m.last[i]
		m.last[i] = residual
	}
	if alignment < 0 {
		m.k++
	}
	stepSize := 1.0
	if d.noiseNorm() > 0 {
		stepSize = 1 / m.k
	}
	floats.Add(m.sum, m.last)
	floats.AddScaled(d.to.value, stepSize, m.last)
}

// Step implements [iterate.Loop].
func (a *noiseAverager) Step(ctx context.Context) error {
	if a.rounds%window == 0 {
		clear(a.sums)
		for _, m := range a.means {
			clear(m.sum)
		}
	}
	for _, d := range a.feedback {
		a.updateInput(d)
	}
	if err := a.runRound(ctx, a.updateInput); err != nil {
		return err
	}
	a.rounds++
	for _, m := range slices.Concat(a.stages...) {
		for _, p := range m.outputs {
			if a.sums[p] == nil {
				a.sums[p] = make([]float64, len(p.value))
			}
			floats.Add(a.sums[p], p.value)
		}
	}
	return nil
}

// CheckTermination implements [iterate.Loop]. An exact field inherits the noise, and is allowed
// the largest relative noise of any.
func (a *noiseAverager) CheckTermination(_ context.Context, p *iterate.Progress) admm.Status {
	p.Method, p.Objective = "averaging", math.NaN()
	inherited, converged := a.options.Tolerance, a.rounds%window == 0
	for _, d := range a.dependencies {
		inherited = max(inherited, relativeResidual(d.noiseNorm(), norm(d.supplied)))
	}
	for _, d := range a.dependencies {
		size, allowed := norm(d.supplied), inherited
		if noise := d.noiseNorm(); noise > 0 {
			allowed = relativeResidual(noise, size)
		} else if !d.feedback {
			continue
		}
		d.error = relativeResidual(norm(a.means[d].sum)/float64((a.rounds-1)%window+1), size)
		p.Primal = max(p.Primal, d.error)
		converged = converged && d.error <= max(floorErrors*allowed/math.Sqrt(window), a.options.Tolerance)
	}
	if converged {
		return admm.Converged
	}
	return iterate.Running
}

// finalizeAverages replaces the random outputs with their means over the last window, and returns their standard errors.
func (a *noiseAverager) finalizeAverages() Fields {
	noise := Fields{}
	for p, sum := range a.sums {
		if p.noise != nil {
			floats.ScaleTo(p.value, 1.0/window, sum)
			noise[p.name] = floats.ScaleTo(make([]float64, len(sum)), 1/math.Sqrt(window), p.noise)
		}
	}
	return noise
}
