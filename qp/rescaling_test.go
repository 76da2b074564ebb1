package qp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

const (
	rescalingSeedCount     = 8
	rescalingMaxIterations = 20_000
	// Both tolerances apply in the units of the unscaled model, whose data have a size near 1.
	rescalingObjectiveTolerance = 1e-4
	// A duality gap of ε bounds the error in x only by a multiple of √ε.
	rescalingSolutionTolerance = 3e-3
	// The solver may drop a row whose coefficients and bounds are all below roundoffRowThreshold.
	roundoffRowThreshold = 1e-13
)

// A modelFamily generates well-scaled models with dense matrices and a known status.
type modelFamily struct {
	name              string
	status            admm.Status
	hasUniqueSolution bool
	generate          func(rng *rand.Rand) *qp.Model
}

var modelFamilies = []modelFamily{
	{"strictly-convex", admm.Optimal, true, func(rng *rand.Rand) *qp.Model { return samplePlanted(rng, 3, false) }},
	{"linear", admm.Optimal, false, func(rng *rand.Rand) *qp.Model { return samplePlanted(rng, 0, false) }},
	{"soft", admm.Optimal, true, func(rng *rand.Rand) *qp.Model { return samplePlanted(rng, 3, true) }},
	{"infeasible", admm.Infeasible, false, sampleInfeasible},
	{"unbounded", admm.Unbounded, false, sampleUnbounded},
	{"conic-strictly-convex", admm.Optimal, true, func(rng *rand.Rand) *qp.Model { return sampleConic(rng, 36) }},
	{"conic-linear", admm.Optimal, false, func(rng *rand.Rand) *qp.Model { return sampleConic(rng, 0) }},
	{"conic-infeasible", admm.Infeasible, false, sampleConicInfeasible},
	{"conic-unbounded", admm.Unbounded, false, sampleConicUnbounded},
}

// samplePlanted returns a model whose P is a sum of termsPerVariable·n matrices of rank one.
func samplePlanted(rng *rand.Rand, termsPerVariable int, soft bool) *qp.Model {
	n := sampleSize(rng, 3, 15)
	model, _ := planted(rng, n, sampleSize(rng, 3, 15), termsPerVariable*n, soft)
	return model
}

func sampleInfeasible(rng *rand.Rand) *qp.Model {
	model := samplePlanted(rng, rng.IntN(2), false)
	contradict(model, sampleUniform(rng, 0.1, 1))
	return model
}

// sampleUnbounded appends a variable and its copy, which has a lower cost, to a feasible model.
func sampleUnbounded(rng *rand.Rand) *qp.Model {
	model := samplePlanted(rng, rng.IntN(2), rng.IntN(3) == 0)
	column := normals(rng, len(model.RowLower), 0.5)
	cost := rng.NormFloat64()
	appendVariable(model, column, cost, -inf)
	appendVariable(model, column, cost-0.5, 0)
	return model
}

// sampleConic returns a model with every kind of cone. The order is random, since it determines the active cones.
func sampleConic(rng *rand.Rand, rank int) *qp.Model {
	cones := slices.Clone(everyCone)
	rng.Shuffle(len(cones), func(i, j int) { cones[i], cones[j] = cones[j], cones[i] })
	return plantedCones(rng, cones, rank).Model
}

// buildInteriorPoint returns a vector over the rows that is interior to each cone and its dual, and zero elsewhere.
func buildInteriorPoint(model *qp.Model) []float64 {
	e := make([]float64, len(model.RowLower))
	for _, cone := range model.Cones {
		copy(cone.Of(e), center(cone))
	}
	return e
}

// sampleConicInfeasible replaces the last row by eᵀ(Ax − RowLower) ≤ −1, for an e in the dual cones.
func sampleConicInfeasible(rng *rand.Rand) *qp.Model {
	model := sampleConic(rng, 4*rng.IntN(2))
	e := buildInteriorPoint(model)
	lastRow := len(e) - 1
	model.A.(*mat.Dense).SetRow(lastRow, times(model.A.T(), e))
	model.RowUpper[lastRow] = -1
	for _, cone := range model.Cones {
		model.RowUpper[lastRow] += floats.Dot(cone.Of(e), cone.Of(model.RowLower))
	}
	model.RowLower[lastRow] = -inf
	return model
}

// sampleConicUnbounded appends a variable that makes (d, 1) a ray with the cost −1, for a random d over the free
// variables.
func sampleConicUnbounded(rng *rand.Rand) *qp.Model {
	model := sampleConic(rng, 0)
	d := normals(rng, len(model.Q), 1)
	for j := range d {
		if model.Lower[j] > -inf || model.Upper[j] < inf {
			d[j] = 0
		}
	}
	column := buildInteriorPoint(model)
	floats.Sub(column, times(model.A, d))
	appendVariable(model, column, -1-floats.Dot(model.Q, d), 0)
	return model
}

// appendVariable adds a variable with no quadratic term and no upper bound.
func appendVariable(model *qp.Model, column []float64, cost, lower float64) {
	a := mat.DenseCopyOf(model.A).Grow(0, 1).(*mat.Dense)
	a.SetCol(len(model.Q), column)
	model.A = a
	model.P = mat.DenseCopyOf(model.P).Grow(1, 1)
	model.Q = append(model.Q, cost)
	model.Lower = append(model.Lower, lower)
	model.Upper = append(model.Upper, inf)
	model.BoundCompliance = append(model.BoundCompliance, 0)
}

// scaleFactors multiply each row and the objective, and substitute variables[j]·x'ⱼ for xⱼ.
type scaleFactors struct {
	rows, variables []float64
	objective       float64
}

