package qp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func TestPlantedSolutionsAreFound(t *testing.T) {
	eachCase(t, seeds, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		n := 1 + rng.IntN(25)
		model, objective := planted(rng, n, 1+rng.IntN(25), rng.IntN(2)*rng.IntN(n+3), rng.IntN(3) == 0)
		near(t, "objective", []float64{solved(t, model, method, admm.Optimal).Objective}, []float64{objective}, 1e-5)
	})
}

func TestUnitsOfRowsAndVariablesDoNotMatter(t *testing.T) {
	eachCase(t, seeds/3, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		const n, m = 12, 10
		model, objective := planted(rng, n, m, rng.IntN(2)*rng.IntN(n), false)
		p, a := model.P.(*mat.Dense), model.A.(*mat.Dense)
		for i := range m {
			f := math.Pow(10, 8*rng.Float64()-4)
			floats.Scale(f, a.RawRowView(i))
			model.RowLower[i], model.RowUpper[i] = f*model.RowLower[i], f*model.RowUpper[i]
		}
		unit := make([]float64, n)
		for j := range unit {
			unit[j] = math.Pow(2, float64(rng.IntN(15)-7))
			model.Q[j], model.Lower[j], model.Upper[j] = model.Q[j]*unit[j], model.Lower[j]/unit[j],
				model.Upper[j]/unit[j]
		}
		a.Apply(func(_, j int, v float64) float64 { return v * unit[j] }, a)
		p.Apply(func(i, j int, v float64) float64 { return v * unit[i] * unit[j] }, p)
		near(t, "objective", []float64{solved(t, model, method, admm.Optimal).Objective}, []float64{objective}, 1e-4)
	})
}

// directSolution solves [P Aᵀ; A −C] through the Schur complement's pseudo-inverse, which dependent rows need.
func directSolution(p, a *mat.Dense, q, b []float64, compliance float64) (x, aty []float64) {
	var inverse, schur mat.Dense
	if err := inverse.Inverse(p); err != nil {
		panic(err)
	}
	schur.Product(a, &inverse, a.T())
	var svd mat.SVD
	svd.Factorize(&schur, mat.SVDThin)
	var u mat.Dense
	svd.UTo(&u)
	rhs := times(a, times(&inverse, q))
	floats.Add(rhs, b)
	weights := times(u.T(), rhs)
	for k, value := range svd.Values(nil) {
		weights[k] /= -(value + compliance)
		if value < 1e-10 {
			weights[k] = 0 // Aᵀ maps this direction to zero
		}
	}
	aty = times(a.T(), times(&u, weights))
	x = times(&inverse, floats.AddTo(make([]float64, len(q)), q, aty))
	floats.Scale(-1, x)
	return x, aty
}

func TestSoftRowsMatchTheDirectSolution(t *testing.T) {
	eachCase(t, 10, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		const n, m = 9, 7
		p, a := gram(rng, n, 2*n), mat.NewDense(m, n, normals(rng, m*n, 1))
		a.SetRow(m-1, a.RawRowView(0))
		floats.AddTo(a.RawRowView(m-2), a.RawRowView(1), a.RawRowView(2))
		q, b := normals(rng, n, 1), times(a, normals(rng, n, 1))
		for c := 10.0; c > 1e-13; c /= 10 {
			model := &qp.Model{P: p, Q: q, A: a, RowLower: b, RowUpper: b, RowCompliance: filled(nil, m, c)}
			r := solved(t, model, method, admm.Optimal)
			x, aty := directSolution(p, a, q, b, c)
			near(t, "x", r.X, x, 1e-7)
			near(t, "Aᵀy", times(a.T(), r.Y), aty, 1e-7)
		}
	})
}

// Two soft limits, x ≤ 1 as a row and x ≥ 3 as a bound, meet where their forces balance.
func TestConflictingSoftInequalitiesShareTheViolation(t *testing.T) {
	for _, method := range methods {
		for c := 10.0; c > 1e-13; c /= 10 {
			model := &qp.Model{
				Q: []float64{0}, A: mat.NewDense(1, 1, []float64{1}), RowUpper: []float64{1}, Lower: []float64{3},
				RowCompliance: []float64{c}, BoundCompliance: []float64{3 * c},
			}
			r, err := qp.Solve(t.Context(), model, qp.Options{Method: method, MaxIterations: 5000})
			if err != nil {
				t.Fatalf("%s, compliance %g: %v", method, c, err)
			}
			near(t, "x", r.X, []float64{1.5}, 1e-6)
			near(t, "give", []float64{c * r.Y[0], 3 * c * r.Z[0], c * r.Objective}, []float64{0.5, -1.5, 0.5}, 1e-6)
		}
	}
}

