package couple

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

const (
	defaultTolerance = 1e-6
	// A solver call may take hours, and a model file's takes microseconds.
	defaultRounds, defaultModelRounds = 1000, 100_000
)

// Run couples the system's participants. It does not close them.
//
// Minimizers are coupled first. Evaluators follow, and may read the minimizers' fields.
//
// The error is nil only if every step converged. With [admm.ErrInvalid], a
// [*ParticipantError] or an error of StepDone or the Journal, the result is nil. With the
// error of any other status it holds the last iterate.
func Run(ctx context.Context, system System, options Options) (*Result, error) {
	options.Tolerance = cmp.Or(options.Tolerance, defaultTolerance)
	if err := iterate.CheckOptions(options.Tolerance, options.TimeLimit, options.MaxIterations, options.Threads); err != nil {
		return nil, err
	}
	if options.Steps < 0 || options.Steps > 0 && options.Journal != nil {
		return nil, iterate.Invalid("Steps may not be negative, and a Journal is only for a steady run")
	}
	if options.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.TimeLimit)
		defer cancel()
	}
	r := &run{options: options, startTime: time.Now()}
	if err := r.setUp(ctx, system); err != nil && ctx.Err() != nil {
		return r.buildResult(iterate.Ended(ctx)), iterate.Ended(ctx).Err()
	} else if err != nil {
		return nil, err
	}
	r.setupTime = time.Since(r.startTime)
	return r.runTimeSteps(ctx)
}

// Validate asks the members for their descriptions, and returns the error with which [Run]
// would reject the system. It makes no solver call.
func Validate(ctx context.Context, system System) error {
	return new(run).setUp(ctx, system)
}

// run is the state of one call of Run. Either of admm and fixedPoint may be nil.
type run struct {
	options     Options
	graph       *couplingGraph
	constraints []*couplingConstraint
	admm        *admmMethod
	fixedPoint  *fixedPoint

	startTime         time.Time
	setupTime         time.Duration
	stepCount, rounds int
	infeasibleNames   []string
	failure           error // of the feasibility check
}

func (r *run) setUp(ctx context.Context, system System) (err error) {
	g, err := buildCouplingGraph(ctx, system, r.options)
	if err != nil {
		return err
	}
	r.graph = g
	if len(g.evaluators) > 0 {
		if r.fixedPoint, err = newFixedPoint(new(iterate.Driver), g, r.options); err != nil {
			return err
		}
	}
	if r.constraints, err = g.buildConstraints(); err != nil || len(g.minimizers) == 0 {
		return err
	}
	if r.admm, err = newADMMMethod(new(iterate.Driver), g.minimizers, r.constraints, r.options, false); err == nil {
		r.admm.onStall = r.checkFeasibility
	}
	return err
}

func (r *run) runTimeSteps(ctx context.Context) (*Result, error) {
	for {
		status, err := r.runTimeStep(ctx)
		if err != nil {
			return nil, err
		}
		if status.Err() != nil {
			return r.buildResult(status), status.Err()
		}
		if r.options.Steps == 0 {
			return r.buildResult(status), nil
		}
		r.stepCount++
		result := r.buildResult(status)
		if r.options.StepDone != nil {
			if err := r.options.StepDone(result); err != nil {
				return nil, err
			}
		}
		if err := runConcurrently(ctx, r.graph.members, r.options.Threads, advance); err != nil && ctx.Err() != nil {
			return r.buildResult(iterate.Ended(ctx)), iterate.Ended(ctx).Err()
		} else if err != nil {
			return nil, err
		}
		if r.stepCount == r.options.Steps {
			return result, nil
		}
	}
}

func advance(ctx context.Context, m *participantState) error {
	_, err := m.Ask(ctx, m.Description, Request{Op: Advance})
	return err
}

// runTimeStep couples one time step. Its error is a failure, and not a status's.
func (r *run) runTimeStep(ctx context.Context) (status admm.Status, err error) {
	if r.admm != nil {
		status, err = r.iterate(ctx, r.admm.driver, r.admm.run)
		if status := statusFromError(err); status != "" {
			return r.finalizeParticipantStatus(ctx, status, err)
		}
		if err = cmp.Or(err, r.failure); status != admm.Optimal {
			return status, err
		}
	}
	if r.fixedPoint != nil {
		return r.iterate(ctx, r.fixedPoint.driver, r.fixedPoint.run)
	}
	return status, nil
}

func (r *run) iterate(
	ctx context.Context, driver *iterate.Driver, method func(context.Context) (admm.Status, error),
) (admm.Status, error) {
	limits := iterate.Limits{MaxIterations: cmp.Or(r.options.MaxIterations, defaultModelRounds)}
	if slices.ContainsFunc(r.graph.members, func(m *participantState) bool { return !m.Model }) {
		limits.MaxIterations = cmp.Or(r.options.MaxIterations, defaultRounds)
	}
	if r.options.Progress != nil {
		limits.OnProgress = func(p admm.Progress) {
			p.Iteration, p.Elapsed = r.rounds+p.Iteration, time.Since(r.startTime)
			r.options.Progress(p)
		}
	}
	driver.Begin(limits)
	status, err := method(ctx)
	r.rounds += driver.Iterations()
	if status.Err() != nil && ctx.Err() != nil {
		r.failure = nil
		return iterate.Ended(ctx), nil
	}
	return status, err
}

// checkFeasibility tests whether the model files' constraints can all hold. Once they can, it is not run again.
func (r *run) checkFeasibility(ctx context.Context) admm.Status {
	var feasible bool
	r.infeasibleNames, feasible, r.failure = findNearestPoints(ctx, r.graph.minimizers, r.constraints, r.options, r.admm.driver.Iterations())
	if feasible {
		r.admm.onStall = nil
	}
	if r.failure != nil {
		return admm.NumericalError
	} else if r.infeasibleNames != nil {
		return admm.Infeasible
	}
	return iterate.Running
}

// finalizeParticipantStatus ends a run in which one participant's own problem is infeasible or unbounded.
func (r *run) finalizeParticipantStatus(ctx context.Context, status admm.Status, cause error) (admm.Status, error) {
	if status == admm.Unbounded && r.checkFeasibility(ctx) == admm.Infeasible {
		return admm.Infeasible, nil
	}
	if statusFromError(r.failure) == admm.Infeasible {
		status, cause, r.failure = admm.Infeasible, r.failure, nil
	}
	if failed := new(ParticipantError); errors.As(cause, &failed) {
		r.graph.warnings = append(r.graph.warnings, fmt.Sprintf("%q is %s on its own", failed.Name, status))
	}
	return status, r.failure
}
