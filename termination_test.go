package admm_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// failingBlock is a block that returns an error.
type failingBlock struct{ err error }

func (f failingBlock) Prox(context.Context, []float64, []float64, float64) error { return f.err }
func (failingBlock) String() string                                              { return "pump" }

func TestSetsThatDoNotMeetAreInfeasible(t *testing.T) {
	f := newQuadraticTerm(newRandom(1), mat.NewDense(2, 3, []float64{1, 2, 3, 2, 4, 6}))
	capped := minimizer(func(x, linearTerm []float64) { x[0] = min(max(-linearTerm[0], 0), 1) })
	for name, c := range map[string]struct {
		problem admm.Form
		method  admm.Method
	}{
		"two boxes":            {admm.Problem{F: box(0, 1), G: box(1.001, 2), Size: 3}, admm.ADMM},
		"three boxes":          {admm.Consensus{Blocks: []admm.Block{box(0, 1), box(0, 3), box(2, 3)}, Size: 2}, admm.ADMM},
		"too much to share":    {admm.Sharing{Blocks: []admm.Block{box(0, 1), box(0, 1)}, Offset: []float64{3}}, admm.ADMM},
		"parallel rows":        {admm.Problem{F: f.block(), A: f.a, Offset: []float64{1, 3}}, admm.Multipliers},
		"parallel rows copied": {admm.Problem{F: absolute(1), A: f.a, Offset: []float64{1, 3}}, admm.ADMM},
		"unbounded dual":       {admm.Problem{F: capped, Offset: []float64{2}}, admm.DualAscent},
		"unbounded dual, mean": {admm.Problem{F: capped, Offset: []float64{2}}, admm.Subgradient},
	} {
		r, err := admm.Solve(t.Context(), c.problem, admm.Options{Method: c.method, MaxIterations: 5000})
		if !errors.Is(err, admm.ErrInfeasible) || r.Status != admm.Infeasible {
			t.Errorf("%s: %v, %+v", name, err, r)
		}
		if c.method == admm.DualAscent || c.method == admm.Subgradient {
			continue
		}
		r, err = admm.Solve(t.Context(), c.problem,
			admm.Options{Method: c.method, MaxIterations: 5000, Penalty: 3, FixedPenalty: true})
		if !errors.Is(err, admm.ErrInfeasible) || r.Penalty != 3 {
			t.Errorf("%s, with a fixed ρ: %v, %+v", name, err, r)
		}
	}
}

func TestComplianceLetsSeparateSetsMeetHalfway(t *testing.T) {
	for _, c := range []float64{10, 1, 1e-6, 1e-12} {
		r, err := admm.Solve(t.Context(),
			admm.Problem{F: box(0, 1), G: box(3, 4), Size: 1, Compliance: admm.Compliance{Scalar: c}}, admm.Options{})
		if err != nil {
			t.Fatal(c, err, r)
		}
		assertNear(t, "x, z and Cy", []float64{r.X[0], r.Z[0], c * r.Y[0]}, []float64{1, 3, -2}, 1e-5)
	}
}

func TestIteratesWithoutALimitAreDivergence(t *testing.T) {
	slope := admm.ProxFunc(func(x, v []float64, rho float64) { x[0] = v[0] + 1/rho })
	expanding := admm.ProxFunc(func(x, v []float64, _ float64) { x[0] = 1 + 5*math.Abs(v[0]) })
	for name, problem := range map[string]admm.Problem{
		"unbounded":           {F: slope, G: box(0, math.Inf(1)), Size: 1},
		"not a proximal step": {F: expanding, G: box(0, math.Inf(1)), Size: 1},
	} {
		// Acceleration would hold the expanding map in a cycle, which ends at the limit.
		r, err := admm.Solve(t.Context(), problem, admm.Options{MaxIterations: 5000, Unaccelerated: name != "unbounded"})
		if !errors.Is(err, admm.ErrDiverged) || r.Status != admm.Diverged {
			t.Errorf("%s: %v, %+v", name, err, r)
		}
	}
}

