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

// In each model, a direction or a multiplier would be a certificate but for one small coefficient.
func TestASmallCoefficientIsNotRounding(t *testing.T) {
	for _, small := range []float64{1e-7, 1e-9, 1e-10} {
		for name, c := range map[string]struct {
			model *qp.Model
			x     float64
		}{
			"weak curvature": {
				&qp.Model{P: dense(2, small, 0, 0, 1), Q: v{-1, 0}, A: dense(2, 1, 1), RowLower: v{0}}, 1 / small,
			},
			"link that caps": {&qp.Model{
				Q: v{-1, 1, 1}, A: dense(3, small, -1, 0, 0, 1, 1, 1, 0, -1),
				RowLower: v{-inf, 2, 1}, RowUpper: v{0, 2, inf}, Lower: v{0, 0, 0},
			}, 2 / small},
			"link that asks": {&qp.Model{
				Q: v{1, 1, 1}, A: dense(3, small, -1, 0, 0, 1, -1, 1, 0, -1), RowLower: v{0, 2, 1}, Lower: v{0, 0, 0},
			}, 2 / small},
		} {
			t.Run(name, func(t *testing.T) {
				near(t, "x", solved(t, c.model, qp.Auto, admm.Optimal).X[:1], v{c.x}, 1e-4)
			})
		}
	}
}

// eachSeed runs the test on seeded generators.
func eachSeed(seeds int, test func(rng *rand.Rand)) {
	for seed := range seeds {
		test(rand.New(rand.NewPCG(uint64(seed), 9)))
	}
}

// standIn replaces the infinite bounds with the given size.
func standIn(model *qp.Model, size float64) {
	for _, bounds := range [][]float64{model.Lower, model.Upper, model.RowLower, model.RowUpper} {
		for i, bound := range bounds {
			bounds[i] = min(max(bound, -size), size)
		}
	}
}

func TestHugeBoundsChangeNoSolution(t *testing.T) {
	eachSeed(2*seeds, func(rng *rand.Rand) {
		model, objective := planted(rng, 20, 5, 6, false)
		standIn(model, math.Pow(10, 6+3*rng.Float64()))
		// The solutions extend to those bounds, where rounding alone exceeds what verify allows.
		r, err := qp.Solve(t.Context(), model, qp.Options{Method: qp.Multipliers})
		if err != nil {
			t.Fatal(err)
		}
		near(t, "objective", v{r.Objective}, v{objective}, 1e-5)
	})
	eachCase(t, seeds/5, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		model, _ := planted(rng, 12, 8, 16, false)
		contradict(model, 1)
		standIn(model, 1e18)
		solved(t, model, method, admm.Infeasible)
	})
}

// The only ray is the one direction in which a dense P is flat.
func TestARayThroughCurvatureIsCertified(t *testing.T) {
	const n = 12
	eachSeed(seeds, func(rng *rand.Rand) {
		d, root := normals(rng, n, 1), mat.NewDense(n, n, normals(rng, n*n, 1))
		withSlope := func(row []float64, slope float64) []float64 {
			floats.AddScaled(row, (slope-floats.Dot(row, d))/floats.Dot(d, d), d)
			return row
		}
		p, a := mat.NewDense(n, n, nil), mat.NewDense(n, n, normals(rng, n*n, 1))
		for i := range n {
			withSlope(root.RawRowView(i), 0)
			withSlope(a.RawRowView(i), 0.01+rng.Float64())
		}
		p.Mul(root.T(), root)
		solved(t, &qp.Model{P: p, Q: withSlope(normals(rng, n, 1), -0.01), A: a, RowLower: normals(rng, n, 1)},
			qp.Multipliers, admm.Unbounded)
	})
}

func TestAnEmptyRowIsItsOwnConflict(t *testing.T) {
	eachCase(t, seeds/3, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		model, _ := planted(rng, 5, 4, 3, false)
		clear(model.A.(*mat.Dense).RawRowView(0))
		model.RowLower[0], model.RowUpper[0] = 1, inf
		solver, err := qp.NewSolver(t.Context(), model, qp.Options{Method: method})
		if err != nil {
			t.Fatal(err)
		}
		r, err := solver.Solve(t.Context())
		verify(t, model, r, err, admm.Infeasible)
	})
}

func TestAWildStartDoesNoHarm(t *testing.T) {
	eachCase(t, seeds/3, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		model, _ := planted(rng, 10, 8, 0, false)
		standIn(model, 100)
		wild := floats.ScaleTo(make(v, 10), 1e12, normals(rng, 10, 1))
		r, err := qp.Solve(t.Context(), model,
			qp.Options{Method: method, MaxIterations: 5000, Start: qp.Start{X: wild, Z: wild}})
		verify(t, model, r, err, admm.Optimal)
	})
}

func TestAutoTriesADMMOnADenseHessian(t *testing.T) {
	model, _ := planted(rand.New(rand.NewPCG(0, 9)), 400, 400, 400, false)
	if r := solved(t, model, qp.Auto, admm.Optimal); r.Method != qp.ADMM {
		t.Errorf("ended with %s after %d factorizations", r.Method, r.Factorizations)
	}
}
