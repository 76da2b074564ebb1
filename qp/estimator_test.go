package qp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// These tests add data that are far from the size of the solution, and must not change its estimate.

const estimatorSeedCount = 6

func TestNominalBoundsDoNotSlowADMM(t *testing.T) {
	generate := func(b *indexedBuilder, rng *rand.Rand, bound float64) float64 {
		n, budget := sampleSize(rng, 5, 30), sampleUniform(rng, 10, 100)
		weights := sampleUniformVector(rng, n, 0.5, 2)
		row, objective := b.addRow().AtMost(budget), 0.0
		for j, x := range b.addVariables(n) {
			if bound < 1 {
				x.AtLeast(bound)
			} else {
				x.AtMost(bound)
			}
			price := sampleUniform(rng, 0.5, 2)
			row.Add(price, x)
			b.addNegativeLog(weights[j]).Add(1, x)
			objective -= weights[j] * math.Log(budget*weights[j]/(price*floats.Sum(weights)))
		}
		return objective
	}
	kind := modelKind{generate: generate, magnitudes: v{1e-9, 1e9}}
	kind.solveFamily(t, qp.Solve, qp.Options{Method: qp.ADMM, MaxIterations: 600}, estimatorSeedCount)
}

// generateNegligibleCosts projects a point onto a simplex. Two thirds of its coordinates are of the size cost, so
// that they are the variables' costs. The solution is xⱼ = max(pⱼ − threshold, 0).
func generateNegligibleCosts(b *indexedBuilder, rng *rand.Rand, cost float64) float64 {
	point := sampleUniformVector(rng, sampleSize(rng, 10, 40), 0.5, 2)
	floats.Scale(cost, point[len(point)/3:])
	total := float64(len(point))
	threshold := findRoot(func(threshold float64) float64 {
		sum := 0.0
		for _, p := range point {
			sum += max(p-threshold, 0)
		}
		return total - sum
	}, -10, 10)
	row, objective := b.addRow().Equal(total), 0.0
	for j, x := range b.addVariables(len(point)) {
		row.Add(1, x.AtLeast(0).Cost(-point[j]))
		b.Quadratic(0.5, x, x)
		solution := max(point[j]-threshold, 0)
		objective += solution * (solution/2 - point[j])
	}
	return objective
}

// generateTieBreakingCosts covers each demand by a variable of cost 1 to 3, after three more with capacities, whose
// costs are of the size cost.
func generateTieBreakingCosts(b *indexedBuilder, rng *rand.Rand, cost float64) float64 {
	objective := 0.0
	for range sampleSize(rng, 3, 12) {
		demand, price := sampleUniform(rng, 4, 8), sampleUniform(rng, 1, 3)
		row := b.addRow().Add(1, b.addVariable().AtLeast(0).Cost(price)).AtLeast(demand)
		objective += price * demand
		for _, x := range b.addVariables(3) {
			capacity, tieBreaker := sampleUniform(rng, 0.5, 1), cost*sampleUniform(rng, 1, 3)
			row.Add(1, x.Between(0, capacity).Cost(tieBreaker))
			objective += (tieBreaker - price) * capacity
		}
	}
	return objective
}

func TestNegligibleCostsDoNotSlowAnyMethod(t *testing.T) {
	for _, kind := range []modelKind{
		{name: "quadratic", generate: generateNegligibleCosts, magnitudes: v{1e-9, 1e-50}},
		{name: "tie-breaking", generate: generateTieBreakingCosts, magnitudes: v{1e-9, 1e-50}},
	} {
		t.Run(kind.name, func(t *testing.T) {
			kind.solveFamily(t, qp.Solve, qp.Options{Method: qp.Multipliers, MaxIterations: 20}, estimatorSeedCount)
			kind.solveFamily(t, qp.Solve, qp.Options{Method: qp.ADMM, MaxIterations: 200}, estimatorSeedCount)
		})
	}
}

func TestTinyRightHandSideGivesExactObjective(t *testing.T) {
	generate := func(b *indexedBuilder, rng *rand.Rand, total float64) float64 {
		costs, x := sampleUniformVector(rng, 2, 1, 3), b.addVariables(2)
		setCosts(costs, x)
		b.addRow().Add(1, x[0].AtLeast(0)).Add(1, x[1].AtLeast(0)).Equal(total)
		return total * floats.Min(costs)
	}
	for _, method := range methods {
		kind := modelKind{generate: generate, magnitudes: v{1e-14}}
		kind.solveFamily(t, qp.Solve, qp.Options{Method: method, MaxIterations: 200}, estimatorSeedCount)
	}
}

func TestSmallCostOnRayOfLargeProblemIsUnbounded(t *testing.T) {
	generate := func(b *indexedBuilder, rng *rand.Rand, cost float64) float64 {
		x := b.addVariables(2000)
		x[0].AtLeast(0).Cost(-cost)
		for j := 1; j < len(x); j++ {
			x[j].AtLeast(0).Cost(1)
			b.addRow().Add(sampleUniform(rng, 0.5, 2), x[j-1]).Add(1, x[j]).AtLeast(1)
		}
		return math.NaN()
	}
	kind := modelKind{generate: generate, magnitudes: v{1e-8}, status: admm.Unbounded}
	kind.solveFamily(t, qp.Solve, qp.Options{MaxIterations: 200}, 2)
}
