package admm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// claimed is a step together with the function that it claims to belong to.
type claimed struct {
	admm.ProxFunc
	f func(x []float64) float64
}

func (c claimed) Value(x []float64) float64 { return c.f(x) }

func entrywise(step func(v, rho float64) float64) admm.ProxFunc {
	return func(x, v []float64, rho float64) {
		for i := range v {
			x[i] = step(v[i], rho)
		}
	}
}

func softThreshold(v, by float64) float64 { return v - max(-by, min(v, by)) }
func correctL1(v, rho float64) float64    { return softThreshold(v, 1/rho) }
func sumAbs(x []float64) float64          { return floats.Norm(x, 1) }
func sumSquares(x []float64) float64      { return floats.Dot(x, x) }
func halfSquares(x []float64) float64     { return floats.Dot(x, x) / 2 }

func inUnitBall(x []float64) float64 {
	if floats.Norm(x, 2) > 1+1e-12 {
		return math.Inf(1)
	}
	return 0
}

// firstPenalty takes the first entry's ρ for all.
type firstPenalty struct{ admm.ProxFunc }

func (f firstPenalty) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return f.Prox(ctx, x, v, rho[0])
}

func TestCheckProxNamesEachMistake(t *testing.T) {
	inverted := entrywise(func(v, rho float64) float64 { return softThreshold(v, rho) })
	for _, c := range []struct {
		expected string
		block    admm.Block
	}{
		{"λ·ρ for λ/ρ", claimed{inverted, sumAbs}},
		{"λ·ρ for λ/ρ", inverted},
		{"half its Value", claimed{entrywise(func(v, rho float64) float64 { return rho * v / (rho + 1) }), sumSquares}},
		{"twice its Value", claimed{entrywise(func(v, rho float64) float64 { return rho * v / (rho + 2) }), halfSquares}},
		{"ignore ρ", entrywise(func(v, _ float64) float64 { return softThreshold(v, 1) })},
		{"changed v", admm.ProxFunc(func(x, v []float64, _ float64) { floats.Scale(0.5, v); copy(x, v) })},
		{"keep state", admm.ProxFunc(func(x, v []float64, _ float64) { floats.Add(x, v) })},
		{"not a finite number", entrywise(func(v, _ float64) float64 { return math.Sqrt(v) })},
		{"ProxDiagonal", firstPenalty{entrywise(correctL1)}},
		{"must be at least", claimed{entrywise(func(v, rho float64) float64 { return softThreshold(v, 1.01/rho) }), sumAbs}},
		{"must be at least", claimed{entrywise(func(v, _ float64) float64 { return max(-0.4, min(v, 0.4)) }), inUnitBall}},
		{"Value is +Inf", claimed{entrywise(func(v, _ float64) float64 { return max(-1, min(v, 1)) }), inUnitBall}},
		{"Value is NaN", claimed{entrywise(correctL1), func(x []float64) float64 { return sumSquares(x) / sumSquares(x) * sumAbs(x) }}},
		{"No convex function", entrywise(func(v, _ float64) float64 { return math.Round(v) })},
	} {
		if err := admm.CheckProx(t.Context(), c.block, 4); !errors.Is(err, admm.ErrNotProximal) ||
			!strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
}

func TestCheckProxPassesTheBlocksOfThisPackage(t *testing.T) {
	quadratic, err := admm.NewQuadratic(mat.NewDense(3, 3, []float64{2, 1, 0, 1, 2, 0, 0, 0, 0}), []float64{1, -2, 3})
	if err != nil {
		t.Fatal(err)
	}
	wide, err := admm.NewLeastSquares(mat.NewDense(2, 3, []float64{1, 2, 3, 0, -1, 4}), []float64{1, 2})
	if err != nil {
		t.Fatal(err)
	}
	smooth := &admm.Smooth{Gradient: func(gradient, x []float64) { copy(gradient, x) }, Func: halfSquares}
	for _, block := range []admm.Block{quadratic, wide, smooth, entrywise(correctL1), claimed{entrywise(correctL1), sumAbs}} {
		if err := admm.CheckProx(t.Context(), block, 3); err != nil {
			t.Errorf("%T: %v", block, err)
		}
	}
}

func TestProxCheckSuitsACostlyInexactBlock(t *testing.T) {
	calls, farthest := 0, 0.0
	noisy := claimed{func(x, v []float64, rho float64) {
		calls++
		for i := range v {
			farthest = max(farthest, math.Abs(v[i]-300))
			x[i] = correctL1(v[i], rho) * (1 + 1e-4*math.Sin(float64(7*calls+i)))
		}
	}, sumAbs}
	check := admm.ProxCheck{Trials: 3, Tolerance: 1e-3, Center: []float64{300, 300}, Spread: 2}
	if err := check.Run(t.Context(), noisy, 2); err != nil || calls != 12 || farthest > 20 {
		t.Errorf("%d calls, as far as %g from the center: %v", calls, farthest, err)
	}
	if err := admm.CheckProx(t.Context(), noisy, 2); !errors.Is(err, admm.ErrNotProximal) {
		t.Errorf("the default tolerance gave %v", err)
	}
}

func TestProxCheckDistinguishesOtherErrorsFromErrNotProximal(t *testing.T) {
	block := entrywise(correctL1)
	for expected, check := range map[string]admm.ProxCheck{
		"Trials": {Trials: -1}, "Tolerance": {Tolerance: math.NaN()}, "Spread": {Spread: -1}, "Center": {Center: []float64{1}},
	} {
		if err := check.Run(t.Context(), block, 2); !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if !errors.Is(admm.CheckProx(t.Context(), nil, 2), admm.ErrInvalid) ||
		!errors.Is(admm.CheckProx(t.Context(), block, 0), admm.ErrInvalid) {
		t.Error("a nil block or a missing size was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := admm.CheckProx(ctx, block, 2); !errors.Is(err, admm.ErrInterrupted) || errors.Is(err, admm.ErrNotProximal) {
		t.Errorf("a cancelled check gave %v", err)
	}
}

func ExampleCheckProx() {
	// The step of ½‖x‖² is v/(1 + 1/ρ). This one takes ρ for a step size.
	step := admm.ProxFunc(func(x, v []float64, rho float64) {
		for i := range v {
			x[i] = v[i] / (1 + rho)
		}
	})
	err := admm.CheckProx(context.Background(), step, 2)
	_, hint, _ := strings.Cut(err.Error(), "\n")
	fmt.Println(hint)
	// Output: It passes with 1/ρ in place of ρ. Does it have λ·ρ for λ/ρ, or take ρ for a step size?
}
