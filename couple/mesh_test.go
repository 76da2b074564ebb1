package couple_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/couple"
)

var mappings = []string{"nearest", "linear", "radial"}

// cells returns the centres of n equal cells along a bent edge, and f at each.
func cells(n int, f func(s float64) float64) (points map[string]couple.Points, values []float64) {
	points = map[string]couple.Points{}
	for i := range n {
		s := (float64(i) + 0.5) / float64(n)
		points["v"], values = append(points["v"], []float64{math.Cos(s), math.Sin(s)}), append(values, f(s))
	}
	return points, values
}

// newQuadraticMember returns a minimizer of n quadratic terms, each with the given curvature and its minimum at f.
func newQuadraticMember(name string, n int, curvature float64, f func(float64) float64) couple.Member {
	points, rest := cells(n, f)
	return couple.Member{Name: name, Participant: couple.Minimizer{Shares: map[string]int{"v": n}, Points: points,
		Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
			v := make([]float64, n)
			for i, r := range rho["v"] {
				v[i] = (curvature*rest[i] + r*target["v"][i]) / (curvature + r)
			}
			return couple.Fields{"v": v}, math.NaN(), nil
		}}}
}

func runMapped(t *testing.T, field couple.Field, members ...couple.Member) *couple.Result {
	t.Helper()
	r, err := couple.Run(t.Context(), couple.System{Members: members, Fields: map[string]couple.Field{"v": field}}, couple.Options{Tolerance: 1e-9})
	if err != nil {
		t.Fatalf("%+v: %v", field, err)
	}
	return r
}

// handOver has one evaluator give eˢ on n cells to another on m cells.
func handOver(t *testing.T, field couple.Field, n, m int) *couple.Result {
	from, values := cells(n, math.Exp)
	to, _ := cells(m, math.Exp)
	give := func(context.Context, couple.Fields) (_, _ couple.Fields, _ error) {
		return couple.Fields{"v": values}, nil, nil
	}
	take := func(context.Context, couple.Fields) (_, _ couple.Fields, _ error) { return nil, nil, nil }
	return runMapped(t, field,
		couple.Member{Name: "a", Participant: couple.Evaluator{Outputs: map[string]int{"v": n}, Points: from, Evaluate: give}},
		couple.Member{Name: "b", Participant: couple.Evaluator{Inputs: map[string]int{"v": m}, Points: to, Evaluate: take}})
}

func TestFluxIsConservedBetweenMeshes(t *testing.T) {
	for _, mapping := range mappings {
		for _, sizes := range [][2]int{{40, 17}, {17, 40}} {
			for _, compliance := range []float64{0, 0.3} {
				r := runMapped(t, couple.Field{Mapping: mapping, Compliance: []float64{compliance}}, newQuadraticMember("a", sizes[0], 2, math.Exp), newQuadraticMember("b", sizes[1], 5, math.Sin))
				_, restA := cells(sizes[0], math.Exp)
				_, restB := cells(sizes[1], math.Sin)
				out, in := 2*(floats.Sum(restA)-floats.Sum(r.Fields["a"]["v"])), 5*(floats.Sum(r.Fields["b"]["v"])-floats.Sum(restB))
				if reported := floats.Sum(r.Multipliers["v"]); math.Abs(in/out-1) > 1e-7 || math.Abs(reported/out-1) > 1e-7 {
					t.Errorf("%s, %v: %g leaves, %g arrives and %g is reported", mapping, sizes, out, in, reported)
				}
			}
		}
	}
}

func TestTotalsKeepTheirSumBetweenMeshes(t *testing.T) {
	for _, mapping := range mappings {
		for _, sizes := range [][2]int{{40, 17}, {17, 40}} {
			field := couple.Field{Mapping: mapping, Total: true}
			minimizers := runMapped(t, field, newQuadraticMember("a", sizes[0], 2, math.Exp), newQuadraticMember("b", sizes[1], 5, math.Sin))
			evaluators := handOver(t, field, sizes[0], sizes[1])
			for kind, r := range map[string]*couple.Result{"minimizers": minimizers, "evaluators": evaluators} {
				if a, b := floats.Sum(r.Fields["a"]["v"]), floats.Sum(r.Fields["b"]["v"]); !(math.Abs(b/a-1) <= 1e-8) {
					t.Errorf("%s, %s, %v: the sums are %g and %g", kind, mapping, sizes, a, b)
				}
			}
			_, even := cells(sizes[1], func(s float64) float64 { return math.Exp(s) * float64(sizes[0]) / float64(sizes[1]) })
			if got := evaluators.Fields["b"]["v"]; slices.Min(got) <= 0 || relativeError(got, even) > 0.3 {
				t.Errorf("%s, %v: smooth amounts arrive as %.2f", mapping, sizes, got)
			}
		}
	}
}

func TestTheErrorFallsWithTheMeshSize(t *testing.T) {
	// Beds of equal curvature for each unit of length meet halfway. Their error is in the last cells.
	halfway := func(s float64) float64 { return (math.Exp(s) + math.Sin(s)) / 2 }
	for mapping, order := range map[string]float64{"nearest": 1, "linear": 2, "radial": 2} {
		var minimizerErrors, evaluatorErrors []float64
		for _, n := range []int{10, 40} {
			field := couple.Field{Mapping: mapping}
			_, met := cells(3*n, halfway)
			minimizerErrors = append(minimizerErrors, relativeError(runMapped(t, field, newQuadraticMember("a", 3*n, 1.0/3, math.Exp), newQuadraticMember("b", n, 1, math.Sin)).Fields["a"]["v"], met))
			_, sent := cells(3*n, math.Exp)
			evaluatorErrors = append(evaluatorErrors, relativeError(handOver(t, field, n, 3*n).Fields["b"]["v"], sent))
		}
		if !(minimizerErrors[1] < 0.6*minimizerErrors[0] && evaluatorErrors[1] < evaluatorErrors[0]/math.Pow(4, 0.9*order)) {
			t.Errorf("%s: at a quarter of the spacing, the errors go %.2g for minimizers and %.2g for evaluators", mapping, minimizerErrors, evaluatorErrors)
		}
	}
}
