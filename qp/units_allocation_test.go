package qp_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/qp"
)

// generateSqrtRevenue minimizes Σ xᵢ − aᵢ√xᵢ for a of the size price. The minimum is −aᵀa/4.
func generateSqrtRevenue(b *indexedBuilder, rng *rand.Rand, price float64) float64 {
	a := sampleUniformVector(rng, sampleSize(rng, 2, 20), price, 3*price)
	for i := range a {
		b.addSquare(b.addVariable().Cost(1), b.addVariable().Cost(-a[i]))
	}
	return -floats.Dot(a, a) / 4
}

// generateQuadraticEpigraph maximizes aᵀx − cost·t with the quadratic row xᵀx ≤ t. The maximum is aᵀa/(4·cost).
func generateQuadraticEpigraph(b *indexedBuilder, rng *rand.Rand, cost float64) float64 {
	a := sampleUniformVector(rng, sampleSize(rng, 1, 6), 0.5, 3)
	b.Maximize()
	row := b.addRow().Add(-1, b.addVariable().Cost(-cost).AtLeast(0)).AtMost(0)
	for i := range a {
		x := b.addVariable().Cost(a[i])
		row.Quadratic(1, x, x)
	}
	return floats.Dot(a, a) / (4 * cost)
}

// generateQuarticCost minimizes Σ cᵢxᵢ⁴ with Σx ≥ D = n·meanOutput. The minimum is D⁴/(Σ 1/∛cᵢ)³.
func generateQuarticCost(b *indexedBuilder, rng *rand.Rand, meanOutput float64) float64 {
	n := sampleSize(rng, 3, 20)
	demand := float64(n) * meanOutput
	supply := b.addRow().AtLeast(demand)
	sum := 0.0
	for _, cost := range sampleUniformVector(rng, n, 1, 5) {
		x := b.addVariable()
		square := b.addVariable()
		supply.Add(1, x)
		b.addSquare(square, x)
		b.addSquare(b.addVariable().Cost(cost), square)
		sum += 1 / math.Cbrt(cost)
	}
	return math.Pow(demand, 4) / (sum * sum * sum)
}

// generateReciprocalAllocation minimizes total·Σ cᵢ/xᵢ with Σx ≤ total. The minimum is (Σ √cᵢ)².
func generateReciprocalAllocation(b *indexedBuilder, rng *rand.Rand, total float64) float64 {
	budget := b.addRow().AtMost(total)
	sum := 0.0
	for _, cost := range sampleUniformVector(rng, sampleSize(rng, 3, 25), 1, 5) {
		x := b.addVariable()
		reciprocal := b.addVariable().Cost(total * cost)
		budget.Add(1, x)
		cone := b.addCone(qp.SecondOrder, 3)
		cone.Entry(0).Add(1, x).Add(1, reciprocal)
		cone.Entry(1).Add(1, x).Add(-1, reciprocal)
		cone.Entry(2).Plus(2)
		sum += math.Sqrt(cost)
	}
	return sum * sum
}

// generateWaterFilling minimizes −bandwidth·Σ log(1 + gᵢpᵢ) with p ≥ 0 and Σp ≤ 0.2, for gains g proportional to
// bandwidth. The solution is pᵢ = max(level − 1/gᵢ, 0).
func generateWaterFilling(b *indexedBuilder, rng *rand.Rand, bandwidth float64) float64 {
	const totalPower = 0.2
	gains := make([]float64, sampleSize(rng, 4, 40))
	budget := b.addRow().AtMost(totalPower)
	for i := range gains {
		gains[i] = bandwidth * math.Pow(10, sampleUniform(rng, -2, 1.5))
		power := b.addVariable()
		b.addRow().Add(1, power).AtLeast(0)
		budget.Add(1, power)
		b.addNegativeLog(bandwidth).Add(gains[i], power).Plus(1)
	}
	level := findRoot(func(level float64) float64 {
		excess := -totalPower
		for _, gain := range gains {
			excess += max(level-1/gain, 0)
		}
		return excess
	}, 0, totalPower+1/floats.Max(gains))
	objective := 0.0
	for _, gain := range gains {
		objective -= bandwidth * math.Log(max(gain*level, 1))
	}
	return objective
}

// generateEntropy maximizes −Σ xᵢ(log xᵢ + cᵢ) with Σx = total. The maximum is total·log(Σ exp(−cᵢ)/total).
func generateEntropy(b *indexedBuilder, rng *rand.Rand, total float64) float64 {
	b.Maximize()
	budget := b.addRow().Equal(total)
	partition := 0.0
	for _, cost := range sampleUniformVector(rng, sampleSize(rng, 5, 40), 0, 1) {
		x := b.addVariable().Cost(-cost)
		budget.Add(1, x)
		cone := b.addCone(qp.Exponential, 3)
		cone.Entry(0).Plus(1)
		cone.Entry(1).Add(1, x)
		cone.Entry(2).Add(1, b.addVariable().Cost(1))
		partition += math.Exp(-cost)
	}
	return total * math.Log(partition/total)
}

// generatePowerUtility maximizes Σ aᵢxᵢ^α with pᵀx ≤ income. By Hölder's inequality the maximum is
// income^α·(Σ (aᵢ/pᵢ^α)^(1/(1−α)))^(1−α).
func generatePowerUtility(b *indexedBuilder, rng *rand.Rand, income float64) float64 {
	b.Maximize()
	alpha := sampleUniform(rng, 0.2, 0.8)
	budget := b.addRow().AtMost(income)
	sum := 0.0
	for _, weight := range sampleUniformVector(rng, sampleSize(rng, 3, 25), 1, 3) {
		price := sampleUniform(rng, 0.5, 2)
		x := b.addVariable()
		budget.Add(price, x)
		cone := b.addCone(qp.Power, 3).Alpha(alpha)
		cone.Entry(0).Add(1, x)
		cone.Entry(1).Plus(1)
		cone.Entry(2).Add(1, b.addVariable().Cost(weight))
		sum += math.Pow(weight/math.Pow(price, alpha), 1/(1-alpha))
	}
	return math.Pow(income, alpha) * math.Pow(sum, 1-alpha)
}
