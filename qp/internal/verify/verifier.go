// Package verify stands between the methods, which work on a presolved and scaled problem, and the user.
// It reports no status that it has not verified on the original data.
package verify

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
)

// Goal is what [Verifier.Accepts] takes for a solution.
type Goal int

// The goals.
const (
	Optimum       Goal = iota
	FeasiblePoint      // any point that satisfies the constraints
	Conflict           // any multipliers that are a Farkas vector
	Descent            // any x that is a ray
)

// Verifier checks the methods' iterates and keeps the solution.
type Verifier struct {
	Tolerance float64
	Goal      Goal

	// Solution is the original problem's solution, certificate or best iterate, and Errors are its errors.
	Solution form.Point
	Errors   form.Errors
	// Cones serves the checks of cones.
	Cones form.ConeWorkspace

	original *form.Problem
	mapping  *Mapping // of the problem that the methods work on

	bestMapping   *Mapping // holds the best iterate
	bestError     float64
	bestErrors    form.Errors // on the scaled problem
	isBestRelaxed bool        // best meets the tolerance at the precision limit
	// The counts of iterates checked, in all and when bestError last halved, and its value then.
	checkCount, progressCount int
	progressError             float64

	full     form.Point // a workspace for the original problem
	residual *form.Residual

	checker certificate.Checker
	// By kind of certificate, the defect of the last candidate that was refined in vain.
	refinedDefect [2]float64
	// By kind, the smallest backward error of a rejected candidate on the original problem, and that Farkas vector.
	nearError  [2]float64
	nearFarkas []float64
}

// New returns the verifier of an original problem. [Verifier.Attach] must precede any iterate.
func New(original *form.Problem, tolerance float64, threads int) *Verifier {
	v := &Verifier{
		Tolerance: tolerance, original: original,
		Solution: original.NewPoint(), full: original.NewPoint(), residual: original.NewResidual(),
	}
	v.Cones.Threads, v.checker.Projector = threads, &v.Cones.Projector
	v.Reset()
	return v
}

// Attach says how the problem of the following iterates derives from the original. It keeps the best iterate.
func (v *Verifier) Attach(mapping *Mapping) { v.mapping = mapping }

// Reset drops the best iterate, before a solve of other data.
func (v *Verifier) Reset() {
	v.bestError, v.isBestRelaxed, v.residual.IsCompensated = math.Inf(1), false, false
	v.nearError, v.nearFarkas = [2]float64{math.Inf(1), math.Inf(1)}, v.nearFarkas[:0]
	v.BeginRun()
}

// BeginRun restarts the counts that belong to one run of a method.
func (v *Verifier) BeginRun() {
	v.checkCount, v.progressCount, v.progressError = 0, 0, math.Inf(1)
	v.refinedDefect = [2]float64{math.Inf(1), math.Inf(1)}
}

// EnableCompensation makes all residuals compensated, here and in the methods, until [Verifier.Reset].
func (v *Verifier) EnableCompensation() { v.residual.IsCompensated = true }

// IsCompensated reports whether the methods should compute compensated residuals.
func (v *Verifier) IsCompensated() bool { return v.residual.IsCompensated }

func (v *Verifier) getWorst(e form.Errors) float64 {
	if v.Goal == FeasiblePoint && !math.IsNaN(e.Gap) {
		return e.Primal
	}
	return e.Worst()
}

// computeRelaxedErrors returns the errors at the precision limit, as far as the goal and the tolerance need them.
func (v *Verifier) computeRelaxedErrors(p *form.Problem, r *form.Residual, pt form.Point) form.Errors {
	if v.Goal == Optimum {
		return p.ComputeRelaxedErrors(r, pt, v.Tolerance)
	}
	e := r.Errors
	e.Primal = p.ComputeRelaxedPrimalError(r, pt, v.Tolerance)
	return e
}

