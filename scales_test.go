package admm_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// separable is Σ ½pᵢxᵢ² + qᵢxᵢ.
func separable(p []float64, q ...float64) *admm.Quadratic {
	return must(admm.NewQuadratic(mat.NewDiagDense(len(p), p), q))
}

func TestTheScaleOfTheMatricesDoesNotMatter(t *testing.T) {
	for _, s := range []float64{1e-8, 1e8} {
		r := must(admm.Solve(t.Context(),
			admm.Problem{F: separable([]float64{1, 3}, -4, -4), G: box(0, s), A: identity(2, s)}, admm.Options{}))
		assertNear(t, "x in a box", r.X, []float64{1, 1}, 1e-5)
		r = must(admm.Solve(t.Context(), admm.Problem{F: absolute(1), A: mat.NewDense(1, 2, []float64{s, 2 * s}),
			Offset: []float64{2 * s}}, admm.Options{}))
		assertNear(t, "the sparsest x", r.X, []float64{0, 1}, 1e-5)
	}
}

func TestAHugeStepDoesNotMaskErrorsInTheSolution(t *testing.T) {
	for _, method := range []admm.Method{admm.ADMM, admm.DualAscent} {
		f := separable([]float64{1, 3}, 0, 0)
		solver := must(admm.NewSolver(admm.Problem{F: f, G: box(-5, 5)}, admm.Options{Method: method}))
		for _, magnitude := range []float64{1, 1e12, 1, 0, 30, 1e8, 2} {
			if err := f.SetLinear([]float64{-magnitude, -magnitude}); err != nil {
				t.Fatal(err)
			}
			assertNear(t, string(method), must(solver.Solve(t.Context())).X,
				[]float64{min(magnitude, 5), min(magnitude/3, 5)}, 2e-6)
		}
	}
}

func TestAnInactiveConstraintLeavesThePenaltyUnchanged(t *testing.T) {
	f := separable([]float64{1, 3}, -1, -1)
	solver := must(admm.NewSolver(admm.Problem{F: f, G: box(-5, 5)}, admm.Options{Penalty: 2}))
	if r := must(solver.Solve(t.Context())); r.Penalty >= 1 || r.Y[0] != 0 {
		t.Fatalf("the first solve should have no multiplier and lower ρ: %+v", r)
	}
	if err := f.SetLinear([]float64{-30, -30}); err != nil {
		t.Fatal(err)
	}
	if r := must(solver.Solve(t.Context())); r.Penalty != 2 || r.Iterations > 10 {
		t.Errorf("got %+v", r)
	}
}

func TestSetsThatBarelyIntersectGetNoFalseStatus(t *testing.T) {
	for _, angle := range []float64{1e-2, 1e-3, 1e-4, 1e-5} {
		wedge := admm.Problem{F: prox.HalfSpace{Normal: []float64{0, 1}},
			G: prox.HalfSpace{Normal: []float64{-angle, -1}, Offset: -1}}
		for _, options := range []admm.Options{{}, {FixedPenalty: true}, {Unaccelerated: true}, {FixedPenalty: true, Unaccelerated: true}} {
			options.MaxIterations = 20_000
			r, err := admm.Solve(t.Context(), wedge, options)
			// A plain run takes about π/angle steps, and at 1e-5 rounding can defeat the acceleration.
			slow := errors.Is(err, admm.ErrIterationLimit) && (options.Unaccelerated || angle < 1e-4)
			if err == nil && r.X[0] < 0.5/angle || err != nil && !slow {
				t.Errorf("angle %g, %+v: %v, %+v", angle, options, err, r)
			}
		}
	}
}

// The multiplier is 1,000, so the residual stalls for as many steps, and is probed.
func TestAProbeLeavesTheTextbookIterationAlone(t *testing.T) {
	r := must(admm.Solve(t.Context(), admm.Problem{F: absolute(1000), G: box(1, 2), Size: 1},
		admm.Options{FixedPenalty: true, Unaccelerated: true}))
	assertNear(t, "x, y and ρ", []float64{r.X[0], r.Y[0], r.Penalty}, []float64{1, -1000, 1}, 1e-9)
	if r.Iterations < 1000 || r.Iterations > 1002 {
		t.Errorf("y moves by 1 a step, yet it took %d", r.Iterations)
	}
}

func TestTheSubgradientMethodReturnsNoFalseStatus(t *testing.T) {
	options := admm.Options{Method: admm.Subgradient, MaxIterations: 20_000}
	stiff := admm.Problem{F: separable([]float64{1e12, 3e12}, -1e12, -2e12), A: mat.NewDense(1, 2, []float64{1, 1}),
		Offset: []float64{2}}
	assertNear(t, "x", must(admm.Solve(t.Context(), stiff, options)).X, []float64{1.25, 0.75}, 1e-2)
	parallel := admm.Problem{F: separable([]float64{1, 3}, 0, 0), A: mat.NewDense(2, 2, []float64{1, 1, 1, 1}),
		Offset: []float64{1, 2}}
	if r, err := admm.Solve(t.Context(), parallel, options); err == nil {
		t.Errorf("rows that contradict each other gave %+v", r)
	}
}

func TestAnIllConditionedSmoothBlockConverges(t *testing.T) {
	const n = 30
	curvature := floats.LogSpan(make([]float64, n), 1, 1e-12)
	f := &admm.Smooth{Gradient: func(g, x []float64) {
		for i := range g {
			g[i] = curvature[i] * (x[i] - 1)
		}
	}}
	r := must(admm.Solve(t.Context(), admm.Problem{F: f, G: box(-3, math.Inf(1)), Size: n}, admm.Options{}))
	assertNear(t, "x", r.X, slices.Repeat([]float64{1}, n), 1e-5)
}
