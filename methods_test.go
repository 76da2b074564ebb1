package admm_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

func assertMatchesDirect(t *testing.T, problem admm.Form, method admm.Method, terms []quadraticTerm, offset []float64, c *mat.Dense) {
	t.Helper()
	r, err := admm.Solve(t.Context(), problem, admm.Options{Method: method, Tolerance: 1e-9})
	if err != nil {
		t.Fatalf("%s: %v, %+v", method, err, r)
	}
	x, y := solveDirect(terms, offset, c)
	assertNear(t, string(method)+": x and z", slices.Concat(r.X, r.Z), x, 1e-7)
	assertNear(t, string(method)+": y", r.Y, y, 1e-7)
}

// methodsFor returns the methods that a kind of block allows.
func methodsFor(kind string, more ...admm.Method) []admm.Method {
	if kind != "proximal" {
		more = append(more, admm.DualAscent, admm.Subgradient)
	}
	return append(more, admm.ADMM)
}

func TestOneBlockMatchesTheDirectSolution(t *testing.T) {
	eachCompliance(t, 4, func(t *testing.T, rng *rand.Rand, c admm.Compliance, full *mat.Dense) {
		f, offset := newQuadraticTerm(rng, random(rng, 4, 9)), normals(rng, 4)
		for kind, as := range kinds {
			for _, method := range methodsFor(kind, admm.Multipliers) {
				assertMatchesDirect(t, admm.Problem{F: as(f), A: f.a, Offset: offset, Compliance: c}, method,
					[]quadraticTerm{f}, offset, full)
			}
		}
	})
}

func TestTwoBlocksMatchTheDirectSolution(t *testing.T) {
	eachCompliance(t, 5, func(t *testing.T, rng *rand.Rand, c admm.Compliance, full *mat.Dense) {
		offset := normals(rng, 5)
		for _, a := range []*mat.Dense{random(rng, 5, 6), identity(5, 1)} {
			for _, b := range []*mat.Dense{random(rng, 5, 3), identity(5, -1)} {
				f, g := newQuadraticTerm(rng, a), newQuadraticTerm(rng, b)
				for kind, as := range kinds {
					for _, method := range methodsFor(kind) {
						assertMatchesDirect(t, admm.Problem{F: as(f), G: as(g), A: a, B: b, Offset: offset,
							Compliance: c}, method, []quadraticTerm{f, g}, offset, full)
					}
				}
			}
		}
	})
}

func TestConsensusMatchesTheDirectSolution(t *testing.T) {
	const n, count = 2, 3
	eachCompliance(t, n*count, func(t *testing.T, rng *rand.Rand, c admm.Compliance, full *mat.Dense) {
		var terms []quadraticTerm
		stack, fullIdentity := mat.NewDense(n*count, n, nil), identity(n*count, 1)
		for k := range count {
			terms = append(terms, newQuadraticTerm(rng, mat.DenseCopyOf(fullIdentity.Slice(0, n*count, k*n, k*n+n))))
			stack.Sub(stack, terms[k].a)
		}
		g := quadraticTerm{identity(n, 0), stack, make([]float64, n)}
		for kind, as := range kinds {
			for _, method := range methodsFor(kind) {
				problem := admm.Consensus{Blocks: []admm.Block{as(terms[0]), as(terms[1]), as(terms[2])},
					Compliance: c, Size: n}
				assertMatchesDirect(t, problem, method, append(terms, g), make([]float64, n*count), full)
			}
		}
	})
}

func TestSharingMatchesTheDirectSolution(t *testing.T) {
	eachCompliance(t, 4, func(t *testing.T, rng *rand.Rand, c admm.Compliance, full *mat.Dense) {
		terms := []quadraticTerm{newQuadraticTerm(rng, random(rng, 4, 2)), newQuadraticTerm(rng, identity(4, 1)),
			newQuadraticTerm(rng, identity(4, -1))}
		offset := normals(rng, 4)
		for kind, as := range kinds {
			for _, method := range methodsFor(kind) {
				assertMatchesDirect(t, admm.Sharing{
					Blocks: []admm.Block{as(terms[0]), as(terms[1])}, A: []mat.Matrix{terms[0].a, nil}, G: as(terms[2]),
					Offset: offset, Compliance: c,
				}, method, terms, offset, full)
			}
		}
	})
}

// iterates calls visit with the result of each of the first steps of the textbook iteration.
func iterates(t *testing.T, problem admm.Form, rho float64, visit func(*admm.Result)) {
	t.Helper()
	solver := must(admm.NewSolver(problem,
		admm.Options{Penalty: rho, FixedPenalty: true, Unaccelerated: true, MaxIterations: 1, Tolerance: 1e-14}))
	for range 25 {
		r, err := solver.Solve(t.Context())
		if err != nil && !errors.Is(err, admm.ErrIterationLimit) {
			t.Fatal(err)
		}
		visit(r)
	}
}

func TestEachStepLeavesItsBlockStationary(t *testing.T) {
	eachCompliance(t, 4, func(t *testing.T, rng *rand.Rand, c admm.Compliance, _ *mat.Dense) {
		f, g, offset := newQuadraticTerm(rng, random(rng, 4, 6)), newQuadraticTerm(rng, random(rng, 4, 3)), normals(rng, 4)
		stationary := func(b quadraticTerm, x, y []float64) {
			assertNear(t, "gradient", b.gradient(x), floats.ScaleTo(make([]float64, len(x)), -1, times(b.a.T(), y)), 1e-10)
		}
		problem := admm.Problem{F: f.block(), A: f.a, Offset: offset, Compliance: c}
		iterates(t, problem, 0.2, func(r *admm.Result) { stationary(f, r.X, r.Y) })
		problem.G, problem.B = g.block(), g.a
		iterates(t, problem, 0.2, func(r *admm.Result) { stationary(g, r.Z, r.Y) })
	})
}