// Accepts reports whether a point of the scaled problem, whose residual is r, meets the goal on the original data.
func (v *Verifier) Accepts(ctx context.Context, pt form.Point, r *form.Residual) bool {
	switch v.Goal {
	case Conflict:
		return v.VerifyInfeasibility(ctx, slices.Clone(pt.Y))
	case Descent:
		return v.VerifyRay(ctx, slices.Clone(pt.X))
	}
	worst := v.getWorst(r.Errors)
	v.record(pt, r, worst)
	if !(worst <= v.Tolerance) || ctx.Err() != nil {
		return false
	}
	v.mapping.expand(v.full, pt)
	if ctx.Err() != nil {
		return false
	}
	e := v.measure(ctx)
	if !(v.getWorst(e) <= v.Tolerance) || v.isContradicted(v.full) {
		return false
	}
	v.Solution, v.full, v.Errors = v.full, v.Solution, e
	return true
}

// record keeps the best iterate, and counts the checks since the last progress.
func (v *Verifier) record(pt form.Point, r *form.Residual, worst float64) {
	p := v.mapping.scaling.Problem
	isRelaxed := worst <= v.Tolerance || v.getWorst(v.computeRelaxedErrors(p, r, pt)) <= v.Tolerance
	progress, rank := worst, worst
	if v.Goal == Optimum {
		progress = r.ComputeProgressError(p.ComputeMinGapScale())
		rank = progress
		if !isRelaxed {
			rank = r.ComputeProgressError(p.ComputeRelaxedGapScale())
		}
	}
	if isRelaxed && !v.isBestRelaxed || isRelaxed == v.isBestRelaxed && rank < v.bestError {
		v.mapping.best.Set(pt)
		v.bestMapping, v.bestErrors, v.bestError, v.isBestRelaxed = v.mapping, r.Errors, rank, isRelaxed
	}
	v.checkCount++
	if progress < v.progressError/2 {
		v.progressCount, v.progressError = v.checkCount, progress
	}
}

// A run has reached the precision limit after this many checks without progress.
const minIdleChecks = 5

// Those checks must also be this fraction of all checks of the run. ADMM needs the larger one, since its errors
// have long plateaus far above the precision limit.
const (
	NewtonIdleFraction = 0.25
	ADMMIdleFraction   = 0.8
)

// IsAtPrecisionLimit reports whether the errors have stopped falling, with a best iterate that meets the
// tolerance at the precision limit. The method should then end its run.
func (v *Verifier) IsAtPrecisionLimit(ctx context.Context, minIdleFraction float64) bool {
	idleCount := v.checkCount - v.progressCount
	if !v.isBestRelaxed || idleCount < minIdleChecks || float64(idleCount) < minIdleFraction*float64(v.checkCount) {
		return false
	}
	v.progressCount = v.checkCount
	return v.FinalizeRelaxed(ctx)
}

// Describe fills in the progress for errors on the scaled problem.
func (v *Verifier) Describe(p *iterate.Progress, e form.Errors) {
	p.Objective, p.Primal, p.Dual, p.Gap = v.mapping.scaling.Objective(e.Objective), e.Primal, e.Dual, e.Gap
}

// Where x exceeds its size by this factor, cancellation can cost xᵀPx the digits that the tolerance asks for.
const maxUncompensatedGrowth = 1e3

// measure puts v.full within its hard bounds, drops the multipliers of infinite bounds, and returns its errors.
func (v *Verifier) measure(ctx context.Context) form.Errors {
	p, wasCompensated := v.original, v.residual.IsCompensated
	defer func() { v.residual.IsCompensated = wasCompensated }()
	for j, x := range v.full.X {
		if math.Abs(x) > maxUncompensatedGrowth*p.Size[j] {
			v.residual.IsCompensated = true
		}
		if p.Compliance[j] == 0 {
			v.full.X[j] = p.Nearest(j, x)
		}
	}
	for i, y := range v.full.Y {
		if !kernel.IsFinite(p.Bound(i, y)) {
			v.full.Y[i] = 0
		}
	}
	p.Measure(v.residual, v.full)
	p.MeasureCones(ctx, v.residual, v.full, &v.Cones)
	return v.residual.Errors
}

// Projections of up to this many nanoseconds are finished after the context has ended.
const maxUninterruptedWork = 1e8

