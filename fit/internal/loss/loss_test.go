package loss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/loss"
)

const rowCount, trialCount = 12, 20

// testCase is a loss beside the textbook formula for one row, whose predictions are f.
type testCase struct {
	loss       loss.Loss
	y          []float64
	computeRow func(y float64, f []float64) float64
	// isSmoothed is set where the differentiable function differs from the loss.
	isSmoothed bool
}

func generateVector(length int, draw func() float64) []float64 {
	v := make([]float64, length)
	for i := range v {
		v[i] = draw()
	}
	return v
}

// runOnEachLoss calls check on random data. The weights sum to 1, and include a zero and two equal neighbors.
func runOnEachLoss(t *testing.T, check func(t *testing.T, c testCase, w, f []float64)) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	for range trialCount {
		w := generateVector(rowCount, rng.Float64)
		w[3], w[5] = 0, w[4]
		floats.Scale(1/floats.Sum(w), w)
		for name, c := range generateCases(rng, w) {
			f := generateVector(rowCount*c.loss.Classes(), rng.NormFloat64)
			t.Run(name, func(t *testing.T) { check(t, c, w, f) })
		}
	}
}

func generateCases(rng *rand.Rand, w []float64) map[string]testCase {
	const delta, tau = 0.7, 0.3
	generateLabels := func(classCount int) []float64 {
		y := generateVector(rowCount, func() float64 { return float64(rng.IntN(classCount)) })
		copy(y, []float64{0, 1, float64(classCount - 1)})
		return y
	}
	target, binary, classes, counts := generateVector(rowCount, rng.NormFloat64), generateLabels(2), generateLabels(3), generateLabels(6)
	signs := slices.Clone(binary)
	floats.Scale(2, signs)
	floats.AddConst(-1, signs)
	return map[string]testCase{
		"squared": {loss.NewHuber(target, w, math.Inf(1)), target, func(y float64, f []float64) float64 {
			return (y - f[0]) * (y - f[0]) / 2
		}, false},
		"huber": {loss.NewHuber(target, w, delta), target, func(y float64, f []float64) float64 {
			if e := math.Abs(y - f[0]); e > delta {
				return delta * (e - delta/2)
			}
			return (y - f[0]) * (y - f[0]) / 2
		}, false},
		"quantile": {loss.NewQuantile(target, w, tau), target, func(y float64, f []float64) float64 {
			return max(tau*(y-f[0]), (tau-1)*(y-f[0]))
		}, true},
		"hinge": {loss.NewHinge(signs, w), signs, func(y float64, f []float64) float64 {
			return max(0, 1-y*f[0])
		}, true},
		"logistic": {loss.Logistic{Y: binary, W: w}, binary, func(y float64, f []float64) float64 {
			return math.Log1p(math.Exp(f[0])) - y*f[0]
		}, false},
		"multinomial": {loss.Multinomial{Y: classes, W: w, K: 3}, classes, func(y float64, f []float64) float64 {
			return floats.LogSumExp(f) - f[int(y)]
		}, false},
		"poisson": {loss.Poisson{Y: counts, W: w}, counts, func(y float64, f []float64) float64 {
			return math.Exp(f[0]) - y*f[0]
		}, false},
	}
}

func evaluate(l loss.Loss, f []float64) (float64, *loss.Derivatives) {
	derivatives := loss.NewDerivatives(rowCount, l.Classes())
	return l.Smoothed(derivatives, f), derivatives
}

func checkClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s is %.12g, expected %.12g within %g", name, actual, expected, tolerance)
	}
}

func TestValueMatchesTextbookFormula(t *testing.T) {
	runOnEachLoss(t, func(t *testing.T, c testCase, w, f []float64) {
		expected := 0.0
		for i, y := range c.y {
			var row []float64
			for k := i; k < len(f); k += rowCount {
				row = append(row, f[k])
			}
			expected += w[i] * c.computeRow(y, row)
		}
		checkClose(t, "Value", c.loss.Value(f), expected, 1e-13)
	})
}

func TestDerivativesMatchCentralDifferences(t *testing.T) {
	const step = 1e-6
	runOnEachLoss(t, func(t *testing.T, c testCase, _, f []float64) {
		_, derivatives := evaluate(c.loss, f)
		for j, center := range f {
			f[j] = center + step
			upperValue, upper := evaluate(c.loss, f)
			f[j] = center - step
			lowerValue, lower := evaluate(c.loss, f)
			f[j] = center
			checkClose(t, "a gradient entry", -derivatives.U[j], (upperValue-lowerValue)/(2*step), 1e-8)
			for k := range f {
				hessian := 0.0
				if k == j {
					hessian = derivatives.Root[j] * derivatives.Root[j]
				}
				if derivatives.Coupling != nil && k%rowCount == j%rowCount {
					hessian -= derivatives.Coupling[j] * derivatives.Coupling[k]
				}
				checkClose(t, "a Hessian entry", hessian, (lower.U[k]-upper.U[k])/(2*step), 1e-8)
			}
		}
	})
}

func TestDualSatisfiesFenchelYoung(t *testing.T) {
	runOnEachLoss(t, func(t *testing.T, c testCase, _, f []float64) {
		_, derivatives := evaluate(c.loss, f)
		u := derivatives.U
		for _, s := range []float64{0, 0.5, 1} {
			dual, bound := c.loss.Dual(u, s), c.loss.Value(f)+s*floats.Dot(u, f)
			if math.IsInf(dual, 0) || !(dual <= bound+1e-13) {
				t.Errorf("Dual(u, %g) is %g, expected a finite value of at most %g", s, dual, bound)
			}
			if s == 1 && !c.isSmoothed {
				checkClose(t, "Dual at the gradient", dual, bound, 1e-13)
			}
		}
	})
}

func TestInterceptsMinimizeTheLoss(t *testing.T) {
	runOnEachLoss(t, func(t *testing.T, c testCase, _, f []float64) {
		intercepts, _ := c.loss.Intercepts()
		for j := range f {
			f[j] = intercepts[j/rowCount]
		}
		minimum := c.loss.Value(f)
		for class := range intercepts {
			for _, shift := range []float64{-1, -1e-4, 1e-4, 1} {
				shifted := slices.Clone(f)
				floats.AddConst(shift, shifted[class*rowCount:(class+1)*rowCount])
				if value := c.loss.Value(shifted); !(value >= minimum-1e-14) {
					t.Errorf("shifting intercept %d by %g lowers the loss from %g to %g", class, shift, minimum, value)
				}
			}
		}
	})
}
