package qp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// A modelGenerator adds a random instance to b and returns its optimal objective, which is NaN if there is none.
// The meaning of magnitude is stated by each generator.
type modelGenerator func(b *indexedBuilder, rng *rand.Rand, magnitude float64) (objective float64)

// A modelKind is a family of models that differ in size, in data and in one badly scaled parameter.
type modelKind struct {
	name     string
	generate modelGenerator
	// The first magnitude gives a well-scaled model, and the last gives the most badly scaled one.
	magnitudes []float64
	// status is the expected status. The zero value means admm.Optimal.
	status admm.Status
	// mayFail accepts a rejected model or an inconclusive status at every magnitude but the first.
	// A wrong status or objective is never accepted.
	mayFail bool
}

const (
	userUnitsSeedCount     = 4
	userUnitsMaxIterations = 20_000
	// userUnitsTolerance bounds the objective's relative error, with no absolute term.
	userUnitsTolerance = 1e-4
)

var modelKinds = []modelKind{
	{name: "impact-cost", generate: generateImpactCost, magnitudes: v{1, 1e4, 1e8, 1e10, 1e11}},
	{name: "mean-variance", generate: generateMeanVariance, magnitudes: v{1, 1e3, 1e5, 1e7, 1e9}},
	{name: "variance-limit", generate: generateVarianceLimit, magnitudes: v{1, 1e2, 1e4, 1e6, 1e8}},
	{name: "small-variance-tracking", generate: generateTracking, magnitudes: v{10, 1e-1, 3e-3, 1e-4, 1e-6}},
	{name: "small-log-utility", generate: generateLogUtility, magnitudes: v{1, 1e-2, 1e-4, 1e-6, 1e-8}},
	{name: "sqrt-revenue", generate: generateSqrtRevenue, magnitudes: v{1, 1e2, 1e4, 1e6, 1e7}},
	{name: "quadratic-epigraph", generate: generateQuadraticEpigraph, magnitudes: v{1, 1e-2, 1e-4, 1e-6, 1e-8}},
	{name: "quartic-cost", generate: generateQuarticCost, magnitudes: v{1, 10, 1e2, 1e3, 1e4}},
	{name: "reciprocal-allocation", generate: generateReciprocalAllocation, magnitudes: v{1, 1e3, 1e6, 1e9, 1e10}},
	{name: "water-filling", generate: generateWaterFilling, magnitudes: v{1, 1e2, 1e4, 1e6, 1e8}},
	{name: "entropy-large-total", generate: generateEntropy, magnitudes: v{1, 1e3, 1e6, 1e9, 1e11}},
	{name: "power-utility", generate: generatePowerUtility, magnitudes: v{1, 1e-6, 1e4, 1e8, 1e11}},
	{name: "energy-large-load", generate: generateLargeLoad, magnitudes: v{1, 1e3, 5e4, 5e7, 5e9}},
	{name: "energy-shedding-cost", generate: generateSheddingCost, magnitudes: v{1e4, 1e6, 1e7, 5e8, 1e10}},
	{name: "energy-merit-order", generate: generateMeritOrder, magnitudes: v{1, 1e3, 1e6, 1e8, 1e10}},
	{name: "large-residual-epigraph", generate: generateLargeResidual, magnitudes: v{1, 1e2, 1e4, 1e6, 1e7}},
	{name: "tiny-residual-norm", generate: generateTinyResidual, magnitudes: v{1, 1e-3, 1e-6, 1e-8, 1e-10}},
	{name: "weak-curvature", generate: generateWeakCurvature, magnitudes: v{1, 1e-4, 1e-7, 1e-9, 1e-10}},
	{name: "short-segment-snap", generate: generateMinimumSnap, magnitudes: v{1, 0.3, 0.1, 0.02, 0.005}, mayFail: true},
	{name: "unstable-mpc", generate: generateUnstableMPC, magnitudes: v{10, 1e3, 1e5, 1e7, 1e8}, mayFail: true},
	{name: "mixed-unit-logdet", generate: generateMixedUnitLogDet, magnitudes: v{1, 30, 300, 3e3, 3e4}},
	{name: "weighted-logdet", generate: generateWeightedLogDet, magnitudes: v{1, 1e3, 1e6, 1e9, 1e11}},
	{name: "moment-relaxation", generate: generateMomentRelaxation, magnitudes: v{1, 10, 30, 100, 300}, mayFail: true},
	{name: "wasserstein", generate: generateWasserstein, magnitudes: v{1, 1e-2, 1e-4, 1e-5, 1e-6}, mayFail: true},
	{name: "unambiguous-discrimination", generate: generateDiscrimination, magnitudes: v{1, 0.9, 0.5, 0.2, 0.05}},
	{name: "roundoff-tomography", generate: generateTomography, magnitudes: v{0, 1e-19, 1e-17, 1e-16, 1e-15}},
	{name: "roundoff-row", generate: generateRoundoffRow, magnitudes: v{0, 1e-19, 1e-17, 1e-16, 1e-15}},
	{name: "parallel-rows", generate: generateParallelRows, magnitudes: v{1, 1e-3, 1e-6, 1e-8, 1e-9}},
	{name: "tiny-coefficient", generate: generateTinyCoefficient, magnitudes: v{1, 1e-4, 1e-8, 1e-12, 1e-14}},
	{
		name: "scaled-rows-infeasible", generate: generateScaledInfeasible,
		magnitudes: v{1, 1e3, 1e5, 1e7, 1e9}, status: admm.Infeasible,
	},
	{
		name: "small-cost-unbounded", generate: generateSmallCostUnbounded,
		magnitudes: v{1, 1e-3, 1e-5, 1e-7, 1e-9}, status: admm.Unbounded,
	},
}