// Finalize makes the best iterate the solution, or with none, the given point of the original problem.
// It reports whether that meets the tolerance.
func (v *Verifier) Finalize(ctx context.Context, fallback form.Point) bool {
	if kernel.IsFinite(v.bestError) {
		v.bestMapping.expand(v.full, v.bestMapping.best)
	} else {
		v.full.Set(fallback)
	}
	work := 0.0
	for _, c := range v.original.Cones {
		work += c.Work()
	}
	if work > 0 && work < maxUninterruptedWork {
		ctx = context.WithoutCancel(ctx)
	}
	v.Errors = v.measure(ctx)
	v.Solution, v.full = v.full, v.Solution
	if work > 0 && ctx.Err() != nil && kernel.IsFinite(v.bestError) {
		// Only the method's own bounds on the errors are known.
		v.Errors.Primal, v.Errors.Dual, v.Errors.Gap = v.bestErrors.Primal, v.bestErrors.Dual, v.bestErrors.Gap
		return false
	}
	return v.getWorst(v.Errors) <= v.Tolerance && !v.isContradicted(v.Solution)
}

// FinalizeRelaxed makes the best iterate the solution, if it meets the tolerance at the precision limit.
func (v *Verifier) FinalizeRelaxed(ctx context.Context) bool {
	// On a cone, a method's errors only bound the true ones, which are measured from this bound down.
	const maxBoundedError = 1e-3
	isCandidate := v.isBestRelaxed || v.original.Cones != nil && v.bestError < maxBoundedError
	if !isCandidate || ctx.Err() != nil {
		return false
	}
	v.EnableCompensation()
	v.Finalize(ctx, form.Point{})
	e := v.computeRelaxedErrors(v.original, v.residual, v.Solution)
	if !(v.getWorst(e) <= v.Tolerance) || v.isContradicted(v.Solution) {
		return false
	}
	v.Errors = e
	return true
}

// IsSolutionProvisional reports whether the solution of [Verifier.FinalizeRelaxed] should stand only when nothing
// else is left to try. That is so if its gap exceeds the tolerance of 1 + |objective|, or if it violates a
// constraint by more than the tolerance and by much more than the rounding error of its terms.
func (v *Verifier) IsSolutionProvisional() bool {
	const roundingFraction = 1e-2
	r := v.residual
	return r.Primal > v.Tolerance && v.Errors.Primal > roundingFraction*v.Tolerance ||
		v.Goal == Optimum && r.AbsoluteGap > v.Tolerance*(1+math.Abs(r.Objective))
}

// IsConcaveToward reports whether the objective curves down, by more than the tolerance, on the segment from the
// solution to x. Only the rounding of a singular P can cause that, so the solution owes its objective to it.
func (v *Verifier) IsConcaveToward(x []float64) bool {
	direction := floats.SubTo(v.full.X, x, v.Solution.X)
	return v.original.ComputeCurvature(direction)/2 < -v.Tolerance*v.residual.GapScale
}

// ComputeViolation returns the signed distance of each of the solution's rows from its bounds, or zero in a cone.
// It reuses the memory of list if that is large enough.
func (v *Verifier) ComputeViolation(list []float64) []float64 {
	p := v.original
	if cap(list) < p.M {
		list = make([]float64, p.M)
	} else {
		list = list[:p.M]
		clear(list)
	}
	for from, to := range p.Linear {
		for i := max(from, p.N); i < to; i++ {
			w := v.residual.Activity[i]
			list[i-p.N] = w - p.Nearest(i, w)
		}
	}
	return list
}

// GetBest returns the scaled problem's best iterate so far, and its largest error.
func (v *Verifier) GetBest() (form.Point, float64) {
	if kernel.IsFinite(v.bestError) && v.bestMapping != v.mapping {
		v.bestMapping.expand(v.full, v.bestMapping.best)
		v.mapping.restrict(v.mapping.best, v.full)
	}
	return v.mapping.best, v.bestError
}

// Restrict stores in pt the scaled problem's point for the solution.
func (v *Verifier) Restrict(pt form.Point) {
	v.full.Set(v.Solution)
	v.mapping.restrict(pt, v.full)
}
