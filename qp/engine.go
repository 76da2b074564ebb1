package qp

import (
	"context"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/conic"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/ipm"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/polish"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/scale"
	"github.com/admm/admm/qp/internal/splitting"
	"github.com/admm/admm/qp/internal/verify"
)

// engine holds all that depends on the pattern, and chooses among the methods.
type engine struct {
	driver    *iterate.Driver
	verifier  *verify.Verifier
	reduction *presolve.Reduction
	scaling   *scale.Scaling
	system    kkt.Reloadable // nil until it is needed, with cones or where the factor may be too large
	budget    float64        // for ADMM without it
	factory   kkt.Factory
	warm      bool // this solve has a start
	reused    bool // a later solve may start from this one's active set

	guess    form.Point
	residual *form.Residual // workspace to measure a warm start
	method   Method         // the last that ran
	log      *stageLog
	mapping  *verify.Mapping
	// Each is made on first use.
	polisher       *polish.Polisher
	admm, indirect *splitting.Method
	newton         *ipm.Method
	conic          *conic.Method
	// tooLarge is why a factorization could not be set up.
	tooLarge error
	// conicError is why conic could not be.
	conicError error
}

func newEngine(ctx context.Context, s *Solver) (*engine, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	e := &engine{
		driver: &s.driver, verifier: s.verifier, reduction: presolve.None(s.rotation.Problem),
		log: new(stageLog), reused: !s.once, factory: kkt.Factory{Threads: s.options.Threads},
	}
	if s.once {
		e.reduction = presolve.Reduce(s.rotation.Problem, s.options.Tolerance)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	parts := e.decompose(ctx, s)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if parts != nil {
		e.scaling = scale.New(parts.Problem)
		e.mapping = verify.NewMapping(parts, e.scaling)
	} else {
		e.scaling = scale.New(e.reduction.Problem)
		e.mapping = verify.NewMapping(e.reduction, e.scaling)
	}
	e.verifier.Attach(e.mapping)
	e.guess = e.scaling.Problem.NewPoint()
	if e.reused || s.warm {
		e.residual = e.scaling.Problem.NewResidual()
	}
	if s.options.Method != Multipliers {
		e.budget = kkt.EstimateIndirectBudget(e.scaling.Problem)
	}
	if e.budget == 0 && !e.hasCones() && !e.analyze(ctx) && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return e, nil
}

// reload takes the problem's present data. It keeps the scaling, and so the
// factorization, where that still suits them.
func (e *engine) reload(hasNewSizes bool) {
	if !hasNewSizes {
		e.scaling.ScaleVectors()
	} else {
		e.scaling.Equilibrate()
		e.conic = nil
		if e.system != nil {
			e.system.Reload()
		}
	}
	e.factory.FactorizationCount = 0
}

func (e *engine) hasCones() bool { return e.scaling.Problem.Cones != nil }

func (e *engine) canPolish() bool { return e.system != nil && !e.hasCones() }

func (e *engine) factorWork() float64 {
	factor, _ := e.system.Work()
	return factor
}

// run solves the problem. A warm run starts from the verifier's solution.
func (e *engine) run(ctx context.Context, method Method, warm bool) admm.Status {
	*e.log = stageLog{stages: e.log.stages[:0]}
	defer e.log.endStage(e.driver)
	e.method = method
	if method == Auto {
		e.method = ADMM
	}
	if e.reduction.Conflict(e.guess.Y) && e.verifier.VerifyInfeasibility(ctx, e.guess.Y) {
		return admm.Infeasible
	}
	e.guess.Clear()
	e.warm = warm
	if warm {
		e.verifier.Restrict(e.guess)
		if e.canPolish() && e.updateActiveSet(ctx) {
			return admm.Optimal
		}
		if e.scaling.Problem.Misleads(e.guess, e.residual) {
			e.guess.Clear()
		}
	}
	status := e.iterate(ctx, method)
	if status == admm.Unbounded {
		return e.confirmUnbounded(ctx, method)
	}
	if status == admm.Optimal && e.canPolish() && e.shouldPolish() {
		best, _ := e.verifier.GetBest()
		if e.polish(ctx, best, 2) && !warm && e.polisher.HasSlope(ctx) && e.searchRay(ctx) == admm.Unbounded {
			return admm.Unbounded
		}
	}
	return status
}

const (
	// A factorization below this many nanoseconds is lost in the cost of any call.
	cheapPolish = 2e4
	// Polishing cannot improve on this error.
	alreadyExact = 1e-12
)

// shouldPolish reports whether to polish a solution that is already optimal. That puts values exactly on their
// bounds, distinguishes the violated soft rows from the others, and leaves the factorization that a warm solve
// needs.
func (e *engine) shouldPolish() bool {
	_, worst := e.verifier.GetBest()
	return worst > alreadyExact && (e.reused || e.scaling.Problem.IsSoft() || e.factorWork() < cheapPolish)
}

func (e *engine) polish(ctx context.Context, guess form.Point, rounds int) bool {
	// An error here is the context's, which the driver sees next.
	e.beginStage(stagePolish)
	done, _ := e.ensurePolisher().Polish(ctx, guess, rounds)
	return done
}

// updateActiveSet corrects the guess's active set until that solves the problem, if it does.
func (e *engine) updateActiveSet(ctx context.Context) bool {
	e.beginStage(stagePolish)
	done, _ := e.ensurePolisher().UpdateActiveSet(ctx, e.guess)
	return done
}

func (e *engine) ensurePolisher() *polish.Polisher {
	if e.polisher == nil {
		e.polisher = polish.New(e.scaling.Problem, e.system, e.verifier)
		e.polisher.Expired = e.driver.Overdue
	}
	return e.polisher
}
