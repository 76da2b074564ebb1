package qp_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

func TestBadInputIsRejectedWithItsCause(t *testing.T) {
	for expected, model := range map[string]*qp.Model{
		"the model is nil":                      nil,
		`Q of variable "b" is NaN`:              {Q: v{0, math.NaN()}, Variables: []string{"a", "b"}},
		"Q of variable 0 is +Inf":               {Q: v{inf}},
		"RowUpper of row 0 is NaN":              {A: dense(1, 1), RowUpper: v{math.NaN()}},
		"Q has length 1, but the model has 2":   {A: dense(2, 1, 1), Q: v{1}},
		"P is 2 × 2, but the model needs 1 × 1": {A: dense(1, 1), P: dense(2, 1, 0, 0, 1)},
		"A: entry (0, 1) is NaN":                {A: dense(2, 1, math.NaN())},
		"A: column 0 has an entry in row 7": {A: &sparse.Matrix{
			Rows: 1, Cols: 1, Start: []int32{0, 1}, Index: []int32{7}, Value: v{1},
		}},
		"RowCompliance of row 0 is -1":                {A: dense(1, 1), RowCompliance: v{-1}},
		"give both triangles":                         {P: dense(2, 2, 1, 0, 2)},
		"not convex: its quadratic part curves down":  {P: dense(2, 1, 2, 2, 1), Lower: v{0, 0}, Upper: v{1, 1}},
		"curves down along variable 1":                {P: dense(2, 2, 0, 0, -0.001)},
		"the quadratic part of a maximized objective": {Maximize: true, P: dense(1, 1)},
		"Constant is NaN":                             {Constant: math.NaN()},
	} {
		r, err := qp.Solve(t.Context(), model, qp.Options{})
		if r != nil || !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %q", err, expected)
		}
	}
	for _, options := range []qp.Options{{Method: "simplex"}, {Tolerance: -1}, {Threads: -1},
		{Start: qp.Start{X: v{1, 2}}}} {
		if _, err := qp.Solve(t.Context(), &qp.Model{Q: v{0}}, options); !errors.Is(err, admm.ErrInvalid) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestRoundedCurvatureIsAcceptedWithAWarning(t *testing.T) {
	for _, method := range methods {
		// The rank-one matrix of (1, 2/3), printed to six digits.
		model := &qp.Model{P: dense(2, 1, 0.666667, 0.666667, 0.444444), Q: v{-1, -1}, Lower: v{0, 0}, Upper: v{1, 1}}
		r := solved(t, model, method, admm.Optimal)
		near(t, "x", r.X, v{1.0 / 3, 1}, 1e-5)
		if len(r.Notes) != 1 {
			t.Errorf("notes: %q", r.Notes)
		}
	}
}

func TestALimitStillGivesTheBestIterate(t *testing.T) {
	model, _ := planted(rand.New(rand.NewPCG(3, 4)), 60, 50, 0, false)
	for _, method := range methods {
		ctx, cancel := context.WithCancel(t.Context())
		for expected, options := range map[admm.Status]qp.Options{
			admm.IterationLimit: {MaxIterations: 2},
			admm.TimeLimit:      {TimeLimit: time.Nanosecond},
			admm.Interrupted:    {Progress: func(admm.Progress) { cancel() }},
		} {
			run := t.Context()
			options.Method = method
			if expected == admm.Interrupted {
				run = ctx
			}
			r, err := qp.Solve(run, model, options)
			verify(t, model, r, err, expected)
			if got := stack(model).computeOptimalityError(r); !(math.Abs(got-max(r.Primal, r.Dual, r.Gap)) <= got) ||
				r.Iterations > 2 {
				t.Errorf("%s, %s: error %g, but the result is %+v", method, expected, got, r)
			}
			for j, x := range r.X {
				if !(x >= model.Lower[j] && x <= model.Upper[j]) {
					t.Errorf("%s, %s: x[%d] = %g breaks its bounds", method, expected, j, x)
				}
			}
		}
		cancel()
	}
}

// obstacle is a membrane on a side × side grid, pressed onto a floor.
func obstacle(side int) *qp.Model {
	var p sparse.Builder
	n := side * side
	for j := range n {
		p.Add(j, j, 4)
		for _, k := range []int{j + 1, j + side} {
			if k < n && (k == j+side || k%side != 0) {
				p.Add(j, k, -1)
				p.Add(k, j, -1)
			}
		}
	}
	hessian, _ := p.Matrix(n, n)
	return &qp.Model{
		P: hessian, Q: filled(nil, n, 1e-3), Lower: filled(nil, n, -0.2),
		A: mat.NewDense(1, n, filled(nil, n, 1)), RowLower: v{-0.1 * float64(n)},
	}
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	model := obstacle(110)
	var x [2][]float64
	for k := range x {
		r, err := qp.Solve(t.Context(), model, qp.Options{Threads: k + 1})
		if err != nil {
			t.Fatal(err)
		}
		x[k] = slices.Concat(r.X, r.Y, r.Z)
	}
	if !slices.Equal(x[0], x[1]) {
		t.Error("one thread and two gave different bits")
	}
}
