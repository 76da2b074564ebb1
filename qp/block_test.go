package qp_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// A plant has five variables, of which the last two are shared, in reverse.
const plantSize, plantRows = 5, 3

var plantShared = []int{4, 3}

// plant returns a bounded model that zero satisfies. A rank of zero makes it linear.
func plant(rng *rand.Rand, rank int, soft bool) *qp.Model {
	model := &qp.Model{
		P: mat.NewDense(plantSize, plantSize, nil), Q: normals(rng, plantSize, 1), Constant: rng.Float64(),
		A:        mat.NewDense(plantRows, plantSize, normals(rng, plantRows*plantSize, 1)),
		RowLower: []float64{0, -1, math.Inf(-1)}, RowUpper: []float64{0, 0.1, 0.2},
		RowCompliance: make([]float64, plantRows),
		Lower:         slices.Repeat([]float64{-1}, plantSize), Upper: slices.Repeat([]float64{0.5}, plantSize),
		BoundCompliance: make([]float64, plantSize),
	}
	if rank > 0 {
		model.P = gram(rng, plantSize, rank)
	}
	if soft {
		model.RowCompliance[0], model.BoundCompliance[0], model.BoundCompliance[4] = 0.3, 0.1, 2
	}
	return model
}

// maximized returns the same problem as a maximization.
func maximized(model qp.Model) *qp.Model {
	var p mat.Dense
	p.Scale(-1, model.P)
	model.Maximize, model.P, model.Constant = true, &p, -model.Constant
	model.Q = floats.ScaleTo(make([]float64, len(model.Q)), -1, model.Q)
	return &model
}

// mergePlants puts the plants side by side, with rows that tie each one's shared variables to the first's.
func mergePlants(plants []*qp.Model) *qp.Model {
	n, ties := plantSize*len(plants), len(plantShared)*len(plants)
	p, a, all := mat.NewDense(n, n, nil), mat.NewDense(plantRows*len(plants)+ties, n, nil), new(qp.Model)
	for k, m := range plants {
		at, row := k*plantSize, len(all.RowLower)
		p.Slice(at, at+plantSize, at, at+plantSize).(*mat.Dense).Copy(m.P)
		a.Slice(row, row+plantRows, at, at+plantSize).(*mat.Dense).Copy(m.A)
		for i, j := range plantShared {
			a.Set(row+plantRows+i, j, 1)
			a.Set(row+plantRows+i, at+j, a.At(row+plantRows+i, at+j)-1)
		}
		tie := make([]float64, len(plantShared))
		all.Q, all.Constant = append(all.Q, m.Q...), all.Constant+m.Constant
		all.Lower, all.Upper = append(all.Lower, m.Lower...), append(all.Upper, m.Upper...)
		all.RowLower, all.RowUpper = slices.Concat(all.RowLower, m.RowLower, tie),
			slices.Concat(all.RowUpper, m.RowUpper, tie)
		all.RowCompliance, all.BoundCompliance = slices.Concat(all.RowCompliance, m.RowCompliance, tie),
			append(all.BoundCompliance, m.BoundCompliance...)
	}
	all.P, all.A = p, a
	return all
}

func newBlock(t testing.TB, model *qp.Model, shared []int) *qp.Block {
	t.Helper()
	block, err := qp.NewBlock(t.Context(), model, shared, qp.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func TestAConsensusOfBlocksMatchesTheMergedModel(t *testing.T) {
	for seed := range 36 {
		rng, rank := rand.New(rand.NewPCG(uint64(seed), 7)), []int{0, 2, plantSize}[seed%3]
		plants := []*qp.Model{plant(rng, rank, false), plant(rng, rank, seed%2 == 0), plant(rng, rank, seed%4 == 0)}
		expected := solved(t, mergePlants(plants), qp.Auto, admm.Optimal)
		blocks := []*qp.Block{
			newBlock(t, plants[0], plantShared), newBlock(t, maximized(*plants[1]), plantShared),
			newBlock(t, plants[2], plantShared),
		}
		methods := []admm.Method{admm.ADMM}
		if rank == plantSize {
			methods = append(methods, admm.DualAscent)
		}
		for _, method := range methods {
			got, err := admm.Solve(t.Context(), admm.Consensus{Blocks: []admm.Block{blocks[0], blocks[1], blocks[2]}},
				admm.Options{Method: method, Tolerance: 1e-7})
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, method, err)
			}
			own := blocks[0].Solution().Objective - blocks[1].Solution().Objective + blocks[2].Solution().Objective
			near(t, "objective", []float64{got.Objective, own}, []float64{expected.Objective, expected.Objective}, 1e-5)
			near(t, "shared variables", got.Z, []float64{expected.X[4], expected.X[3]}, 1e-4)
			near(t, "all variables",
				slices.Concat(blocks[0].Solution().X, blocks[1].Solution().X, blocks[2].Solution().X), expected.X, 1e-4)
		}
	}
}

