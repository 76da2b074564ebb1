package qp_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func built(t *testing.T, b *qp.Builder) *qp.Model {
	t.Helper()
	m, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := b.Model(); !reflect.DeepEqual(m, again) {
		t.Fatal("a second call gave another model")
	}
	return m
}

func TestBuilderPlacesConesAndPacksMatrices(t *testing.T) {
	var b qp.Builder
	x := b.Variable("x")
	b.Row("plain").Add(1, x).Plus(2).AtMost(5)
	rows := []qp.Row{b.Row("p").Add(2, x), b.Row("q").Plus(3), b.Row("r")}
	matrix := b.Semidefinite("M", 3)
	matrix.At(0, 2).Add(4, x).Plus(1)
	matrix.At(1, 1).Add(5, x).Plus(6)
	matrix.At(2, 2).Add(7, x)
	b.ConeOf(qp.Power, rows...).Alpha(0.25)
	m := built(t, &b)
	if expected := []qp.Cone{{Kind: qp.Power, First: 1, Size: 3, Alpha: 0.25},
		{Kind: qp.Semidefinite, First: 4, Size: 6}}; !reflect.DeepEqual(m.Cones, expected) {
		t.Errorf("the cones are %v", m.Cones)
	}
	near(t, "A", times(m.A, v{1}), v{1, 2, 0, 0, 0, 0, 5, 4 * math.Sqrt2, 0, 7}, 1e-15)
	near(t, "constants", m.RowLower[1:], v{0, -3, 0, 0, 0, -6, -math.Sqrt2, 0, 0}, 1e-15)
	if m.RowUpper[0] != 3 || m.Rows[7] != "M[2,0]" {
		t.Errorf("the bounds are %v and the names %q", m.RowUpper, m.Rows)
	}
}

func TestBuilderNamesEachConicMistake(t *testing.T) {
	type variable = qp.Variable
	for expected, mistake := range map[string]func(b *qp.Builder, x, y variable){
		`cone "c": a power cone's α is 0`: func(b *qp.Builder, _, _ variable) { b.Cone("c", qp.Power, 3) },
		"cannot have -1 entries":          func(b *qp.Builder, _, _ variable) { b.Cone("c", qp.Rotated, -1) },
		"has no entry 2": func(b *qp.Builder, x, _ variable) {
			b.Cone("c", qp.Rotated, 2).Entry(2).Add(1, x)
		},
		"has no entry (0, 2)": func(b *qp.Builder, _, _ variable) { b.Semidefinite("c", 2).At(0, 2).Plus(1) },
		"the limit is 10000":  func(b *qp.Builder, _, _ variable) { b.Semidefinite("c", 1<<40) },
		"can have no bounds": func(b *qp.Builder, _, _ variable) {
			b.Cone("c", qp.Rotated, 2).Entry(0).AtLeast(1)
		},
		"no quadratic terms": func(b *qp.Builder, x, _ variable) {
			b.Cone("c", qp.Rotated, 2).Entry(0).Quadratic(1, x, x)
		},
		"lies in two cones": func(b *qp.Builder, _, _ variable) {
			b.ConeOf(qp.SecondOrder, b.Cone("c", qp.Rotated, 2).Entry(1))
		},
		"one after the other": func(b *qp.Builder, _, _ variable) {
			b.ConeOf(qp.Rotated, b.Row("r"), qp.Row{})
		},
		"equation or range is not convex": func(b *qp.Builder, x, _ variable) { b.Row("r").Quadratic(1, x, x).Equal(1) },
		`not convex, since "x" may be`: func(b *qp.Builder, x, y variable) {
			b.Row("r").Quadratic(1, x, y).AtLeast(1)
		},
		"not convex once it is soft": func(b *qp.Builder, _, y variable) {
			b.Row("r").Quadratic(1, y, y).AtLeast(1).Soft(1)
		},
		"not convex on the side": func(b *qp.Builder, x, y variable) {
			b.Row("r").Quadratic(1, x, x).Quadratic(2.001, x, y).Quadratic(1, y, y).AtMost(1)
		},
		`row "r": its quadratic terms are not convex`: func(b *qp.Builder, x, y variable) {
			b.Row("r").Quadratic(1, x, x).Quadratic(-1, y, y).AtMost(1)
		},
	} {
		var b qp.Builder
		mistake(&b, b.Variable("x"), b.Variable("y").AtLeast(0))
		if _, err := b.Model(); !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v; expected %s", err, expected)
		}
	}
}

