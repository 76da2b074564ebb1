package couple_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

// quadratic is ½vᵀHv − bᵀv over its fields in turn, each in its own unit.
type quadratic struct {
	fields []string
	size   int
	units  []float64
	h      *mat.SymDense
	b      []float64
}

func (q *quadratic) member(name string) couple.Member {
	shares := map[string]int{}
	for _, field := range q.fields {
		shares[field] = q.size
	}
	return couple.Member{Name: name, Participant: couple.Minimizer{Shares: shares, Prox: q.prox}}
}

func (q *quadratic) prox(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
	h, b := mat.NewSymDense(len(q.b), nil), slices.Clone(q.b)
	h.CopySym(q.h)
	for k := range b {
		field, unit := q.fields[k/q.size], q.units[k/q.size]
		h.SetSym(k, k, h.At(k, k)+rho[field][k%q.size]*unit*unit)
		b[k] += rho[field][k%q.size] * unit * target[field][k%q.size]
	}
	x, values := solveSymmetric(h, b), couple.Fields{}
	for f, field := range q.fields {
		values[field] = floats.ScaleTo(make([]float64, q.size), q.units[f], x[f*q.size:][:q.size])
	}
	v := mat.NewVecDense(len(x), x)
	return values, mat.Inner(v, q.h, v)/2 - floats.Dot(q.b, x), nil
}

func solveSymmetric(h *mat.SymDense, b []float64) []float64 {
	var factor mat.Cholesky
	var x mat.VecDense
	factor.Factorize(h)
	_ = factor.SolveVecTo(&x, mat.NewVecDense(len(b), b)) // the error only warns of the condition number
	return x.RawVector().Data
}

// slab is a square of conductor, n nodes wide, seen from its edge. Its far side is held at the given temperature.
func slab(n int, conductivity, far float64, rng *rand.Rand) *quadratic {
	q := &quadratic{fields: []string{"temperature"}, size: n, units: []float64{1}, h: mat.NewSymDense(n, nil), b: make([]float64, n)}
	for mode := range n {
		shape := make([]float64, n)
		for i := range shape {
			shape[i] = math.Cos(math.Pi * float64(mode) * (float64(i) + 0.5) / float64(n))
		}
		floats.Scale(1/floats.Norm(shape, 2), shape)
		wave := 2 - 2*math.Cos(math.Pi*float64(mode)/float64(n))
		stiffness := 1.0
		for range n - 1 {
			stiffness = 1 / (1 + 1/(stiffness+wave))
		}
		q.h.SymRankOne(q.h, conductivity*(stiffness+wave/2), mat.NewVecDense(n, shape))
	}
	for i := range q.b {
		q.b[i] = conductivity*far/float64(n) + rng.Float64()/float64(n)
	}
	return q
}

// monolithic solves [H₁ 0 I; 0 H₂ −I; I −I −C] for the two sides' values and y.
func monolithic(t *testing.T, a, b *quadratic, compliance float64) (xa, xb, y []float64) {
	t.Helper()
	n := len(a.b)
	k := mat.NewDense(3*n, 3*n, nil)
	k.Slice(0, n, 0, n).(*mat.Dense).Copy(a.h)
	k.Slice(n, 2*n, n, 2*n).(*mat.Dense).Copy(b.h)
	for i := range n {
		k.Set(i, 2*n+i, 1)
		k.Set(2*n+i, i, 1)
		k.Set(n+i, 2*n+i, -1)
		k.Set(2*n+i, n+i, -1)
		k.Set(2*n+i, 2*n+i, -compliance)
	}
	var x mat.VecDense
	if err := x.SolveVec(k, mat.NewVecDense(3*n, slices.Concat(a.b, b.b, make([]float64, n)))); err != nil {
		t.Fatal(err)
	}
	all := x.RawVector().Data
	return all[:n], all[n : 2*n], all[2*n:]
}

func relativeError(got, expected []float64) float64 {
	return floats.Distance(got, expected, 2) / floats.Norm(expected, 2)
}

