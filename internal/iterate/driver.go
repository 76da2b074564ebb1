// Package iterate is the driver that every iteration in the project runs on. A
// method supplies a step or a fixed-point map, and a stopping test. The driver owns limits,
// cancellation, progress, over-relaxation, acceleration and the penalty rule.
//
// Only the time limit reads the clock, so equal input gives equal bits.
package iterate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/admm/admm/internal/kernel"
)

// Loop is a method that keeps its own iterate, with its stopping test.
type Loop interface {
	// Step advances the iterate.
	Step(ctx context.Context) error
	// CheckTermination fills in the errors of the last step and returns Running to go on.
	CheckTermination(ctx context.Context, p *Progress) Status
}

// FixedPointMap is a map T with its stopping test. The driver updates the state.
type FixedPointMap interface {
	// Step stores T(state) − state in residual, and does not modify state. The state's
	// coordinates should be ones in which T does not expand Euclidean distances.
	Step(ctx context.Context, residual, state []float64) error
	// CheckTermination is as in [Loop].
	CheckTermination(ctx context.Context, p *Progress) Status
}

// SwitchMethod is the status of a method that stops so that another can take over.
// Users never see it.
const SwitchMethod Status = "switch_method"

// Limits bound one solve, which may run several methods. A zero field means no limit.
type Limits struct {
	MaxIterations int
	TimeLimit     time.Duration
	OnProgress    func(Progress)
}

// Scheme says how the driver updates the state. The zero value is the plain
// iteration state ← T(state), with a termination check at every step.
type Scheme struct {
	// Relaxation is α in state += α·residual. Zero means 1.
	Relaxation float64
	// Memory is the number of past steps that Anderson acceleration combines.
	Memory int
	// Unguarded keeps every extrapolation. It is for a map that may expand
	// distances, whose plain step is no safer.
	Unguarded bool
	// CheckInterval spaces out a stopping test that costs as much as a step.
	CheckInterval int
	// Penalty, where it has a PenaltyUpdater, adapts ρ.
	Penalty PenaltyRule
}

// Driver runs methods. Its zero value is ready for [Driver.Begin], and it
// allocates only when a state is longer than any before.
type Driver struct {
	limits   Limits
	started  time.Time
	history  History
	residual []float64
	factor   []float64
	latest   Progress
	rejected bool
}

// Begin starts the clock and the count of iterations.
func (d *Driver) Begin(limits Limits) {
	d.limits, d.started, d.history.Iterations = limits, time.Now(), 0
}

// Iterations returns the number of steps since [Driver.Begin].
func (d *Driver) Iterations() int { return d.history.Iterations }

// Rejected reports whether the last step was from an extrapolation that the safeguard has undone.
func (d *Driver) Rejected() bool { return d.rejected }

// Elapsed returns the time since [Driver.Begin].
func (d *Driver) Elapsed() time.Duration { return time.Since(d.started) }

// Run iterates from state, which it overwrites, until m returns a termination status
// or a limit is reached. The error is that of a failed step, and comes with
// NumericalError, or with the context's status if that has ended.
func (d *Driver) Run(ctx context.Context, m FixedPointMap, state []float64, s Scheme) (Status, error) {
	d.history.reset(len(state), s)
	return d.Resume(ctx, m, state, s)
}

// Resume is [Driver.Run] with the history that the last run left, or that
// [Driver.Restore] brought back. The scheme and the state's length must be as they were.
func (d *Driver) Resume(ctx context.Context, m FixedPointMap, state []float64, s Scheme) (Status, error) {
	d.residual = resized(d.residual, len(state))
	for {
		if status := d.Expired(ctx); status != Running {
			return status, nil
		}
		if err := m.Step(ctx, d.residual, state); err != nil {
			return Failure(ctx, err)
		}
		d.history.Iterations++
		d.history.Steps++
		length := math.Sqrt(kernel.Dot(d.residual, d.residual))
		d.rejected = !s.Unguarded && d.history.Anderson.rejects(state, length)
		if status := d.checkTermination(ctx, m.CheckTermination, s.CheckInterval); status != Running {
			return status, nil
		}
		if d.rejected {
			continue
		}
		if !(length <= math.MaxFloat64) {
			return NumericalError, nil
		}
		changed, err := d.adaptPenalty(ctx, state, s.Penalty)
		if err != nil {
			return Failure(ctx, err)
		}
		if !changed {
			kernel.Axpy(cmp.Or(s.Relaxation, 1), d.residual, state)
			d.history.Anderson.extrapolate(state, d.residual, length)
		}
	}
}

// RunLoop is [Driver.Run] for a method that keeps its own iterate.
func (d *Driver) RunLoop(ctx context.Context, m Loop) (Status, error) {
	return d.RunAdaptiveLoop(ctx, m, PenaltyRule{})
}

// RunAdaptiveLoop is [Driver.RunLoop] with penalty updates by rule, whose Rescale receives a nil state.
func (d *Driver) RunAdaptiveLoop(ctx context.Context, m Loop, rule PenaltyRule) (Status, error) {
	d.history.reset(0, Scheme{Penalty: rule})
	d.rejected = false
	for {
		if status := d.Expired(ctx); status != Running {
			return status, nil
		}
		if err := m.Step(ctx); err != nil {
			return Failure(ctx, err)
		}
		d.history.Iterations++
		d.history.Steps++
		if status := d.checkTermination(ctx, m.CheckTermination, 1); status != Running {
			return status, nil
		}
		if _, err := d.adaptPenalty(ctx, nil, rule); err != nil {
			return Failure(ctx, err)
		}
	}
}

// Carry prepares [Driver.Resume] for a map that is the last one plus a constant, or
// nearly so, as in the next time step. The differences of past steps stay in use.
func (d *Driver) Carry() { d.history.Anderson.Primed, d.history.Anderson.OnTrial = false, false }

// Expired returns the limit that has been reached, or Running.
func (d *Driver) Expired(ctx context.Context) Status {
	switch {
	case ctx.Err() != nil:
		return Ended(ctx)
	case d.limits.MaxIterations > 0 && d.history.Iterations >= d.limits.MaxIterations:
		return IterationLimit
	case d.Overdue():
		return TimeLimit
	}
	return Running
}

// Overdue reports whether the time limit has passed.
func (d *Driver) Overdue() bool { return d.limits.TimeLimit > 0 && d.Elapsed() >= d.limits.TimeLimit }

// Ended returns the status for a context that is done.
func Ended(ctx context.Context) Status {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return TimeLimit
	}
	return Interrupted
}

// Failure returns the status for a step that failed, with its error.
func Failure(ctx context.Context, err error) (Status, error) {
	if ctx.Err() != nil {
		return Ended(ctx), err
	}
	return NumericalError, err
}

// checkTermination runs the stopping test where it is due: on schedule, and on the first
// and the last step, so that there is always an iterate to return.
func (d *Driver) checkTermination(
	ctx context.Context, check func(context.Context, *Progress) Status, interval int,
) Status {
	h := &d.history
	if interval > 1 && h.Steps%interval != 0 && h.Steps > 1 && h.Iterations != d.limits.MaxIterations {
		return Running
	}
	d.latest = Progress{Iteration: h.Iterations}
	status := check(ctx, &d.latest)
	if d.limits.OnProgress != nil {
		d.latest.Elapsed = d.Elapsed()
		d.limits.OnProgress(d.latest)
	}
	return status
}

func resized(v []float64, n int) []float64 { return slices.Grow(v[:0], n)[:n] }
