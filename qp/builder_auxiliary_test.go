package qp_test

import (
	"math"
	"testing"

	"github.com/admm/admm/qp"
)

func TestDeclaredNamesMayResembleAuxiliaryNames(t *testing.T) {
	for _, name := range []string{"pump (auxiliary power)", qp.AuxiliaryName("pump", 0)} {
		for _, reformulation := range []string{"none", "penalty", "quadratic"} {
			var b qp.Builder
			x := b.Variable(name).Cost(-1)
			row := b.Row(name).Add(1, x).AtMost(2)
			expectedMultiplier := 1.0
			switch reformulation {
			case "penalty":
				row.Penalty(10)
			case "quadratic":
				row.Quadratic(1, x, x)
				expectedMultiplier = 1.0 / 3
			}
			model, err := b.Model()
			if err != nil {
				t.Fatal(err)
			}
			if variables, rows := model.Declared(); variables != 1 || rows != 1 {
				t.Errorf("%q, %s: Declared() = %d, %d; expected 1, 1", name, reformulation, variables, rows)
			}
			result, err := qp.Solve(t.Context(), model, qp.Options{})
			if err != nil {
				t.Fatal(err)
			}
			y := model.RowMultipliers(result.X, result.Y)
			if len(y) != 1 || math.Abs(y[0]-expectedMultiplier) > 1e-3 {
				t.Errorf("%q, %s: the multipliers are %v; expected %v", name, reformulation, y, expectedMultiplier)
			}
		}
	}
}

func TestModelLiteralMarksAuxiliaryEntriesByName(t *testing.T) {
	names := []string{"x", "pump (auxiliary power)", qp.AuxiliaryName("x", 0), qp.AuxiliaryName("x", 1)}
	model := &qp.Model{Variables: names, Rows: names[:2]}
	if variables, rows := model.Declared(); variables != 2 || rows != 2 {
		t.Errorf("Declared() = %d, %d; expected 2, 2", variables, rows)
	}
}
