package qp

import (
	"context"
	"math"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/chordal"
	"github.com/admm/admm/qp/internal/conic"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/splitting"
)

// On cones ADMM takes from a hundred steps to many thousands, so a trial is cheap only
// where a Newton step costs this many of them.
const conicRatio = 50

// decompose returns the chordal decomposition that suits the method, or nil. Like presolve, it
// is only for a solver that will get no update.
func (e *engine) decompose(ctx context.Context, s *Solver) *chordal.Decomposition {
	if !s.once || s.problem.Cones == nil || e.reduction.HasConflict() {
		return nil
	}
	cost := conic.BlockWork
	if s.options.Method == ADMM {
		cost = func(order, _, _ float64) float64 { return conic.BlockWork(order, 0, 0) }
	}
	return chordal.Decompose(ctx, e.reduction, cost, e.factory.Threads)
}

// iterateOnCones is iterate for a problem with cones. Each method has its own linear system,
// which is analysed only if that method runs.
func (e *engine) iterateOnCones(ctx context.Context, method Method) admm.Status {
	if method == ADMM {
		return e.splitCones(ctx, e.guess, math.Inf(1))
	}
	p := e.scaling.Problem
	_, factor := conic.MatrixWork(p)
	step := splitting.StepWork(p, kkt.EstimateSolveWork(p))
	tried := method == Auto && factor > conicRatio*step
	if tried {
		if status := e.splitCones(ctx, e.guess, newtonSteps*factor); !isUndecided(status) {
			return status
		}
	}
	if !e.prepareNewton(ctx) {
		return e.replaceNewton(ctx, method)
	}
	factor, solve := e.conic.Work()
	_, matrices := conic.MatrixWork(p)
	work := newtonSteps * (factor + matrices + admmStepsInNewton*(step+solve))
	if method == Auto && !tried && (e.warm || factor > conicRatio*(step+solve)) {
		if status := e.splitCones(ctx, e.guess, work/2); !isUndecided(status) {
			return status
		}
	}
	return e.runNewtonWithRecovery(ctx)
}

// replaceNewton is for a Newton system that is too large. Where the method may be chosen, ADMM takes over.
func (e *engine) replaceNewton(ctx context.Context, method Method) admm.Status {
	if ctx.Err() != nil {
		return iterate.Ended(ctx)
	}
	if method == Multipliers {
		e.tooLarge = e.conicError
		return admm.NumericalError
	}
	best, _ := e.verifier.GetBest()
	return e.splitCones(ctx, best, math.Inf(1))
}

func (e *engine) splitCones(ctx context.Context, start form.Point, budget float64) admm.Status {
	if !e.analyze(ctx) {
		return e.solveIndirect(ctx, ADMM)
	}
	return e.runADMM(ctx, start, budget)
}
