package qp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

const coneSeeds = 4

// eachCone runs the test on five cones of each kind, and on one of every kind together.
func eachCone(t *testing.T, test func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone)) {
	mixes := map[string][]qp.Cone{"mixed": everyCone}
	for _, c := range everyCone {
		mixes[string(c.Kind)] = slices.Repeat([]qp.Cone{c}, 5)
	}
	for name, cones := range mixes {
		t.Run(name, func(t *testing.T) {
			eachCase(t, coneSeeds, func(t *testing.T, method qp.Method, rng *rand.Rand) { test(t, method, rng, cones) })
		})
	}
}

func nearObjective(t *testing.T, got, expected float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= 1e-5*(1+math.Abs(expected))) {
		t.Errorf("the objective is %.10g; expected %.10g", got, expected)
	}
}

func TestPlantedConicSolutionsAreFound(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		for _, rank := range []int{0, 3, 24} {
			p := plantedCones(rng, cones, rank)
			nearObjective(t, solvedCones(t, p.Model, method, admm.Optimal).Objective, p.objective)
		}
	})
}

// By Moreau's decomposition, the nearest point to s − d is s, and its multiplier is −d.
func TestTheNearestPointOfEachConeIsFound(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		c := cones[0]
		s, d := touching(rng, c)
		identity := mat.NewDiagDense(c.Size, filled(nil, c.Size, 1))
		m := &qp.Model{
			P: identity, A: identity, Q: floats.SubTo(make([]float64, c.Size), d, s),
			RowLower: make([]float64, c.Size), Cones: []qp.Cone{c},
		}
		r := solvedCones(t, m, method, admm.Optimal)
		// The objective is strongly convex, so ‖x − s‖² is at most twice the gap.
		if distance := floats.Distance(r.X, s, 2); distance*distance > 2e-6*(1+math.Abs(r.Objective)) {
			t.Errorf("got %v; expected %v", r.X, s)
		}
	})
}

func TestAnUpdatedConicSolverAgreesWithAFreshOne(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		solver := newSolver(t, plantedCones(rng, cones, 3).Model, qp.Options{Method: method, MaxIterations: 50_000})
		for _, rank := range []int{3, 0, 24} {
			p := plantedCones(rng, cones, rank)
			u := qp.Update{
				P: p.P, A: p.A, Q: p.Q, RowLower: p.RowLower, RowUpper: p.RowUpper, Lower: p.Lower, Upper: p.Upper,
			}
			if err := solver.Update(t.Context(), u); err != nil {
				t.Fatal(err)
			}
			r, _ := solver.Solve(t.Context())
			verifyCones(t, p.Model, r, admm.Optimal, 1e-6)
			nearObjective(t, r.Objective, p.objective)
			if rank < len(p.Q) {
				continue
			}
			// A small change of vectors alone, which strong convexity keeps bounded and the centers feasible.
			floats.AddScaled(p.Q, 0.01, normals(rng, len(p.Q), 1))
			for _, c := range p.Cones {
				floats.AddScaled(c.Of(p.RowLower), -0.01, center(c))
			}
			if err := solver.Update(t.Context(), qp.Update{Q: p.Q, RowLower: p.RowLower}); err != nil {
				t.Fatal(err)
			}
			r, _ = solver.Solve(t.Context())
			verifyCones(t, p.Model, r, admm.Optimal, 1e-6)
			nearObjective(t, r.Objective, solvedCones(t, p.Model, method, admm.Optimal).Objective)
		}
	})
}

func TestAConicStartIsUsedAndDoesNoHarm(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		p := plantedCones(rng, cones, 3)
		z := append(v{-1, 4}, make([]float64, len(p.x)-2)...)
		r, _ := qp.Solve(t.Context(), p.Model, qp.Options{Method: method, Start: qp.Start{X: p.x, Y: p.y, Z: z}})
		verifyCones(t, p.Model, r, admm.Optimal, 1e-6)
		if r.Iterations != 0 {
			t.Errorf("a start at the solution took %d iterations", r.Iterations)
		}
		wild := qp.Start{X: normals(rng, len(p.x), 1), Y: normals(rng, len(p.y), 1)}
		floats.Scale(1e4, wild.X)
		floats.Scale(1e4, wild.Y)
		r, _ = qp.Solve(t.Context(), p.Model, qp.Options{Method: method, Start: wild, MaxIterations: 50_000})
		verifyCones(t, p.Model, r, admm.Optimal, 1e-6)
	})
}

// The last row comes to deny dᵀs ≥ 0, for a d inside the first cone's dual.
func TestConicContradictionsAreCertifiedAndNarrowed(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		p := plantedCones(rng, cones, 3*rng.IntN(2))
		c, last, weights := p.Cones[0], len(p.y)-1, make([]float64, len(p.y))
		floats.AddScaledTo(c.Of(weights), c.Of(p.y), -0.1, center(c))
		p.A.(*mat.Dense).SetRow(last, times(p.A.T(), weights))
		p.RowLower[last] = floats.Dot(c.Of(weights), c.Of(p.RowLower)) + 0.1
		r := solvedCones(t, p.Model, method, admm.Infeasible)
		qp.NarrowConflict(t.Context(), p.Model, r, qp.Options{})
		verifyCones(t, p.Model, r, admm.Infeasible, 1e-6)
	})
}

