package qp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func TestInvalidDiagonalIsRejectedWithItsVariable(t *testing.T) {
	for _, p := range []*mat.Dense{dense(2, 1e6, 0, 0, -1), dense(2, 1<<30, 0, 0, -1), dense(2, 1e6, 1, 1, 0)} {
		_, objectiveErr := qp.Solve(t.Context(), &qp.Model{P: p, Variables: []string{"x0", "x1"}}, qp.Options{})
		builder, row, _ := withQuadratic(p, 1)
		row.AtMost(1)
		_, rowErr := builder.Model()
		for _, err := range []error{objectiveErr, rowErr} {
			if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), `"x1"`) {
				t.Errorf("P = %v gave %v; expected an error that names x1", p.RawMatrix().Data, err)
			}
		}
	}
}

// sampleRoundedCovariances returns a singular covariance with the given mean variance, in float32 and to six decimals.
func sampleRoundedCovariances(rng *rand.Rand, n int, variance float64) map[string]*mat.Dense {
	exact := gram(rng, n, n/2)
	exact.Scale(variance*float64(n)/mat.Trace(exact), exact)
	var single, decimal mat.Dense
	single.Apply(func(_, _ int, c float64) float64 { return float64(float32(c)) }, exact)
	decimal.Apply(func(_, _ int, c float64) float64 { return math.Round(c*1e6) / 1e6 }, exact)
	return map[string]*mat.Dense{"float32": &single, "six decimals": &decimal}
}

func TestPortfolioWithRoundedCovarianceIsSolved(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 12))
	for _, n := range []int{20, 60, 200} {
		for _, variance := range []float64{1e-4, 1} {
			for name, p := range sampleRoundedCovariances(rng, n, variance) {
				model := &qp.Model{
					P: p, Lower: filled(nil, n, 0),
					A: dense(n, filled(nil, n, 1)...), RowLower: v{1}, RowUpper: v{1},
				}
				result, err := qp.Solve(t.Context(), model, qp.Options{})
				if err != nil || len(result.Notes) != 1 {
					t.Errorf("%s, %d assets, variance %g: error %v; expected a solution and a warning",
						name, n, variance, err)
				}
				builder, row, _ := withQuadratic(p, 1)
				row.AtMost(1)
				if _, err := builder.Model(); err != nil {
					t.Errorf("%s, %d assets, variance %g, as a row: %v", name, n, variance, err)
				}
			}
		}
	}
}