func TestTwoConductorsMatchTheMonolithicSolutionInFewCalls(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, ratio := range []float64{1e-4, 1e-2, 1e-1, 1, 10, 1e2, 1e4} {
		var calls []int
		for _, compliance := range []float64{0, 1e-4, 1e-2, 0.1, 1, 60} {
			a, b := slab(60, max(ratio, 1), 1, rng), slab(60, max(1/ratio, 1), 0, rng)
			r, err := couple.Run(t.Context(), couple.System{
				Members: []couple.Member{a.member("a"), b.member("b")},
				Fields:  map[string]couple.Field{"temperature": {Compliance: []float64{compliance}}},
			}, couple.Options{Tolerance: 1e-8})
			if err != nil {
				t.Fatal(ratio, compliance, err)
			}
			xa, xb, y := monolithic(t, a, b, compliance)
			relativeErr := relativeError(slices.Concat(r.Fields["a"]["temperature"], r.Fields["b"]["temperature"]), slices.Concat(xa, xb))
			if flux := relativeError(r.Multipliers["temperature"], y); relativeErr > 1e-8 || flux > 1e-6 || r.Calls > 50 {
				t.Errorf("ratio %g, compliance %g: errors %.1e and %.1e after %d calls", ratio, compliance, relativeErr, flux, r.Calls)
			}
			calls = append(calls, r.Calls)
		}
		t.Log(ratio, calls)
	}
}

func randomQuadratic(rng *rand.Rand, size int, fields []string, units map[string]float64, weight float64) *quadratic {
	n := size * len(fields)
	q := &quadratic{fields: fields, size: size, h: mat.NewSymDense(n, nil)}
	for _, field := range fields {
		q.units = append(q.units, units[field])
	}
	root := mat.NewDense(n, n+2, nil)
	root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, root)
	q.h.SymOuterK(weight, root)
	for range n {
		q.b = append(q.b, weight*rng.NormFloat64())
	}
	return q
}

// merged minimizes the sum of the quadratics directly.
func merged(parts []*quadratic, fields []string) couple.Fields {
	size := parts[0].size
	h, b := mat.NewSymDense(size*len(fields), nil), make([]float64, size*len(fields))
	for _, q := range parts {
		at := func(k int) int { return slices.Index(fields, q.fields[k/size])*size + k%size }
		for i := range q.b {
			b[at(i)] += q.b[i]
			for j := range i + 1 {
				h.SetSym(at(i), at(j), h.At(at(i), at(j))+q.h.At(i, j))
			}
		}
	}
	x, values := solveSymmetric(h, b), couple.Fields{}
	for f, field := range fields {
		values[field] = x[f*size:][:size]
	}
	return values
}

func TestFieldsNeedNoScalingAndAnySubsetMayShareThem(t *testing.T) {
	fields := []string{"field", "flux", "heat", "own"}
	for name, sharers := range map[string][][]string{
		"two":           {fields[:3], fields[:3]},
		"unconstrained": {fields, fields[:3]},
		"four":          {fields[:2], fields[1:3], {"field", "heat"}, fields},
	} {
		var rounds []int
		for seed := range uint64(20) {
			rng := rand.New(rand.NewPCG(seed, 3))
			units, weight := map[string]float64{}, math.Pow(10, 16*rng.Float64()-8)
			for _, field := range fields {
				units[field] = math.Pow(10, 27*rng.Float64()-9)
			}
			var parts []*quadratic
			var system couple.System
			for i, own := range sharers {
				parts = append(parts, randomQuadratic(rng, 3, own, units, weight))
				system.Members = append(system.Members, parts[i].member(fmt.Sprint(i)))
			}
			r, err := couple.Run(t.Context(), system, couple.Options{})
			if err != nil {
				t.Fatal(name, seed, err)
			}
			expected := merged(parts, fields[:3+len(r.Notes)])
			for member, values := range r.Fields {
				for field, got := range values {
					floats.Scale(1/units[field], got)
					if relativeErr := relativeError(got, expected[field]); !(relativeErr < 1e-4) {
						t.Errorf("%s, seed %d: %s of %s is off by %.1e", name, seed, field, member, relativeErr)
					}
				}
			}
			rounds = append(rounds, r.Rounds)
		}
		t.Log(name, rounds)
	}
}

