package qp

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/conic"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/ipm"
	"github.com/admm/admm/qp/internal/splitting"
	"github.com/admm/admm/qp/internal/verify"
)

// Neither method's steps fail except by the context, which the status reports.
// So this file drops their errors.

const (
	// The method of multipliers typically takes this many steps, each a
	// factorization and the work of a few ADMM steps.
	newtonSteps, admmStepsInNewton = 15, 4
	// A trial of ADMM is cheap where a factorization costs this many of its steps.
	admmRatio = 20
	// Data with denseEntries for each variable and row couple everything within a few steps, unlike a
	// mesh, whose cost comes from fill. ADMM then mostly finishes, so a dearer trial pays.
	denseEntries, denseRatio = 30, 6
)

// iterate runs the chosen method. Auto starts with ADMM where a trial costs little,
// and the objective has the curvature that lets it finish in a few dozen steps.
func (e *engine) iterate(ctx context.Context, method Method) admm.Status {
	if e.system == nil {
		if status := e.iterateUnfactored(ctx, method); status != iterate.SwitchMethod {
			return status
		}
	}
	if e.hasCones() {
		return e.iterateOnCones(ctx, method)
	}
	if method == ADMM {
		return e.runADMM(ctx, e.guess, math.Inf(1))
	}
	factor, solve := e.system.Work()
	step := splitting.StepWork(e.scaling.Problem, solve)
	newtonWork := newtonSteps * (factor + admmStepsInNewton*step)
	if method == Auto && suitsADMM(e.scaling.Problem, factor/step) {
		if status := e.runADMM(ctx, e.guess, newtonWork); !isUndecided(status) {
			return status
		}
	}
	e.prepareNewton(ctx)
	return e.runNewtonWithRecovery(ctx)
}

// suitsADMM decides on a trial, given the cost of a factorization in steps of ADMM.
func suitsADMM(p *form.Problem, ratio float64) bool {
	curved, dense := p.P.Entries(), denseEntries*(p.N+p.M)
	// Under few rows and a sparse P, most variables end at a bound, and ADMM is slow to learn which.
	coupled := curved > dense || p.A.Entries() > dense && curved >= p.N && 2*p.M >= p.N
	return curved > 0 && (ratio > admmRatio || coupled && ratio > denseRatio)
}

func isUndecided(status admm.Status) bool {
	return status == iterate.SwitchMethod || status == admm.NumericalError
}

func (e *engine) runADMM(ctx context.Context, start form.Point, budget float64) admm.Status {
	if e.admm == nil {
		e.admm = splitting.New(e.scaling.Problem, e.system, e.verifier, e.ensurePolisher())
		e.admm.SearchRay = e.searchRayByADMM
	}
	return e.runADMMStage(ctx, string(ADMM), e.admm, start, budget)
}

func (e *engine) runADMMStage(ctx context.Context, stage string, m *splitting.Method, start form.Point,
	budget float64) admm.Status {
	e.method = ADMM
	e.beginStage(stage)
	status, _ := m.Run(ctx, e.driver, start, budget)
	if status == admm.NumericalError && e.verifier.FinalizeRelaxed(ctx) {
		return admm.Optimal
	}
	return status
}

// prepareNewton sets up the Newton steps, and reports whether their linear system could be analyzed.
func (e *engine) prepareNewton(ctx context.Context) bool {
	if e.hasCones() {
		if e.conic == nil {
			e.conic, e.conicError = conic.New(ctx, e.scaling.Problem, e.verifier, &e.factory)
		}
		return e.conic != nil
	}
	if e.newton == nil && e.analyze(ctx) {
		e.newton = ipm.New(e.scaling.Problem, e.system, e.verifier)
	}
	return e.newton != nil
}

// runNewton runs the prepared Newton steps as the given stage. The strategy applies to a problem with cones.
func (e *engine) runNewton(ctx context.Context, stage string, strategy conic.Strategy) (status admm.Status) {
	e.method = Multipliers
	e.beginStage(stage)
	if e.hasCones() {
		status, _ = e.conic.Run(ctx, e.driver, strategy)
	} else {
		status, _ = e.newton.Run(ctx, e.driver)
	}
	return status
}

func (e *engine) runNewtonWithRecovery(ctx context.Context) admm.Status {
	if status := e.runNewton(ctx, string(Multipliers), conic.Default); !isUndecided(status) {
		return status
	}
	return e.recoverFromStall(ctx)
}

// confirmUnbounded looks for the feasible point that a ray needs in order to prove
// anything. Without its linear term the objective is bounded below.
func (e *engine) confirmUnbounded(ctx context.Context, method Method) admm.Status {
	ray := slices.Clone(e.verifier.Solution.X)
	clear(e.scaling.Problem.Q)
	e.guess.Clear()
	e.verifier.Reset()
	e.verifier.Goal = verify.FeasiblePoint
	status := e.iterate(ctx, method)
	e.verifier.Goal = verify.Optimum
	e.scaling.ScaleVectors()
	if status != admm.Optimal {
		return status
	}
	copy(e.verifier.Solution.X, ray)
	clear(e.verifier.Solution.Y)
	return admm.Unbounded
}