func TestABlockIsTheProximalStepOfItsValue(t *testing.T) {
	for seed := range 12 {
		model := plant(rand.New(rand.NewPCG(uint64(seed), 8)), seed%3*2, seed%2 == 0)
		shared := plantShared
		if seed%4 >= 2 {
			model, shared = maximized(*model), nil
		}
		if err := (admm.ProxCheck{Trials: 10, Tolerance: 1e-5, Spread: 30}).Run(t.Context(),
			newBlock(t, model, shared), 0); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestABlocksValueIsTheBestOverItsOtherVariables(t *testing.T) {
	// Maximize 3a − b + 1 with a − b ≤ 1 soft, a ≤ 4 and b = 0: f(a) = −3a − 1 + (a − 1)₊².
	block := newBlock(t, &qp.Model{
		Maximize: true, Q: []float64{3, -1}, Constant: 1, A: dense(2, 1, -1), RowUpper: []float64{1},
		RowCompliance: []float64{0.5},
		Lower:         []float64{0, 0}, Upper: []float64{4, 0},
	}, []int{0})
	near(t, "values", []float64{
		block.Value([]float64{0.5}), block.Value([]float64{3}), block.Value([]float64{4 + 1e-9}),
	}, []float64{-2.5, -6, -4}, 1e-5)
	if value := block.Value([]float64{5}); !math.IsInf(value, 1) || block.Solution() != nil {
		t.Errorf("outside the bounds the value is %g, and the solution %v", value, block.Solution())
	}
	x := make([]float64, 1)
	for _, cost := range []float64{3, 5} {
		if err := errors.Join(block.SetLinear([]float64{cost, -1}),
			block.Prox(t.Context(), x, []float64{1}, 2)); err != nil {
			t.Fatal(err)
		}
		a := 1 + cost/4
		f := -cost*a - 1 + (a-1)*(a-1)
		near(t, "step, value and objective", []float64{x[0], block.Value(x), block.Solution().Objective},
			[]float64{a, f, -f}, 1e-8)
	}
}

func TestAWarmBlockStepAtOnePenaltyAllocatesNothing(t *testing.T) {
	block, ctx := newBlock(t, plant(rand.New(rand.NewPCG(1, 9)), plantSize, true), plantShared), t.Context()
	x, v, rho := make([]float64, 2), []float64{0.1, 0.2}, 1.0
	if allocations := testing.AllocsPerRun(50, func() {
		v[0] += 1e-3
		if err := block.Prox(ctx, x, v, rho); err != nil || math.IsNaN(block.Value(x)) {
			t.Fatal(err)
		}
	}); allocations != 0 {
		t.Errorf("%g allocations a step", allocations)
	}
}

func TestABlockReportsWhyItsModelHasNoSolution(t *testing.T) {
	broken := newBlock(t, &qp.Model{Name: "kiln", A: dense(2, 1, 1), RowLower: []float64{3}, Upper: []float64{1, 1}},
		[]int{0})
	free := newBlock(t, &qp.Model{Q: []float64{1}}, nil)
	_, err := admm.Solve(t.Context(), admm.Consensus{Blocks: []admm.Block{free, broken}}, admm.Options{})
	if !errors.Is(err, admm.ErrInfeasible) || !strings.Contains(err.Error(), "kiln") ||
		broken.Solution().Status != admm.Infeasible {
		t.Errorf("an infeasible model gave %v", err)
	}
	x := make([]float64, 1)
	if err := free.Minimize(t.Context(), x, []float64{1}); !errors.Is(err, admm.ErrUnbounded) {
		t.Errorf("an unbounded model gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := free.Prox(ctx, x, []float64{5}, 1); !errors.Is(err, admm.ErrInterrupted) {
		t.Errorf("a cancelled step gave %v", err)
	}
	if err := free.Prox(t.Context(), x, []float64{5}, 1); err != nil || math.Abs(x[0]-4) > 1e-8 {
		t.Errorf("the next step gave %v, %v", x, err)
	}
}

func TestABlockRejectsBadInput(t *testing.T) {
	ctx, model, x := t.Context(), &qp.Model{Q: []float64{1, 2}, Variables: []string{"a", "b"}}, make([]float64, 2)
	build := func(model *qp.Model, shared []int) error {
		_, err := qp.NewBlock(ctx, model, shared, qp.Options{})
		return err
	}
	block := newBlock(t, model, nil)
	for expected, err := range map[string]error{
		"model is nil":        build(nil, nil),
		"shared[1] is 2":      build(model, []int{0, 2}),
		`"b" is shared twice`: build(model, []int{1, 1}),
		"shares no variable":  build(model, []int{}),
		"not convex":          build(&qp.Model{P: dense(1, -1e-3)}, nil),
		"Q has length 1":      block.SetLinear([]float64{1}),
		"lengths 2 and 1":     block.Prox(ctx, x, []float64{1}, 1),
		"ρ is 0":              block.Prox(ctx, x, []float64{1, 1}, 0),
		"cost NaN":            block.Prox(ctx, x, []float64{1, math.NaN()}, 1),
		"a positive entry":    block.ProxDiagonal(ctx, x, []float64{1, 1}, []float64{1, -1}),
	} {
		if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
