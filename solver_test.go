package admm_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/sparse"
)

func TestTimeStepsKeepThePenaltyAndAllocateNothing(t *testing.T) {
	rng := newRandom(5)
	f, g, offset := newQuadraticTerm(rng, random(rng, 5, 6)), newQuadraticTerm(rng, identity(5, -1)), normals(rng, 5)
	for _, method := range []admm.Method{admm.ADMM, admm.DualAscent, admm.Subgradient} {
		for _, copied := range []bool{false, true} {
			block := f.block()
			problem := admm.Problem{F: block, G: g.block(), A: f.a, Offset: offset,
				Compliance: admm.Compliance{Scalar: 0.1}}
			if copied && method == admm.ADMM {
				problem.F = plain{block}
			}
			solver := must(admm.NewSolver(problem,
				admm.Options{Method: method, Tolerance: 1e-9, Progress: func(admm.Progress) {}}))
			r := must(solver.Solve(t.Context()))
			rho := r.Penalty
			allocations := testing.AllocsPerRun(5, func() {
				offset[0], f.q[1] = offset[0]+0.1, f.q[1]-0.1
				if err := errors.Join(solver.SetOffset(offset), block.SetLinear(f.q), solver.SolveTo(t.Context(), r)); err != nil {
					t.Fatal(err)
				}
			})
			if allocations > 0 || method == admm.ADMM && r.Penalty != rho {
				t.Errorf("%s: %v allocations, and ρ went from %g to %g", method, allocations, rho, r.Penalty)
			}
			x, _ := solveDirect([]quadraticTerm{f, g}, offset, identity(5, 0.1))
			assertNear(t, "x and z", slices.Concat(r.X, r.Z), x, 1e-7)
		}
	}
}

func TestAStartAtTheSolutionTakesOneStep(t *testing.T) {
	rng := newRandom(6)
	f, g, offset := newQuadraticTerm(rng, random(rng, 5, 6)), newQuadraticTerm(rng, random(rng, 5, 3)), normals(rng, 5)
	x, y := solveDirect([]quadraticTerm{f, g}, offset, identity(5, 0))
	for kind, as := range kinds {
		r, err := admm.Solve(t.Context(), admm.Problem{F: as(f), G: as(g), A: f.a, B: g.a, Offset: offset},
			admm.Options{Start: admm.Start{X: x[:6], Z: x[6:], Y: y}})
		// An inexact block needs a second step, at the final accuracy.
		if err != nil || r.Iterations > 1 && (kind != "smooth" || r.Iterations > 2) {
			t.Errorf("%s: %v after %d steps", kind, err, r.Iterations)
		}
	}
}

func TestProgressDescribesEveryStep(t *testing.T) {
	f, g := newQuadraticTerm(newRandom(7), identity(4, 1)), newQuadraticTerm(newRandom(8), identity(4, -1))
	var seen []admm.Progress
	r := must(admm.Solve(t.Context(), admm.Problem{F: f.block(), G: g.block(), Compliance: admm.Compliance{Scalar: 2}},
		admm.Options{Progress: func(p admm.Progress) { seen = append(seen, p) }}))
	// At the solution the objective is half of qᵀx, as for any quadratic without an offset.
	x, _ := solveDirect([]quadraticTerm{f, g}, make([]float64, 4), identity(4, 2))
	last := seen[len(seen)-1]
	assertNear(t, "objective", []float64{last.Objective, r.Objective},
		slices.Repeat([]float64{floats.Dot(slices.Concat(f.q, g.q), x) / 2}, 2), 1e-5)
	if len(seen) != r.Iterations || last.Primal != r.Primal || last.Dual != r.Dual || last.Penalty != r.Penalty ||
		!(seen[0].Dual > 1e-3) {
		t.Errorf("saw %+v for %+v", seen, r)
	}
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	var z [2][]float64
	for k := range z {
		rng, blocks := newRandom(9), make([]admm.Block, 6)
		for i := range blocks {
			blocks[i] = must(admm.NewLeastSquares(random(rng, 150, 200), normals(rng, 150)))
		}
		z[k] = must(admm.Solve(t.Context(), admm.Consensus{Blocks: blocks, G: absolute(20)},
			admm.Options{Threads: 1 + 3*k})).Z
	}
	if !slices.Equal(z[0], z[1]) || !slices.Contains(z[0], 0) {
		t.Errorf("one thread and four differ, or there is no exact zero")
	}
}

// Each shape and storage of D takes another path, and each must equal the quadratic DᵀD.
func TestLeastSquaresIsItsQuadratic(t *testing.T) {
	rng := newRandom(10)
	for _, rows := range []int{3, 12} {
		d, b, a := random(rng, rows, 6), normals(rng, rows), random(rng, 5, 6)
		var p mat.Dense
		p.Mul(d.T(), d)
		q, offset := floats.ScaleTo(make([]float64, 6), -1, times(d.T(), b)), normals(rng, 6)
		for _, stored := range []mat.Matrix{d, must(sparse.From(d))} {
			f := must(admm.NewLeastSquares(stored, nil))
			if err := f.SetTarget(b); err != nil {
				t.Fatal(err)
			}
			diagonal := []float64{1, 2, 0, 1, 3, 1}
			assertMatchesDirect(t, admm.Problem{F: f, A: a, Offset: offset[:5]}, admm.Multipliers,
				[]quadraticTerm{{&p, a, q}}, offset[:5], identity(5, 0))
			assertMatchesDirect(t, admm.Problem{F: f, Offset: offset, Compliance: admm.Compliance{Scalar: 1}},
				admm.ADMM, []quadraticTerm{{&p, identity(6, 1), q}}, offset, identity(6, 1))
			assertMatchesDirect(t, admm.Problem{F: f, Offset: offset,
				Compliance: admm.Compliance{Diagonal: diagonal}}, admm.ADMM,
				[]quadraticTerm{{&p, identity(6, 1), q}}, offset, mat.DenseCopyOf(mat.NewDiagDense(6, diagonal)))
			assertNear(t, "value", []float64{f.Value(offset)},
				[]float64{math.Pow(floats.Distance(times(d, offset), b, 2), 2) / 2}, 1e-12)
		}
	}
}

func TestALinearTermWithoutAMinimizerFails(t *testing.T) {
	f := must(admm.NewQuadratic(nil, []float64{1, 2}))
	_, err := admm.Solve(t.Context(), admm.Problem{F: f, A: mat.NewDense(1, 2, []float64{1, 1}),
		Offset: []float64{1}}, admm.Options{})
	if _, named := errors.AsType[*admm.BlockError](err); !named && !errors.Is(err, admm.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

// The distribution of greatest entropy on 0, 1, 2 with mean 4/7 is (4, 2, 1)/7.
func TestASmoothBlockStaysInItsDomain(t *testing.T) {
	entropy := &admm.Smooth{Gradient: func(g, x []float64) {
		for j := range x {
			g[j] = math.Log(x[j]) + 1
		}
	}}
	for _, method := range []admm.Method{admm.Multipliers, admm.DualAscent} {
		r, err := admm.Solve(t.Context(), admm.Problem{F: entropy,
			A: mat.NewDense(2, 3, []float64{1, 1, 1, 0, 1, 2}), Offset: []float64{1, 4.0 / 7}},
			admm.Options{Method: method, Start: admm.Start{X: []float64{5, 5, 5}}})
		if err != nil {
			t.Fatal(method, err)
		}
		assertNear(t, "x", r.X, []float64{4.0 / 7, 2.0 / 7, 1.0 / 7}, 1e-5)
	}
}
