package polish_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/polish"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/problemtest"
	"github.com/admm/admm/qp/internal/scale"
	"github.com/admm/admm/qp/internal/verify"
)

// newPolisher returns the polisher of p, its verifier, and the scaling in which it takes a guess.
func newPolisher(t *testing.T, p *form.Problem) (*polish.Polisher, *verify.Verifier, *scale.Scaling) {
	t.Helper()
	scaling, verifier := scale.New(p), verify.New(p, 1e-9, 1)
	verifier.Attach(verify.NewMapping(presolve.None(p), scaling))
	system, err := (&kkt.Factory{Threads: 1}).NewDirect(t.Context(), scaling.Problem)
	if err != nil {
		t.Fatal(err)
	}
	polisher := polish.New(scaling.Problem, system, verifier)
	polisher.Expired = func() bool { return false }
	return polisher, verifier, scaling
}

func TestPolishFindsPlantedSolution(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 50 {
		p, optimum := problemtest.Generate(rng, problemtest.Options{VariableCount: 9, RowCount: 8, IsSoft: trial%2 == 0})
		polisher, verifier, scaling := newPolisher(t, p)
		guess := form.Point{X: problemtest.AddNoise(rng, optimum.X, 1e-3), Y: problemtest.AddNoise(rng, optimum.Y, 1e-3)}
		scaling.Scale(guess)
		isAccepted, err := polisher.Polish(t.Context(), guess, 1)
		if !isAccepted || err != nil {
			t.Fatalf("trial %d: Polish returns %t, %v; expected true, nil", trial, isAccepted, err)
		}
		problemtest.CheckPoint(t, verifier.Solution, optimum, 1e-11)
		if polisher.HasSlope(t.Context()) {
			t.Errorf("trial %d: HasSlope is true at the optimum", trial)
		}
	}
}

func TestWrongActiveSetIsCorrected(t *testing.T) {
	// Minimize ½‖x − (2, 2, −1)‖² subject to x₀ + x₁ ≤ 2 and x₂ ≤ 0. The guess has only the bound active.
	p := problemtest.New(mat.NewDiagDense(3, []float64{1, 1, 1}), mat.NewDense(1, 3, []float64{1, 1, 0}))
	copy(p.Q, []float64{-2, -2, 1})
	p.Upper[2], p.Upper[3] = 0, 2
	optimum := form.Point{X: []float64{1, 1, -1}, Y: []float64{0, 0, 0, 1}}
	guess := form.Point{X: []float64{0, 0, 0}, Y: []float64{0, 0, 1, 0}}
	polisher, verifier, scaling := newPolisher(t, p)
	scaling.Scale(guess)
	for _, rounds := range []int{1, 2} {
		isAccepted, err := polisher.Polish(t.Context(), guess, rounds)
		if isAccepted != (rounds == 2) || err != nil {
			t.Fatalf("Polish with %d rounds returns %t, %v", rounds, isAccepted, err)
		}
	}
	problemtest.CheckPoint(t, verifier.Solution, optimum, 1e-13)

	polisher, verifier, _ = newPolisher(t, p)
	isAccepted, err := polisher.UpdateActiveSet(t.Context(), guess)
	if !isAccepted || err != nil {
		t.Fatalf("UpdateActiveSet returns %t, %v; expected true, nil", isAccepted, err)
	}
	problemtest.CheckPoint(t, verifier.Solution, optimum, 1e-13)
}
