package qp_test

import (
	"math"
	"testing"

	"github.com/admm/admm/qp"
)

// Each case minimizes t with (t, ...) in the cone, over the variables (t, x). value is the minimum at x = 2.
var epigraphCases = []struct {
	cone        qp.Cone
	a, rowLower []float64
	value       float64
}{
	{qp.Cone{Kind: qp.SecondOrder, Size: 2}, v{1, 0, 0, 1}, nil, 2},
	{qp.Cone{Kind: qp.Rotated, Size: 3}, v{1, 0, 0, 0, 0, 1}, v{0, -0.5, 0}, 4},
	{qp.Cone{Kind: qp.Exponential, Size: 3}, v{1, 0, 0, 0, 0, 1}, v{0, -1, 0}, math.Exp(2)},
	{qp.Cone{Kind: qp.DualExponential, Size: 3}, v{1, 0, 0, 1, 0, 0}, v{0, 0, 1}, math.Exp(-3)},
	{qp.Cone{Kind: qp.Power, Size: 3, Alpha: 1.0 / 3}, v{1, 0, 0, 0, 0, 1}, v{0, -1, 0}, 8},
	{qp.Cone{Kind: qp.DualPower, Size: 3, Alpha: 0.5}, v{1, 0, 0, 0, 0, 1}, v{0, -1, 0}, 1},
	{qp.Cone{Kind: qp.Semidefinite, Size: 3}, v{1, 0, 0, math.Sqrt2, 0, 0}, v{0, 0, -1}, 4},
}

func TestBlockValueKeepsTheCones(t *testing.T) {
	for _, c := range epigraphCases {
		t.Run(string(c.cone.Kind), func(t *testing.T) {
			model := &qp.Model{Q: v{1, 0}, A: dense(2, c.a...), RowLower: c.rowLower, Cones: []qp.Cone{c.cone}}
			near(t, "minimum over t", v{newBlock(t, model, []int{1}).Value(v{2})}, v{c.value}, 1e-4)

			block := newBlock(t, model, nil)
			for _, height := range []float64{c.value + 1, c.value, c.value - 1e-7} {
				near(t, "value with t fixed", v{block.Value(v{height, 2})}, v{height}, 1e-4)
			}
			if value := block.Value(v{c.value / 2, 2}); !math.IsInf(value, 1) {
				t.Errorf("the value outside the cone is %g; expected +Inf", value)
			}
		})
	}
}

func TestBlockValueMatchesTheObjectiveOfAConicStep(t *testing.T) {
	for _, c := range epigraphCases {
		model := &qp.Model{Q: v{1, 0}, A: dense(2, c.a...), RowLower: c.rowLower, Cones: []qp.Cone{c.cone}}
		block, x := newBlock(t, model, []int{1}), v{0}
		for _, rho := range []float64{1, 10} {
			if err := block.Prox(t.Context(), x, v{3}, rho); err != nil {
				t.Fatalf("%s: %v", c.cone.Kind, err)
			}
			near(t, string(c.cone.Kind), v{newBlock(t, model, []int{1}).Value(x)}, v{block.Solution().Objective}, 1e-4)
		}
	}
}
