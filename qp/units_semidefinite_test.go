package qp_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// generateMixedUnitLogDet minimizes tr(SX) − log det X for a covariance S whose features have units from 1/spread
// to spread. The minimum is log det S + n. The units multiply to 1, so they do not change it.
func generateMixedUnitLogDet(b *indexedBuilder, rng *rand.Rand, spread float64) float64 {
	n := sampleSize(rng, 3, 8)
	eigenvalues := sampleUniformVector(rng, n, 0.02, 0.3)
	units := mat.NewDiagDense(n, floats.LogSpan(make([]float64, n), 1/spread, spread))
	var covariance mat.Dense
	covariance.Product(units, sampleSymmetric(rng, eigenvalues), units)
	x := b.addSemidefiniteMatrix(n)
	forEachTraceTerm(&covariance, x, setCost)
	b.addNegativeLogDet(1, x)
	return sumLogarithms(eigenvalues) + float64(n)
}

// generateWeightedLogDet minimizes −weight·log det A with ‖Ap + c‖ ≤ 1 for the vertices p, and some interior points,
// of the image of the cube [−1, 1]ⁿ under an affine map T. The minimum is weight·(log det T + ½n·log n).
func generateWeightedLogDet(b *indexedBuilder, rng *rand.Rand, weight float64) float64 {
	n := sampleSize(rng, 2, 4)
	eigenvalues := sampleUniformVector(rng, n, 1, 4)
	transform := sampleSymmetric(rng, eigenvalues)
	center := normals(rng, n, 1)
	a := b.addSemidefiniteMatrix(n)
	offset := b.addVariables(n)
	b.addNegativeLogDet(weight, a)
	vertexCount := 1 << n
	for k := range vertexCount + sampleSize(rng, 5, 40) {
		point := sampleUniformVector(rng, n, -1, 1)
		if k < vertexCount {
			for i := range point {
				point[i] = float64(2*(k>>i&1) - 1)
			}
		}
		point = times(transform, point)
		floats.Add(point, center)
		norm := b.addVariable()
		b.addRow().Add(1, norm).AtMost(1)
		cone := b.addCone(qp.SecondOrder, n+1)
		cone.Entry(0).Add(1, norm)
		for i := range n {
			addTerms(cone.Entry(i+1), point, a[i]).Add(1, offset[i])
		}
	}
	return weight * (sumLogarithms(eigenvalues) + float64(n)*math.Log(float64(n))/2)
}

// listMonomials returns the exponents of the monomials in two variables up to maxDegree.
func listMonomials(maxDegree int) (exponents [][2]int) {
	for i := range maxDegree + 1 {
		for j := range maxDegree + 1 - i {
			exponents = append(exponents, [2]int{i, j})
		}
	}
	return exponents
}

// generateMomentRelaxation is Lasserre's relaxation of order 2 or 3 of minimizing Σ cᵢxᵢ − xᵢ² in two variables with
// xᵢ(width − xᵢ) ≥ 0. It is exact, and for cᵢ < width the solution is xᵢ = width.
func generateMomentRelaxation(b *indexedBuilder, rng *rand.Rand, width float64) float64 {
	order := sampleSize(rng, 2, 3)
	moments := map[[2]int]qp.Variable{}
	for _, exponent := range listMonomials(2 * order) {
		moments[exponent] = b.addVariable()
	}
	b.addRow().Add(1, moments[[2]int{}]).Equal(1)
	addLocalizingMatrix := func(degree int, coefficients []float64, exponents ...[2]int) {
		basis := listMonomials(degree)
		cone := b.addSemidefinite(len(basis))
		for i, p := range basis {
			for j, q := range basis[:i+1] {
				for k, r := range exponents {
					cone.At(i, j).Add(coefficients[k], moments[[2]int{p[0] + q[0] + r[0], p[1] + q[1] + r[1]}])
				}
			}
		}
	}
	addLocalizingMatrix(order, v{1}, [2]int{})
	objective := 0.0
	for _, linear := range [][2]int{{1, 0}, {0, 1}} {
		square := [2]int{2 * linear[0], 2 * linear[1]}
		cost := sampleUniform(rng, 0.3, 0.8) * width
		moments[linear].Cost(cost)
		moments[square].Cost(-1)
		addLocalizingMatrix(order-1, v{width, -1}, linear, square)
		objective += (cost - width) * width
	}
	return objective
}

// generateWasserstein is the dual of the largest second moment within a Wasserstein ball around the covariance R²:
// minimize λ(radius² − tr R²) + tr Z with [(λ − 1)I, λR; λR, Z] positive semidefinite. The minimum is
// (√(tr R²) + radius)².
func generateWasserstein(b *indexedBuilder, rng *rand.Rand, radius float64) float64 {
	n := sampleSize(rng, 2, 7)
	eigenvalues := sampleUniformVector(rng, n, 0.1, 1)
	root := sampleSymmetric(rng, eigenvalues)
	trace := floats.Dot(eigenvalues, eigenvalues)
	lambda := b.addVariable().Cost(radius*radius - trace)
	b.addRow().Add(1, lambda).AtLeast(0)
	z := b.addSymmetricMatrix(n)
	cone := b.addSemidefinite(2 * n)
	addDiagonalBlock(cone, n, 1, z)
	for i := range n {
		z[i][i].Cost(1)
		cone.At(i, i).Add(1, lambda).Plus(-1)
		for j := range n {
			cone.At(n+i, j).Add(root.At(i, j), lambda)
		}
	}
	return math.Pow(math.Sqrt(trace)+radius, 2)
}

