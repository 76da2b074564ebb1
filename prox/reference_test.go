package prox_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// bisect returns the point between low and high where increasing changes sign.
func bisect(low, high float64, increasing func(float64) float64) float64 {
	for range 400 {
		if middle := (low + high) / 2; increasing(middle) > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

func stepUp(t float64) float64 { return (1 + math.Copysign(1, t)) / 2 }

func TestEntrywiseStepsMatchBisectionOnTheDerivative(t *testing.T) {
	for _, c := range []struct {
		f          admm.Block
		derivative func(t float64) float64
	}{
		{prox.L1{Lambda: 2, Ridge: 3, Weights: []float64{5}}, func(t float64) float64 { return 5 * (math.Copysign(2, t) + 3*t) }},
		{prox.Huber{Delta: 2}, func(t float64) float64 { return max(-2, min(t, 2)) }},
		{prox.Quantile{Tau: 0.9, Weights: []float64{2}}, func(t float64) float64 { return 2 * (stepUp(t) - 0.1) }},
		{prox.Hinge{Labels: []float64{-1}}, func(t float64) float64 { return stepUp(1 + t) }},
		{prox.Logistic{}, func(t float64) float64 { return -1 / (1 + math.Exp(t)) }},
	} {
		random := rand.New(rand.NewPCG(7, 8))
		for range 2000 {
			v, rho := random.NormFloat64()*magnitude(random, 12), magnitude(random, 14)
			expected := bisect(-1e30, 1e30, func(t float64) float64 { return c.derivative(t) + rho*(t-v) })
			if got := stepOf(t, c.f, []float64{v}, rho)[0]; !(math.Abs(got-expected) <= 1e-13*(math.Abs(v)+math.Abs(expected))) {
				t.Fatalf("%T at v = %g, ρ = %g: got %g, expected %g", c.f, v, rho, got, expected)
			}
		}
	}
}

// levelBySorting returns θ with Σ max(vᵢ − θ, 0) = total.
func levelBySorting(v []float64, total float64) float64 {
	sorted, sum, level := slices.Sorted(slices.Values(v)), 0.0, math.Inf(-1)
	for k := range sorted {
		sum += sorted[len(v)-1-k]
		level = max(level, (sum-total)/float64(k+1))
	}
	return level
}

func mapped(v []float64, f func(float64) float64) []float64 {
	w := make([]float64, len(v))
	for i := range v {
		w[i] = f(v[i])
	}
	return w
}

func TestVectorStepsMatchReferenceImplementations(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		v := scattered(random, 1+random.IntN(40))
		length := floats.Norm(v, 2)
		size, rho := max(length, 1e-30)*magnitude(random, 3), magnitude(random, 6)
		level, cut := levelBySorting(v, size), max(levelBySorting(mapped(v, math.Abs), size), 0)
		ones, all := slices.Repeat([]float64{1}, len(v)), random.Perm(len(v))
		shorten := func(e float64) float64 { return e * max(0, 1-size/length) }
		for _, c := range []struct {
			f         admm.Block
			reference func(e float64) float64
		}{
			{prox.Simplex{Total: size}, func(e float64) float64 { return max(e-level, 0) }},
			{prox.L1Ball{Radius: size}, func(e float64) float64 { return math.Copysign(max(math.Abs(e)-cut, 0), e) }},
			{prox.LInf{Lambda: size * rho}, func(e float64) float64 { return max(-cut, min(e, cut)) }},
			{prox.L2{Lambda: size * rho}, shorten},
			{prox.GroupLasso{Lambda: size * rho, Groups: [][]int{all}}, shorten},
			{prox.Ball{Radius: size}, func(e float64) float64 { return e * min(1, size/length) }},
			{prox.HalfSpace{Normal: ones, Offset: -size}, func(e float64) float64 { return e - max(floats.Sum(v)+size, 0)/float64(len(v)) }},
			{prox.Conjugate(prox.L1{Lambda: size}), func(e float64) float64 { return max(-size, min(e, size)) }},
		} {
			got, expected := stepOf(t, c.f, v, rho), mapped(v, c.reference)
			if !(floats.Distance(got, expected, 2) <= 1e-13*(length+floats.Norm(expected, 2))) {
				t.Fatalf("%+v at v = %v, ρ = %g: got %v, expected %v", c.f, v, rho, got, expected)
			}
		}
	}
}

func TestLongOrExtremeVectorsStillLandInTheirSets(t *testing.T) {
	crowd := slices.Repeat([]float64{0.3}, 1_000_000)
	crowd[0] = 1
	for _, v := range [][]float64{crowd, {1e200, -3e200, 1e200}, {1e-200, 0, 3e-200}, {1e15, 1e15}} {
		ones := slices.Repeat([]float64{1}, len(v))
		for _, set := range []admm.Block{prox.Simplex{}, prox.L1Ball{Radius: 1}, prox.Ball{Radius: 1e-201}, prox.HalfSpace{Normal: ones}} {
			if value := set.(admm.Valuer); value.Value(stepOf(t, set, v, 1)) != 0 || value.Value(ones) == 0 {
				t.Errorf("%T misjudges its projection of %d entries from %g, or the ones", set, len(v), v[0])
			}
		}
	}
}

// x is optimal if each partial sum of x − v lies within ±λₖ, and reaches that where x jumps.
func TestTotalVariationMeetsItsOptimalityConditions(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for trial := range 4000 {
		v := scattered(random, 1+random.IntN(60))
		size := floats.Norm(v, 1)
		f := prox.TotalVariation{Lambda: size * magnitude(random, float64(2+trial%3*8)) / 100}
		weights := slices.Repeat([]float64{1}, len(v)-1)
		if trial%2 == 0 {
			weights = mapped(weights, func(float64) float64 { return float64(random.IntN(5)) * magnitude(random, 2) })
			f.Weights = weights
		}
		x, sum := stepOf(t, f, v, 2), 0.0
		for k, w := range append(weights, 0) {
			sum += x[k] - v[k]
			low, high := -f.Lambda*w/2, f.Lambda*w/2
			if k+1 < len(x) && x[k+1] > x[k] {
				low = high
			} else if k+1 < len(x) && x[k+1] < x[k] {
				high = low
			}
			if !(max(low-sum, sum-high) <= 1e-12*size) {
				t.Fatalf("trial %d, entry %d: the sum %g is outside [%g, %g]", trial, k, sum, low, high)
			}
		}
		if err := f.Prox(t.Context(), v, v, 2); err != nil || !slices.Equal(v, x) {
			t.Fatalf("trial %d differs in place: %v", trial, err)
		}
	}
}

func TestABatchIsTheSameOnAnyThreads(t *testing.T) {
	v := gaussian(rand.New(rand.NewPCG(13, 14)), 3*20_001)
	expected := make([]float64, len(v))
	for i := range v {
		expected[i] = 2 / (2 + float64(i/3+1)) * v[i]
	}
	for threads := range 5 {
		if !slices.Equal(stepOf(t, ridges(3, threads), v, 2), expected) {
			t.Errorf("%d threads give a different result", threads)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := ridges(3, 0).Prox(ctx, expected, v, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled batch gave %v", err)
	}
}