// buildInstance returns the model and its expected status and objective. A seed gives the same size and the same
// unscaled data at every magnitude.
func (k modelKind) buildInstance(t *testing.T, magnitude float64, seed int) (*qp.Model, admm.Status, float64) {
	t.Helper()
	var b indexedBuilder
	objective := k.generate(&b, rand.New(rand.NewPCG(uint64(seed), 12)), magnitude)
	model, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	if k.status != "" {
		return model, k.status, objective
	}
	if math.IsNaN(objective) {
		t.Fatal("the generator could not compute the expected objective")
	}
	return model, admm.Optimal, objective
}

func isConclusive(status admm.Status) bool {
	return status == admm.Optimal || status == admm.Infeasible || status == admm.Unbounded
}

func (k modelKind) checkInstance(t *testing.T, magnitude float64, seed int) {
	model, expectedStatus, expectedObjective := k.buildInstance(t, magnitude, seed)
	result, err := qp.Solve(t.Context(), model, qp.Options{MaxIterations: userUnitsMaxIterations})
	if k.mayFail && magnitude != k.magnitudes[0] && (result == nil || !isConclusive(result.Status)) {
		t.Logf("accepted an inconclusive result: %v", err)
		return
	}
	if result == nil {
		t.Fatalf("the model was rejected: %v", err)
	}
	if result.Status != expectedStatus {
		t.Fatalf("status is %s with objective %.9g after %d iterations; expected %s with objective %.9g",
			result.Status, result.Objective, result.Iterations, expectedStatus, expectedObjective)
	}
	relativeError := math.Abs(result.Objective/expectedObjective - 1)
	if expectedStatus == admm.Optimal && !(relativeError <= userUnitsTolerance) {
		t.Fatalf("objective is %.9g; expected %.9g (relative error %.1e)",
			result.Objective, expectedObjective, relativeError)
	}
}

func TestModelsInUserUnits(t *testing.T) {
	for _, kind := range modelKinds {
		for _, magnitude := range kind.magnitudes {
			for seed := range userUnitsSeedCount {
				t.Run(fmt.Sprintf("%s/%g/%d", kind.name, magnitude, seed), func(t *testing.T) {
					t.Parallel()
					kind.checkInstance(t, magnitude, seed)
				})
			}
		}
	}
}
