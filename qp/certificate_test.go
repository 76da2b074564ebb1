package qp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// contradict makes the last row ask more of a sum of two rows than their upper bounds allow.
func contradict(model *qp.Model, violation float64) {
	a, last := model.A.(*mat.Dense), len(model.RowLower)-1
	for i := range 2 {
		model.RowUpper[i] = min(model.RowUpper[i], max(model.RowLower[i], 0)+10)
	}
	floats.AddTo(a.RawRowView(last), a.RawRowView(0), a.RawRowView(1))
	model.RowLower[last], model.RowUpper[last] = model.RowUpper[0]+model.RowUpper[1]+violation, inf
}

// addRay makes the first two variables free copies of each other at different costs.
func addRay(model *qp.Model) {
	a, p := model.A.(*mat.Dense), model.P.(*mat.Dense)
	a.SetCol(1, mat.Col(nil, 0, a))
	p.SetCol(1, mat.Col(nil, 0, p))
	p.SetRow(1, mat.Row(nil, 0, p))
	model.Lower[0], model.Upper[0], model.Lower[1], model.Upper[1] = -inf, inf, 0, inf
	model.Q[1] = model.Q[0] - 0.5
}

func TestContradictionsAreCertified(t *testing.T) {
	eachCase(t, seeds/2, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		n := 2 + rng.IntN(20)
		model, _ := planted(rng, n, 3+rng.IntN(20), rng.IntN(2)*rng.IntN(n), false)
		contradict(model, math.Pow(10, -3*rng.Float64()))
		if rng.IntN(3) == 0 {
			addRay(model) // a ray without a feasible point proves nothing
		}
		solved(t, model, method, admm.Infeasible)
	})
}

func TestRaysAreCertified(t *testing.T) {
	eachCase(t, seeds/2, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		n := 3 + rng.IntN(20)
		model, _ := planted(rng, n, 1+rng.IntN(20), rng.IntN(2)*rng.IntN(n), rng.IntN(3) == 0)
		// The first variable's old column moves to a new index, so the model stays feasible.
		a := model.A.(*mat.Dense)
		m, _ := a.Dims()
		wide, square := mat.NewDense(m, n+2, nil), mat.NewDense(n+2, n+2, nil)
		wide.Slice(0, m, 2, n+2).(*mat.Dense).Copy(a)
		wide.SetCol(0, normals(rng, m, 0.5))
		square.Slice(2, n+2, 2, n+2).(*mat.Dense).Copy(model.P)
		model.A, model.P = wide, square
		for _, vector := range []*[]float64{&model.Q, &model.Lower, &model.Upper, &model.BoundCompliance} {
			*vector = append(v{0, 0}, *vector...)
		}
		addRay(model)
		solved(t, model, method, admm.Unbounded)
	})
}

func TestTheConflictNamesOnlyItsOwnRows(t *testing.T) {
	for _, method := range methods {
		r := solved(t, &qp.Model{
			Q: v{1, 1, 1, 1}, A: dense(4, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 1, 0, -1, 1),
			RowLower: v{-inf, 1, 1.00005, -2}, RowUpper: v{1, 9, inf, 2},
		}, method, admm.Infeasible)
		if r.Y[0] <= 0 || r.Y[2] >= 0 || r.Y[1] != 0 || r.Y[3] != 0 {
			t.Errorf("%s: y = %v", method, r.Y)
		}
	}
}

func TestSofteningTheConflictRemovesIt(t *testing.T) {
	eachCase(t, seeds/5, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		model, _ := planted(rng, 8, 6, 12, false)
		contradict(model, 1)
		model.RowCompliance = filled(nil, 6, math.Pow(10, -6*rng.Float64()))
		solved(t, model, method, admm.Optimal)
	})
}

func TestCrossedBoundsAreNamed(t *testing.T) {
	r, _ := qp.Solve(t.Context(), &qp.Model{
		A: dense(2, 1, 1, 1, 1), RowLower: v{0, inf}, Lower: v{0, 2}, Upper: v{1, 1},
	}, qp.Options{})
	if r.Status != admm.Infeasible || !slices.Equal(r.CrossedBounds, []int{1}) || !slices.Equal(r.CrossedRows, []int{1}) {
		t.Errorf("got %+v", r)
	}
}

// Three separate pairs of rows conflict, and a solve's certificate mixes them.
func TestNarrowingKeepsOneConflict(t *testing.T) {
	model := &qp.Model{Q: make(v, 6), RowLower: filled(nil, 6, -inf), RowUpper: filled(nil, 6, inf)}
	a := mat.NewDense(6, 6, nil)
	for k := 0; k < 6; k += 2 {
		a.Slice(k, k+2, k, k+2).(*mat.Dense).Copy(dense(2, 1, 2, 3, 6))
		model.RowUpper[k], model.RowLower[k+1] = 1, 4
	}
	model.A = a
	r := solved(t, model, qp.Multipliers, admm.Infeasible)
	named := func() int { return floats.Count(func(y float64) bool { return y != 0 }, slices.Concat(r.Y, r.Z)) }
	before := named()
	qp.NarrowConflict(t.Context(), model, r, qp.Options{})
	verify(t, model, r, admm.ErrInfeasible, admm.Infeasible)
	if before != 6 || named() != 2 {
		t.Errorf("%d constraints became y = %v", before, r.Y)
	}
}