func dense(cols int, values ...float64) *mat.Dense {
	return mat.NewDense(len(values)/cols, cols, values)
}

type v = []float64

// Each case is a kind of problem on which solvers are known to return a wrong point.
func TestEdgeCasesHaveTheirKnownSolutions(t *testing.T) {
	cases := map[string]struct {
		model qp.Model
		x     []float64
	}{
		"a large row beside a small one": {qp.Model{
			P: mat.NewDiagDense(3, v{1, 1, 0}), Q: v{0, 0, 0}, A: dense(3, 1, 0, 1, 1, 1, 0),
			RowLower: v{5e7, 0.2}, RowUpper: v{5e7, inf},
		}, v{0.1, 0.1, 5e7 - 0.1}},
		"a tiny objective": {qp.Model{
			P: mat.NewDiagDense(2, v{1e-10, 1e-10}), Q: v{-3e-10, -1e-10}, A: dense(2, 1, -1), RowUpper: v{0},
		}, v{2, 2}},
		"a tiny row": {qp.Model{
			P: mat.NewDiagDense(2, v{1, 1}), Q: v{0, 0}, A: dense(2, 1e-10, 1e-10), RowLower: v{4e-10},
		}, v{2, 2}},
		"a solution that only a tiny coefficient reaches": {qp.Model{
			Q: v{0, 1e-9}, A: dense(2, 1, -1e-9, 1, 1e-9), RowLower: v{-inf, 2}, RowUpper: v{0, inf},
		}, v{1, 1e9}},
		"one feasible point": {qp.Model{
			Q: v{5, -7}, A: dense(2, 1, 1, 1, -1, 2, 0), RowLower: v{-inf, -inf, 4}, RowUpper: v{3, 1, inf},
		}, v{2, 1}},
		"weights over nine decades": {qp.Model{
			P: mat.NewDiagDense(2, v{1, 1e9}), Q: v{0, 0}, A: dense(2, 1, 1e3), RowLower: v{1001}, RowUpper: v{1001},
		}, v{1000, 1e-3}},
		"empty rows, one violated by rounding": {qp.Model{
			P: dense(1, 1), Q: v{-3}, A: dense(1, 0, 0, 1), RowLower: v{0, -inf, -inf}, RowUpper: v{0, -1e-17, 2},
		}, v{2}},
		"bounds crossed by rounding": {qp.Model{Q: v{1}, Lower: v{math.Nextafter(0.3, 1)}, Upper: v{0.3}}, v{0.3}},
		"huge bounds": {qp.Model{
			P: dense(1, 2), Q: v{-4}, A: dense(1, 1, 1), RowLower: v{-1e30, -1e15}, RowUpper: v{1e20, 1e15},
			Lower: v{-1e30},
		}, v{2}},
		"no constraints": {qp.Model{P: dense(2, 2, 1, 1, 2), Q: v{-4, -5}}, v{1, 2}},
		"a maximization": {qp.Model{Maximize: true, P: dense(1, -2), Q: v{6}, Upper: v{2}}, v{2}},
	}
	for name, c := range cases {
		for _, method := range methods {
			t.Run(name+"/"+string(method), func(t *testing.T) {
				solver, err := qp.NewSolver(t.Context(), &c.model, qp.Options{Method: method, MaxIterations: 20000})
				if err != nil {
					t.Fatal(err)
				}
				whole, err := solver.Solve(t.Context())
				verify(t, &c.model, whole, err, admm.Optimal)
				for _, r := range []*qp.Result{whole, solved(t, &c.model, method, admm.Optimal)} {
					for j, expected := range c.x {
						near(t, "x", r.X[j:j+1], v{expected}, 1e-5)
					}
				}
			})
		}
	}
}

func TestModelsWithNothingToSolve(t *testing.T) {
	for _, method := range methods {
		r, err := qp.Solve(t.Context(), &qp.Model{Constant: 4, RowLower: v{-1}, RowUpper: v{1}},
			qp.Options{Method: method})
		if err != nil || r.Objective != 4 || len(r.X) != 0 || len(r.Y) != 1 {
			t.Errorf("no variables: %+v, %v", r, err)
		}
		r, _ = qp.Solve(t.Context(), &qp.Model{RowLower: v{1}}, qp.Options{Method: method})
		if r.Status != admm.Infeasible {
			t.Errorf("0 ≥ 1 is %s", r.Status)
		}
		r, err = qp.Solve(t.Context(), &qp.Model{}, qp.Options{Method: method})
		if err != nil || r.Objective != 0 {
			t.Errorf("empty model: %+v, %v", r, err)
		}
	}
}