// The last variable comes to earn, and to move only the cones, each toward its inside.
func TestConicRaysAreCertified(t *testing.T) {
	eachCone(t, func(t *testing.T, method qp.Method, rng *rand.Rand, cones []qp.Cone) {
		p := plantedCones(rng, cones, 0)
		last, column := len(p.x)-1, make([]float64, len(p.y))
		for _, c := range p.Cones {
			s, _ := touching(rng, c)
			floats.AddScaledTo(c.Of(column), s, 0.1, center(c))
		}
		p.A.(*mat.Dense).SetCol(last, column)
		p.Q[last] = -1
		solvedCones(t, p.Model, method, admm.Unbounded)
	})
}

// residualWithin returns the model of ‖Ax − b‖ ≤ level for a random tall A, and the minimum level.
func residualWithin(t *testing.T, rng *rand.Rand) (m *qp.Model, minLevel float64) {
	const rows, n = 9, 4
	a, b := dense(n, normals(rng, rows*n, 1)...), normals(rng, rows, 1)
	clear(a.RawRowView(0))
	b[0] = 0
	var x mat.VecDense
	if err := x.SolveVec(a, mat.NewVecDense(rows, b)); err != nil {
		t.Fatal(err)
	}
	m = &qp.Model{A: a, Q: make([]float64, n), RowLower: b, Cones: []qp.Cone{{Kind: qp.SecondOrder, Size: rows}}}
	return m, floats.Distance(times(a, x.RawVector().Data), b, 2)
}

// ballsMeet returns the model of ‖x − a‖ ≤ level and ‖x − b‖ ≤ ‖a − b‖/3, with a cost, and the minimum level.
func ballsMeet(_ *testing.T, rng *rand.Rand) (m *qp.Model, minLevel float64) {
	const n = 3
	a, centers := mat.NewDense(2*n+2, n, nil), normals(rng, 2*n+2, 1)
	for j := range n {
		a.Set(1+j, j, 1)
		a.Set(n+2+j, j, 1)
	}
	apart := floats.Distance(centers[1:n+1], centers[n+2:], 2)
	centers[n+1] = -apart / 3
	cones := []qp.Cone{{Kind: qp.SecondOrder, Size: n + 1}, {Kind: qp.SecondOrder, First: n + 1, Size: n + 1}}
	return &qp.Model{A: a, Q: normals(rng, n, 1), RowLower: centers, Cones: cones}, 2 * apart / 3
}

// Near the minimum level a solve may reach its limit, or accept a violation within the tolerance. It must never
// report a feasible level as infeasible, and every status must pass verification.
func TestLevelsNearTheMinimumGetNoWrongStatus(t *testing.T) {
	const decisive = 1e-4
	eachCase(t, coneSeeds, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		for k, family := range []func(*testing.T, *rand.Rand) (*qp.Model, float64){residualWithin, ballsMeet} {
			m, minLevel := family(t, rng)
			for _, margin := range []float64{1e-2, -1e-2, 1e-4, -1e-4, 1e-5, -1e-5, 1e-6, -1e-6, 1e-8, -1e-8, 1e-11,
				-1e-11} {
				t.Run(fmt.Sprint(k, margin), func(t *testing.T) {
					m.RowLower[0] = -minLevel * (1 + margin)
					r, _ := qp.Solve(t.Context(), m, qp.Options{Method: method, MaxIterations: 10_000})
					expected := admm.Optimal
					if margin <= -decisive || margin < 0 && r.Status == admm.Infeasible {
						expected = admm.Infeasible
					}
					undecided := r.Status == admm.IterationLimit || r.Status == admm.NumericalError
					if !undecided || math.Abs(margin) >= decisive {
						verifyCones(t, m, r, expected, 1e-6)
					}
				})
			}
		}
	})
}

func TestNarrowingDropsAConeThatHasNoPart(t *testing.T) {
	var b qp.Builder
	for _, name := range []string{"a", "b"} { // each is a conflict: |1| ≤ x ≤ 0
		c := b.Cone(name, qp.SecondOrder, 2)
		c.Entry(0).Add(1, b.Variable(name).AtMost(0))
		c.Entry(1).Plus(1)
	}
	m := built(t, &b)
	r := &qp.Result{Status: admm.Infeasible, X: v{0, 0}, Y: v{-1, 1, -1, 1}, Z: v{1, 1}}
	qp.NarrowConflict(t.Context(), m, r, qp.Options{})
	verifyCones(t, m, r, admm.Infeasible, 1e-6)
	if (r.Y[0] == 0) == (r.Y[2] == 0) {
		t.Errorf("y = %v names both cones or neither", r.Y)
	}
}
