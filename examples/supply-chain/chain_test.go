// Package chain_test checks the three models of this directory against their merged model.
package chain_test

import (
	"math"
	"testing"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

// merge returns one model in which variables of the same name are one.
func merge(t *testing.T, paths []string) *qp.Model {
	var b qp.Builder
	for _, path := range paths {
		m, _, err := format.ReadFile(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		variables := make([]qp.Variable, len(m.Variables))
		for j, name := range m.Variables {
			x, known := b.FindVariable(name)
			if !known {
				x = b.Variable(name)
			}
			lower, upper := x.Bounds()
			variables[j] = x.Between(max(lower, m.Lower[j]), min(upper, m.Upper[j])).Cost(m.Q[j])
		}
		for i, name := range m.Rows {
			row := b.Row(name).Between(m.RowLower[i], m.RowUpper[i])
			for j, x := range variables {
				row.Add(m.A.At(i, j), x)
			}
		}
	}
	merged, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func TestTheChainMatchesItsMergedModel(t *testing.T) {
	files := []string{"factory.lp", "carrier.lp", "shops.lp"}
	merged := merge(t, files)
	want, err := qp.Solve(t.Context(), merged, qp.Options{Tolerance: 1e-9})
	if err != nil {
		t.Fatal(err)
	}
	for range files {
		files = append(files[1:], files[0])
		c, err := config.FromModels(t.Context(), files)
		if err != nil {
			t.Fatal(err)
		}
		r, err := couple.Run(t.Context(), c.System, couple.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Log(files, r.Rounds, "rounds")
		if math.Abs(r.Objective/want.Objective-1) > 1e-6 {
			t.Errorf("the objective is %.10g; want %.10g", r.Objective, want.Objective)
		}
		for member, fields := range r.Fields {
			for j, name := range merged.Variables {
				if got, has := fields[name]; has && math.Abs(got[0]-want.X[j]) > 1e-6*max(1, math.Abs(want.X[j])) {
					t.Errorf("%s has %s = %.10g; want %.10g", member, name, got[0], want.X[j])
				}
			}
		}
	}
}
