package prox_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

func getCapabilities(f admm.Block) (has [3]bool) {
	_, has[0] = f.(admm.DiagonalBlock)
	_, has[1] = f.(admm.Minimizer)
	_, has[2] = f.(admm.InexactBlock)
	return has
}

// halfSquare is ½‖x‖², with every optional interface.
func halfSquare() *admm.Smooth {
	return &admm.Smooth{Gradient: func(gradient, x []float64) { copy(gradient, x) }, Func: func(x []float64) float64 { return floats.Dot(x, x) / 2 }}
}

// minimizerOnly is a Minimizer that takes no diagonal penalty.
type minimizerOnly struct {
	admm.Block
	admm.Minimizer
}

func TestRulesKeepTheInterfacesThatTheirBlocksSupport(t *testing.T) {
	blocks := []admm.Block{prox.L2{}, prox.L1{}, halfSquare(), must(admm.NewQuadratic(nil, []float64{1})),
		minimizerOnly{halfSquare(), halfSquare()}}
	for _, f := range blocks {
		own := getCapabilities(f)
		if getCapabilities(prox.Shift(prox.Scale(prox.Dilate(f, 2), 2), nil)) != own ||
			getCapabilities(prox.Conjugate(f)) != [3]bool{own[0], false, own[2]} {
			t.Errorf("a rule changed the interfaces of %T", f)
		}
		for _, g := range blocks {
			got, other := getCapabilities(prox.Sum(prox.Part{Block: f, Size: 1},
				prox.Part{Block: g, Size: 1})), getCapabilities(g)
			if got != [3]bool{own[0] && other[0], own[1] && other[1], own[2] || other[2]} {
				t.Errorf("the sum of %T and %T has %v", f, g, got)
			}
		}
	}
}

func TestRulesMeanTheirFormulas(t *testing.T) {
	// f(x) = 3·½((x₀ − 1)/2)² + ½x₁²
	first := prox.Shift(prox.Scale(prox.Dilate(halfSquare(), 2), 3), []float64{1})
	f := prox.Sum(prox.Part{Block: first}, prox.Part{Block: halfSquare(), Size: 1})
	x := make([]float64, f.Size())
	if err := f.(admm.Minimizer).Minimize(context.Background(), x, []float64{3, 2}); err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(x, []float64{-3, -2}, 1e-9) || math.Abs(f.Value(x)-8) > 1e-8 {
		t.Errorf("the minimizer is %v, with the value %g", x, f.Value(x))
	}
	largest := prox.Conjugate(prox.Simplex{})
	y := stepOf(t, largest, []float64{5, 1, -2}, 0.5)
	if largest.Value(y) != 3 || !math.IsNaN(largest.Value([]float64{1, 2, 3})) {
		t.Errorf("the conjugate of the simplex is %g at %v", largest.Value(y), y)
	}
}