func TestAFailedBlockIsNamed(t *testing.T) {
	calls, leak := 0, errors.New("leak")
	nan := admm.ProxFunc(func(x, v []float64, _ float64) {
		calls++
		if calls > 3 {
			x[1] = math.NaN()
		}
	})
	for expected, c := range map[string]struct {
		block admm.Block
		cause error
	}{
		"block Blocks[1]: not a finite number: entry 1 of its result is NaN": {nan, admm.ErrNotFinite},
		"block Blocks[1] (pump): leak":                                       {failingBlock{leak}, leak},
	} {
		r, err := admm.Solve(t.Context(), admm.Consensus{Blocks: []admm.Block{box(1, 2), c.block}, Size: 2}, admm.Options{})
		_, named := errors.AsType[*admm.BlockError](err)
		if !named || !errors.Is(err, c.cause) || err.Error() != expected || r.Status != admm.NumericalError ||
			math.IsNaN(r.X[3]) {
			t.Errorf("got %v, %+v; expected %q", err, r, expected)
		}
	}
}

// cancellingBlock is a block that cancels its context, and returns once the context is done.
type cancellingBlock struct{ cancel func() }

func (p cancellingBlock) Prox(ctx context.Context, _, _ []float64, _ float64) error {
	p.cancel()
	<-ctx.Done()
	return ctx.Err()
}

func TestACancelledBlockIsNamed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, err := admm.Solve(ctx, admm.Problem{F: box(0, 1), G: cancellingBlock{cancel}, Size: 1}, admm.Options{})
	if block, _ := errors.AsType[*admm.BlockError](err); block == nil || block.Name != "G" ||
		!errors.Is(err, admm.ErrInterrupted) || r.Status != admm.Interrupted {
		t.Errorf("got %v, %+v", err, r)
	}
}

func TestBadProblemsAreRejectedWithTheCause(t *testing.T) {
	f, two := box(0, 1), must(admm.NewQuadratic(nil, []float64{1, 2}))
	for expected, problem := range map[string]admm.Form{
		"the problem is nil":         nil,
		"set Size":                   admm.Problem{F: f, G: f},
		"F is nil":                   admm.Problem{G: f, Size: 1},
		"G is a nil *admm.Quadratic": admm.Problem{F: f, G: (*admm.Quadratic)(nil)},
		"F is a nil admm.ProxFunc":   admm.Problem{F: admm.ProxFunc(nil), Size: 1},
		"problem is nil":             (*admm.Problem)(nil),
		"F has no variables":         admm.Problem{F: &admm.Quadratic{}, Size: 1},
		"G has no variables":         admm.Problem{F: f, G: &admm.LeastSquares{}, Size: 1},
		"Blocks is empty":            admm.Consensus{Size: 1},
		"B is set, but G is nil":     admm.Problem{F: f, B: identity(1, 1)},
		"B has 3 rows":               admm.Problem{F: f, G: f, A: identity(2, 1), B: identity(3, 1)},
		"G has size 2":               admm.Problem{F: f, G: two, Size: 3},
		"Offset[0] is NaN":           admm.Problem{F: f, Offset: []float64{math.NaN()}},
		"A: entry (0, 0) is +Inf":    admm.Problem{F: f, A: identity(1, math.Inf(1))},
		"A has 1 matrices for 2":     admm.Sharing{Blocks: []admm.Block{f, f}, A: []mat.Matrix{nil}},
		"constraint 0 is -1":         admm.Problem{F: f, Size: 1, Compliance: admm.Compliance{Scalar: -1}},
		"is not positive semidefinite": admm.Problem{F: two,
			Compliance: admm.Compliance{Matrix: mat.NewDense(2, 2, []float64{1, 2, 2, 1})}},
	} {
		if r, err := admm.Solve(t.Context(), problem, admm.Options{}); r != nil ||
			!errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %q", err, expected)
		}
	}
	for expected, options := range map[string]admm.Options{
		"block F to be a Minimizer": {Method: admm.DualAscent},
		"minimizes one block":       {Method: admm.Multipliers},
		"Penalty is -1":             {Penalty: -1},
		"Start.Y has length 2":      {Start: admm.Start{Y: []float64{1, 2}}},
	} {
		if _, err := admm.Solve(t.Context(), admm.Problem{F: f, G: f, Size: 1}, options); !errors.Is(err,
			admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %q", err, expected)
		}
	}
}
