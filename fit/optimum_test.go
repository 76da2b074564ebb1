package fit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/qp"
)

const seeds = 45

// program writes the fit of a piecewise quadratic loss as a QP, and returns its optimum.
func program(t *testing.T, data fit.Data, o fit.Options, lambda float64) float64 {
	n, p := data.X.Dims()
	var b qp.Builder
	intercept, beta, s := b.Variable("intercept"), make([]qp.Variable, p), scales(data, o)
	for j := range beta {
		beta[j] = b.Variable(fmt.Sprint("beta", j))
		if o.Lower != nil {
			beta[j].Between(o.Lower[j], o.Upper[j])
		}
		size := b.Variable(fmt.Sprint("size", j)).Cost(lambda * factor(o, j) * (1 - o.Ridge) * s[j])
		b.Row(fmt.Sprint("above", j)).Add(1, size).Add(-1, beta[j]).AtLeast(0)
		b.Row(fmt.Sprint("below", j)).Add(1, size).Add(1, beta[j]).AtLeast(0)
		b.Quadratic(lambda*factor(o, j)*o.Ridge*s[j]*s[j]/2, beta[j], beta[j])
	}
	row := func(name string, a mat.Matrix, i int) qp.Row {
		r := b.Row(fmt.Sprint(name, i))
		for j, x := range beta {
			r.Add(a.At(i, j), x)
		}
		return r
	}
	for i := range o.RowLower {
		row("limit", o.A, i).Between(o.RowLower[i], o.RowUpper[i])
	}
	weights, total := slices.Repeat([]float64{1}, n), 0.0
	copy(weights, data.Weights)
	for _, w := range weights {
		total += w
	}
	for i, y := range data.Y {
		w, r := weights[i]/total, row("fit", data.X, i).Add(1, intercept)
		under, over := o.Loss.Parameter, o.Loss.Parameter
		switch o.Loss.Family {
		case fit.Quantile:
			over = 1 - under
		case fit.Hinge:
			under, over, y = y, 1-y, 2*y-1
		default:
			e := b.Variable(fmt.Sprint("e", i))
			b.Quadratic(w/2, e, e)
			r.Add(1, e)
		}
		r.Equal(y)
		if o.Loss.Family != fit.Squared {
			r.Add(1, b.Variable(fmt.Sprint("under", i)).AtLeast(0).Cost(w*under)).Add(-1,
				b.Variable(fmt.Sprint("over", i)).AtLeast(0).Cost(w*over))
		}
	}
	return must(qp.Solve(t.Context(), must(b.Model()), qp.Options{Tolerance: 1e-10})).Objective
}

// fitted returns the fit, after checking its objective and its limits against their definitions.
func fitted(t *testing.T, data fit.Data, lambda float64, o fit.Options) *fit.Result {
	t.Helper()
	r, err := fit.Fit(t.Context(), data, lambda, o)
	if err != nil || !(r.Gap <= 1e-6) {
		t.Fatalf("%v, with %+v", err, r)
	}
	near(t, "the objective", r.Objective, objective(data, o, r), 1e-9)
	for class := range r.Intercepts {
		beta := mat.NewVecDense(r.Coefficients.Rows, mat.Col(nil, class, r.Coefficients))
		for j := range o.Lower {
			if beta.AtVec(j) < o.Lower[j] || beta.AtVec(j) > o.Upper[j] {
				t.Fatalf("coefficient %d is %g", j, beta.AtVec(j))
			}
		}
		for i := range o.RowLower {
			if w := mat.Dot(o.A.(*mat.Dense).RowView(i), beta); w < o.RowLower[i]-1e-7 || w > o.RowUpper[i]+1e-7 {
				t.Fatalf("constraint %d is at %g", i, w)
			}
		}
	}
	return r
}

func eachCase(t *testing.T, groups bool, test func(t *testing.T, data fit.Data, o fit.Options, lambda float64)) {
	for _, loss := range losses {
		for seed := range seeds {
			t.Run(fmt.Sprint(loss.Family, seed), func(t *testing.T) {
				rng := seeded(seed)
				shape := [][2]int{{90, 8}, {40, 12}, {30, 70}}[seed%3]
				x, y := generate(rng, loss, shape[0], shape[1], []float64{1, 0.4}[rng.IntN(2)])
				data, o := variation(rng, x, y, loss, groups)
				test(t, data, o, math.Pow(10, -0.5-2.5*rng.Float64()))
			})
		}
	}
}

func TestPiecewiseQuadraticFitsMatchTheirQP(t *testing.T) {
	eachCase(t, false, func(t *testing.T, data fit.Data, o fit.Options, lambda float64) {
		r := fitted(t, data, lambda, o)
		if f := o.Loss.Family; f != fit.Logistic && f != fit.Multinomial && f != fit.Poisson {
			near(t, "the optimum", r.Objective, program(t, data, o, lambda), 1e-6)
		}
	})
}

// No feasible point nearby may be better, by the objective's own definition.
func TestGroupFitsCannotBeImproved(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	eachCase(t, true, func(t *testing.T, data fit.Data, o fit.Options, lambda float64) {
		r := fitted(t, data, lambda, o)
		for _, other := range []float64{0.9 * lambda, 1.1 * lambda} {
			alternative := *fitted(t, data, other, o)
			alternative.Lambda = lambda
			if objective(data, o, &alternative) < r.Objective-1e-6*math.Abs(r.Objective) {
				t.Errorf("the fit at λ = %g is better than %g", other, r.Objective)
			}
		}
	})
}

// On orthonormal columns, a group's coefficients are its correlations shrunk by λ√k.
func TestAGroupShrinksAsAWhole(t *testing.T) {
	x := mat.NewDense(4, 3, []float64{1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1})
	data := fit.Data{X: x, Y: []float64{7.5, -1.5, 0.5, -6.5}} // X·(3, 4, 0.5)
	r := fitted(t, data, math.Sqrt2, fit.Options{Groups: []int{7, 7, -1}})
	for j, expected := range []float64{1.8, 2.4, 0} {
		near(t, "a coefficient", r.Coefficients.At(j, 0), expected, 1e-6)
	}
}

// Groups on their way to zero must not hold back the others, which a constraint ties to them.
func TestGroupsVanishUnderAConstraint(t *testing.T) {
	rng, loss := seeded(368), fit.Loss{Family: fit.Multinomial}
	x, y := generate(rng, loss, 30, 70, []float64{1, 0.4}[rng.IntN(2)])
	data, o := variation(rng, x, y, loss, true)
	if r := fitted(t, data, 0.00152231, o); r.Iterations > 100 {
		t.Errorf("it took %d steps", r.Iterations)
	}
}

// A Huber loss whose δ is far below the residuals is smoothed like a kink.
func TestASharpHuberLossMatchesItsQP(t *testing.T) {
	for seed := range 20 {
		rng, loss := seeded(seed), fit.Loss{Family: fit.Huber, Parameter: 0.002}
		x, y := generate(rng, loss, 60, 10, 1)
		data, o := variation(rng, x, y, loss, false)
		near(t, "the optimum", fitted(t, data, 2e-5, o).Objective, program(t, data, o, 2e-5), 1e-6)
	}
}
