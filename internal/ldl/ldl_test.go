package ldl

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

// example is a quasi-definite matrix under construction. Its diagonal dominates.
type example struct {
	*rand.Rand
	entries  sparse.Builder
	diagonal []float64
}

func newExample(seed uint64, n int) *example {
	e := &example{Rand: rand.New(rand.NewPCG(seed, 1)), diagonal: make([]float64, n)}
	for i := range e.diagonal {
		e.diagonal[i] = float64(2*e.IntN(2) - 1)
	}
	return e
}

func (e *example) join(i, j int) {
	if i != j {
		v := e.NormFloat64()
		e.entries.Add(min(i, j), max(i, j), v)
		e.diagonal[i] += math.Copysign(v, e.diagonal[i])
		e.diagonal[j] += math.Copysign(v, e.diagonal[j])
	}
}

func (e *example) upper(t *testing.T) *sparse.Matrix {
	m, err := e.entries.Matrix(len(e.diagonal), len(e.diagonal))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (e *example) vector() []float64 {
	b := make([]float64, len(e.diagonal))
	for i := range b {
		b[i] = e.NormFloat64()
	}
	return b
}

// mixedExample overlays, at random, scattered entries, a band, cliques and leaves.
func mixedExample(seed uint64, n int) *example {
	e := newExample(seed, n)
	for range e.IntN(3) * n {
		e.join(e.IntN(n), e.IntN(n))
	}
	for offset := range e.IntN(2) * e.IntN(20) {
		for i := offset; i < n; i++ {
			e.join(i-offset, i)
		}
	}
	for range e.IntN(4) {
		clique := e.Perm(n)[:e.IntN(n/3+1)]
		for k, i := range clique {
			for _, j := range clique[:k] {
				e.join(i, j)
			}
		}
	}
	top, density := e.IntN(2)*e.IntN(n/3+1), e.Float64()
	for i := top; i < n; i++ {
		for j := range top {
			if e.Float64() < density {
				e.join(i, j)
			}
		}
	}
	return e
}

func gridExample(side, layers int) *example {
	n := side * side * layers
	e := newExample(1, n)
	for i := range n {
		for _, step := range []int{1, side, side * side} {
			if i+step < n && (step == side*side || (i+step)/step%side != 0) {
				e.join(i, i+step)
			}
		}
	}
	return e
}

func factored(t *testing.T, upper *sparse.Matrix, diagonal []float64, opts Options) (f *Factor, repaired int) {
	t.Helper()
	f, err := Analyze(t.Context(), upper, opts)
	if err == nil {
		repaired, err = f.Factor(t.Context(), diagonal)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f, repaired
}

func solved(f *Factor, b []float64) []float64 {
	x := make([]float64, len(b))
	f.Solve(x, b)
	return x
}

func TestSolveAndProductMatchDenseArithmetic(t *testing.T) {
	for seed := range uint64(100) {
		n := 1 + int(seed*seed)/40
		e := mixedExample(seed, n)
		upper, b := e.upper(t), e.vector()
		var k mat.Dense
		var product, want mat.VecDense
		k.Add(upper, upper.T())
		product.MulVec(&k, mat.NewVecDense(n, b))
		k.Add(&k, mat.NewDiagDense(n, e.diagonal))
		if err := want.SolveVec(&k, mat.NewVecDense(n, b)); err != nil {
			t.Fatal(err)
		}
		for _, scalar := range []bool{false, true} {
			f, repaired := factored(t, upper, e.diagonal, Options{Scalar: scalar, Leading: e.IntN(n + 1)})
			x := solved(f, b)
			if repaired != 0 || !floats.EqualApprox(x, want.RawVector().Data, 1e-11) {
				t.Fatalf("seed %d, scalar %v: wrong solution, with %d repairs", seed, scalar, repaired)
			}
			inPlace := slices.Clone(b)
			f.Solve(inPlace, inPlace)
			if !slices.Equal(inPlace, x) {
				t.Fatalf("seed %d: solving in place differs", seed)
			}
			f.MulOffDiagonal(x, b)
			if !floats.EqualApprox(x, product.RawVector().Data, 1e-11) {
				t.Fatalf("seed %d: wrong product", seed)
			}
		}
	}
}

func TestTreeMatchesEliminationByHand(t *testing.T) {
	for seed := range uint64(60) {
		n := 1 + int(seed)
		e, f := mixedExample(seed, n), new(Factor)
		upper := e.upper(t)
		f.copyPattern(upper)
		perm := make([]int32, n)
		for k, v := range e.Perm(n) {
			perm[k] = int32(v)
		}
		tree := newTree(f.graph, perm, new(arena))
		below := make([][]int32, n)
		for j, v := range tree.node {
			for i := j + 1; i < n; i++ {
				if w := tree.node[i]; upper.At(int(min(v, w)), int(max(v, w))) != 0 {
					below[j] = append(below[j], int32(i))
				}
			}
			slices.Sort(below[j])
			rows, parent := slices.Compact(below[j]), int32(none)
			if len(rows) > 0 {
				parent = rows[0]
				below[parent] = append(below[parent], rows[1:]...)
			}
			if int(tree.count[j]) != len(rows) || tree.parent[j] != parent {
				t.Fatalf("seed %d, column %d: count %d and parent %d, want %d and %d",
					seed, j, tree.count[j], tree.parent[j], len(rows), parent)
			}
		}
	}
}

func TestLeadingBlockIsEliminatedFirst(t *testing.T) {
	const leading, n = 400, 430
	e := newExample(1, n)
	for v := range leading {
		for range v % 5 {
			e.join(v, leading+e.IntN(n-leading))
		}
	}
	e.join(1, 2)
	upper, b := e.upper(t), e.vector()
	hinted, _ := factored(t, upper, e.diagonal, Options{Leading: leading})
	if r := reduce(hinted.graph, leading); len(r.first) != leading-2 {
		t.Errorf("%d nodes were eliminated, want all but the two that are coupled", len(r.first))
	}
	plain, _ := factored(t, upper, e.diagonal, Options{})
	if !floats.EqualApprox(solved(hinted, b), solved(plain, b), 1e-11) {
		t.Error("the hint changes the solution")
	}
}

func TestThreadsGiveTheSameBits(t *testing.T) {
	for k, e := range []*example{gridExample(300, 1), gridExample(22, 22)} {
		upper, b := e.upper(t), e.vector()
		one, _ := factored(t, upper, e.diagonal, Options{Threads: 1})
		want, residual := solved(one, b), make([]float64, len(b))
		one.MulOffDiagonal(residual, want)
		for i, d := range e.diagonal {
			residual[i] += d * want[i]
		}
		if !floats.EqualApprox(residual, b, 1e-11) {
			t.Fatal("wrong solution")
		}
		for _, threads := range []int{2, 5} {
			f, _ := factored(t, upper, e.diagonal, Options{Threads: threads})
			if len(f.fronts.tasks) < 2 || k == 0 && !f.fronts.splitSolve {
				t.Fatal("the example is too small to be threaded")
			}
			if !slices.Equal(solved(f, b), want) {
				t.Errorf("%d threads change the solution", threads)
			}
		}
	}
}

func TestNewValuesLeaveNoTraceOfOldOnes(t *testing.T) {
	for seed := range uint64(20) {
		e := mixedExample(seed, 150)
		upper, b := e.upper(t), e.vector()
		fresh, _ := factored(t, upper, e.diagonal, Options{})
		values := upper.Value
		upper.Value = slices.Repeat([]float64{math.NaN()}, len(values))
		f, _ := factored(t, upper, e.diagonal, Options{})
		solved(f, b)
		f.SetValues(values)
		if repaired, err := f.Factor(t.Context(), e.diagonal); repaired != 0 || err != nil {
			t.Fatalf("seed %d: %d repairs, error %v", seed, repaired, err)
		}
		if !slices.Equal(solved(f, b), solved(fresh, b)) {
			t.Fatalf("seed %d: the updated factor differs from a fresh one", seed)
		}
	}
}

// The matrix 11ᵀ has a first pivot of 1, and then only zeros.
func TestLostPivotsAreRepairedAndCounted(t *testing.T) {
	for _, n := range []int{2, 4, 70} {
		for _, sign := range []float64{1, -1} {
			e := newExample(1, n)
			for j := range n {
				for i := range j {
					e.entries.Add(i, j, sign)
				}
			}
			diagonal := slices.Repeat([]float64{sign}, n)
			for _, scalar := range []bool{false, true} {
				f, repaired := factored(t, e.upper(t), diagonal, Options{Scalar: scalar})
				if sum := floats.Sum(solved(f, diagonal)); repaired != n-1 || math.Abs(sum-1) > 1e-9 {
					t.Errorf("order %d, sign %g: %d repairs, and x sums to %g", n, sign, repaired, sum)
				}
			}
		}
	}
}

func TestHugeDiagonalSwitchesANodeOff(t *testing.T) {
	e := gridExample(8, 8)
	upper, b := e.upper(t), e.vector()
	for i := 0; i < len(b); i += 3 {
		e.diagonal[i] = math.Copysign(1e30, e.diagonal[i])
	}
	f, repaired := factored(t, upper, e.diagonal, Options{})
	x, product := solved(f, b), make([]float64, len(b))
	f.MulOffDiagonal(product, x)
	for i, d := range e.diagonal {
		if repaired != 0 || !(math.Abs(product[i]+d*x[i]-b[i]) < 1e-11) {
			t.Fatalf("row %d is not solved, with %d repairs", i, repaired)
		}
	}
}

func TestEmptyMatrix(t *testing.T) {
	f, repaired := factored(t, sparse.Zero(0, 0), nil, Options{})
	f.Solve(nil, nil)
	f.MulOffDiagonal(nil, nil)
	if repaired != 0 || f.Nonzeros() != 0 {
		t.Errorf("%d repairs and %d entries", repaired, f.Nonzeros())
	}
}

func TestFactorAndSolveDoNotAllocate(t *testing.T) {
	e := gridExample(10, 10)
	f, _ := factored(t, e.upper(t), e.diagonal, Options{Threads: 1})
	b := e.vector()
	allocations := testing.AllocsPerRun(3, func() {
		if _, err := f.Factor(t.Context(), e.diagonal); err != nil {
			t.Error(err)
		}
		f.Solve(b, b)
	})
	if allocations != 0 {
		t.Errorf("%g allocations", allocations)
	}
}

func TestCancelledWorkStopsAndCanBeRepeated(t *testing.T) {
	e := gridExample(22, 22)
	upper, b := e.upper(t), e.vector()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Analyze(ctx, upper, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("Analyze returned %v", err)
	}
	f, _ := factored(t, upper, e.diagonal, Options{})
	want := solved(f, b)
	if _, err := f.Factor(ctx, e.diagonal); !errors.Is(err, context.Canceled) {
		t.Errorf("Factor returned %v", err)
	}
	if _, err := f.Factor(t.Context(), e.diagonal); err != nil || !slices.Equal(solved(f, b), want) {
		t.Errorf("the next factorization differs, with error %v", err)
	}
}

// A star that is eliminated from its centre fills in completely.
func TestOversizedFactorIsRejected(t *testing.T) {
	const n = 40000
	e, f, perm := newExample(1, n), new(Factor), make([]int32, n)
	for i := range n {
		e.join(0, i)
		perm[i] = int32(i)
	}
	f.copyPattern(e.upper(t))
	err := f.layOut(t.Context(), newTree(f.graph, perm, new(arena)), Options{}, new(arena))
	if err == nil || !strings.Contains(err.Error(), "799980000 entries") {
		t.Errorf("the error is %v", err)
	}
}
