package qp_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// The generators in this file are modelGenerators. Where a planted ray or Farkas vector has to be exact in float64,
// the data are small integers times powers of two.

func sampleIntegers(rng *rand.Rand, count, limit int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = float64(sampleSize(rng, -limit, limit))
	}
	return values
}

// sampleOrthogonalIntegers returns an integer vector that is orthogonal to direction, whose first entry must be 1.
func sampleOrthogonalIntegers(rng *rand.Rand, direction []float64, limit int) []float64 {
	values := sampleIntegers(rng, len(direction), limit)
	values[0] -= floats.Dot(values, direction)
	return values
}

// sampleDirection returns an integer vector whose first entry is 1.
func sampleDirection(rng *rand.Rand, count int) []float64 {
	return append(v{1}, sampleIntegers(rng, count-1, 2)...)
}

// samplePowerOfTwo returns a power of two between 1/limit and limit.
func samplePowerOfTwo(rng *rand.Rand, limit float64) float64 {
	return math.Ldexp(1, sampleSize(rng, -math.Ilogb(limit), math.Ilogb(limit)))
}

// addSquaredForm adds ½(fᵀx)² to the objective.
func addSquaredForm(b *indexedBuilder, f []float64, x []qp.Variable) {
	for i := range f {
		b.Quadratic(f[i]*f[i]/2, x[i], x[i])
		for j := range i {
			b.Quadratic(f[i]*f[j], x[i], x[j])
		}
	}
}

// generateNarrowConflict has scaled rows that are active at one point, and a last row that contradicts a positive
// combination of them by gap.
func generateNarrowConflict(b *indexedBuilder, rng *rand.Rand, gap float64) float64 {
	n := sampleSize(rng, 3, 12)
	x, point := b.addVariables(n), sampleIntegers(rng, n, 3)
	combination := make([]float64, n)
	for range sampleSize(rng, 2, 12) {
		row, factor := sampleIntegers(rng, n, 5), samplePowerOfTwo(rng, 1e4)
		floats.AddScaled(combination, float64(rng.IntN(3)), row)
		floats.Scale(factor, row)
		addTerms(b.addRow(), row, x).AtMost(floats.Dot(row, point))
	}
	addTerms(b.addRow(), combination, x).AtLeast(floats.Dot(combination, point) + gap)
	for j, cost := range sampleIntegers(rng, n, 5) {
		x[j].Cost(cost).Between(-1e3, 1e3)
	}
	return math.NaN()
}

// addPlantedRay adds a feasible LP or QP with a ray d, qᵀd = −slope, and column factors up to maxFactor.
func addPlantedRay(b *indexedBuilder, rng *rand.Rand, slope, maxFactor float64) {
	n := sampleSize(rng, 3, 12)
	x, point, ray := b.addVariables(n), sampleIntegers(rng, n, 9), sampleDirection(rng, n)
	factors, costs := make([]float64, n), make([]float64, n)
	for j := range factors {
		factors[j] = samplePowerOfTwo(rng, maxFactor)
	}
	scaleColumns := func(row []float64) []float64 { return floats.MulTo(make([]float64, n), row, factors) }
	for range sampleSize(rng, 2, 12) {
		row := sampleIntegers(rng, n, 5)
		if rng.IntN(2) == 0 {
			row = sampleOrthogonalIntegers(rng, ray, 5)
			floats.AddScaled(costs, float64(rng.IntN(4)), row)
		} else if floats.Dot(row, ray) < 0 {
			floats.Scale(-1, row)
		}
		addTerms(b.addRow(), scaleColumns(row), x).AtLeast(floats.Dot(row, point) - float64(rng.IntN(3)))
	}
	for range rng.IntN(2) * sampleSize(rng, 1, n) {
		addSquaredForm(b, scaleColumns(sampleOrthogonalIntegers(rng, ray, 3)), x)
	}
	costs[0] -= slope
	for j, cost := range scaleColumns(costs) {
		x[j].Cost(cost)
	}
}

func generateScaledRay(b *indexedBuilder, rng *rand.Rand, maxFactor float64) float64 {
	addPlantedRay(b, rng, 0x1p-4, maxFactor)
	return math.NaN()
}

func generateShallowRay(b *indexedBuilder, rng *rand.Rand, slope float64) float64 {
	addPlantedRay(b, rng, slope, 1)
	return math.NaN()
}

// addFlatProblem adds a QP with a planted solution, whose optimal set contains a line along which x₀ takes every
// value. The caller sets the costs.
func addFlatProblem(b *indexedBuilder, rng *rand.Rand) (x []qp.Variable, costs v, objective float64) {
	n := sampleSize(rng, 3, 12)
	point, direction := sampleIntegers(rng, n, 9), sampleDirection(rng, n)
	x, costs = b.addVariables(n), make([]float64, n)
	for range sampleSize(rng, 2, 12) {
		row := sampleOrthogonalIntegers(rng, direction, 5)
		addTerms(b.addRow(), row, x).AtLeast(floats.Dot(row, point))
		floats.AddScaled(costs, float64(sampleSize(rng, 1, 5)), row)
	}
	for range n / 2 {
		form := sampleOrthogonalIntegers(rng, direction, 2)
		value := floats.Dot(form, point)
		addSquaredForm(b, form, x)
		floats.AddScaled(costs, -value, form)
		objective += value * value / 2
	}
	return x, costs, objective + floats.Dot(costs, point)
}

