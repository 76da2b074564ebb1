package qp_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// This file is the tests' independent verifier. It works on dense matrices and
// shares no code with the solver.

const seeds = 300

var (
	inf     = math.Inf(1)
	methods = []qp.Method{qp.Auto, qp.ADMM, qp.Multipliers}
)

// stacked is a model as min ½xᵀPx + qᵀx with lower ≤ [A; I]x − Cy ≤ upper.
type stacked struct {
	p, a                        *mat.Dense
	q, lower, upper, compliance []float64
}

func filled(v []float64, n int, missing float64) []float64 {
	if v == nil {
		return slices.Repeat([]float64{missing}, n)
	}
	return slices.Clone(v)
}

func stack(model *qp.Model) stacked {
	n, m := len(model.Q), 0
	if model.A != nil {
		m, _ = model.A.Dims()
	}
	s := stacked{p: mat.NewDense(n, n, nil), a: mat.NewDense(m+n, n, nil), q: slices.Clone(model.Q)}
	if model.P != nil {
		s.p.Copy(model.P)
	}
	if m > 0 {
		s.a.Copy(model.A)
	}
	for j := range n {
		s.a.Set(m+j, j, 1)
	}
	if model.Maximize {
		s.p.Scale(-1, s.p)
		floats.Scale(-1, s.q)
	}
	s.lower = append(filled(model.RowLower, m, -inf), filled(model.Lower, n, -inf)...)
	s.upper = append(filled(model.RowUpper, m, inf), filled(model.Upper, n, inf)...)
	s.compliance = append(filled(model.RowCompliance, m, 0), filled(model.BoundCompliance, n, 0)...)
	return s
}

func times(a mat.Matrix, x []float64) []float64 {
	var v mat.VecDense
	v.MulVec(a, mat.NewVecDense(len(x), x))
	return v.RawVector().Data
}

func (s stacked) getBound(i int, y float64) float64 {
	if y > 0 {
		return s.upper[i]
	}
	return s.lower[i]
}

// computeOptimalityError is the largest of the three errors that Optimal bounds.
func (s stacked) computeOptimalityError(r *qp.Result) float64 {
	y := slices.Concat(r.Y, r.Z)
	w, px, gradient := times(s.a, r.X), times(s.p, r.X), times(s.a.T(), y)
	worst, gap, objective := 0.0, 0.0, floats.Dot(r.X, px)/2+floats.Dot(r.X, s.q)
	for i := range w {
		w[i] -= s.compliance[i] * y[i]
		objective += s.compliance[i] * y[i] * y[i] / 2
		nearest := min(max(w[i], s.lower[i]), s.upper[i])
		worst = max(worst, math.Abs(w[i]-nearest)/(1+math.Abs(nearest)))
		if y[i] != 0 {
			gap += math.Abs(y[i] * (s.getBound(i, y[i]) - w[i]))
		}
	}
	for j := range gradient {
		gradient[j] += px[j] + s.q[j]
		worst = max(worst, math.Abs(gradient[j])/(1+max(math.Abs(s.q[j]), math.Abs(px[j]))))
	}
	return max(worst, (gap+math.Abs(floats.Dot(r.X, gradient)))/(1+math.Abs(objective)))
}

func (s stacked) provesInfeasible(r *qp.Result) bool {
	y, margin := slices.Concat(r.Y, r.Z), 0.0
	for i, v := range y {
		if v != 0 && s.compliance[i] != 0 {
			return false
		} else if v != 0 {
			margin -= v * s.getBound(i, v)
		}
	}
	return margin > 0 && floats.Norm(times(s.a.T(), y), inf) <= 1e-6*margin
}

func (s stacked) provesUnbounded(r *qp.Result) bool {
	residual := floats.Norm(times(s.p, r.X), inf)
	for i, v := range times(s.a, r.X) {
		if !math.IsInf(s.getBound(i, v), 0) {
			residual = max(residual, math.Abs(v))
		}
	}
	descent := -floats.Dot(s.q, r.X)
	return descent > 0 && residual <= 1e-6*descent
}

