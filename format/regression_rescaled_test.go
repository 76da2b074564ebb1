package format_test

import (
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

const (
	// fullRegressionVariable names the environment variable that, if not empty, includes the large problems.
	fullRegressionVariable = "ADMM_FULL_REGRESSION"
	// maxQuickFileSize is the size in bytes above which a compressed problem file counts as large.
	maxQuickFileSize = 192 << 10
	// A reference objective below zeroObjectiveThreshold is zero but for the error of the solver that computed it.
	zeroObjectiveThreshold = 1e-9
)

// sampleScaleFactors returns log-uniform factors from 1e-4 to 1e4.
func sampleScaleFactors(rng *rand.Rand, count int) []float64 {
	factors := make([]float64, count)
	for i := range factors {
		factors[i] = math.Pow(10, 8*rng.Float64()-4)
	}
	return factors
}

// scaleMatrix returns factor·diag(rowFactors)·a·diag(columnFactors). It keeps a symmetric matrix exactly symmetric.
func scaleMatrix(t *testing.T, a mat.Matrix, factor float64, rowFactors, columnFactors []float64) *sparse.Matrix {
	t.Helper()
	var builder sparse.Builder
	if !sparse.IsNil(a) {
		original, err := sparse.From(a)
		if err != nil {
			t.Fatal(err)
		}
		original.DoNonZero(func(i, j int, value float64) {
			builder.Add(i, j, rowFactors[i]*columnFactors[j]*factor*value)
		})
	}
	scaled, err := builder.Matrix(len(rowFactors), len(columnFactors))
	if err != nil {
		t.Fatal(err)
	}
	return scaled
}

// scaleBounds multiplies each bound by its factor raised to exponent. An absent bound becomes infinite, so that no
// factor brings it below qp.Infinity.
func scaleBounds(bounds, factors []float64, exponent float64) {
	for i, bound := range bounds {
		if math.Abs(bound) >= qp.Infinity {
			bounds[i] = math.Copysign(math.Inf(1), bound)
		} else {
			bounds[i] *= math.Pow(factors[i], exponent)
		}
	}
}

// rescaleModel rescales the rows, variables and objective of a model without cones or soft constraints, in place.
func rescaleModel(t *testing.T, rng *rand.Rand, model *qp.Model) (objectiveFactor float64) {
	t.Helper()
	rowCount, variableCount := model.A.Dims()
	rowFactors := sampleScaleFactors(rng, rowCount)
	variableFactors := sampleScaleFactors(rng, variableCount)
	objectiveFactor = sampleScaleFactors(rng, 1)[0]
	model.P = scaleMatrix(t, model.P, objectiveFactor, variableFactors, variableFactors)
	model.A = scaleMatrix(t, model.A, 1, rowFactors, variableFactors)
	for j := range model.Q {
		model.Q[j] *= objectiveFactor * variableFactors[j]
	}
	model.Constant *= objectiveFactor
	scaleBounds(model.RowLower, rowFactors, 1)
	scaleBounds(model.RowUpper, rowFactors, 1)
	scaleBounds(model.Lower, variableFactors, -1)
	scaleBounds(model.Upper, variableFactors, -1)
	return objectiveFactor
}

func skipLargeProblem(t *testing.T, problem referenceProblem) {
	t.Helper()
	info, err := os.Stat(problem.path)
	if err != nil {
		t.Fatal(err)
	}
	if info.Size() > maxQuickFileSize && os.Getenv(fullRegressionVariable) == "" {
		t.Skipf("the file has %d bytes; set %s=1 to include it", info.Size(), fullRegressionVariable)
	}
}

func TestRescaledPublicSetsMatchReference(t *testing.T) {
	for _, setName := range []string{"maros-meszaros", "netlib"} {
		t.Run(setName, func(t *testing.T) {
			for _, problem := range readPublicSet(t, setName) {
				t.Run(problem.name, func(t *testing.T) {
					t.Parallel()
					skipLargeProblem(t, problem)
					model := problem.readModel(t)
					rng := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(problem.name))), 1))
					objectiveFactor := rescaleModel(t, rng, model)
					objectiveScale := math.Abs(problem.objective)
					if objectiveScale < zeroObjectiveThreshold {
						objectiveScale = 1
					}
					result, err := qp.Solve(t.Context(), model, qp.Options{MaxIterations: regressionMaxIterations})
					if result != nil {
						result.Objective /= objectiveFactor
					}
					problem.checkResult(t, result, err, 1e-4*objectiveScale)
				})
			}
		})
	}
}
