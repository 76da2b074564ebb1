package format_test

import (
	"errors"
	"math"
	"path/filepath"
	"testing"

	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

// The files are this project's models as PuLP 3.3, CBC 2.10, GLPK 5.0 and SCIP 10 wrote them.
func TestFilesOfOtherWritersGiveTheirObjectives(t *testing.T) {
	for name, expected := range map[string]float64{
		"cbc-free.lp":       -3,
		"glpk-constant.lp":  8,
		"pulp-maximize.mps": 16,
		"scip-hyphen.lp":    2,
		"scip-square.mps":   2,
	} {
		t.Run(name, func(t *testing.T) {
			model, _, err := format.ReadFile(t.Context(), filepath.Join("testdata", "writers", name))
			if err != nil {
				t.Fatal(err)
			}
			result, err := qp.Solve(t.Context(), model, qp.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if math.Abs(result.Objective-expected) > 1e-4*math.Abs(expected) {
				t.Errorf("the objective is %g; expected %g", result.Objective, expected)
			}
		})
	}
}

func TestTypedExpressionsAreRejectedWithTheirLine(t *testing.T) {
	for _, name := range []string{"typed-division.lp", "typed-parentheses.lp"} {
		_, _, err := format.ReadFile(t.Context(), filepath.Join("testdata", "writers", name))
		if formatErr, ok := errors.AsType[*format.Error](err); !ok || formatErr.Line != 5 {
			t.Errorf("%s gave %v; expected an error on line 5", name, err)
		}
	}
}