func setCosts(costs []float64, x []qp.Variable) {
	for j, cost := range costs {
		x[j].Cost(cost)
	}
}

// generateShallowSlope adds −slope·x₀ with x₀ ≤ 16/slope to a flat problem, which lowers its minimum by 16.
func generateShallowSlope(b *indexedBuilder, rng *rand.Rand, slope float64) float64 {
	x, costs, objective := addFlatProblem(b, rng)
	costs[0] -= slope
	setCosts(costs, x)
	x[0].AtMost(16 / slope)
	return objective - 16
}

// generateCurvedFlatDirection adds ½·curvature·x₀² − x₀ to a flat problem,
// which lowers its minimum by 1/(2·curvature).
func generateCurvedFlatDirection(b *indexedBuilder, rng *rand.Rand, curvature float64) float64 {
	x, costs, objective := addFlatProblem(b, rng)
	costs[0]--
	setCosts(costs, x)
	b.Quadratic(curvature/2, x[0], x[0])
	return objective - 0.5/curvature
}

// generateFarBounds adds |xⱼ| ≤ limit to a flat QP.
func generateFarBounds(b *indexedBuilder, rng *rand.Rand, limit float64) float64 {
	x, costs, objective := addFlatProblem(b, rng)
	for j, cost := range costs {
		x[j].Cost(cost).Between(-limit, limit)
	}
	return objective
}

// generateDisjointBalls has two unit balls whose centers are near offset, and at least 3 apart.
func generateDisjointBalls(b *indexedBuilder, rng *rand.Rand, offset float64) float64 {
	n := sampleSize(rng, 2, 4)
	x, center := b.addVariables(n), sampleUniformVector(rng, n, offset/2, offset)
	setCosts(normals(rng, n, 1), x)
	for range 2 {
		cone := b.addCone(qp.SecondOrder, n+1)
		cone.Entry(0).Plus(1)
		for j := range x {
			cone.Entry(j+1).Add(1, x[j]).Plus(-center[j])
		}
		center[0] += sampleUniform(rng, 3, 5)
	}
	return math.NaN()
}

// generateCancellingCone minimizes x₀ with x₀ ≥ ‖(x₁, x₂)‖, x₀ + x₁ = 1 and x₂ = c.
// The minimum (c² + 1)/2 is near size.
func generateCancellingCone(b *indexedBuilder, rng *rand.Rand, size float64) float64 {
	x, c := b.addVariables(3), math.Sqrt(size*sampleUniform(rng, 1, 3))
	cone := b.addCone(qp.SecondOrder, 3)
	unit := []float64{1, 3, 1} // which hides the sum from the coefficients
	for j := range x {
		cone.Entry(j).Add(unit[j], x[j])
	}
	x[0].Cost(1)
	b.addRow().Add(1, x[0]).Add(unit[1], x[1]).Equal(1)
	b.addRow().Add(1, x[2]).Equal(c)
	return (c*c + 1) / 2
}

// addUnstableLyapunov states X ⪰ I and AᵀX + XA ⪯ −I for an A with the eigenvalue growthRate, and returns X.
func addUnstableLyapunov(b *indexedBuilder, rng *rand.Rand, growthRate float64) [][]qp.Variable {
	n := sampleSize(rng, 2, 5)
	triangle := mat.NewTriDense(n, mat.Upper, normals(rng, n*n, 1))
	for i := range n {
		triangle.SetTri(i, i, -sampleUniform(rng, 0.5, 2))
	}
	triangle.SetTri(0, 0, growthRate)
	basis := sampleOrthonormal(rng, n, n)
	var a mat.Dense
	a.Product(basis, triangle, basis.T())
	x := b.addSymmetricMatrix(n)
	positive, decrease := b.addSemidefinite(n), b.addSemidefinite(n)
	addDiagonalBlock(positive, 0, 1, x)
	for i := range n {
		positive.At(i, i).Plus(-1)
		decrease.At(i, i).Plus(-1)
		for j := range i + 1 {
			for k := range n {
				decrease.At(i, j).Add(-a.At(k, i), x[k][j]).Add(-a.At(k, j), x[i][k])
			}
		}
	}
	return x
}

func generateLyapunovFeasibility(b *indexedBuilder, rng *rand.Rand, growthRate float64) float64 {
	addUnstableLyapunov(b, rng, growthRate)
	return math.NaN()
}

func generateLyapunovTrace(b *indexedBuilder, rng *rand.Rand, growthRate float64) float64 {
	for i, row := range addUnstableLyapunov(b, rng, growthRate) {
		row[i].Cost(1)
	}
	return math.NaN()
}

// generateRankOneRay minimizes −slope·tr X over X ⪰ 0 with tr(CX) ≤ 1, for a C ⪰ 0 with the null vector d. The only
// ray is ddᵀ.
func generateRankOneRay(b *indexedBuilder, rng *rand.Rand, slope float64) float64 {
	n := sampleSize(rng, 2, 5)
	x, direction := b.addSemidefiniteMatrix(n), sampleDirection(rng, n)
	c := mat.NewSymDense(n, nil)
	for range n + 1 {
		c.SymRankOne(c, 1, mat.NewVecDense(n, sampleOrthogonalIntegers(rng, direction, 3)))
	}
	row := b.addRow().AtMost(1)
	forEachTraceTerm(c, x, func(coefficient float64, x qp.Variable) { row.Add(coefficient, x) })
	for i := range x {
		x[i][i].Cost(-slope)
	}
	return math.NaN()
}
