package qp

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/ipm"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/polish"
	"github.com/admm/admm/qp/internal/splitting"
	"github.com/admm/admm/qp/internal/verify"
	"github.com/admm/admm/sparse"
)

// A narrow conflict or a shallow ray needs every digit to serve as a certificate.
const certificateTolerance = 1e-16

// searchInfeasibility solves the problem whose multipliers are a Farkas vector, if there is one.
func (e *engine) searchInfeasibility(ctx context.Context) admm.Status {
	if e.hasCones() {
		return admm.NumericalError
	}
	e.beginStage(stageInfeasibilitySearch)
	if e.solveAuxiliaryProblem(ctx, verify.Conflict, conflictProblem(*e.scaling.Problem), e.runAuxiliaryNewton) {
		return admm.Infeasible
	}
	return admm.NumericalError
}

// searchRay solves the problem whose solution is a ray, if there is one.
func (e *engine) searchRay(ctx context.Context) admm.Status {
	if e.hasCones() || e.verifier.Goal != verify.Optimum {
		return admm.NumericalError
	}
	e.beginStage(stageRaySearch)
	if e.solveAuxiliaryProblem(ctx, verify.Descent, descentProblem(e.scaling.Problem), e.runAuxiliaryNewton) {
		return admm.Unbounded
	}
	return admm.NumericalError
}

func (e *engine) runAuxiliaryNewton(ctx context.Context, p *form.Problem, system kkt.System) (admm.Status, error) {
	return ipm.New(p, system, e.verifier).Run(ctx, e.driver)
}

// The search for a ray is strongly convex, so ADMM with polishing needs no more steps than this.
const raySteps = 300

// searchRayByADMM is searchRay for ADMM, which calls it when x diverges. Its steps alone may never be near enough
// to a ray.
func (e *engine) searchRayByADMM(ctx context.Context) bool {
	if e.verifier.Goal != verify.Optimum {
		return false
	}
	e.beginStage(stageRaySearch)
	run := func(ctx context.Context, p *form.Problem, system kkt.System) (admm.Status, error) {
		var driver iterate.Driver
		driver.Begin(iterate.Limits{MaxIterations: raySteps})
		method := splitting.New(p, system, e.verifier, polish.New(p, system, e.verifier))
		return method.Run(ctx, &driver, p.NewPoint(), math.Inf(1))
	}
	if e.solveAuxiliaryProblem(ctx, verify.Descent, descentProblem(e.scaling.Problem), run) {
		return true
	}
	e.beginStage(string(ADMM))
	return false
}

// solveAuxiliaryProblem runs a method on p until the verifier takes an iterate as the certificate that goal names.
func (e *engine) solveAuxiliaryProblem(ctx context.Context, goal verify.Goal, p *form.Problem,
	run func(context.Context, *form.Problem, kkt.System) (admm.Status, error),
) bool {
	factory := kkt.Factory{Threads: e.factory.Threads}
	system, err := factory.NewDirect(ctx, p)
	if err != nil {
		return false
	}
	previousGoal, previousTolerance := e.verifier.Goal, e.verifier.Tolerance
	e.verifier.Goal, e.verifier.Tolerance = goal, certificateTolerance
	status, _ := run(ctx, p, system)
	e.verifier.Goal, e.verifier.Tolerance = previousGoal, previousTolerance
	e.log.factorizationCount += factory.FactorizationCount
	return status == admm.Optimal || status == admm.Infeasible || status == admm.Unbounded
}

// conflictProblem makes every hard row soft and drops the objective and the soft
// rows. That problem always has a solution, and its multipliers are a Farkas vector
// unless they are zero.
func conflictProblem(p form.Problem) *form.Problem {
	p.P, p.Q, p.Constant = sparse.Zero(p.N, p.N), make([]float64, p.N), 0
	p.Lower, p.Upper, p.Compliance = slices.Clone(p.Lower), slices.Clone(p.Upper), slices.Clone(p.Compliance)
	for i, c := range p.Compliance {
		if c > 0 {
			p.Lower[i], p.Upper[i] = math.Inf(-1), math.Inf(1)
		} else if i >= p.N {
			p.Compliance[i] = 1
		}
	}
	return &p
}

// descentProblem is: minimize ½‖d‖² + qᵀd over the directions with Pd = 0 that no
// bound stops. It always has a solution, which is a ray unless it is zero.
func descentProblem(p *form.Problem) *form.Problem {
	d := form.New(p.N, p.M+p.N)
	d.P, d.At = sparse.Zero(p.N, p.N), sparse.Zero(p.N, d.M)
	d.At.Index, d.At.Value = slices.Concat(p.At.Index, p.P.Index), slices.Concat(p.At.Value, p.P.Value)
	copy(d.At.Start, p.At.Start)
	for j := range p.N {
		d.At.Start[p.M+j+1] = p.At.Start[p.M] + p.P.Start[j+1]
		d.P.Start[j+1], d.P.Index, d.P.Value = int32(j+1), append(d.P.Index, int32(j)), append(d.P.Value, 1)
	}
	d.A, d.Q = d.At.Transpose(), p.Q
	for i, lower := range p.Lower {
		if !kernel.IsFinite(lower) {
			d.Lower[i] = lower
		}
		if upper := p.Upper[i]; !kernel.IsFinite(upper) {
			d.Upper[i] = upper
		}
	}
	for i := range d.Size {
		d.Size[i] = 1
	}
	d.ObjectiveSize = 1
	d.SetUnits()
	return d
}
