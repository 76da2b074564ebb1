package qp

import (
	"context"
	"math"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/splitting"
)

// analyze sets up the direct system, if it can be.
func (e *engine) analyze(ctx context.Context) bool {
	if e.system == nil && e.tooLarge == nil {
		if system, err := e.factory.NewDirect(ctx, e.scaling.Problem); err == nil {
			e.system = system
		} else if ctx.Err() == nil {
			e.tooLarge = err
		}
	}
	return e.system != nil
}

// iterateUnfactored runs ADMM on conjugate gradients, for as long as that is predicted to beat a
// factorization. It yields only once the direct system is there, or for cones, is not yet needed.
func (e *engine) iterateUnfactored(ctx context.Context, method Method) admm.Status {
	if e.budget > 0 {
		if status := e.runIndirect(ctx, e.guess, e.budget); !isUndecided(status) {
			return status
		}
	}
	if e.hasCones() || e.analyze(ctx) {
		return iterate.SwitchMethod
	}
	return e.solveIndirect(ctx, method)
}

// solveIndirect solves a problem whose factor does not fit.
func (e *engine) solveIndirect(ctx context.Context, method Method) admm.Status {
	if ctx.Err() != nil {
		return iterate.Ended(ctx)
	}
	start, worst := e.verifier.GetBest()
	if !kernel.IsFinite(worst) {
		start = e.guess
	}
	if method == Multipliers {
		return admm.NumericalError
	}
	return e.runIndirect(ctx, start, math.Inf(1))
}

func (e *engine) runIndirect(ctx context.Context, start form.Point, budget float64) admm.Status {
	if e.indirect == nil {
		e.indirect = splitting.NewInexact(e.scaling.Problem, e.factory.NewIndirect(e.scaling.Problem), e.verifier)
	}
	return e.runADMMStage(ctx, stageConjugateGradients, e.indirect, start, budget)
}
