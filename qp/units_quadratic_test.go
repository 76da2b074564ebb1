package qp_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// generateLargeResidual minimizes ‖Ax − y‖² + λ‖x‖₁ for y and λ proportional to magnitude. The columns of A are
// orthogonal with norms dⱼ, so each reduces yᵀy by (max(|aⱼᵀy| − λ/2, 0)/dⱼ)².
func generateLargeResidual(b *indexedBuilder, rng *rand.Rand, magnitude float64) float64 {
	n := sampleSize(rng, 3, 15)
	rowCount := n * sampleSize(rng, 3, 6)
	a := sampleOrthonormal(rng, rowCount, n)
	y := normals(rng, rowCount, 1)
	floats.Scale(magnitude, y)
	lambda := 10 * magnitude
	x := b.addVariables(n)
	objective := floats.Dot(y, y)
	for j, norm := range floats.LogSpan(make([]float64, n), 1, 1000) {
		column := mat.Col(nil, j, a)
		floats.Scale(norm, column)
		a.SetCol(j, column)
		b.addAbsoluteValue(x[j]).Cost(lambda)
		objective -= math.Pow(max(math.Abs(floats.Dot(column, y))-lambda/2, 0)/norm, 2)
	}
	square := b.addVariable()
	b.addRow().Add(1, b.addVariable().Cost(1)).Add(-1, square).AtLeast(0)
	b.addSumOfSquares(square, a, x, y)
	return objective
}

// generateTinyResidual minimizes magnitude·‖Ax − y‖, with the factor in the data. The reference is a QR solve.
func generateTinyResidual(b *indexedBuilder, rng *rand.Rand, magnitude float64) float64 {
	n := sampleSize(rng, 3, 20)
	rowCount := n + sampleSize(rng, 5, 30)
	a := mat.NewDense(rowCount, n, normals(rng, rowCount*n, 1))
	y := normals(rng, rowCount, 1)
	x := b.addVariables(n)
	cone := b.addCone(qp.SecondOrder, rowCount+1)
	cone.Entry(0).Add(1, b.addVariable().Cost(1))
	for i := range rowCount {
		coefficients := floats.ScaleTo(make([]float64, n), magnitude, a.RawRowView(i))
		addTerms(cone.Entry(i+1), coefficients, x).Plus(-magnitude * y[i])
	}
	var solution mat.VecDense
	if err := solution.SolveVec(a, mat.NewVecDense(rowCount, y)); err != nil {
		return math.NaN()
	}
	return magnitude * floats.Distance(times(a, solution.RawVector().Data), y, 2)
}

// generateWeakCurvature minimizes ½εx₀² + ½Σ wᵢ(xᵢ₊₁ − xᵢ)² − f·xₖ with x ≥ 0. The minimum is
// −½f²(1/ε + Σ 1/wᵢ), summed over i < k. The weights are integers, so that P holds them without rounding.
func generateWeakCurvature(b *indexedBuilder, rng *rand.Rand, epsilon float64) float64 {
	x := b.addVariables(sampleSize(rng, 2, 12))
	k := rng.IntN(len(x))
	f := sampleUniform(rng, 0.5, 2)
	x[k].Cost(-f)
	inverseCurvature := 0.0
	for i := range len(x) - 1 {
		weight := float64(sampleSize(rng, 1, 3))
		b.Quadratic(weight/2, x[i], x[i])
		b.Quadratic(weight/2, x[i+1], x[i+1])
		b.Quadratic(-weight, x[i], x[i+1])
		if i == 0 {
			b.Quadratic(epsilon/2, x[0], x[0])
			inverseCurvature += 1 / ((weight + epsilon) - weight) // ε as rounded in P
		}
		if i < k {
			inverseCurvature += 1 / weight
		}
	}
	for _, variable := range x {
		variable.AtLeast(0)
	}
	return -f * f * inverseCurvature / 2
}

// snapCoefficientCount is the number of coefficients of a segment, which is a polynomial of degree 7.
const snapCoefficientCount = 8

// differentiateMonomials returns the derivatives of the given order of 1, t, ..., t⁷.
func differentiateMonomials(order int, t float64) []float64 {
	values := make([]float64, snapCoefficientCount)
	for degree := order; degree < snapCoefficientCount; degree++ {
		values[degree] = math.Pow(t, float64(degree-order))
		for k := range order {
			values[degree] *= float64(degree - k)
		}
	}
	return values
}

