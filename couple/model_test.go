package couple_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/qp"
)

// department adds to each builder the same random LP or QP, which the point truth satisfies.
func department(rng *rand.Rand, name string, truth map[string]float64, shared []string, curved bool, builders ...*qp.Builder) {
	variables := slices.Clone(shared)
	for j := range 8 {
		variables = append(variables, fmt.Sprint(name, j))
		truth[variables[len(variables)-1]] = 100 * rng.Float64()
	}
	for _, v := range variables {
		cost, curvature := 10*rng.NormFloat64(), rng.Float64()
		for _, b := range builders {
			x, found := b.FindVariable(v)
			if !found {
				x = b.Variable(v).Between(0, 10*truth[v])
			}
			if x.Cost(cost * 50 / truth[v]); curved {
				b.Quadratic(curvature*250/(truth[v]*truth[v]), x, x)
			}
		}
	}
	for i := range 8 {
		terms, side := map[string]float64{}, 0.0
		for _, j := range rng.Perm(len(variables))[:4] {
			terms[variables[j]] = rng.NormFloat64() / truth[variables[j]]
			side += terms[variables[j]] * truth[variables[j]]
		}
		slack := rng.Float64()
		for _, b := range builders {
			row := b.Row(fmt.Sprint(name, "row", i)).AtMost(side + slack)
			for _, v := range variables {
				if x, _ := b.FindVariable(v); terms[v] != 0 {
					row.Add(terms[v], x)
				}
			}
		}
	}
}

func modelMember(t *testing.T, name string, b *qp.Builder) couple.Member {
	t.Helper()
	model, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	participant, err := couple.NewModel(model, qp.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return couple.Member{Name: name, Participant: participant}
}

// company returns departments that share variables, and their merged model. With a clash,
// the first and the last ask for sums of the shared variables that differ by that share.
func company(t *testing.T, seed uint64, departments, sharedCount int, curved bool, clash float64) (couple.System, *qp.Model) {
	t.Helper()
	rng, truth := rand.New(rand.NewPCG(seed, 6)), map[string]float64{}
	var shared []string
	for j := range sharedCount {
		shared = append(shared, fmt.Sprint("shared", j))
		truth[shared[j]] = math.Pow(10, 4*rng.Float64())
	}
	var whole qp.Builder
	var system couple.System
	for d := range departments {
		var own qp.Builder
		name := string(rune('a' + d))
		department(rng, name, truth, shared, curved, &own, &whole)
		if clash > 0 && (d == 0 || d == departments-1) {
			row := own.Row("clash").AtMost(float64(sharedCount) * (1 - clash))
			if d > 0 {
				row.Between(float64(sharedCount), qp.Infinity)
			}
			for _, v := range shared {
				x, _ := own.FindVariable(v)
				row.Add(1/truth[v], x)
			}
		}
		system.Members = append(system.Members, modelMember(t, name, &own))
	}
	model, err := whole.Model()
	if err != nil {
		t.Fatal(err)
	}
	return system, model
}

func TestModelsMatchTheirMergedModel(t *testing.T) {
	for _, c := range []struct {
		departments, shared int
		curved              bool
	}{{2, 3, false}, {2, 12, false}, {3, 3, false}, {4, 12, false}, {2, 12, true}, {4, 12, true}} {
		var rounds []int
		for seed := range uint64(6) {
			system, whole := company(t, seed, c.departments, c.shared, c.curved, 0)
			expected, err := qp.Solve(t.Context(), whole, qp.Options{Tolerance: 1e-9})
			if err != nil {
				t.Fatal(err)
			}
			r, err := couple.Run(t.Context(), system, couple.Options{MaxIterations: 3000})
			if err != nil {
				t.Errorf("%+v, seed %d: %v", c, seed, err)
				continue
			}
			if relativeErr := math.Abs(r.Objective/expected.Objective - 1); !(relativeErr <= 1e-6) {
				t.Errorf("%+v, seed %d: the objective is off by %.1e", c, seed, relativeErr)
			}
			rounds = append(rounds, r.Rounds)
		}
		t.Log(c, "most rounds:", slices.Max(rounds))
	}
}

func TestModelsThatCannotAgreeAreInfeasible(t *testing.T) {
	for seed := range uint64(18) {
		system, _ := company(t, seed, 2+int(seed%3), 5, seed%2 == 0, []float64{0.5, 0.01, 1e-4}[seed/6%3])
		r, err := couple.Run(t.Context(), system, couple.Options{MaxIterations: 3000})
		if !errors.Is(err, admm.ErrInfeasible) {
			t.Errorf("seed %d: %v", seed, err)
			continue
		}
		if len(r.Conflict) == 0 {
			t.Errorf("seed %d: no conflict is named", seed)
		}
	}
}

func TestModelsThatFailAloneOrTogetherAreNotOptimal(t *testing.T) {
	for expected, invalidate := range map[admm.Status]func(b *qp.Builder, shared qp.Variable){
		admm.Infeasible: func(b *qp.Builder, x qp.Variable) { b.Row("never").Add(1, x).AtMost(-1) },
		admm.Unbounded:  func(b *qp.Builder, x qp.Variable) { b.Variable("own").Cost(1); x.Cost(5) },
		admm.Diverged:   func(_ *qp.Builder, x qp.Variable) { x.Cost(-3) },
	} {
		var a, b qp.Builder
		a.Variable("x").AtLeast(0).Cost(1)
		invalidate(&b, b.Variable("x").AtLeast(0))
		r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{modelMember(t, "a", &a), modelMember(t, "b", &b)}}, couple.Options{})
		if !errors.Is(err, expected.Err()) || r.Status != expected {
			t.Errorf("got %+v, %v; expected %s", r, err, expected)
		}
	}
}

// Each model states its row c through an auxiliary variable, and both get the same name.
func TestAuxiliaryVariablesAreNotShared(t *testing.T) {
	var a, b qp.Builder
	x := a.Variable("x").Cost(-1)
	a.Row("c").Quadratic(1, x, x).AtMost(4)
	x, y := b.Variable("x"), b.Variable("y").Cost(-1)
	b.Row("c").Quadratic(1, x, x).Quadratic(1, y, y).AtMost(25)
	r, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{modelMember(t, "a", &a), modelMember(t, "b", &b)}}, couple.Options{})
	if expected := -2 - math.Sqrt(21); err != nil || math.Abs(r.Objective-expected) > 1e-5 || len(r.Fields["a"]) != 1 {
		t.Errorf("%+v, %v; expected the objective %g", r, err, expected)
	}
}
