package dense

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func random(r *rand.Rand, rows, cols int) Matrix {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = r.NormFloat64()
	}
	if r.IntN(2) == 0 {
		return ByRows(rows, cols, data)
	}
	return ByColumns(rows, cols, data)
}

func toGonum(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return m.At(i, j) }, d)
	return d
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// gram returns AᵀA for a random A.
func gram(t testing.TB, r *rand.Rand, rows, cols int) Matrix {
	c := ByColumns(cols, cols, make([]float64, cols*cols))
	must(t, new(Workspace).AddGram(t.Context(), c, 1, random(r, rows, cols)))
	return c
}

func TestProductMatchesGonum(t *testing.T) {
	r, w := rand.New(rand.NewPCG(1, 1)), new(Workspace)
	shapes := [][3]int{{1, 1, 1}, {200, 530, 3}, {30, 100, 300}}
	for range 100 {
		shapes = append(shapes, [3]int{1 + r.IntN(50), 1 + r.IntN(50), 1 + r.IntN(50)})
	}
	for _, s := range shapes {
		a, b, c := random(r, s[0], s[2]), random(r, s[2], s[1]), random(r, s[0], s[1])
		var want mat.Dense
		want.Mul(toGonum(a), toGonum(b))
		want.Scale(-0.5, &want)
		want.Add(&want, toGonum(c))
		must(t, w.AddProduct(t.Context(), c, -0.5, a, b))
		if !mat.EqualApprox(toGonum(c), &want, 1e-12) {
			t.Fatalf("shape %v: wrong product", s)
		}
	}
}

func TestGramMatchesGonum(t *testing.T) {
	r, w := rand.New(rand.NewPCG(2, 1)), new(Workspace)
	for _, n := range []int{1, 2, 7, 8, 9, 25, 60, 200, 530} {
		a, c := random(r, 1+6000/(n+20), n), gram(t, r, 2, n)
		var want mat.Dense
		want.Mul(toGonum(a).T(), toGonum(a))
		want.Add(&want, toGonum(c))
		must(t, w.AddGram(t.Context(), c, 1, a))
		if !mat.EqualApprox(toGonum(c), &want, 1e-12) {
			t.Fatalf("order %d: wrong product", n)
		}
	}
}

func TestCholeskyMatchesGonum(t *testing.T) {
	r, w := rand.New(rand.NewPCG(3, 1)), new(Workspace)
	var c Cholesky
	for _, n := range []int{300, 1, 2, 3, 4, 5, 8, 9, 15, 31, 64, 65, 128, 129, 141} {
		a, x := gram(t, r, n, n), random(r, n, 1).Data
		shifted := toGonum(a)
		shifted.Add(shifted, mat.NewDiagDense(n, slices.Repeat([]float64{2}, n)))
		var want mat.VecDense
		must(t, want.SolveVec(shifted, mat.NewVecDense(n, x)))
		must(t, c.Factor(t.Context(), w, a, 2))
		c.Solve(x, x)
		if !floats.EqualApprox(x, want.RawVector().Data, 1e-10) {
			t.Fatalf("order %d: wrong solution", n)
		}
	}
}

func TestCholeskyRejectsAnIndefiniteMatrix(t *testing.T) {
	err := new(Cholesky).Factor(t.Context(), new(Workspace), ByRows(2, 2, []float64{1, 2, 2, 1}), 0)
	if !errors.Is(err, ErrNotPositiveDefinite) {
		t.Errorf("the error is %v", err)
	}
}

func TestThreadsGiveTheSameBits(t *testing.T) {
	const n = 560
	r := rand.New(rand.NewPCG(4, 1))
	a, b := gram(t, r, 20, n), random(r, n, 1).Data
	var x [2][n]float64
	for k, threads := range []int{1, 3} {
		var c Cholesky
		must(t, c.Factor(t.Context(), &Workspace{Threads: threads}, a, 1))
		c.Solve(x[k][:], b)
	}
	if x[0] != x[1] {
		t.Error("threads change the solution")
	}
}

func TestCancelledProductReportsIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := rand.New(rand.NewPCG(5, 1))
	if err := new(Workspace).AddGram(ctx, random(r, 3, 3), 1, random(r, 3, 3)); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func BenchmarkDense(b *testing.B) {
	r, w, ctx := rand.New(rand.NewPCG(6, 1)), new(Workspace), b.Context()
	for _, n := range []int{50, 200, 1000} {
		a, c, definite := random(r, n, n), random(r, n, n), gram(b, r, n, n)
		var cholesky Cholesky
		run := func(name string, cubes float64, operation func() error) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					must(b, operation())
				}
				b.ReportMetric(cubes*float64(n*n*n*b.N)/float64(b.Elapsed()), "Gflop/s")
			})
		}
		run("product", 2, func() error { return w.AddProduct(ctx, c, 1, a, a) })
		run("gram", 1, func() error { return w.AddGram(ctx, c, 1, a) })
		run("cholesky", 1.0/3, func() error { return cholesky.Factor(ctx, w, definite, 1) })
	}
}