// verify fails the test unless the result has the expected status and satisfies its criteria.
func verify(t *testing.T, model *qp.Model, r *qp.Result, err error, expected admm.Status) {
	t.Helper()
	if r == nil || r.Status != expected || !errors.Is(err, expected.Err()) {
		t.Fatalf("got %+v, %v; expected status %s", r, err, expected)
	}
	switch s := stack(model); {
	case expected == admm.Optimal && !(s.computeOptimalityError(r) <= 1.01e-6):
		t.Fatalf("optimal with error %g", s.computeOptimalityError(r))
	case expected == admm.Infeasible && !s.provesInfeasible(r):
		t.Fatalf("y = %v, z = %v is no Farkas vector", r.Y, r.Z)
	case expected == admm.Unbounded && !s.provesUnbounded(r):
		t.Fatalf("x = %v is no ray", r.X)
	}
}

func solved(t *testing.T, model *qp.Model, method qp.Method, expected admm.Status) *qp.Result {
	t.Helper()
	r, err := qp.Solve(t.Context(), model, qp.Options{Method: method, MaxIterations: 20000})
	verify(t, model, r, err, expected)
	return r
}

func near(t *testing.T, what string, got, expected []float64, tolerance float64) {
	t.Helper()
	if distance := floats.Distance(got, expected, inf); !(distance <= tolerance*(1+floats.Norm(expected, inf))) {
		t.Fatalf("%s is off by %g:\n got %v\nwant %v", what, distance, got, expected)
	}
}

func normals(rng *rand.Rand, n int, density float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		if rng.Float64() < density {
			v[i] = rng.NormFloat64()
		}
	}
	return v
}

// gram returns a random positive semidefinite matrix of at most the given rank.
func gram(rng *rand.Rand, n, rank int) *mat.Dense {
	p := mat.NewDense(n, n, nil)
	if rank > 0 {
		root := mat.NewDense(rank, n, normals(rng, rank*n, 0.7))
		p.Mul(root.T(), root)
	}
	return p
}

// planted returns a model built around a known solution, and its objective. It has
// every kind of constraint: slack, active, degenerate, equal, free, empty, and with soft, compliant.
func planted(rng *rand.Rand, n, m, rank int, soft bool) (*qp.Model, float64) {
	p, a := gram(rng, n, rank), mat.NewDense(m, n, normals(rng, m*n, min(1, 2.5/float64(n)+rng.Float64()/3)))
	x := normals(rng, n, 0.8)
	w := append(times(a, x), x...)
	lower, upper, y, compliance := filled(nil, m+n, -inf), filled(nil, m+n, inf), make([]float64, m+n),
		make([]float64, m+n)
	softTerm := 0.0
	for i := range w {
		kind := rng.IntN(8)
		if kind < 3 {
			y[i] = (0.1 + rng.Float64()) * []float64{1, -1, rng.NormFloat64()}[kind]
		}
		if soft && rng.IntN(3) == 0 {
			compliance[i] = math.Pow(10, 1-6*rng.Float64())
		}
		v := w[i] - compliance[i]*y[i]
		softTerm += compliance[i] * y[i] * y[i] / 2
		below := []float64{inf, 0, 0, 0, 1, 2, inf, inf}[kind]
		above := []float64{0, 3, 0, inf, inf, 1, 0.5, inf}[kind]
		lower[i], upper[i] = v-below, v+above
	}
	px, q := times(p, x), times(a.T(), y[:m])
	for j := range q {
		q[j] = -q[j] - px[j] - y[m+j]
	}
	model := &qp.Model{
		P: p, Q: q, A: a, RowLower: lower[:m], RowUpper: upper[:m], Lower: lower[m:], Upper: upper[m:],
		RowCompliance: compliance[:m], BoundCompliance: compliance[m:],
	}
	return model, floats.Dot(x, px)/2 + floats.Dot(x, q) + softTerm
}

// eachCase runs a subtest for each method and seed.
func eachCase(t *testing.T, seeds int, test func(t *testing.T, method qp.Method, rng *rand.Rand)) {
	for _, method := range methods {
		for seed := range seeds {
			t.Run(fmt.Sprint(method, seed), func(t *testing.T) {
				test(t, method, rand.New(rand.NewPCG(uint64(seed), 7)))
			})
		}
	}
}
