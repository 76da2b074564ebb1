package qp

import (
	"github.com/admm/admm/internal/iterate"
)

// Stage is a method or a recovery step that ran in a solve. docs/qp.md lists the names.
type Stage struct {
	Name       string
	Iterations int
}

// The names of the stages. Those of the two methods are [ADMM] and [Multipliers].
const (
	stageConjugateGradients  = "admm-conjugate-gradients"
	stagePolish              = "polish"
	stageFacialReduction     = "facial-reduction"
	stageExtendedPrecision   = "extended-precision"
	stageInfeasibilitySearch = "infeasibility-search"
	stageRaySearch           = "ray-search"
	stageRotate              = "rotate"
	stageRescale             = "rescale"
	stageRefine              = "refine"
	stageDropFarBounds       = "drop-far-bounds"
)

// stageLog lists the stages of one solve.
type stageLog struct {
	stages []Stage
	// iterationCount is the sum of the stages' iterations.
	iterationCount int
	// factorizationCount covers the linear systems that recovery steps have set up.
	factorizationCount int
}

// endStage gives the last stage the driver's iterations that no earlier one has.
func (l *stageLog) endStage(driver *iterate.Driver) {
	if len(l.stages) > 0 {
		l.stages[len(l.stages)-1].Iterations += driver.Iterations() - l.iterationCount
	}
	l.iterationCount = driver.Iterations()
}

// beginStage ends the current stage, and starts one with the given name.
func (e *engine) beginStage(name string) {
	e.log.endStage(e.driver)
	e.log.stages = append(e.log.stages, Stage{Name: name})
	e.verifier.BeginRun()
}
