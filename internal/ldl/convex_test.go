package ldl_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// sampleCovariance returns the second moments of a one-factor model with variances from 0.25 to 4 times variance.
func sampleCovariance(rng *rand.Rand, assetCount, sampleCount int, variance float64) *mat.Dense {
	returns := mat.NewDense(sampleCount, assetCount, nil)
	market := make([]float64, sampleCount)
	for i := range market {
		market[i] = rng.NormFloat64()
	}
	for j := range assetCount {
		deviation := math.Sqrt(variance/float64(sampleCount)) * math.Pow(2, 2*rng.Float64()-1)
		for i := range sampleCount {
			returns.Set(i, j, deviation*(0.6*market[i]+0.8*rng.NormFloat64()))
		}
	}
	var covariance mat.Dense
	covariance.Mul(returns.T(), returns)
	return &covariance
}

func mapEntries(a mat.Matrix, f func(float64) float64) *mat.Dense {
	var result mat.Dense
	result.Apply(func(_, _ int, v float64) float64 { return f(v) }, a)
	return &result
}

func roundToSixDecimals(v float64) float64 { return math.Round(v*1e6) / 1e6 }
func roundToFloat32(v float64) float64     { return float64(float32(v)) }

func sampleUnit(rng *rand.Rand) float64 { return math.Pow(10, 16*rng.Float64()-8) }

// changeUnits multiplies the matrix, and each of its variables, by a factor from 1e-8 to 1e8.
func changeUnits(rng *rand.Rand, a mat.Matrix) *mat.Dense {
	n, _ := a.Dims()
	objectiveUnit, units := sampleUnit(rng), make([]float64, n)
	for j := range units {
		units[j] = sampleUnit(rng)
	}
	var result mat.Dense
	result.Apply(func(i, j int, v float64) float64 { return objectiveUnit * v * (units[i] * units[j]) }, a)
	return &result
}

func toSymmetricSparse(t *testing.T, a mat.Matrix) *sparse.Matrix {
	t.Helper()
	p, err := sparse.From(a)
	if err == nil {
		p, err = p.Symmetric()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func checkCurvature(t *testing.T, name string, a mat.Matrix, expected ...ldl.Curvature) {
	t.Helper()
	curvature, err := ldl.Classify(t.Context(), toSymmetricSparse(t, a), 1)
	if n, _ := a.Dims(); err != nil || !slices.Contains(expected, curvature) {
		t.Errorf("%s of order %d: curvature %d, error %v; expected %d", name, n, curvature, err, expected)
	}
}

func TestSemidefiniteMatrixIsConvexInAnyUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		n := 2 + rng.IntN(60)
		covariance := sampleCovariance(rng, n, 1+rng.IntN(2*n), 1)
		covariance.SetRow(0, make([]float64, n))
		covariance.SetCol(0, make([]float64, n))
		checkCurvature(t, "covariance", changeUnits(rng, covariance), ldl.Convex)
	}
}

func TestRoundedCovarianceIsAccepted(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for _, n := range []int{12, 15, 20, 30, 60, 150, 400} {
		for _, variance := range []float64{1e-4, 1e-3, 4e-2, 1} {
			covariance := sampleCovariance(rng, n, n/3, variance)
			single := mapEntries(covariance, roundToFloat32)
			checkCurvature(t, "float32", changeUnits(rng, single), ldl.NearlyConvex)

			decimal := mapEntries(covariance, roundToSixDecimals)
			checkCurvature(t, "six decimals", decimal, ldl.NearlyConvex, ldl.CoarselyRounded)
			if variance == 1 {
				checkCurvature(t, "six decimals in other units", changeUnits(rng, decimal), ldl.NearlyConvex)
			}
			decimal.Scale(sampleUnit(rng), decimal)
			checkCurvature(t, "a multiple of six decimals", decimal, ldl.NearlyConvex, ldl.CoarselyRounded)
		}
	}
}

