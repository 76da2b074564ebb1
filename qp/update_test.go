package qp_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func newSolver(t *testing.T, model *qp.Model, options qp.Options) *qp.Solver {
	t.Helper()
	solver, err := qp.NewSolver(t.Context(), model, options)
	if err != nil {
		t.Fatal(err)
	}
	return solver
}

// resolve updates all the solver's data to the model's, and checks its status.
func resolve(t *testing.T, solver *qp.Solver, m *qp.Model, expected admm.Status) *qp.Result {
	t.Helper()
	err := solver.Update(t.Context(), qp.Update{
		P: m.P, A: m.A, Q: m.Q, RowLower: m.RowLower, RowUpper: m.RowUpper, Lower: m.Lower, Upper: m.Upper,
		RowCompliance: m.RowCompliance, BoundCompliance: m.BoundCompliance,
	})
	if err != nil {
		t.Fatal(err)
	}
	r, err := solver.Solve(t.Context())
	verify(t, m, r, err, expected)
	return r
}

// Each new model changes every pattern, and which bounds are equal, finite or soft.
func TestAnUpdatedSolverAgreesWithAFreshOne(t *testing.T) {
	eachCase(t, seeds/10, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		const n, m = 10, 8
		zeros := &qp.Model{Q: make(v, n), RowLower: make(v, m), Lower: make(v, n), Upper: make(v, n)}
		solver := newSolver(t, zeros, qp.Options{Method: method, MaxIterations: 20000})
		for round := range 8 {
			model, objective := planted(rng, n, m, rng.IntN(2)*rng.IntN(2*n), round%2 == 1)
			if round%4 == 2 {
				contradict(model, 0.5)
				resolve(t, solver, model, admm.Infeasible)
				continue
			}
			got := resolve(t, solver, model, admm.Optimal).Objective
			near(t, "objective", v{got, got}, v{objective, solved(t, model, method, admm.Optimal).Objective}, 1e-5)
		}
	})
}

func TestASmallUpdateReusesTheFactorization(t *testing.T) {
	for _, method := range methods {
		model := &qp.Model{P: dense(2, 2, 1, 1, 2), Q: v{-9, -1}, A: dense(2, 1, 1), RowUpper: v{2}, Lower: v{-5, -5}}
		solver := newSolver(t, model, qp.Options{Method: method})
		var r qp.Result
		step := func() {
			model.Q[0] += 0.01
			err := errors.Join(solver.Update(t.Context(), qp.Update{Q: model.Q}), solver.SolveTo(t.Context(), &r))
			if err != nil {
				t.Fatal(err)
			}
		}
		step()
		step()
		if allocations := testing.AllocsPerRun(20, step); allocations > 0 || r.Factorizations > 0 || r.Iterations > 0 {
			t.Errorf("%s: %v allocations, %d factorizations, %d iterations", method, allocations, r.Factorizations,
				r.Iterations)
		}
		verify(t, model, &r, nil, admm.Optimal)
	}
}

func TestAStartAtTheSolutionStopsAtOnce(t *testing.T) {
	eachCase(t, 10, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		model, _ := planted(rng, 15, 12, 5, true)
		cold := solved(t, model, method, admm.Optimal)
		options := qp.Options{Method: method, Start: qp.Start{X: cold.X, Y: cold.Y, Z: cold.Z}}
		warm, err := qp.Solve(t.Context(), model, options)
		if err != nil || warm.Iterations != 0 || warm.Factorizations != 0 || !floats.Equal(warm.X, cold.X) {
			t.Fatalf("got %+v, %v", warm, err)
		}
		options.Start = qp.Start{X: normals(rng, 15, 1), Y: normals(rng, 12, 1)}
		r, err := qp.Solve(t.Context(), model, options)
		verify(t, model, r, err, admm.Optimal)
	})
}

func TestARejectedUpdateChangesNothing(t *testing.T) {
	model := &qp.Model{P: dense(1, 1), Q: v{-2}}
	solver := newSolver(t, model, qp.Options{})
	for _, update := range []qp.Update{{Q: v{5}, P: dense(1, -1)}, {Q: v{5}, Lower: v{1, 2}},
		{P: dense(1, 3), A: dense(1, 1)}} {
		if err := solver.Update(t.Context(), update); !errors.Is(err, admm.ErrInvalid) {
			t.Errorf("%+v gave %v", update, err)
		}
	}
	r, err := solver.Solve(t.Context())
	verify(t, model, r, err, admm.Optimal)
}

func TestSolversShareAModelAcrossGoroutines(t *testing.T) {
	model, _ := planted(rand.New(rand.NewPCG(1, 2)), 40, 30, 10, true)
	results := make([]*qp.Result, 4)
	var group sync.WaitGroup
	for k := range results {
		group.Go(func() { results[k], _ = qp.Solve(t.Context(), model, qp.Options{}) })
	}
	group.Wait()
	for _, r := range results {
		verify(t, model, r, nil, admm.Optimal)
		if !reflect.DeepEqual(r.X, results[0].X) {
			t.Error("equal input gave different bits")
		}
	}
}
