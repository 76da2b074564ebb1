package fit_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/sparse"
)

// eachLoss runs a subtest on tall and on wide data, which take different paths.
func eachLoss(t *testing.T, test func(t *testing.T, x *mat.Dense, y []float64, o fit.Options)) {
	for _, loss := range losses {
		for shape, size := range map[string][2]int{"tall": {120, 6}, "wide": {24, 40}} {
			t.Run(string(loss.Family)+"/"+shape, func(t *testing.T) {
				x, y := generate(seeded(1), loss, size[0], size[1], 1)
				test(t, x, y, fit.Options{Loss: loss, Count: 8, MinRatio: 0.05, Tolerance: 1e-9})
			})
		}
	}
}

func withColumn(x *mat.Dense, column []float64) *mat.Dense {
	var wider mat.Dense
	wider.Augment(x, mat.NewVecDense(len(column), column))
	return &wider
}

// sameCoefficients compares the first p of two fits.
func sameCoefficients(t *testing.T, a, b *fit.Result, p int) {
	t.Helper()
	near(t, "the objective", a.Objective, b.Objective, 1e-7)
	for j := range p {
		if got, expected := a.Coefficients.At(j, 0), b.Coefficients.At(j, 0); math.Abs(got-expected) > 1e-5 {
			t.Fatalf("coefficient %d is %g; expected %g", j, got, expected)
		}
	}
}

func TestAConstantColumnGetsZeroAndChangesNothing(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		n, p := x.Dims()
		for _, o.Raw = range []bool{false, true} {
			r := must(fit.Fit(t.Context(), fit.Data{X: withColumn(x, slices.Repeat([]float64{0.1}, n)), Y: y}, 0.02, o))
			sameCoefficients(t, r, must(fit.Fit(t.Context(), fit.Data{X: x, Y: y}, 0.02, o)), p)
			if r.Coefficients.At(p, 0) != 0 {
				t.Errorf("it got %g", r.Coefficients.At(p, 0))
			}
		}
	})
}

func TestAConstantTargetGivesAnIntercept(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		for _, constant := range []float64{0, 1} {
			y = slices.Repeat([]float64{constant}, len(y))
			v := must(fit.CrossValidate(t.Context(), fit.Data{X: x, Y: y}, fit.RandomFolds(len(y), 4, 0), o))
			values, _, _ := v.Path[v.Best].Predict(x)
			if v.Path[v.Best].Coefficients.Entries() != 0 || math.Abs(values[3]-constant) > 1e-9 {
				t.Fatalf("%+v predicts %g", v.Path[v.Best], values[3])
			}
			// Now only the fold that holds this row out trains on a constant.
			y[0] = 1 - constant
			v = must(fit.CrossValidate(t.Context(), fit.Data{X: x, Y: y}, fit.RandomFolds(len(y), 4, 0), o))
			if math.IsNaN(v.Loss[v.Best]) {
				t.Fatal(v.Loss)
			}
		}
	})
}

func TestDuplicateColumnsReachTheOptimum(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		twice := withColumn(withColumn(x, mat.Col(nil, 0, x)), mat.Col(nil, 1, x))
		near(t, "the objective", fitted(t, fit.Data{X: twice, Y: y}, 0.01, o).Objective,
			fitted(t, fit.Data{X: x, Y: y}, 0.01, o).Objective, 1e-8)
	})
}

func TestSeparableClassesHaveNoOptimumWithoutAPenalty(t *testing.T) {
	for name, data := range map[string]fit.Data{
		"completely":    {X: mat.NewDense(4, 1, []float64{1, 2, 3, 4}), Y: []float64{0, 0, 1, 1}},
		"but for a tie": {X: mat.NewDense(6, 1, []float64{1, 2, 3, 3, 3, 4}), Y: []float64{0, 0, 0, 1, 1, 1}},
	} {
		for _, family := range []fit.Family{fit.Logistic, fit.Multinomial} {
			r, err := fit.Fit(t.Context(), data, 0, fit.Options{Loss: fit.Loss{Family: family}})
			if !errors.Is(err, fit.ErrSeparable) || !errors.Is(err, admm.ErrUnbounded) || r.Status != admm.Unbounded {
				t.Errorf("%s, %s: %v, with %+v", name, family, err, r)
			}
		}
	}
}

func TestWithoutAPenaltyOverlappingClassesHaveTheirLogOdds(t *testing.T) {
	data := fit.Data{X: mat.NewDense(7, 1, []float64{0, 0, 0, 1, 1, 1, 1}), Y: []float64{0, 0, 1, 0, 1, 1, 1}}
	r := must(fit.Fit(t.Context(), data, 0, fit.Options{Loss: fit.Loss{Family: fit.Logistic}, Tolerance: 1e-12}))
	near(t, "the intercept", r.Intercepts[0], math.Log(0.5), 1e-5)
	near(t, "the coefficient", r.Coefficients.At(0, 0), math.Log(6), 1e-5)
	_, probabilities, _ := r.Predict(data.X)
	near(t, "the probability", probabilities[1][6], 0.75, 1e-5)
}

