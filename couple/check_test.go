package couple_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

// checkedQuadratic minimizes ½kΣ(xᵢ − (1+i)·size)² over x ≤ top·size, with the ρ that misread gives.
type checkedQuadratic struct {
	k, size, top float64
	started      bool
	misread      func(rho []float64, i int) float64
	penalized    bool
}

func (b checkedQuadratic) member(name string) couple.Member {
	m := couple.Minimizer{Shares: map[string]int{"x": 4}}
	if b.started {
		m.Start = couple.Fields{"x": {b.size, b.size, b.size, b.size}}
	}
	m.Prox = func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
		x, objective := make([]float64, 4), 0.0
		for i, t := range target["x"] {
			r, center := rho["x"][i], float64(1+i)*b.size
			if b.misread != nil {
				r = b.misread(rho["x"], i)
			}
			x[i] = min((b.k*center+r*t)/(b.k+r), b.top*b.size)
			if objective += b.k * (x[i] - center) * (x[i] - center) / 2; b.penalized {
				objective += r * (x[i] - t) * (x[i] - t) / 2
			}
		}
		return couple.Fields{"x": x}, objective, nil
	}
	return couple.Member{Name: name, Participant: m}
}

func TestCheckPassesProximalStepsInAnyUnits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		b := checkedQuadratic{k: math.Pow(10, 40*random.Float64()-20), size: math.Pow(10, 30*random.Float64()-15), top: 6 * random.Float64(), started: random.IntN(2) == 0}
		findings, err := couple.Check(t.Context(), couple.System{Members: []couple.Member{b.member("a"), b.member("b")}}, couple.Options{})
		if err != nil || !findings[0].Repeats || !findings[0].Proximal || findings[0].Calls != 6 {
			t.Fatalf("%+v: %v", b, err)
		}
	}
}

func TestCheckCatchesAdaptersThatMisuseRho(t *testing.T) {
	for name, wrong := range map[string]checkedQuadratic{
		"ignored":     {misread: func([]float64, int) float64 { return 1 }},
		"first entry": {misread: func(rho []float64, _ int) float64 { return rho[0] }},
		"mean":        {misread: func(rho []float64, _ int) float64 { return (rho[0] + rho[1] + rho[2] + rho[3]) / 4 }},
		"reversed":    {misread: func(rho []float64, i int) float64 { return rho[3-i] }},
		"inverted":    {misread: func(rho []float64, i int) float64 { return 1 / rho[i] }},
		"doubled":     {misread: func(rho []float64, i int) float64 { return 2 * rho[i] }},
		"halved":      {misread: func(rho []float64, i int) float64 { return rho[i] / 2 }},
		"penalized":   {penalized: true},
	} {
		for _, units := range []checkedQuadratic{{k: 1, size: 1}, {k: 100, size: 300}, {k: 0.02, size: 300, started: true}, {k: 1e-3, size: 5}} {
			wrong.k, wrong.size, wrong.started, wrong.top, units.top = units.k, units.size, units.started, 100, 100
			findings, err := couple.Check(t.Context(), couple.System{Members: []couple.Member{units.member("good"), wrong.member("bad")}}, couple.Options{})
			if !errors.Is(err, admm.ErrNotProximal) || findings[0].Err != nil {
				t.Errorf("%s, at k = %g and size %g: got %v, %q", name, units.k, units.size, err, findings[1].Notes)
			}
		}
	}
}

func TestCheckAllowsDeclaredNoiseAndWaitsForSuppliedInputs(t *testing.T) {
	for _, declared := range []float64{0.1, 0} {
		calls := 0.0
		source := couple.Evaluator{Outputs: map[string]int{"heat": 1}, Evaluate: func(context.Context, couple.Fields) (couple.Fields, couple.Fields, error) {
			calls++
			return couple.Fields{"heat": {5 + calls/10}}, couple.Fields{"heat": {declared}}, nil
		}}
		divider := couple.Evaluator{Inputs: source.Outputs, Outputs: map[string]int{"field": 1}}
		divider.Evaluate = func(_ context.Context, in couple.Fields) (couple.Fields, couple.Fields, error) {
			return couple.Fields{"field": {1 / in["heat"][0]}}, nil, nil
		}
		system := couple.System{Members: []couple.Member{{Name: "divider", Participant: divider}, {Name: "source", Participant: source}}}
		findings, err := couple.Check(t.Context(), system, couple.Options{})
		if !findings[0].Repeats || findings[1].Repeats != (declared > 0) || errors.Is(err, couple.ErrNotRepeatable) != (declared == 0) {
			t.Errorf("with the noise %g: got %+v, %v", declared, findings, err)
		}
	}
}

func TestCheckSaysWhenRhoCouldNotShow(t *testing.T) {
	pinned, free := checkedQuadratic{k: 1, size: 1, top: -9}, checkedQuadratic{k: 1, size: 1, top: 9}
	findings, err := couple.Check(t.Context(), couple.System{Members: []couple.Member{pinned.member("a"), free.member("b")}}, couple.Options{})
	if err != nil || len(findings[0].Notes) != 1 || len(findings[1].Notes) != 0 {
		t.Errorf("got %+v, %v", findings, err)
	}
}