// withQuadratic returns a builder with the row sign·xᵀQx, and its variables.
func withQuadratic(q mat.Matrix, sign float64) (b *qp.Builder, row qp.Row, x []qp.Variable) {
	n, _ := q.Dims()
	b = new(qp.Builder)
	row = b.Row("row")
	for i := range n {
		x = append(x, b.Variable(fmt.Sprint("x", i)))
		for j := range i + 1 {
			if c := q.At(i, j); c != 0 {
				row.Quadratic(sign*c*float64(min(i-j, 1)+1), x[i], x[j])
			}
		}
	}
	return b, row, x
}

func TestAQuadraticRowsFactorHasItsValuesAndItsRank(t *testing.T) {
	eachSeed(40, func(rng *rand.Rand) {
		const n = 15
		rank := 1 + rng.IntN(n)
		f := dense(n, normals(rng, rank*n, 0.3)...)
		f.Apply(func(_, j int, c float64) float64 { return c * math.Pow(10, float64(j%7-3)) }, f)
		var q mat.Dense
		q.Mul(f.T(), f)
		b, row, _ := withQuadratic(&q, 1)
		row.AtMost(1)
		m, x := built(t, b), normals(rng, n, 1)
		got, expected := floats.Norm(times(m.A, append(x, 0)), 2), floats.Norm(times(f, x), 2)
		if math.Abs(got-expected) > 1e-8*expected || len(m.Rows)-3 > rank {
			t.Errorf("%d rows for the rank %d give the norm %v; expected %v", len(m.Rows)-3, rank, got, expected)
		}
	})
}

func TestARoundedCovarianceIsAccepted(t *testing.T) {
	q := gram(rand.New(rand.NewPCG(1, 1)), 8, 3)
	q.Apply(func(_, _ int, c float64) float64 { return math.Round(c*1e7) / 1e7 }, q)
	b, row, _ := withQuadratic(q, 1)
	row.AtMost(1)
	x := filled(nil, 8, 1)
	nearObjective(t, floats.Norm(times(built(t, b).A, append(x, 0)), 2), math.Sqrt(floats.Dot(x, times(q, x))))
}

// The minimum cᵀx with xᵀQx ≤ u is −√(u·k), with k = cᵀQ⁻¹c, and its multiplier is √(k/u)/2.
func TestAQuadraticRowHasItsOwnMultiplier(t *testing.T) {
	eachCase(t, 6, func(t *testing.T, method qp.Method, rng *rand.Rand) {
		q, c, sign, u := gram(rng, 5, 20), normals(rng, 5, 1), float64(2*rng.IntN(2)-1),
			math.Pow(10, float64(rng.IntN(9)-4))
		b, row, x := withQuadratic(q, sign)
		row.Plus(-sign * u).AtMost(0)
		if sign < 0 {
			row.Between(0, math.Inf(1))
		}
		for j := range x {
			x[j].Cost(c[j])
		}
		var w mat.VecDense
		m := built(t, b)
		r, err := qp.Solve(t.Context(), m, qp.Options{Method: method, Tolerance: 1e-9})
		if err := errors.Join(err, w.SolveVec(q, mat.NewVecDense(5, c))); err != nil {
			t.Fatal(err)
		}
		k := floats.Dot(c, w.RawVector().Data)
		near(t, "ratios", v{
			r.Objective / -math.Sqrt(u*k), m.RowMultipliers(r.X, r.Y)[0] / (sign * math.Sqrt(k/u) / 2),
		}, v{1, 1}, 1e-3)
		nearObjective(t, r.Objective, -math.Sqrt(u*k))
	})
}