// addSnapTrajectory minimizes the integral of the squared fourth derivative of a piecewise polynomial through the
// waypoints. Its first three derivatives are continuous, and zero at both ends.
func addSnapTrajectory(b *indexedBuilder, waypoints []float64, duration float64) {
	snap := differentiateMonomials(4, 1)
	var previous []qp.Variable
	for segment := range len(waypoints) - 1 {
		x := b.addVariables(snapCoefficientCount)
		for i := 4; i < snapCoefficientCount; i++ {
			for j := 4; j < snapCoefficientCount; j++ {
				exponent := float64(i + j - 7)
				b.Quadratic(snap[i]*snap[j]*math.Pow(duration, exponent)/exponent, x[i], x[j])
			}
		}
		b.addRow().Add(1, x[0]).Equal(waypoints[segment])
		addTerms(b.addRow(), differentiateMonomials(0, duration), x).Equal(waypoints[segment+1])
		for order := 1; order <= 3; order++ {
			row := b.addRow().Add(-differentiateMonomials(order, 0)[order], x[order]).Equal(0)
			if previous != nil {
				addTerms(row, differentiateMonomials(order, duration), previous)
			}
		}
		previous = x
	}
	for order := 1; order <= 3; order++ {
		addTerms(b.addRow(), differentiateMonomials(order, duration), previous).Equal(0)
	}
}

// generateMinimumSnap has segments of the given duration. The reference is a dense solve of the KKT system at
// duration 1, multiplied by duration⁻⁷.
func generateMinimumSnap(b *indexedBuilder, rng *rand.Rand, duration float64) float64 {
	steps := sampleUniformVector(rng, sampleSize(rng, 3, 9), -0.1, 0.1)
	waypoints := floats.CumSum(make([]float64, len(steps)), steps)
	addSnapTrajectory(b, waypoints, duration)

	var reference indexedBuilder
	addSnapTrajectory(&reference, waypoints, 1)
	model, err := reference.Model()
	if err != nil {
		return math.NaN()
	}
	m, n := model.A.Dims()
	kkt := mat.NewDense(n+m, n+m, nil)
	kkt.Slice(0, n, 0, n).(*mat.Dense).Copy(model.P)
	kkt.Slice(n, n+m, 0, n).(*mat.Dense).Copy(model.A)
	kkt.Slice(0, n, n, n+m).(*mat.Dense).Copy(model.A.T())
	var solution mat.VecDense
	if err := solution.SolveVec(kkt, mat.NewVecDense(n+m, append(make([]float64, n), model.RowLower...))); err != nil {
		return math.NaN()
	}
	x := solution.RawVector().Data[:n]
	return floats.Dot(x, times(model.P, x)) / 2 / math.Pow(duration, 7)
}

// generateUnstableMPC minimizes Σ ‖xₜ₊₁‖² + ‖uₜ‖² with xₜ₊₁ = Axₜ + Buₜ and |u| ≤ 1, where the uncontrolled state
// grows by the factor growth over the horizon. B is orthogonal, and in the coordinates z = Bᵀx the dynamics are
// nonnegative and z ≥ 30 for every feasible u. So the objective increases in each input, and u = −1 is optimal.
func generateUnstableMPC(b *indexedBuilder, rng *rand.Rand, growth float64) float64 {
	n := sampleSize(rng, 2, 4)
	horizon := sampleSize(rng, 20, 50)
	dynamics := mat.NewDense(n, n, sampleUniformVector(rng, n*n, 0, 0.1))
	for i := range n {
		row := dynamics.RawRowView(i)
		row[i]++
		floats.Scale(math.Pow(growth, 1/float64(horizon))/floats.Sum(row), row)
	}
	basis := sampleOrthonormal(rng, n, n)
	var a mat.Dense
	a.Product(basis, dynamics, basis.T())
	z := sampleUniformVector(rng, n, 30, 40)
	x := b.addVariables(n)
	for i, value := range times(basis, z) {
		b.addRow().Add(1, x[i]).Equal(value)
	}
	addSquaredCopy := func(original qp.Variable) {
		duplicate := b.addVariable()
		b.addRow().Add(1, duplicate).Add(-1, original).Equal(0)
		b.Quadratic(1, duplicate, duplicate)
	}
	objective := 0.0
	for range horizon {
		u := b.addVariables(n)
		next := b.addVariables(n)
		for i := range n {
			row := b.addRow().Add(-1, next[i]).Equal(0)
			addTerms(row, a.RawRowView(i), x)
			addTerms(row, basis.RawRowView(i), u)
			b.addRow().Add(1, b.addAbsoluteValue(u[i])).AtMost(1)
			b.Quadratic(1, u[i], u[i])
			addSquaredCopy(next[i])
		}
		x = next
		z = times(dynamics, z)
		floats.AddConst(-1, z)
		objective += floats.Dot(z, z) + float64(n)
	}
	return objective
}
