package couple_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

// unevenness spreads the participants' curvatures, so that no run ends before its rounds do.
func unevenness(i int) float64 { return float64(i*7919%1009+1) / 1010 }

func trivialMinimizer(n int, rest, bend float64) couple.Participant {
	v := make([]float64, n)
	return couple.Minimizer{Shares: map[string]int{"v": n}, Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
		for i, r := range rho["v"] {
			k := math.Exp(bend * unevenness(i))
			v[i] = (k*rest + r*target["v"][i]) / (k + r)
		}
		return couple.Fields{"v": v}, math.NaN(), nil
	}}
}

func trivialEvaluator(n int, from, to string) couple.Participant {
	v := make([]float64, n)
	return couple.Evaluator{Inputs: map[string]int{from: n}, Outputs: map[string]int{to: n},
		Evaluate: func(_ context.Context, inputs couple.Fields) (_, _ couple.Fields, _ error) {
			for i, x := range inputs[from] {
				v[i] = 1 + unevenness(i)*x
			}
			return couple.Fields{to: v}, nil, nil
		}}
}

// BenchmarkRound gives the coupler's own time: a run of up to 30 rounds, less the time in its participants.
func BenchmarkRound(b *testing.B) {
	for _, kind := range []string{"minimizers", "evaluators"} {
		for _, n := range []int{1, 60, 1e4, 1e5, 1e6} {
			b.Run(fmt.Sprint(kind, "/", n), func(b *testing.B) {
				first, second := trivialMinimizer(n, 1, 12), trivialMinimizer(n, 2, 10)
				if kind == "evaluators" {
					first, second = trivialEvaluator(n, "u", "v"), trivialEvaluator(n, "v", "u")
				}
				system := couple.System{Members: []couple.Member{{Name: "a", Participant: first}, {Name: "b", Participant: second}}}
				var own, setup time.Duration
				rounds := 0
				for b.Loop() {
					r, err := couple.Run(b.Context(), system, couple.Options{Tolerance: 1e-12, MaxIterations: 30})
					if err != nil && !errors.Is(err, admm.IterationLimit.Err()) {
						b.Fatal(err)
					}
					own, setup, rounds = own+r.SolveTime-r.Usage[0].Time-r.Usage[1].Time, setup+r.SetupTime, rounds+r.Rounds
				}
				b.ReportMetric(own.Seconds()*1e3/float64(rounds), "ms/round")
				b.ReportMetric(setup.Seconds()*1e3/float64(b.N), "ms/setup")
				b.ReportMetric(float64(rounds/b.N), "rounds")
			})
		}
	}
}