func TestTheDistanceToTheSolutionNeverGrows(t *testing.T) {
	for seed := range 10 {
		rng := newRandom(seed)
		f, g, offset := newQuadraticTerm(rng, random(rng, 4, 6)), newQuadraticTerm(rng, random(rng, 4, 3)), normals(rng, 4)
		rho := math.Pow(10, 4*rng.Float64()-2)
		for _, terms := range [][]quadraticTerm{{f}, {f, g}} {
			problem := admm.Problem{F: f.block(), A: f.a, Offset: offset}
			if len(terms) == 2 {
				problem.G, problem.B = g.block(), g.a
			}
			x, y := solveDirect(terms, offset, identity(4, 0))
			last, first := math.Inf(1), 0.0
			iterates(t, problem, rho, func(r *admm.Result) {
				energy := math.Pow(floats.Distance(r.Y, y, 2), 2) / rho
				if len(terms) == 2 {
					energy += rho * math.Pow(floats.Distance(times(g.a, r.Z), times(g.a, x[6:]), 2), 2)
				}
				if energy > last*(1+1e-9)+1e-24 {
					t.Fatalf("seed %d: it rose from %g to %g", seed, last, energy)
				}
				last, first = energy, max(first, energy)
			})
			if last >= first {
				t.Errorf("seed %d: it never fell", seed)
			}
		}
	}
}

// The classic loop for min ½‖x − a‖² + ‖z‖₁ subject to x = z.
func TestTheTextbookIterationIsTheTextbooks(t *testing.T) {
	const rho = 0.7
	a := []float64{3, -0.4, 1.5}
	z, u := make([]float64, 3), make([]float64, 3)
	f := must(admm.NewLeastSquares(identity(3, 1), a))
	for steps := 1; steps < 8; steps++ {
		for i := range a {
			x := (a[i] + rho*(z[i]-u[i])) / (1 + rho)
			z[i] = math.Copysign(max(math.Abs(x+u[i])-1/rho, 0), x+u[i])
			u[i] += x - z[i]
		}
		options := admm.Options{Penalty: rho, FixedPenalty: true, Unaccelerated: true, MaxIterations: steps}
		r, _ := admm.Solve(t.Context(), admm.Problem{F: f, G: absolute(1)}, options)
		assertNear(t, "z", r.Z, z, 1e-14)
		assertNear(t, "y", r.Y, floats.ScaleTo(make([]float64, 3), rho, u), 1e-14)
	}
}

// A knapsack with divisible goods: every minimizer is a corner, and only the mean is feasible.
func TestSubgradientAscentAveragesCornersIntoTheSolution(t *testing.T) {
	worth := []float64{6, 5, 1}
	goods := minimizer(func(x, price []float64) {
		for j := range x {
			x[j] = 0
			if price[j] < worth[j] {
				x[j] = 1
			}
		}
	})
	r, err := admm.Solve(t.Context(), admm.Problem{F: goods, A: mat.NewDense(1, 3, []float64{2, 2.5, 1}), G: box(0, 3)},
		admm.Options{Method: admm.Subgradient})
	if err != nil {
		t.Fatal(err, r)
	}
	assertNear(t, "x", r.X, []float64{1, 0.4, 0}, 2e-3)
	assertNear(t, "price", r.Y, []float64{2}, 2e-2)
}

func TestTheScaleOfTheObjectiveDoesNotMatter(t *testing.T) {
	a := []float64{3, -0.4, 1.5}
	for _, method := range []admm.Method{admm.ADMM, admm.DualAscent} {
		for scale := 1e-12; scale < 1e13; scale *= 1e3 {
			f := must(admm.NewQuadratic(identity(3, scale), floats.ScaleTo(make([]float64, 3), -scale, a)))
			r, err := admm.Solve(t.Context(), admm.Problem{F: f, G: absolute(scale)}, admm.Options{Method: method})
			if err != nil || r.Iterations > 40 {
				t.Fatalf("%s at scale %g: %v, %+v", method, scale, err, r)
			}
			assertNear(t, "z", r.Z, []float64{2, 0, 0.5}, 1e-5)
		}
	}
}

func TestASolutionOrMultiplierOfZeroStillConverges(t *testing.T) {
	f := newQuadraticTerm(newRandom(1), identity(5, 1))
	free, _ := solveDirect([]quadraticTerm{f}, make([]float64, 5), identity(5, 1e12))
	for _, method := range []admm.Method{admm.ADMM, admm.DualAscent} {
		for expected, g := range map[*[]float64]admm.Block{{0, 0, 0, 0, 0}: absolute(100), &free: box(-100, 100)} {
			r, err := admm.Solve(t.Context(), admm.Problem{F: f.block(), G: g},
				admm.Options{Method: method, MaxIterations: 300})
			if err != nil {
				t.Fatal(method, err, r)
			}
			assertNear(t, "z", r.Z, *expected, 1e-9)
		}
	}
}
