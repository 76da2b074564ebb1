package qp_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// generateImpactCost minimizes −αᵀx + Σ cᵢ|xᵢ|^1.5 with Σx = 0, where c is proportional to 1/√volume. For the
// multiplier ν of that row, |xᵢ| = (|αᵢ − ν|/(1.5cᵢ))², and asset i contributes −|αᵢ − ν||xᵢ|/3.
func generateImpactCost(b *indexedBuilder, rng *rand.Rand, volume float64) float64 {
	n := sampleSize(rng, 5, 40)
	alpha := sampleUniformVector(rng, n, -3e-3, 3e-3)
	impact := sampleUniformVector(rng, n, 5e-3, 4e-2)
	floats.Scale(1/math.Sqrt(volume), impact)
	budget := b.addRow().Equal(0)
	for i := range n {
		x := b.addVariable().Cost(-alpha[i])
		budget.Add(1, x)
		size := b.addAbsoluteValue(x)
		b.addRow().Add(1, size).AtLeast(0)
		cone := b.addCone(qp.Power, 3).Alpha(2.0 / 3)
		cone.Entry(0).Add(1, b.addVariable().Cost(impact[i]))
		cone.Entry(1).Plus(1)
		cone.Entry(2).Add(1, size)
	}
	evaluateDual := func(nu float64) (netSale, objective float64) {
		for i := range n {
			margin := alpha[i] - nu
			root := margin / (1.5 * impact[i])
			x := root * math.Abs(root)
			netSale -= x
			objective -= margin * x / 3
		}
		return netSale, objective
	}
	nu := findRoot(func(nu float64) float64 {
		netSale, _ := evaluateDual(nu)
		return netSale
	}, floats.Min(alpha), floats.Max(alpha))
	_, objective := evaluateDual(nu)
	return objective
}

// A portfolio has holdings x with the cost −μᵀx, and the covariance S = scale·FᵀF for a triangular F.
type portfolio struct {
	x             []qp.Variable
	factor        mat.TriDense
	scale         float64
	squaredSharpe float64 // μᵀS⁻¹μ
}

func addPortfolio(b *indexedBuilder, rng *rand.Rand) *portfolio {
	n := sampleSize(rng, 4, 25)
	p := &portfolio{x: b.addVariables(n), scale: sampleUniform(rng, 0.005, 0.02)}
	mu := sampleUniformVector(rng, n, 0.02, 0.1)
	for i, x := range p.x {
		x.Cost(-mu[i])
	}
	eigenvalues := sampleUniformVector(rng, n, -3, 0)
	for i := range eigenvalues {
		eigenvalues[i] = math.Exp(eigenvalues[i])
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(sampleSymmetric(rng, eigenvalues))
	cholesky.UTo(&p.factor)
	var solution mat.VecDense
	if err := cholesky.SolveVecTo(&solution, mat.NewVecDense(n, mu)); err != nil {
		panic(err) // unreachable: the condition number is at most e³
	}
	p.squaredSharpe = floats.Dot(mu, solution.RawVector().Data) / p.scale
	return p
}

// addVarianceRow returns a new row that holds an upper bound on multiple·xᵀSx.
func (p *portfolio) addVarianceRow(b *indexedBuilder, multiple float64) qp.Row {
	square := b.addVariable()
	b.addSumOfSquares(square, &p.factor, p.x, nil)
	return b.addRow().Add(multiple*p.scale, square)
}

// generateMeanVariance minimizes −μᵀx + γ·max(0.8xᵀSx, xᵀSx) with γ = 3/wealth. The minimum is −μᵀS⁻¹μ/(4γ).
func generateMeanVariance(b *indexedBuilder, rng *rand.Rand, wealth float64) float64 {
	p := addPortfolio(b, rng)
	gamma := 3 / wealth
	risk := b.addVariable().Cost(gamma)
	p.addVarianceRow(b, 0.8).Add(-1, risk).AtMost(0)
	p.addVarianceRow(b, 1).Add(-1, risk).AtMost(0)
	return -p.squaredSharpe / (4 * gamma)
}

// generateVarianceLimit minimizes −μᵀx with xᵀSx ≤ σ² and σ = wealth/10. The minimum is −σ√(μᵀS⁻¹μ).
func generateVarianceLimit(b *indexedBuilder, rng *rand.Rand, wealth float64) float64 {
	p := addPortfolio(b, rng)
	sigma := wealth / 10
	p.addVarianceRow(b, 1).AtMost(sigma * sigma)
	return -sigma * math.Sqrt(p.squaredSharpe)
}

// generateTracking minimizes ‖r‖² with r = Rw − index and w in the simplex, for returns R of the size volatility.
// The solution is planted: each column of R is shifted along r so that Rⱼᵀr is one constant where wⱼ > 0, and larger
// where wⱼ = 0.
func generateTracking(b *indexedBuilder, rng *rand.Rand, volatility float64) float64 {
	assetCount := sampleSize(rng, 4, 20)
	dayCount := assetCount + sampleSize(rng, 4, 20)
	market := normals(rng, dayCount, 1)
	residual := normals(rng, dayCount, 1)
	floats.Scale(0.07*volatility, residual)
	residualNorm := floats.Norm(residual, 2)
	returns := mat.NewDense(dayCount, assetCount, nil)
	weights := sampleUniformVector(rng, assetCount, 0.2, 1)
	for j := range assetCount {
		column := floats.AddScaledTo(make([]float64, dayCount), market, 0.25, normals(rng, dayCount, 1))
		floats.Scale(volatility, column)
		projection := 0.1 * volatility
		if j%3 == 2 {
			weights[j] = 0
			projection += sampleUniform(rng, 0.1, 0.5) * volatility
		}
		shift := projection - floats.Dot(column, residual)/residualNorm
		floats.AddScaled(column, shift/residualNorm, residual)
		returns.SetCol(j, column)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	w := b.addVariables(assetCount)
	budget := b.addRow().Equal(1)
	for _, weight := range w {
		budget.Add(1, weight.AtLeast(0))
	}
	for day, r := range b.addVariables(dayCount) {
		b.Quadratic(1, r, r)
		row := returns.RawRowView(day)
		addTerms(b.addRow(), row, w).Add(-1, r).Equal(floats.Dot(row, weights) - residual[day])
	}
	return residualNorm * residualNorm
}

// generateLogUtility minimizes −Σ βᵗ log cₜ with wₜ₊₁ = R(wₜ − cₜ), w₀ = wealth and a nonnegative final w.
// The solution is cₜ = wealth·(βR)ᵗ/Σβˢ.
func generateLogUtility(b *indexedBuilder, rng *rand.Rand, wealth float64) float64 {
	periodCount := sampleSize(rng, 8, 50)
	discount := sampleUniform(rng, 0.92, 0.98)
	growth := sampleUniform(rng, 1.01, 1.06)
	discountSum := (1 - math.Pow(discount, float64(periodCount))) / (1 - discount)
	w := b.addVariables(periodCount + 1)
	b.addRow().Add(1, w[0]).Equal(wealth)
	b.addRow().Add(1, w[periodCount]).AtLeast(0)
	objective := 0.0
	for t, consumption := range b.addVariables(periodCount) {
		weight := math.Pow(discount, float64(t))
		b.addRow().Add(growth, w[t]).Add(-growth, consumption).Add(-1, w[t+1]).Equal(0)
		b.addNegativeLog(weight).Add(1, consumption)
		objective -= weight * math.Log(wealth*math.Pow(discount*growth, float64(t))/discountSum)
	}
	return objective
}
