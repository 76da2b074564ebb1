package qp

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/conic"
	"github.com/admm/admm/qp/internal/facial"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/scale"
	"github.com/admm/admm/qp/internal/verify"
)

const (
	// The loop repeats while a pass divides the best error by minPassGain, up to maxRecoveryPasses times.
	minPassGain, maxRecoveryPasses = 2, 5
	// The best iterate's active set gets this many rounds of correction.
	recoveryPolishRounds = 6
	// Extended precision continues a run that has come within maxExtendedError, if a step then takes at most
	// maxExtendedWork nanoseconds. Further out, the scaling is more likely the cause than the precision.
	maxExtendedError, maxExtendedWork = 1e-2, 1e9
	// A certificate that has come near needs only a few such steps, so they may take longer.
	maxExtendedCertificateWork = 1e10
	// A bound this many times as far as any that the origin violates is taken to stand for "no limit".
	farBoundRatio = 1e3
)

// recovery is the loop that follows a stall of the Newton steps. Each of its steps returns a status for which
// isUndecided holds, unless it has ended the solve. recovery_test.go has a problem that needs each.
type recovery struct {
	// first is the engine that stalled, and current has the formulation that the next step starts from.
	first, current *engine
	derived        []*engine
	hasExtended    bool
	// deferredX is the solution that dropFarBounds has put aside, or nil. It stands if no better one is found.
	deferredX []float64
}

// recoverFromStall runs the recovery loop.
func (e *engine) recoverFromStall(ctx context.Context) admm.Status {
	r := &recovery{first: e, current: e}
	defer r.finish()
	e.verifier.EnableCompensation()
	if status := runSteps(ctx, e.polishOrFinalize, e.searchInfeasibility, e.searchRay, r.reduceFaces,
		r.dropFarBounds); !isUndecided(status) {
		return status
	}
	status := r.runPassesAndFinalize(ctx)
	if r.deferredX == nil {
		return status
	}
	// A slope leads away from deferredX. Iterates along it have large errors, so the best one so far must not end the passes.
	for restartCount := 0; restartCount < maxRecoveryPasses && isUndecided(status); restartCount++ {
		e.verifier.Reset()
		e.verifier.EnableCompensation()
		status = r.runPassesAndFinalize(ctx)
	}
	if isUndecided(status) || status == admm.Optimal && e.verifier.IsConcaveToward(r.deferredX) {
		e.verifier.Reset()
		_, status = r.solveWithoutFarBounds(ctx)
	}
	return status
}

func (r *recovery) runPassesAndFinalize(ctx context.Context) admm.Status {
	status := r.runPasses(ctx)
	if isUndecided(status) && r.first.verifier.FinalizeRelaxed(ctx) {
		return admm.Optimal
	}
	return status
}

// runPasses repeats the steps that depend on the iterate, while they improve it.
func (r *recovery) runPasses(ctx context.Context) admm.Status {
	e := r.first
	for range maxRecoveryPasses {
		if status := runSteps(ctx, r.extendPrecision, r.rotate); !isUndecided(status) {
			return status
		}
		_, previousError := e.verifier.GetBest()
		if status := runSteps(ctx, r.rescale, r.refine); !isUndecided(status) {
			return status
		}
		if _, bestError := e.verifier.GetBest(); !(bestError < previousError/minPassGain) {
			break
		}
	}
	return admm.NumericalError
}

// runSteps returns the first status that ends the solve, or NumericalError.
func runSteps(ctx context.Context, steps ...func(context.Context) admm.Status) admm.Status {
	for _, step := range steps {
		if status := step(ctx); !isUndecided(status) {
			return status
		}
		if ctx.Err() != nil {
			return iterate.Ended(ctx)
		}
	}
	return admm.NumericalError
}

func (r *recovery) finish() {
	r.first.verifier.Attach(r.first.mapping)
	for _, e := range r.derived {
		r.first.log.factorizationCount += e.factory.FactorizationCount
	}
}

// polishOrFinalize ends a stalled run with its best iterate, if that meets the tolerance after polishing or at the
// precision limit.
func (e *engine) polishOrFinalize(ctx context.Context) admm.Status {
	if best, _ := e.verifier.GetBest(); e.canPolish() && e.polish(ctx, best, recoveryPolishRounds) {
		return admm.Optimal
	}
	if e.verifier.FinalizeRelaxed(ctx) && !e.verifier.IsSolutionProvisional() {
		return admm.Optimal
	}
	return admm.NumericalError
}

// solveAgain runs Newton steps on another formulation, and returns its engine too.
func (r *recovery) solveAgain(ctx context.Context, stage string, reduction verify.Reduction,
	scaling *scale.Scaling) (*engine, admm.Status) {
	first := r.first
	e := &engine{
		driver: first.driver, verifier: first.verifier, log: first.log,
		factory: kkt.Factory{Threads: first.factory.Threads},
		scaling: scaling, mapping: verify.NewMapping(reduction, scaling),
	}
	if e.verifier.Goal == verify.FeasiblePoint {
		clear(scaling.Problem.Q)
	}
	if !e.prepareNewton(ctx) {
		return r.current, admm.NumericalError
	}
	r.derived = append(r.derived, e)
	e.verifier.Attach(e.mapping)
	status := e.runNewton(ctx, stage, conic.Conservative)
	if isUndecided(status) {
		status = e.polishOrFinalize(ctx)
	}
	return e, status
}