// With x = 6, each row's multiplier follows from the stationarity of u, whose cost is 1.
func TestSecondOrderFormsAreRecognized(t *testing.T) {
	for name, c := range map[string]struct {
		state         func(r qp.Row, x, u, w qp.Variable)
		u, multiplier float64
	}{
		"x² ≤ 4u²": {
			func(r qp.Row, x, u, _ qp.Variable) { r.Quadratic(1, x, x).Quadratic(-4, u, u).AtMost(0) }, 3, 1.0 / 24,
		},
		"u² − x² ≥ 64": {
			func(r qp.Row, x, u, _ qp.Variable) { r.Quadratic(-1, x, x).Quadratic(1, u, u).AtLeast(64) }, 10, -1.0 / 20,
		},
		"x² ≤ 4uw": {
			func(r qp.Row, x, u, w qp.Variable) { r.Quadratic(1, x, x).Quadratic(-4, w, u).AtMost(0) }, 3, 1.0 / 12,
		},
		"uw ≥ 16": {func(r qp.Row, _, u, w qp.Variable) { r.Quadratic(1, u, w).AtLeast(16) }, 4, -1.0 / 4},
	} {
		var b qp.Builder
		c.state(b.Row("row"), b.Variable("x").Equal(6), b.Variable("u").AtLeast(0).Cost(1),
			b.Variable("w").AtLeast(0).Cost(1))
		m := built(t, &b)
		r, err := qp.Solve(t.Context(), m, qp.Options{Tolerance: 1e-10})
		if variables, rows := m.Declared(); err != nil || variables != 3 || rows != 1 || !m.ConicRows()[0] {
			t.Fatalf("%s: %v, with %d variables and %d rows", name, err, variables, rows)
		}
		near(t, name, v{r.X[1], m.RowMultipliers(r.X, r.Y)[0]}, v{c.u, c.multiplier}, 1e-4)
	}
}

// These are the recipes of docs/cones.md, at x = 3. Each optimizes t.
func TestConesStateTheUsualFunctions(t *testing.T) {
	for name, c := range map[string]struct {
		kind             qp.ConeKind
		t, x             int // their entries; the third is constant
		constant, weight float64
		expected         float64
	}{
		"x²":       {qp.Rotated, 0, 2, 0.5, 1, 9},
		"1/x":      {qp.Rotated, 0, 1, math.Sqrt2, 1, 1.0 / 3},
		"exp x":    {qp.Exponential, 0, 2, 1, 1, math.Exp(3)},
		"log x":    {qp.Exponential, 2, 0, 1, -1, math.Log(3)},
		"−x log x": {qp.Exponential, 2, 1, 1, -1, -3 * math.Log(3)},
		"x⁴":       {qp.Power, 0, 2, 1, 1, 81},
	} {
		var b qp.Builder
		cone := b.Cone("c", c.kind, 3)
		if c.kind == qp.Power {
			cone.Alpha(1.0 / 4)
		}
		cone.Entry(c.t).Add(1, b.Variable("t").Cost(c.weight))
		cone.Entry(c.x).Add(1, b.Variable("x").Equal(3))
		cone.Entry(3 - c.t - c.x).Plus(c.constant)
		r, err := qp.Solve(t.Context(), built(t, &b), qp.Options{Tolerance: 1e-8})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		near(t, name, r.X[:1], v{c.expected}, 1e-5)
	}
}

func ExampleBuilder_Semidefinite() {
	// The largest eigenvalue of [2 1; 1 2] is the minimum t for which tI less that matrix is semidefinite.
	var b qp.Builder
	t, gap := b.Variable("t").Cost(1), b.Semidefinite("gap", 2)
	gap.At(0, 0).Add(1, t).Plus(-2)
	gap.At(1, 0).Plus(-1)
	gap.At(1, 1).Add(1, t).Plus(-2)
	model, err := b.Model()
	if err != nil {
		panic(err)
	}
	r, err := qp.Solve(context.Background(), model, qp.Options{})
	fmt.Printf("%.4f %v\n", r.X[t.Index()], err)
	// Output: 3.0000 <nil>
}
