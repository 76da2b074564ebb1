package qp_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// Whether one instance stalls depends on rounding, so each test solves a family. All of its instances must have
// the expected result, and at least one must have run the recovery step.

const recoveryMaxIterations = 2000

type solveFunction func(context.Context, *qp.Model, qp.Options) (*qp.Result, error)

// solveWithNewSolver is qp.Solve without the initial presolve.
func solveWithNewSolver(ctx context.Context, model *qp.Model, options qp.Options) (*qp.Result, error) {
	solver, err := qp.NewSolver(ctx, model, options)
	if err != nil {
		return nil, err
	}
	return solver.Solve(ctx)
}

// solveFamily checks the status, the objective and the stages' iteration counts for each magnitude and seed.
// It returns the names of all stages that ran.
func (k modelKind) solveFamily(t *testing.T, solve solveFunction, options qp.Options, seedCount int) (stages []string) {
	t.Helper()
	for _, magnitude := range k.magnitudes {
		for seed := range seedCount {
			model, status, objective := k.buildInstance(t, magnitude, seed)
			result, err := solve(t.Context(), model, options)
			if result == nil {
				t.Fatalf("magnitude %g, seed %d: %v", magnitude, seed, err)
			}
			isAccurate := math.Abs(result.Objective-objective) <= userUnitsTolerance*math.Abs(objective)
			if result.Status != status || status == admm.Optimal && !isAccurate {
				t.Errorf("magnitude %g, seed %d: status is %s with objective %.9g after %v; expected %s with %.9g",
					magnitude, seed, result.Status, result.Objective, result.Stages, status, objective)
			}
			iterationCount := 0
			for _, stage := range result.Stages {
				stages = append(stages, stage.Name)
				iterationCount += stage.Iterations
			}
			if iterationCount != result.Iterations {
				t.Errorf("magnitude %g, seed %d: Stages %v add up to %d iterations; Iterations is %d",
					magnitude, seed, result.Stages, iterationCount, result.Iterations)
			}
		}
	}
	return stages
}

// checkRecovery solves the family, and fails unless some instance ran the stage.
func (k modelKind) checkRecovery(t *testing.T, solve solveFunction, stage string, seedCount int) {
	t.Helper()
	stages := k.solveFamily(t, solve, qp.Options{MaxIterations: recoveryMaxIterations}, seedCount)
	if !slices.Contains(stages, stage) {
		t.Errorf("no instance ran the stage %q", stage)
	}
}

// The tolerance is below the gap, so that no point counts as feasible.
func TestInfeasibilitySearchFindsNarrowConflict(t *testing.T) {
	kind := modelKind{generate: generateNarrowConflict, magnitudes: v{0x1p-23}, status: admm.Infeasible}
	stages := kind.solveFamily(t, qp.Solve, qp.Options{Tolerance: 1e-12, MaxIterations: recoveryMaxIterations}, 80)
	if !slices.Contains(stages, "infeasibility-search") {
		t.Error(`no instance ran the stage "infeasibility-search"`)
	}
}

func TestRaySearchFollowsStallOnScaledColumns(t *testing.T) {
	kind := modelKind{generate: generateScaledRay, magnitudes: v{1e8}, status: admm.Unbounded}
	kind.checkRecovery(t, qp.Solve, "ray-search", 80)
}

// The slope is below the tolerance, so the Newton steps end at a point that passes as optimal.
func TestRaySearchFollowsPolishingOnShallowRay(t *testing.T) {
	kind := modelKind{generate: generateShallowRay, magnitudes: v{0x1p-27}, status: admm.Unbounded}
	kind.checkRecovery(t, qp.Solve, "ray-search", 10)
}

func TestExtendedPrecisionEndsStallOnCones(t *testing.T) {
	for _, kind := range []modelKind{
		{name: "discrimination", generate: generateDiscrimination, magnitudes: v{0.2}},
		{name: "lyapunov", generate: generateLyapunovFeasibility, magnitudes: v{1, 0.01}, status: admm.Infeasible},
		{name: "lyapunov-trace", generate: generateLyapunovTrace, magnitudes: v{1, 0.01}, status: admm.Infeasible},
		{name: "rank-one-ray", generate: generateRankOneRay, magnitudes: v{1}, status: admm.Unbounded},
	} {
		t.Run(kind.name, func(t *testing.T) { kind.checkRecovery(t, qp.Solve, "extended-precision", 8) })
	}
}

func TestRotationResolvesCancellationInSecondOrderCone(t *testing.T) {
	kind := modelKind{generate: generateCancellingCone, magnitudes: v{1e5, 1e6}}
	kind.checkRecovery(t, qp.Solve, "rotate", 8)
}

func TestRescalingReachesDistantSolution(t *testing.T) {
	for _, kind := range []modelKind{
		{name: "weak-curvature", generate: generateCurvedFlatDirection, magnitudes: v{0x1p-30}},
		{name: "parallel-rows", generate: generateParallelRows, magnitudes: v{1e-8}},
	} {
		t.Run(kind.name, func(t *testing.T) { kind.checkRecovery(t, qp.Solve, "rescale", 24) })
	}
}

func TestRefinementResolvesSmallDifferencesOfLargeValues(t *testing.T) {
	for _, kind := range []modelKind{
		{name: "shallow-slope", generate: generateShallowSlope, magnitudes: v{0x1p-23}},
		{name: "disjoint-balls", generate: generateDisjointBalls, magnitudes: v{1e7, 1e9}, status: admm.Infeasible},
	} {
		t.Run(kind.name, func(t *testing.T) { kind.checkRecovery(t, qp.Solve, "refine", 16) })
	}
}

func TestFarBoundsAreDroppedOnUnboundedOptimalSet(t *testing.T) {
	kind := modelKind{generate: generateFarBounds, magnitudes: v{1e12, 1e19}}
	kind.checkRecovery(t, qp.Solve, "drop-far-bounds", 80)
}

// Some of these directions pass as rays without Checker.IsRefutedBy, and others with a backward error of 9e-13.
func TestWeakCurvatureIsNotARay(t *testing.T) {
	kind := modelKind{generate: generateCurvedFlatDirection, magnitudes: v{0x1p-26, 0x1p-30}}
	kind.solveFamily(t, qp.Solve, qp.Options{MaxIterations: recoveryMaxIterations}, 80)
}

// Without its correction of the Farkas candidate, ADMM needs about five times as many iterations.
func TestADMMCorrectsFarkasVectorOnCones(t *testing.T) {
	const seedCount, maxMeanIterations = 20, 800
	iterationCount := 0
	eachSeed(seedCount, func(rng *rand.Rand) {
		model := sampleConicInfeasible(rng)
		result, _ := qp.Solve(t.Context(), model, qp.Options{Method: qp.ADMM, MaxIterations: 5000})
		verifyCones(t, model, result, admm.Infeasible, 1e-6)
		iterationCount += result.Iterations
	})
	if mean := iterationCount / seedCount; mean > maxMeanIterations {
		t.Errorf("the mean iteration count is %d; expected at most %d", mean, maxMeanIterations)
	}
}
