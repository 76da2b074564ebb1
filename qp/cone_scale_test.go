package qp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// buildMinSquare returns min y subject to x² ≤ y and x ≥ lower, with the cone as modelling systems write it.
func buildMinSquare(lower float64) *qp.Model {
	return &qp.Model{
		Q: []float64{0, 1}, Lower: []float64{lower, math.Inf(-1)},
		A: mat.NewDense(3, 2, []float64{0, 1, 0, 1, 2, 0}), RowLower: []float64{-1, 1, 0},
		Cones: []qp.Cone{{Kind: qp.SecondOrder, Size: 3}},
	}
}

func TestALargeSquareIsFound(t *testing.T) {
	for _, method := range []qp.Method{qp.Auto, qp.ADMM, qp.Multipliers} {
		for _, lower := range []float64{0.5, 1e2, 1e3, 1e4} {
			r, err := qp.Solve(t.Context(), buildMinSquare(lower), qp.Options{Method: method, MaxIterations: 20_000})
			if err != nil || math.Abs(r.Objective/(lower*lower)-1) > 1e-4 {
				t.Errorf("%s from %g: %v, with %g", method, lower, err, r.Objective)
			}
		}
	}
}

func TestASquarePastTheDigitsIsNotCalledInfeasible(t *testing.T) {
	for _, method := range []qp.Method{qp.Auto, qp.ADMM, qp.Multipliers} {
		for _, lower := range []float64{1e5, 1e6, 1e8} {
			r, _ := qp.Solve(t.Context(), buildMinSquare(lower), qp.Options{Method: method, MaxIterations: 5000})
			if r.Status == admm.Infeasible || r.Status == admm.Optimal && math.Abs(r.Objective/(lower*lower)-1) > 1e-4 {
				t.Errorf("%s from %g: %s, with %g", method, lower, r.Status, r.Objective)
			}
		}
	}
}

func TestAnUpdateMayUndoASumAndDifference(t *testing.T) {
	for _, method := range []qp.Method{qp.ADMM, qp.Multipliers} {
		s, err := qp.NewSolver(t.Context(), buildMinSquare(2), qp.Options{Method: method})
		if err != nil {
			t.Fatal(err)
		}
		// (ay + 1)² ≥ (y − 1)² + 16
		for _, a := range []float64{1, 3} {
			if err := s.Update(t.Context(), qp.Update{A: mat.NewDense(3, 2, []float64{0, a, 0, 1, 2, 0})}); err != nil {
				t.Fatal(err)
			}
			r, err := s.Solve(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			nearObjective(t, r.Objective, 16/(a+1+math.Sqrt((a+1)*(a+1)+16*(a*a-1))))
		}
	}
}

// Thousands of exponential cones near their boundary show any digits that their scaling loses.
func TestLogisticRegressionTakesFewNewtonSteps(t *testing.T) {
	const samples, features = 1000, 10
	rng, n := rand.New(rand.NewPCG(3, 4)), features+3*samples
	m := &qp.Model{
		Q: make([]float64, n), RowLower: make([]float64, 7*samples),
		RowUpper: slices.Repeat([]float64{math.Inf(1)}, 7*samples),
	}
	var a sparse.Builder
	signed := mat.NewDense(samples, features, nil)
	for i := range samples {
		row, margin := signed.RawRowView(i), rng.NormFloat64()
		for j := range row {
			row[j] = rng.NormFloat64()
			margin += 2 * row[j]
		}
		// u ≥ exp(−loss), v ≥ exp(−margin − loss) and u + v ≤ 1.
		loss, u, v, first := features+3*i, features+3*i+1, features+3*i+2, 7*i
		for j := range row {
			row[j] *= math.Copysign(1, margin)
			a.Add(first+5, j, -row[j])
		}
		a.Add(first, u, 1)
		a.Add(first+2, loss, -1)
		a.Add(first+3, v, 1)
		a.Add(first+5, loss, -1)
		a.Add(first+6, u, 1)
		a.Add(first+6, v, 1)
		m.Q[loss], m.RowLower[first+1], m.RowLower[first+4], m.RowLower[first+6], m.RowUpper[first+6] = 1, -1, -1,
			math.Inf(-1), 1
		m.Cones = append(m.Cones, qp.Cone{Kind: qp.Exponential, First: first, Size: 3},
			qp.Cone{Kind: qp.Exponential, First: first + 3, Size: 3})
	}
	var err error
	m.A, err = a.Matrix(7*samples, n)
	if err != nil {
		t.Fatal(err)
	}
	r, err := qp.Solve(t.Context(), m, qp.Options{Method: qp.Multipliers, Tolerance: 1e-8})
	if err != nil || r.Iterations > 25 {
		t.Fatalf("%v after %d steps", err, r.Iterations)
	}
	expected, weights := 0.0, mat.NewVecDense(features, r.X[:features])
	for i := range samples {
		expected += math.Log1p(math.Exp(-mat.Dot(signed.RowView(i), weights)))
	}
	nearObjective(t, r.Objective, expected)
}
