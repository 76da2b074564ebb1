package couple_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

// function is an evaluator of one number, with a relative noise.
func function(from, to string, noise float64, f func(float64) float64) couple.Member {
	return couple.Member{Name: from + " to " + to, Participant: couple.Evaluator{
		Inputs: map[string]int{from: 1}, Outputs: map[string]int{to: 1},
		Evaluate: func(_ context.Context, in couple.Fields) (couple.Fields, couple.Fields, error) {
			v := f(in[from][0])
			return couple.Fields{to: {v}}, couple.Fields{to: {noise * math.Abs(v)}}, nil
		},
	}}
}

func TestEvaluatorsReachTheFixedPointOfAnUnstableMap(t *testing.T) {
	for _, gain := range []float64{0.5, 0.999, -3, -1e4} {
		r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{
			function("x", "y", 0, func(x float64) float64 { return 1e18 * (gain*x + 1) }),
			function("y", "x", 0, func(y float64) float64 { return y / 1e18 }),
		}}, couple.Options{})
		if err != nil || r.Status != admm.Converged || r.Rounds > 4 || math.Abs(r.Fields["x to y"]["x"][0]*(1-gain)-1) > 1e-6 {
			t.Errorf("gain %g: %+v, %v", gain, r, err)
		}
	}
}

func TestAMapWithoutAFixedPointDoesNotConverge(t *testing.T) {
	r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{
		function("x", "y", 0, func(x float64) float64 { return x*x + 1 }),
		function("y", "x", 0, func(y float64) float64 { return y }),
	}}, couple.Options{MaxIterations: 200})
	if !errors.Is(err, admm.ErrIterationLimit) && !errors.Is(err, admm.ErrDiverged) {
		t.Errorf("%+v, %v", r, err)
	}
}

// The root of x = 2 − 3√x is ((√17 − 3)/2)², and the plain iteration leaves the domain at once.
func TestInputsStayWithinTheirBounds(t *testing.T) {
	r, err := couple.Run(t.Context(), couple.System{
		Members: []couple.Member{function("x", "y", 0, math.Sqrt), function("y", "x", 0, func(y float64) float64 { return 2 - 3*y })},
		Fields:  map[string]couple.Field{"x": {Lower: []float64{0}}},
	}, couple.Options{})
	if expected := (13 - 3*math.Sqrt(17)) / 2; err != nil || math.Abs(r.Fields["x to y"]["x"][0]-expected) > 1e-6 || len(r.Notes) > 0 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestNoisyAnswersAreAveragedToTheNoiseFloor(t *testing.T) {
	const noise = 0.01
	for _, gain := range []float64{-2, -0.5, 0.1, 0.7} {
		squares := 0.0
		for seed := range uint64(40) {
			rng := rand.New(rand.NewPCG(seed, 7))
			members := []couple.Member{
				function("x", "y", noise, func(x float64) float64 { return (1 + gain*(x-1)) * (1 + noise*rng.NormFloat64()) }),
				function("y", "x", 0, func(y float64) float64 { return y }),
			}
			r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{members[seed%2], members[1-seed%2]}}, couple.Options{MaxIterations: 100})
			if err != nil || r.Noise["y"] == nil || !strings.Contains(strings.Join(r.Notes, ""), "noise floor") {
				t.Fatalf("gain %g, seed %d: %+v, %v", gain, seed, r, err)
			}
			deviation := r.Fields["x to y"]["x"][0] - 1
			squares += deviation * deviation
		}
		// One answer's error, carried round the loop, is noise/(1 − gain).
		if got := math.Sqrt(squares/40) * (1 - gain); got > noise {
			t.Errorf("gain %g: the error is that of a noise of %.2g", gain, got)
		}
	}
}

// Each of the two blocks until the other has started.
func TestIndependentEvaluatorsRunAtTheSameTime(t *testing.T) {
	var started sync.WaitGroup
	started.Add(2)
	meet := func(x float64) float64 { started.Done(); started.Wait(); return x + 1 }
	source := couple.Evaluator{Outputs: map[string]int{"x": 1}, Evaluate: func(context.Context, couple.Fields) (couple.Fields, couple.Fields, error) {
		return couple.Fields{"x": {1}}, nil, nil
	}}
	r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{
		function("x", "y", 0, meet), function("x", "z", 0, meet), {Name: "source", Participant: source},
	}}, couple.Options{})
	if err != nil || r.Calls != 3 || r.Fields["x to z"]["z"][0] != 2 {
		t.Errorf("%+v, %v", r, err)
	}
}
