package denoise_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/denoise"
)

func wave(n int) []float64 {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	y := make([]float64, n)
	for i := range y {
		y[i] = math.Sin(12*float64(i)/float64(n)) + 0.3*random.NormFloat64()
	}
	return y
}

func filter(t *testing.T, y []float64, order int, lambda float64) *denoise.Trend {
	t.Helper()
	trend, err := denoise.Series(t.Context(), y, order, lambda, denoise.Options{})
	if err != nil || !(trend.Gap <= 1e-6) {
		t.Fatalf("%d points, order %d, λ = %g: %v", len(y), order, lambda, err)
	}
	return trend
}

func TestTrendMatchesQP(t *testing.T) {
	for order := range 3 {
		for _, n := range []int{order + 2, 7, 40} {
			y, d := wave(n), differenceMatrix(n, order)
			for _, fraction := range []float64{1e-5, 1e-3, 0.1, 0.9} {
				lambda := fraction * filter(t, y, order, 0).LambdaMax
				trend := filter(t, y, order, lambda)
				got, expected := objective(d, y, trend.X, lambda), objective(d, y, solveAsQP(t, d, y, lambda), lambda)
				if got-expected > (trend.Gap+1e-9)*got || math.Abs(trend.Objective-expected) > 1e-6*expected {
					t.Errorf("%d points, order %d, λ = %g: objective %g, reported %+v, expected %g", n, order, lambda,
						got, trend.Summary, expected)
				}
			}
		}
	}
}

// The optimality conditions, read backward, give a long series whose trend is known.
func TestLongPiecesReachAKnownTrend(t *testing.T) {
	const n, knot = 60_001, 30_000
	for order := range 3 {
		y, expected := make([]float64, n), make([]float64, n)
		m := float64(order + 1)
		lambda := math.Pow(n/16, m)
		for i := range y {
			// y − x = Dᵀu for uᵢ = λ sin⁴(πi/(2·knot)), which is λ at the knot and flat at both ends.
			// That is a sum of cosines, whose differences have a closed form that loses no digits.
			for k, weight := range []float64{-0.5, 0.125} {
				w := math.Pi * float64(k+1) / knot
				y[i] += lambda * weight * math.Pow(-2*math.Sin(w/2), m) * math.Cos(w*(float64(i)-m/2)+m*math.Pi/2)
			}
			if i > knot {
				expected[i] = 1
				for k := range order {
					expected[i] *= float64(i-knot-1-k) / knot
				}
			}
		}
		floats.Add(y, expected)
		trend := filter(t, y, order, lambda)
		// The objective is strongly convex, so the gap bounds the distance.
		if distance := floats.Distance(trend.X, expected, 2); distance*distance/2 > 1e-6*trend.Objective {
			t.Errorf("order %d: %g from the trend, with %+v", order, distance, trend.Summary)
		}
	}
}

func TestEveryLambdaIsSolved(t *testing.T) {
	y := wave(2000)
	for order := range 3 {
		for lambda := 1e-18; lambda < 1e10; lambda *= 10 {
			if trend := filter(t, y, order, lambda); trend.Iterations > 30 {
				t.Errorf("order %d, λ = %g: %d iterations", order, lambda, trend.Iterations)
			}
		}
		for _, lambda := range []float64{0, 5e-324} {
			if !floats.EqualApprox(filter(t, y, order, lambda).X, y, 1e-14) {
				t.Errorf("order %d: λ = %g changes the series", order, lambda)
			}
		}
	}
}

func TestLambdaMaxGivesThePolynomial(t *testing.T) {
	y := wave(500)
	for order := range 3 {
		largest, expected := filter(t, y, order, 0).LambdaMax, polynomialFit(t, y, order)
		for _, lambda := range []float64{largest, 10 * largest, math.MaxFloat64} {
			if !floats.EqualApprox(filter(t, y, order, lambda).X, expected, 1e-12) {
				t.Errorf("order %d: λ = %g does not give the polynomial", order, lambda)
			}
		}
		if floats.EqualApprox(filter(t, y, order, 0.99*largest).X, expected, 1e-4) {
			t.Errorf("order %d: a smaller λ gives the polynomial too", order)
		}
	}
}

func TestScaleAndOffsetCarryOver(t *testing.T) {
	y := wave(1000)
	for order := range 3 {
		expected := filter(t, y, order, 30).X
		for _, c := range []struct{ scale, offset float64 }{{1e-200, 0}, {1e200, 0}, {1, 1e9}, {1e-6, -300}} {
			moved := floats.ScaleTo(make([]float64, len(y)), c.scale, y)
			floats.AddConst(c.offset, moved)
			got := filter(t, moved, order, 30*c.scale).X
			floats.AddConst(-c.offset, got)
			floats.Scale(1/c.scale, got)
			if !floats.EqualApprox(got, expected, 1e-5) {
				t.Errorf("order %d: %+v changes the trend", order, c)
			}
		}
	}
}

func TestSeriesWithNothingToRemoveStays(t *testing.T) {
	for order := range 3 {
		line := floats.Span(make([]float64, 100), 0.1, 0.1+float64(order))
		for _, y := range [][]float64{nil, {3}, wave(order + 1), make([]float64, 9), line} {
			for _, lambda := range []float64{0, 1e-17, 1, 1e300} {
				if got := filter(t, y, order, lambda).X; !floats.EqualApprox(got, y, 1e-14) {
					t.Errorf("order %d, λ = %g: %v became %v", order, lambda, y, got)
				}
			}
		}
	}
}

func TestUnfinishedSolveGivesItsBestTrend(t *testing.T) {
	y := wave(300)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx      context.Context
		options  denoise.Options
		expected error
	}{
		{t.Context(), denoise.Options{MaxIterations: 2}, admm.ErrIterationLimit},
		{t.Context(), denoise.Options{TimeLimit: 1}, admm.ErrTimeLimit},
		{cancelled, denoise.Options{}, admm.ErrInterrupted},
	} {
		trend, err := denoise.Series(c.ctx, y, 1, 5, c.options)
		if !errors.Is(err, c.expected) || math.Abs(objective(differenceMatrix(len(y), 1), y, trend.X,
			5)/trend.Objective-1) > 1e-9 {
			t.Errorf("got %v and %+v, expected %v", err, trend.Summary, c.expected)
		}
	}
	if trend, err := denoise.Series(t.Context(), y, 2, 5, denoise.Options{Tolerance: 1e-40}); !errors.Is(err, admm.ErrNumerical) || slices.ContainsFunc(trend.X, math.IsNaN) {
		t.Errorf("an impossible tolerance gives %v and %+v", err, trend.Summary)
	}
}

func TestBadSeriesIsRejected(t *testing.T) {
	for _, c := range []struct {
		y, lambda float64
		order     int
	}{
		{math.NaN(), 1, 1}, {math.Inf(1), 1, 1}, {1, -1, 1}, {1, math.NaN(), 1}, {1, math.Inf(1), 1}, {1, 1, 3},
		{1, 1, -1},
	} {
		if trend, err := denoise.Series(t.Context(), []float64{0, c.y, 0}, c.order, c.lambda, denoise.Options{}); trend != nil || !errors.Is(err, admm.ErrInvalid) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