func TestIntegerWeightsEqualRepeatedRows(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		_, p := x.Dims()
		o.Ridge = 0.2 // so that the coefficients are unique
		folds, weights := fit.RandomFolds(len(y), 3, 1), make([]float64, len(y))
		var rows, target []float64
		var repeated fit.Folds
		for i := range y {
			weights[i] = float64(i % 4)
			for range i % 4 {
				rows = append(rows, x.RawRowView(i)...)
				target = append(target, y[i])
				repeated.Of = append(repeated.Of, folds.Of[i])
			}
		}
		a := must(fit.CrossValidate(t.Context(), fit.Data{X: x, Y: y, Weights: weights}, folds, o))
		b := must(fit.CrossValidate(t.Context(), fit.Data{X: mat.NewDense(len(target), p, rows), Y: target}, repeated, o))
		for k := range a.Path {
			near(t, "λ", a.Path[k].Lambda, b.Path[k].Lambda, 1e-6)
			near(t, "the objective", a.Path[k].Objective, b.Path[k].Objective, 1e-6)
			near(t, "the held-out loss", a.Loss[k], b.Loss[k], 1e-4)
			near(t, "its standard error", a.StandardError[k], b.StandardError[k], 1e-3)
		}
	})
}

func TestAddingToAColumnChangesOnlyTheIntercept(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		_, p := x.Dims()
		far := mat.DenseCopyOf(x)
		for i := range y {
			far.Set(i, 0, x.At(i, 0)+1e8)
			x.Set(i, 0, far.At(i, 0)-1e8) // the same numbers, after rounding
		}
		o.Ridge = 0.1
		expected := must(fit.Fit(t.Context(), fit.Data{X: x, Y: y}, 0.02, o))
		for _, stored := range []mat.Matrix{far, must(sparse.From(far))} {
			sameCoefficients(t, must(fit.Fit(t.Context(), fit.Data{X: stored, Y: y}, 0.02, o)), expected, p)
		}
	})
}

func TestBadInputIsRejectedWithItsCause(t *testing.T) {
	x, y := mat.NewDense(2, 2, []float64{1, 2, 3, 5}), []float64{0, 2}
	for expected, c := range map[string]struct {
		data    fit.Data
		options fit.Options
	}{
		"X is nil":                  {fit.Data{Y: y}, fit.Options{}},
		"Y has 1":                   {fit.Data{X: x, Y: y[:1]}, fit.Options{}},
		"row 1 of column 0 is NaN":  {fit.Data{X: mat.NewDense(2, 1, []float64{1, math.NaN()}), Y: y}, fit.Options{}},
		"the weight of row 1 is -1": {fit.Data{X: x, Y: y, Weights: []float64{1, -1}}, fit.Options{}},
		"lists row 5": {fit.Data{
			X: fit.Columns{N: 2, Columns: []fit.Column{{Rows: []int32{5}, Values: y[:1]}}}, Y: y,
		}, fit.Options{}},
		"needs the classes 0 and 1": {fit.Data{X: x, Y: y}, fit.Options{Loss: fit.Loss{Family: fit.Logistic}}},
		"the quantile is 2": {fit.Data{X: x, Y: y},
			fit.Options{Loss: fit.Loss{Family: fit.Quantile, Parameter: 2}}},
		"Factors[1] is -1; it must be at least 0": {fit.Data{X: x, Y: y}, fit.Options{Factors: []float64{1, -1}}},
		"have different factors":                  {fit.Data{X: x, Y: y}, fit.Options{Factors: y, Groups: []int{0, 0}}},
		"no coefficients meet":                    {fit.Data{X: x, Y: y}, fit.Options{Lower: y, A: x, RowUpper: []float64{1, 1}}},
	} {
		if r, err := fit.Fit(t.Context(), c.data, 1, c.options); r != nil || !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %q", err, expected)
		}
	}
}

func TestAnInterruptedFitIsNotOptimal(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		data := fit.Data{X: x, Y: y}
		r, err := fit.Fit(ctx, data, 0.01, o)
		if !errors.Is(err, admm.ErrInterrupted) || r.Status != admm.Interrupted {
			t.Fatalf("%v, with %+v", err, r)
		}
		// Its gap still bounds its distance from the optimum.
		near(t, "the objective", r.Objective, objective(data, o, r), 1e-9)
		if best := fitted(t, data, 0.01, o).Objective; r.Objective-best > r.Gap*math.Abs(r.Objective) {
			t.Errorf("%g is further from %g than its gap of %g", r.Objective, best, r.Gap)
		}
	})
}

func TestPredictionsHaveOneRowForEachInputRow(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		_, p := x.Dims()
		for _, lambda := range []float64{0.02, 1e3} { // the second leaves only the intercept
			r := must(fit.Fit(t.Context(), fit.Data{X: x, Y: y}, lambda, o))
			for _, rows := range []mat.Matrix{x, x.Slice(0, 1, 0, p), sparse.Zero(3, p)} {
				values, probabilities, err := r.Predict(rows)
				n, _ := rows.Dims()
				if err != nil || len(values) != n ||
					slices.ContainsFunc(probabilities, func(class []float64) bool { return len(class) != n }) {
					t.Fatalf("%d rows gave %v, %v and %v", n, values, probabilities, err)
				}
			}
		}
	})
}
