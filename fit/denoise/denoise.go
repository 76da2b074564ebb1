// Package denoise removes noise from a series by trend filtering, and from an image
// by total variation. Both stop on the duality gap, and have nothing to tune.
package denoise

import (
	"cmp"
	"math"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

// Options configure a solve. The zero value is a good default.
type Options struct {
	// Tolerance bounds the relative duality gap. Zero means 1e-6.
	Tolerance float64
	// Zero is no limit. A solve that has stopped improving ends by itself.
	TimeLimit     time.Duration
	MaxIterations int
	// Threads bounds the goroutines for an image; a series uses one. Zero means
	// GOMAXPROCS. It never changes the result.
	Threads int
	// Progress, where set, is called after each iteration.
	Progress func(admm.Progress)
}

// Summary says how a solve ended.
type Summary struct {
	Status     admm.Status
	Iterations int
	Objective  float64
	// Gap bounds the objective's excess over its minimum. It is relative to the objective,
	// or to a millionth of the objective at an infinite λ if that is larger.
	Gap  float64
	Time time.Duration
}

const (
	defaultTolerance = 1e-6
	// An objective below this fraction of the unpenalized fit's is as good as zero.
	objectiveFloor = 1e-6
)

// A run is one solve on the driver, with the certificate of its best point so far.
type run struct {
	driver         iterate.Driver
	tolerance      float64
	floor          float64 // the smallest divisor of the gap
	unit           float64 // what an objective of 1 is on the data's own scale
	objective, gap float64 // the gap is absolute
	stall          iterate.StallDetector
}

func newRun(lambda float64, o Options) (*run, error) {
	if !(lambda >= 0 && lambda <= math.MaxFloat64) {
		return nil, iterate.Invalid("λ is %g; it must be finite and not negative", lambda)
	}
	r := &run{tolerance: cmp.Or(o.Tolerance, defaultTolerance), unit: 1, gap: math.Inf(1)}
	r.driver.Begin(iterate.Limits{MaxIterations: o.MaxIterations, TimeLimit: o.TimeLimit, OnProgress: o.Progress})
	return r, iterate.CheckOptions(r.tolerance, o.TimeLimit, o.MaxIterations, o.Threads)
}

// improves records a point's certificate if it is the best yet. The caller then keeps the point.
func (r *run) improves(objective, gap float64) bool {
	if !r.stall.RecordError(gap, 1) {
		return false
	}
	r.objective, r.gap = objective, gap
	return true
}

func (r *run) relativeGap() float64 {
	if r.gap <= 0 {
		return 0
	}
	return r.gap / max(r.objective, r.floor)
}

func (r *run) solved() bool { return r.relativeGap() <= r.tolerance }

// checkTermination returns the status of the best point. It returns NumericalError
// after more than maxStallIterations points without a smaller gap.
func (r *run) checkTermination(p *admm.Progress, maxStallIterations int) admm.Status {
	p.Objective, p.Gap = r.objective*r.unit, r.relativeGap()
	switch {
	case r.solved():
		return admm.Optimal
	case r.stall.StallCount > maxStallIterations:
		return admm.NumericalError
	}
	return iterate.Running
}

// finish calls solve, unless the best point is already optimal.
func (r *run) finish(solve func() (admm.Status, error)) (Summary, error) {
	status := admm.Optimal
	var err error
	if !r.solved() {
		status, err = solve()
	}
	summary := Summary{Status: status, Iterations: r.driver.Iterations(), Gap: r.relativeGap(), Time: r.driver.Elapsed()}
	if r.objective > 0 { // the unit may have overflowed
		summary.Objective = r.objective * r.unit
	}
	return summary, cmp.Or(status.Err(), err)
}