func TestIndefiniteMatrixIsNotConvexInAnyUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	cases := map[string]*mat.Dense{
		"diag(1e6, -1)":      mat.NewDense(2, 2, []float64{1e6, 0, 0, -1}),
		"diag(2^30, -1)":     mat.NewDense(2, 2, []float64{1 << 30, 0, 0, -1}),
		"zero diagonal":      mat.NewDense(2, 2, []float64{1e6, 1, 1, 0}),
		"correlation 1.05":   mat.NewDense(2, 2, []float64{1, 1.05, 1.05, 1}),
		"correlation 1.01":   mat.NewDense(2, 2, []float64{1, 1.01, 1.01, 1}),
		"correlation 1.0005": mat.NewDense(2, 2, []float64{1, 1.0005, 1.0005, 1}),
		"correlation 1e9":    mat.NewDense(2, 2, []float64{1, 1e9, 1e9, 1}),
		"small integers":     mat.NewDense(2, 2, []float64{2, 3, 3, 3}),
		"three correlations": mat.NewDense(3, 3, []float64{1, 0.91, 0.91, 0.91, 1, 0.63, 0.91, 0.63, 1}),
	}
	// Asset 1 is a copy of asset 0, but with a correlation of 1.05.
	large := mapEntries(sampleCovariance(rng, 200, 400, 1e-4), roundToSixDecimals)
	large.Set(0, 0, 2e-4)
	large.SetRow(1, mat.Row(nil, 0, large))
	large.SetCol(1, mat.Col(nil, 0, large))
	large.Set(0, 1, 2.1e-4)
	large.Set(1, 0, 2.1e-4)
	cases["correlation 1.05 in a rounded covariance"] = large
	for name, a := range cases {
		checkCurvature(t, name, a, ldl.NotConvex)
		for range 10 {
			checkCurvature(t, name, changeUnits(rng, a), ldl.NotConvex)
		}
	}
	for range 200 {
		n := 2 + rng.IntN(20)
		a := sampleCovariance(rng, n, 2*n, 1)
		shift := computeMinEigenvalue(a) + 1e-2
		for j := range n {
			a.Set(j, j, a.At(j, j)-shift)
		}
		checkCurvature(t, "eigenvalue -1e-2", changeUnits(rng, a), ldl.NotConvex)
		checkCurvature(t, "eigenvalue -1e-2, six decimals", mapEntries(a, roundToSixDecimals), ldl.NotConvex)
	}
}

func computeMinEigenvalue(a *mat.Dense) float64 {
	n, _ := a.Dims()
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(n, a.RawMatrix().Data), false)
	return eigen.Values(nil)[0]
}

func TestConvexifyAddsLittleMoreThanTheNegativeEigenvalue(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	for _, round := range []func(float64) float64{roundToSixDecimals, roundToFloat32} {
		rounded := mapEntries(sampleCovariance(rng, 50, 20, 1e-4), round)
		p := toSymmetricSparse(t, rounded)
		if err := ldl.Convexify(t.Context(), p, 1); err != nil {
			t.Fatal(err)
		}
		before, after := computeMinEigenvalue(rounded), computeMinEigenvalue(mat.DenseCopyOf(p))
		if after < 0 || after > -10*before {
			t.Errorf("the smallest eigenvalue changed from %g to %g", before, after)
		}
	}
}

func TestOnlyRoundoffColumnsAreZeroed(t *testing.T) {
	for name, test := range map[string]struct {
		entries    [4]float64
		isRoundoff bool
	}{
		"negative diagonal":  {[4]float64{1, 0, 0, -1e-17}, true},
		"zero diagonal":      {[4]float64{1, 1e-17, 1e-17, 0}, true},
		"near the limit":     {[4]float64{1, 9e-15, 9e-15, -9e-15}, true},
		"zero column":        {[4]float64{1, 0, 0, 0}, false},
		"positive diagonal":  {[4]float64{1, 1e-17, 1e-17, 1e-17}, false},
		"large off-diagonal": {[4]float64{1, 1e-13, 1e-13, -1e-17}, false},
		"negative definite":  {[4]float64{-1, 0, 0, -1e-17}, false},
		"diag(1e12, -1)":     {[4]float64{1e12, 0, 0, -1}, false},
	} {
		for _, unit := range []float64{1e-20, 1, 1e20} {
			expected := mat.NewDense(2, 2, slices.Clone(test.entries[:]))
			expected.Scale(unit, expected)
			p := toSymmetricSparse(t, expected)
			if test.isRoundoff {
				clear(expected.RawMatrix().Data[1:])
			}
			isChanged := ldl.ZeroRoundoffColumns(p)
			if isChanged != test.isRoundoff || !mat.Equal(p, expected) {
				t.Errorf("%s times %g: isChanged is %t, and the values are %g", name, unit, isChanged, p.Value)
			}
		}
	}
}