// getIterate returns the current formulation's unscaled problem and its last iterate.
func (r *recovery) getIterate() (*form.Problem, form.Point) {
	e := r.current
	p := e.scaling.Source
	pt := p.NewPoint()
	if e.hasCones() {
		e.scaling.Unscale(pt, e.conic.GetIterate())
	} else {
		e.scaling.Unscale(pt, e.newton.GetIterate())
	}
	return p, pt
}

// reduceFaces alternates presolve, which can reveal a zero diagonal entry, with facial reduction.
func (r *recovery) reduceFaces(ctx context.Context) (status admm.Status) {
	p, reduction, tolerance := r.current.scaling.Source, r.current.mapping.Reduction, r.first.verifier.Tolerance
	isReduced := false
	for p.Cones != nil && ctx.Err() == nil {
		presolved := presolve.Reduce(p, tolerance)
		p, reduction = presolved.Problem, verify.Compose(reduction, p, presolved)
		face := facial.Reduce(p, tolerance)
		if face == nil {
			break
		}
		p, reduction, isReduced = face.Problem, verify.Compose(reduction, p, face), true
	}
	if !isReduced {
		return admm.NumericalError
	}
	r.current, status = r.solveAgain(ctx, stageFacialReduction, reduction, scale.New(p))
	return status
}

// extendPrecision continues the last run on cones in extended precision, once.
func (r *recovery) extendPrecision(ctx context.Context) admm.Status {
	e := r.current
	_, bestError := e.verifier.GetBest()
	farkasError, rayError := e.verifier.GetNearErrors()
	isNear := min(bestError, farkasError, rayError) < maxExtendedError
	maxWork := maxExtendedWork
	if kernel.IsFinite(min(farkasError, rayError)) {
		maxWork = maxExtendedCertificateWork
	}
	if r.hasExtended || !e.hasCones() || !isNear || e.conic.EstimateExtendedWork() > maxWork {
		return admm.NumericalError
	}
	r.hasExtended = true
	e.verifier.Attach(e.mapping)
	e.beginStage(stageExtendedPrecision)
	if status, _ := e.conic.ResumeExtended(ctx, e.driver); !isUndecided(status) {
		return status
	}
	return e.polishOrFinalize(ctx)
}

// rotate restates the second-order cones in which the iterate has two large entries that nearly cancel.
func (r *recovery) rotate(ctx context.Context) (status admm.Status) {
	p, pt := r.getIterate()
	rotation := form.NewRotationAt(p, pt.X)
	if rotation == nil {
		return admm.NumericalError
	}
	reduction := verify.Compose(r.current.mapping.Reduction, p, rotation)
	r.current, status = r.solveAgain(ctx, stageRotate, reduction, scale.New(rotation.Problem))
	return status
}

// rescale solves again in the magnitudes of the iterate.
func (r *recovery) rescale(ctx context.Context) (status admm.Status) {
	r.current, status = r.solveAgain(ctx, stageRescale, r.current.mapping.Reduction, scale.NewAt(r.getIterate()))
	return status
}

// refine solves for the correction to the iterate.
func (r *recovery) refine(ctx context.Context) admm.Status {
	p, pt := r.getIterate()
	if !kernel.IsFinite(kernel.MaxAbs(pt.X)) {
		return admm.NumericalError
	}
	translation := form.NewTranslation(p, pt.X)
	reduction := verify.Compose(r.current.mapping.Reduction, p, translation)
	_, status := r.solveAgain(ctx, stageRefine, reduction, scale.NewExact(ctx, translation.Problem))
	return status
}

// dropFarBounds prefers a solution that ignores the far bounds to a distant one, whose objective depends on the
// rounding of the data, unless it may have a slope that leads to them.
func (r *recovery) dropFarBounds(ctx context.Context) admm.Status {
	e, status := r.solveWithoutFarBounds(ctx)
	if status != admm.Optimal || !e.canPolish() {
		return status
	}
	if best, _ := e.verifier.GetBest(); e.polish(ctx, best, recoveryPolishRounds) && !e.polisher.HasSlope(ctx) {
		return admm.Optimal
	}
	e.verifier.Reset()
	e.verifier.EnableCompensation()
	r.deferredX = slices.Clone(e.verifier.Solution.X)
	return admm.NumericalError
}

// solveWithoutFarBounds solves again without the bounds that stand for "no limit". Where the solutions extend to those,
// a barrier heads for their middle, and no digits remain for the gap. The verifier still checks them.
func (r *recovery) solveWithoutFarBounds(ctx context.Context) (*engine, admm.Status) {
	p, scaled := *r.first.scaling.Source, r.first.scaling.Problem
	p.Lower, p.Upper = slices.Clone(p.Lower), slices.Clone(p.Upper)
	limit, isChanged := farBoundRatio*scaled.BoundNorm(), false
	for i, lower := range scaled.Lower {
		upper := scaled.Upper[i]
		if lower < -limit && kernel.IsFinite(lower) {
			p.Lower[i], isChanged = math.Inf(-1), true
		}
		if upper > limit && kernel.IsFinite(upper) {
			p.Upper[i], isChanged = math.Inf(1), true
		}
	}
	if !isChanged {
		return r.first, admm.NumericalError
	}
	return r.solveAgain(ctx, stageDropFarBounds, r.first.mapping.Reduction, scale.New(&p))
}
