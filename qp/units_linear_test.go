package qp_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// generateRoundoffRow is a fractional knapsack problem with one more equation, whose coefficients are rounding errors
// of the size roundoff. The reference is the greedy solution without that equation.
func generateRoundoffRow(b *indexedBuilder, rng *rand.Rand, roundoff float64) float64 {
	n := sampleSize(rng, 2, 12)
	weights := sampleUniformVector(rng, n, 1, 3)
	remaining := 1.5 * floats.Sum(weights)
	x := b.addVariables(n)
	b.Maximize()
	addTerms(b.addRow(), weights, x).AtMost(remaining)
	addTerms(b.addRow(), sampleUniformVector(rng, n, roundoff/4, roundoff), x).Equal(0)
	objective := 0.0
	valueDensity := 2.0
	for j, weight := range weights {
		valueDensity *= sampleUniform(rng, 0.6, 0.95)
		x[j].Between(0, 3).Cost(valueDensity * weight)
		packedWeight := min(remaining, 3*weight)
		objective += valueDensity * packedWeight
		remaining -= packedWeight
	}
	return objective
}

// generateParallelRows minimizes Σ yᵢ with xᵢ − yᵢ ≥ dᵢ and xᵢ ≤ sᵢyᵢ, where sᵢ − 1 has the size angle.
// The solution is yᵢ = dᵢ/(sᵢ − 1).
func generateParallelRows(b *indexedBuilder, rng *rand.Rand, angle float64) float64 {
	objective := 0.0
	for _, distance := range sampleUniformVector(rng, sampleSize(rng, 1, 5), 0.5, 2) {
		slope := 1 + angle*sampleUniform(rng, 1, 3)
		x := b.addVariable().AtLeast(0)
		y := b.addVariable().AtLeast(0).Cost(1)
		b.addRow().Add(1, x).Add(-1, y).AtLeast(distance)
		b.addRow().Add(1, x).Add(-slope, y).AtMost(0)
		objective += distance / (slope - 1)
	}
	return objective
}

// generateTinyCoefficient minimizes z with coefficient·aᵀx ≤ z and xᵢ ≥ dᵢ/coefficient. The minimum is aᵀd.
func generateTinyCoefficient(b *indexedBuilder, rng *rand.Rand, coefficient float64) float64 {
	total := b.addRow().Add(-1, b.addVariable().AtLeast(0).Cost(1)).AtMost(0)
	objective := 0.0
	for _, a := range sampleUniformVector(rng, sampleSize(rng, 1, 8), 0.5, 2) {
		demand := sampleUniform(rng, 1, 5)
		x := b.addVariable().AtLeast(0)
		total.Add(coefficient*a, x)
		b.addRow().Add(1, x).AtLeast(demand / coefficient)
		objective += a * demand
	}
	return objective
}

// generateScaledInfeasible has the rows aᵀx ≥ 2 and aᵀx ≤ 1, divided and multiplied by factor. The entries of a are
// powers of two, so the rows are exactly parallel.
func generateScaledInfeasible(b *indexedBuilder, rng *rand.Rand, factor float64) float64 {
	small := b.addRow().AtLeast(2 / factor)
	large := b.addRow().AtMost(factor)
	for _, x := range b.addVariables(sampleSize(rng, 2, 8)) {
		a := math.Ldexp(1, sampleSize(rng, -1, 2))
		x.Cost(rng.NormFloat64())
		small.Add(a/factor, x)
		large.Add(a*factor, x)
	}
	return math.NaN()
}

// generateSmallCostUnbounded minimizes cᵀx − cost·y with c > 0, over nonnegative variables and covering rows.
// It is unbounded along y.
func generateSmallCostUnbounded(b *indexedBuilder, rng *rand.Rand, cost float64) float64 {
	x := b.addVariables(sampleSize(rng, 2, 8))
	x[0].AtLeast(0).Cost(-cost)
	for _, variable := range x[1:] {
		variable.AtLeast(0).Cost(sampleUniform(rng, 0.5, 2))
	}
	for range sampleSize(rng, 1, 5) {
		addTerms(b.addRow(), sampleUniformVector(rng, len(x), 0.5, 2), x).AtLeast(1)
	}
	return math.NaN()
}