// generateDiscrimination minimizes −½Σ ψᵢᵀEᵢψᵢ for two unit vectors with ψ₀ᵀψ₁ = 1 − successRate, where ψⱼᵀEᵢψⱼ = 0
// for j ≠ i, and E₀, E₁ and I − E₀ − E₁ are positive semidefinite. The minimum is −successRate, and the feasible set
// has no interior.
func generateDiscrimination(b *indexedBuilder, rng *rand.Rand, successRate float64) float64 {
	n := sampleSize(rng, 2, 4)
	basis := sampleOrthonormal(rng, n, 2)
	overlap := 1 - successRate
	states := [][]float64{times(basis, v{1, 0}), times(basis, v{overlap, math.Sqrt(1 - overlap*overlap)})}
	remainder := b.addSemidefinite(n)
	for i := range n {
		remainder.At(i, i).Plus(1)
	}
	for i := range states {
		effect := b.addSemidefiniteMatrix(n)
		addDiagonalBlock(remainder, 0, -1, effect)
		var detected, excluded mat.SymDense
		detected.SymOuterK(-0.5, mat.NewVecDense(n, states[i]))
		excluded.SymOuterK(1, mat.NewVecDense(n, states[1-i]))
		forEachTraceTerm(&detected, effect, setCost)
		row := b.addRow().Equal(0)
		forEachTraceTerm(&excluded, effect, func(c float64, x qp.Variable) { row.Add(c, x) })
	}
	return -successRate
}

// addHermitianMatrix returns the n² real parameters of a positive semidefinite Hermitian matrix X, constrained through
// [Re X, −Im X; Im X, Re X]. For j ≤ i, index i·n + j is Re Xᵢⱼ, and for j < i, index j·n + i is Im Xᵢⱼ.
func addHermitianMatrix(b *indexedBuilder, n int) []qp.Variable {
	x := b.addVariables(n * n)
	cone := b.addSemidefinite(2 * n)
	for i := range n {
		for j := range i + 1 {
			cone.At(i, j).Add(1, x[i*n+j])
			cone.At(n+i, n+j).Add(1, x[i*n+j])
			if j < i {
				cone.At(n+i, j).Add(1, x[j*n+i])
				cone.At(n+j, i).Add(-1, x[j*n+i])
			}
		}
	}
	return x
}

// sampleProjector returns, for a random complex unit vector ψ, the parameters of ψψᴴ and the coefficients of ψᴴXψ,
// in the order of addHermitianMatrix.
func sampleProjector(rng *rand.Rand, n int) (parameters, coefficients []float64) {
	parts := normals(rng, 2*n, 1)
	floats.Scale(1/floats.Norm(parts, 2), parts)
	parameters = make([]float64, n*n)
	for i := range n {
		for j := range i + 1 {
			entry := complex(parts[i], parts[n+i]) * cmplx.Conj(complex(parts[j], parts[n+j]))
			parameters[j*n+i] = imag(entry)
			parameters[i*n+j] = real(entry)
		}
	}
	coefficients = floats.ScaleTo(make([]float64, n*n), 2, parameters)
	for i := range n {
		coefficients[i*n+i] /= 2
	}
	return parameters, coefficients
}

// generateTomography minimizes tr(CX) over density matrices X with measured values tr(MₖX). Each measurement has a
// second row for its imaginary part, which is zero but for rounding errors of the size roundoff, as in CVXPY's output.
// The solution X = ψψᴴ is planted by C = 2I − ψψᴴ + Σ yₖMₖ with y ≥ 0.
func generateTomography(b *indexedBuilder, rng *rand.Rand, roundoff float64) float64 {
	n := sampleSize(rng, 3, 5)
	x := addHermitianMatrix(b, n)
	solution, costs := sampleProjector(rng, n)
	floats.Scale(-1, costs)
	trace := b.addRow().Equal(1)
	for i := range n {
		trace.Add(1, x[i*n+i])
		costs[i*n+i] += 2
	}
	for range sampleSize(rng, n, 2*n-2) {
		_, measurement := sampleProjector(rng, n)
		addTerms(b.addRow(), measurement, x).Equal(floats.Dot(measurement, solution))
		floats.AddScaled(costs, rng.Float64(), measurement)
		imaginaryPart := b.addRow().Equal(0)
		for i := range n {
			roundingErrors := normals(rng, i+1, 0.7)
			floats.Scale(roundoff, roundingErrors)
			addTerms(imaginaryPart, roundingErrors, x[i*n:])
		}
	}
	for j, cost := range costs {
		x[j].Cost(cost)
	}
	return floats.Dot(costs, solution)
}