// At the first ρ, these answers equal their targets to the last bit.
func TestAPenaltyThatHidesTheGradientsIsNotConvergence(t *testing.T) {
	toward := func(name string, goal float64) couple.Member {
		q := &quadratic{fields: []string{"x"}, size: 1, units: []float64{1}, h: mat.NewSymDense(1, []float64{1e-20}), b: []float64{1e-20 * goal}}
		return q.member(name)
	}
	r, err := couple.Run(t.Context(), couple.System{
		Members: []couple.Member{toward("a", 2), toward("b", 4)},
		Fields:  map[string]couple.Field{"x": {Start: []float64{1}}},
	}, couple.Options{})
	if err != nil || math.Abs(r.Fields["a"]["x"][0]-3) > 1e-5 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestAGeneralConstraintIsMet(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	a := randomQuadratic(rng, 4, []string{"u"}, map[string]float64{"u": 1}, 1)
	b := randomQuadratic(rng, 4, []string{"w"}, map[string]float64{"w": 1}, 100)
	rows := mat.NewDense(2, 8, []float64{1, 2, 0, -1, 3, 0, 0, 1, 0, 1, 0, 1, -2, 1, 0, 0})
	offset, compliance := []float64{1, -2}, []float64{0, 0.3}
	r, err := couple.Run(t.Context(), couple.System{
		Members: []couple.Member{a.member("a"), b.member("b")},
		Constraints: []couple.Constraint{{Name: "balance", Offset: offset, Compliance: compliance, Terms: []couple.Term{
			{Member: "a", Field: "u", Matrix: rows.Slice(0, 2, 0, 4)}, {Member: "b", Field: "w", Matrix: rows.Slice(0, 2, 4, 8)},
		}}},
	}, couple.Options{Tolerance: 1e-9})
	if err != nil {
		t.Fatal(err)
	}
	k := mat.NewDense(10, 10, nil)
	k.Slice(0, 4, 0, 4).(*mat.Dense).Copy(a.h)
	k.Slice(4, 8, 4, 8).(*mat.Dense).Copy(b.h)
	k.Slice(8, 10, 0, 8).(*mat.Dense).Copy(rows)
	k.Slice(0, 8, 8, 10).(*mat.Dense).Copy(rows.T())
	k.Set(9, 9, -compliance[1])
	var expected mat.VecDense
	if err := expected.SolveVec(k, mat.NewVecDense(10, slices.Concat(a.b, b.b, offset))); err != nil {
		t.Fatal(err)
	}
	if relativeErr := relativeError(slices.Concat(r.Fields["a"]["u"], r.Fields["b"]["w"], r.Multipliers["balance"]), expected.RawVector().Data); relativeErr > 1e-7 {
		t.Errorf("off by %.1e after %d rounds", relativeErr, r.Rounds)
	}
}

func TestAnUnboundedSumIsNeverOptimal(t *testing.T) {
	falling := func(name string) couple.Member {
		return (&quadratic{fields: []string{"x"}, size: 1, units: []float64{1}, h: mat.NewSymDense(1, nil), b: []float64{1}}).member(name)
	}
	_, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{falling("a"), falling("b")}}, couple.Options{})
	if !errors.Is(err, admm.ErrDiverged) {
		t.Error(err)
	}
}

func TestLaterTimeStepsReuseTheHistory(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	a, b := slab(60, 30, 1, rng), slab(60, 1, 0, rng)
	heated, source := a.member("a"), slices.Clone(b.b)
	withSteps := heated.Participant.(couple.Minimizer)
	withSteps.Advance = func(context.Context) error { floats.Add(a.b, source); return nil }
	heated.Participant = withSteps
	var rounds []int
	_, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{heated, b.member("b")}}, couple.Options{Steps: 6, StepDone: func(r *couple.Result) error {
		expected, _, _ := monolithic(t, a, b, 0)
		if relativeErr := relativeError(r.Fields["b"]["temperature"], expected); relativeErr > 1e-6 {
			t.Errorf("step %d is off by %.1e", r.Steps, relativeErr)
		}
		rounds = append(rounds, r.Rounds)
		return nil
	}})
	if t.Log(rounds); err != nil || len(rounds) != 6 || rounds[5]-rounds[4] > rounds[0]/3 {
		t.Errorf("rounds so far %v: %v", rounds, err)
	}
}
