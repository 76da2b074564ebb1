package qp_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func TestAPenaltyAboveTheMultipliersGivesTheHardSolution(t *testing.T) {
	eachCase(t, 5, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		const n = 8
		var b qp.Builder
		var x []qp.Variable
		for j, c := range normals(rng, n, 1) {
			x = append(x, b.Variable(fmt.Sprint("x", j)).Between(-1, 1).Cost(5*c))
			b.Quadratic(1, x[j], x[j])
		}
		rows := []qp.Row{
			b.Row("below").AtMost(0.1), b.Row("above").AtLeast(-0.1), b.Row("within").Between(-0.2, 0.3),
			b.Row("at").Equal(0),
		}
		for k, c := range normals(rng, len(rows)*n, 1) {
			rows[k/n].Add(c, x[k%n])
		}
		hard := solved(t, built(t, &b), method, admm.Optimal)
		for i, row := range rows {
			row.Penalty(math.Abs(hard.Y[i]) + 0.1)
		}
		for j := range x {
			x[j].Penalty(math.Abs(hard.Z[j]) + 0.1)
		}
		soft := solved(t, built(t, &b), method, admm.Optimal)
		nearObjective(t, soft.Objective, hard.Objective)
		near(t, "x", soft.X[:n], hard.X, 1e-4)
		near(t, "the rows' multipliers", soft.Y[:len(rows)], hard.Y, 1e-3)
		near(t, "the bounds' multipliers", soft.Y[len(rows):], hard.Z, 1e-3)
	})
}

// Each case maximizes 10x − x², whose slope 10 − 2x meets that of the penalty.
func TestASmallPenaltyAllowsViolationAtItsCost(t *testing.T) {
	for name, c := range map[string]struct {
		limit        func(b *qp.Builder, x qp.Variable)
		x, objective float64
	}{
		"upper bound": {func(_ *qp.Builder, x qp.Variable) { x.Penalty(1).Penalty(4).AtMost(1) }, 3, 21 - 4*2},
		"lower bound": {func(b *qp.Builder,
			x qp.Variable) {
			b.Row("r").Add(1, x).Plus(1).AtLeast(10).Penalty(4)
		}, 7, 21 - 4*2},
		"conflict": {func(b *qp.Builder,
			x qp.Variable) {
			b.Row("r").Add(1, x.AtLeast(6)).Equal(1).Penalty(4)
		}, 6, 24 - 4*5},
		"quadratic row": {func(b *qp.Builder,
			x qp.Variable) {
			b.Row("r").Quadratic(1, x, x).AtMost(1).Penalty(1.5)
		}, 2, 16 - 1.5*3},
		"still compliant":  {func(_ *qp.Builder, x qp.Variable) { x.AtMost(1).Soft(0.5).Penalty(5) }, 3, 21 - 4},
		"beyond compliant": {func(_ *qp.Builder, x qp.Variable) { x.AtMost(1).Soft(0.5).Penalty(2) }, 4, 24 - 1 - 2*2},
	} {
		var b qp.Builder
		x := b.Variable("x").Cost(10)
		b.Quadratic(-1, x, x)
		c.limit(&b, x)
		b.Maximize()
		m := built(t, &b)
		r, err := qp.Solve(t.Context(), m, qp.Options{Tolerance: 1e-9})
		if variables, rows := m.Declared(); err != nil || variables != 1 || rows != 1 {
			t.Fatalf("%s: %v, with %d variables and %d rows", name, err, variables, rows)
		}
		near(t, name, v{r.X[0], r.Objective}, v{c.x, c.objective}, 1e-4)
	}
}

func TestAPenaltyIsRejectedWhereItHasNoMeaning(t *testing.T) {
	for expected, mistake := range map[string]func(b *qp.Builder, x qp.Variable){
		`row "r": the penalty is 0`:            func(b *qp.Builder, _ qp.Variable) { b.Row("r").Penalty(0) },
		`row "x (bounds)": the penalty is NaN`: func(_ *qp.Builder, x qp.Variable) { x.Penalty(math.NaN()) },
		"lies in a cone": func(b *qp.Builder, _ qp.Variable) {
			b.Cone("c", qp.Rotated, 2).Entry(0).Penalty(1)
		},
		"not convex on the side": func(b *qp.Builder, x qp.Variable) {
			b.Row("r").Quadratic(1, x, x).AtLeast(1).Penalty(1)
		},
		`"x" may be negative`: func(b *qp.Builder, x qp.Variable) {
			b.Row("r").Quadratic(1, x.Penalty(1), x).AtLeast(1)
		},
	} {
		var b qp.Builder
		mistake(&b, b.Variable("x").AtLeast(0))
		if _, err := b.Model(); !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %s", err, expected)
		}
	}
}