// sampleScaleFactors draws log-uniform factors between 1/maxFactor and maxFactor, with one factor for each cone.
func sampleScaleFactors(rng *rand.Rand, model *qp.Model, maxFactor float64) scaleFactors {
	sampleFactors := func(count int) []float64 {
		factors := sampleUniformVector(rng, count, -1, 1)
		for i, exponent := range factors {
			factors[i] = math.Pow(maxFactor, exponent)
		}
		return factors
	}
	f := scaleFactors{
		rows:      sampleFactors(len(model.RowLower)),
		variables: sampleFactors(len(model.Q)),
		objective: sampleFactors(1)[0],
	}
	for _, cone := range model.Cones {
		copy(cone.Of(f.rows), slices.Repeat(v{f.rows[cone.First]}, cone.Size))
	}
	return f
}

func (f scaleFactors) scaleModel(model *qp.Model) *qp.Model {
	mapEntries := func(values []float64, factor func(i int) float64) []float64 {
		scaled := slices.Clone(values)
		for i := range scaled {
			scaled[i] *= factor(i)
		}
		return scaled
	}
	rowFactor := func(i int) float64 { return f.rows[i] }
	boundFactor := func(j int) float64 { return 1 / f.variables[j] }
	var p, a mat.Dense
	p.Apply(func(i, j int, value float64) float64 {
		return f.variables[i] * f.variables[j] * f.objective * value
	}, model.P)
	a.Apply(func(i, j int, value float64) float64 { return f.rows[i] * f.variables[j] * value }, model.A)
	return &qp.Model{
		P:        &p,
		Q:        mapEntries(model.Q, func(j int) float64 { return f.objective * f.variables[j] }),
		A:        &a,
		RowLower: mapEntries(model.RowLower, rowFactor),
		RowUpper: mapEntries(model.RowUpper, rowFactor),
		Lower:    mapEntries(model.Lower, boundFactor),
		Upper:    mapEntries(model.Upper, boundFactor),
		Cones:    model.Cones,
		// A violation v costs v²/(2·compliance), and that cost must scale as the objective does.
		RowCompliance: mapEntries(model.RowCompliance, func(i int) float64 {
			return rowFactor(i) * rowFactor(i) / f.objective
		}),
		BoundCompliance: mapEntries(model.BoundCompliance, func(j int) float64 {
			return boundFactor(j) * boundFactor(j) / f.objective
		}),
	}
}

// hasRoundoffRow reports whether a nonzero row has all coefficients and finite bounds below roundoffRowThreshold.
func hasRoundoffRow(model *qp.Model) bool {
	isNegligible := func(bound float64) bool { return math.IsInf(bound, 0) || math.Abs(bound) < roundoffRowThreshold }
	for i := range model.RowLower {
		norm := floats.Norm(mat.Row(nil, i, model.A), inf)
		if norm > 0 && isNegligible(norm) && isNegligible(model.RowLower[i]) && isNegligible(model.RowUpper[i]) {
			return true
		}
	}
	return false
}

// A rescalingCase is a model, a scaled copy of it, and the method that solves both.
type rescalingCase struct {
	family           modelFamily
	method           qp.Method
	original, scaled *qp.Model
	factors          scaleFactors
}

// runRescalingCases runs a subtest named family/maxFactor/method/seed for each combination.
func runRescalingCases(t *testing.T, families []modelFamily, test func(*testing.T, rescalingCase)) {
	for _, family := range families {
		for _, maxFactor := range []float64{10, 1e4, 1e8} {
			for _, method := range methods {
				for seed := range rescalingSeedCount {
					t.Run(fmt.Sprintf("%s/%g/%s/%d", family.name, maxFactor, method, seed), func(t *testing.T) {
						t.Parallel()
						rng := rand.New(rand.NewPCG(uint64(seed), 13))
						c := rescalingCase{family: family, method: method, original: family.generate(rng)}
						for c.scaled == nil || hasRoundoffRow(c.scaled) {
							c.factors = sampleScaleFactors(rng, c.original, maxFactor)
							c.scaled = c.factors.scaleModel(c.original)
						}
						test(t, c)
					})
				}
			}
		}
	}
}

// solveModel fails the test unless the result has the family's status. The label names the model in messages.
func (c rescalingCase) solveModel(t *testing.T, label string, model *qp.Model) *qp.Result {
	t.Helper()
	result, err := qp.Solve(t.Context(), model, qp.Options{Method: c.method, MaxIterations: rescalingMaxIterations})
	if result == nil {
		t.Fatalf("the %s model was rejected: %v", label, err)
	}
	if result.Status != c.family.status {
		t.Fatalf("the %s model has status %s after %d iterations; expected %s",
			label, result.Status, result.Iterations, c.family.status)
	}
	return result
}

func TestRescalingPreservesStatusAndSolution(t *testing.T) {
	runRescalingCases(t, modelFamilies, func(t *testing.T, c rescalingCase) {
		expected := c.solveModel(t, "unscaled", c.original)
		actual := c.solveModel(t, "scaled", c.scaled)
		if c.family.status != admm.Optimal {
			return
		}
		objective := actual.Objective / c.factors.objective
		near(t, "the unscaled objective", v{objective}, v{expected.Objective}, rescalingObjectiveTolerance)
		if c.family.hasUniqueSolution {
			floats.Mul(actual.X, c.factors.variables)
			near(t, "the unscaled x", actual.X, expected.X, rescalingSolutionTolerance)
		}
	})
}
