package dense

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
)

func symmetric(n int, entry func(i, j int) float64) *mat.SymDense {
	a := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			a.SetSym(i, j, entry(i, j))
		}
	}
	return a
}

// withSpectrum hides the given eigenvalues behind a random rotation.
func withSpectrum(value func(r *rand.Rand, i int) float64) func(*rand.Rand, int) *mat.SymDense {
	return func(r *rand.Rand, n int) *mat.SymDense {
		var qr mat.QR
		var q, a mat.Dense
		qr.Factorize(toGonum(random(r, n, n)))
		qr.QTo(&q)
		d := mat.NewDiagDense(n, nil)
		for i := range n {
			d.SetDiag(i, value(r, i))
		}
		a.Product(&q, d, q.T())
		return symmetric(n, a.At)
	}
}

func withBands(diagonal, offDiagonal func(r *rand.Rand, i int) float64) func(*rand.Rand, int) *mat.SymDense {
	return func(r *rand.Rand, n int) *mat.SymDense {
		a := mat.NewSymDense(n, nil)
		for i := range n {
			a.SetSym(i, i, diagonal(r, i))
			if i > 0 {
				a.SetSym(i, i-1, offDiagonal(r, i))
			}
		}
		return a
	}
}

func withEntries(entry func(r *rand.Rand, i int) float64) func(*rand.Rand, int) *mat.SymDense {
	return func(r *rand.Rand, n int) *mat.SymDense {
		return symmetric(n, func(i, _ int) float64 { return entry(r, i) })
	}
}

func constant(c float64) func(*rand.Rand, int) float64 {
	return func(*rand.Rand, int) float64 { return c }
}

func normal(r *rand.Rand, _ int) float64 { return r.NormFloat64() }

func spread(decades float64) func(*rand.Rand, int) float64 {
	return func(r *rand.Rand, _ int) float64 { return r.NormFloat64() * math.Pow(10, decades*(r.Float64()-0.5)) }
}

var families = map[string]func(*rand.Rand, int) *mat.SymDense{
	"random":      withEntries(normal),
	"zero":        withEntries(constant(0)),
	"ones":        withEntries(constant(1)),
	"all scales":  withEntries(spread(300)),
	"repeated":    withSpectrum(func(_ *rand.Rand, i int) float64 { return float64(i%3 - 1) }),
	"clusters":    withSpectrum(func(r *rand.Rand, i int) float64 { return float64(i%3) + 1e-12*spread(8)(r, i) }),
	"graded":      withSpectrum(func(_ *rand.Rand, i int) float64 { return math.Pow(-0.5, float64(i)) }),
	"diagonal":    withBands(normal, constant(0)),
	"Laplacian":   withBands(constant(2), constant(-1)),
	"wild bands":  withBands(spread(20), spread(20)),
	"weak links":  withBands(constant(1), func(r *rand.Rand, i int) float64 { return 1e-12 * spread(10)(r, i) }),
	"no diagonal": withBands(constant(0), spread(300)),
	"glued Wilkinson": withBands(
		func(_ *rand.Rand, i int) float64 { return math.Abs(float64(i%21 - 10)) },
		func(_ *rand.Rand, i int) float64 { return max(1e-9, min(1, float64(i%21))) }),
}

// lowerOf returns scale·A, with NaNs above the diagonal.
func lowerOf(a *mat.SymDense, scale float64) Matrix {
	n := a.SymmetricDim()
	m := ByColumns(n, n, slices.Repeat([]float64{math.NaN()}, n*n))
	for j := range n {
		for i := j; i < n; i++ {
			m.Data[j*n+i] = scale * a.At(i, j)
		}
	}
	return m
}

// eigenError returns the worst error in the values, in AQ = QΛ and in QᵀQ = I, for the pairs of scale·A.
func eigenError(t *testing.T, e *Eigen, a *mat.SymDense, scale float64) float64 {
	var oracle mat.EigenSym
	// gonum loses digits, or fails, on entries of all scales. So it gets zeros for
	// those far below rounding, which moves no eigenvalue by more than they sum to.
	tiny := 1e-30 * mat.Norm(a, 1)
	flushed := symmetric(a.SymmetricDim(), func(i, j int) float64 {
		if math.Abs(a.At(i, j)) < tiny {
			return 0
		}
		return a.At(i, j)
	})
	if !oracle.Factorize(flushed, false) {
		t.Fatal("gonum failed")
	}
	want, k := oracle.Values(nil), len(e.Values)
	norm, values := max(floats.Norm(want, math.Inf(1)), 1e-300), floats.ScaleTo(make([]float64, k), 1/scale, e.Values)
	q := toGonum(e.Vectors)
	var residual, gram mat.Dense
	residual.Mul(mat.DenseCopyOf(a), q)
	residual.Apply(func(i, j int, v float64) float64 { return math.Abs(v-values[j]*q.At(i, j)) / norm }, &residual)
	gram.Mul(q.T(), q)
	for j := range k {
		gram.Set(j, j, gram.At(j, j)-1)
	}
	return max(floats.Distance(values, want[len(want)-k:], 2)/norm/math.Sqrt(float64(k)),
		mat.Norm(&residual, 2)/math.Sqrt(float64(k)), mat.Norm(&gram, 2)/math.Sqrt(float64(k)))
}

func TestEigenMatchesGonum(t *testing.T) {
	for name, family := range families {
		t.Run(name, func(t *testing.T) {
			var e Eigen
			r := rand.New(rand.NewPCG(1, 2))
			for i, n := range []int{1, 2, 3, 130, 8, 9, 16, 17, 26, 27, 33, 50, 64, 75} {
				a, scale := family(r, n), []float64{1, 1e-150, 1e150}[i%3]
				if err := e.Decompose(t.Context(), &Workspace{}, lowerOf(a, scale), math.Inf(-1)); err != nil ||
					len(e.Values) != n {
					t.Fatalf("order %d: %d values, %v", n, len(e.Values), err)
				}
				if worst := eigenError(t, &e, a, scale); !(worst < 1e-14) {
					t.Errorf("order %d: error %g", n, worst)
				}
			}
		})
	}
}

func TestEigenReturnsOnlyPairsAboveTheThreshold(t *testing.T) {
	var e Eigen
	r := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{5, 40, 90} {
		for _, copies := range []int{1, 5} {
			a := withSpectrum(func(_ *rand.Rand, i int) float64 { return float64(i / copies) })(r, n)
			for _, dropped := range []int{0, 1, n / copies / 2, n/copies - 1, n / copies} {
				err := e.Decompose(t.Context(), &Workspace{}, lowerOf(a, 1e9), 1e9*(float64(dropped)-0.5))
				if want := n - dropped*copies; err != nil || len(e.Values) != want || e.Vectors.Cols != want {
					t.Fatalf("order %d: got %d values, want %d: %v", n, len(e.Values), want, err)
				}
				if len(e.Values) > 0 && !(eigenError(t, &e, a, 1e9) < 1e-14) {
					t.Errorf("order %d less %d: error %g", n, dropped, eigenError(t, &e, a, 1e9))
				}
			}
		}
	}
}

// Few pairs are found one by one, unless the spectrum does not suit that.
func TestFewEigenpairsMatchGonum(t *testing.T) {
	for name, family := range families {
		var all, few Eigen
		r := rand.New(rand.NewPCG(5, 6))
		for _, n := range []int{3, 6, 9, 17, 42, 50, 100} {
			a := family(r, n)
			if err := all.Decompose(t.Context(), &Workspace{}, lowerOf(a, 1), math.Inf(-1)); err != nil {
				t.Fatal(err)
			}
			slack := 1e-14 * floats.Norm(all.Values, math.Inf(1))
			for _, k := range []int{1, 2, n / fewPairs} {
				// The second threshold is an eigenvalue, which rounding may put on either side.
				for _, threshold := range []float64{(all.Values[n-k] + all.Values[n-k-1]) / 2, all.Values[n-k-1]} {
					err := few.Decompose(t.Context(), &Workspace{}, lowerOf(a, 1), threshold)
					left := n - len(few.Values)
					if err != nil || left > 0 && all.Values[left-1] > threshold+slack ||
						left < n && few.Values[0] <= threshold {
						t.Fatalf("%s, order %d: got %v above %g: %v", name, n, few.Values, threshold, err)
					}
					if left < n && !(eigenError(t, &few, a, 1) < 1e-14) {
						t.Errorf("%s, order %d, %d pairs: error %g", name, n, k, eigenError(t, &few, a, 1))
					}
					if name == "random" && threshold > all.Values[n-k-1] && k*fewPairs <= n &&
						len(few.mrrrSolver.values) != k {
						t.Errorf("order %d: %d well separated pairs were left to the divider", n, k)
					}
				}
			}
		}
	}
}

// The order is large enough for threads, and for a merge in several parts.
func TestLargeEigenIsRightAndEqualAtAnyThreadCount(t *testing.T) {
	const n = 600
	r := rand.New(rand.NewPCG(5, 6))
	a := withEntries(normal)(r, n)
	var one, three Eigen
	if err := errors.Join(
		one.Decompose(t.Context(), &Workspace{Threads: 1}, lowerOf(a, 1), math.Inf(-1)),
		three.Decompose(t.Context(), &Workspace{Threads: 3}, lowerOf(a, 1), math.Inf(-1))); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(one.Values, three.Values) || !slices.Equal(one.Vectors.Data, three.Vectors.Data) {
		t.Error("the thread count changed the bits")
	}
	q, x := toGonum(one.Vectors), toGonum(random(r, n, 1))
	var got, want mat.Dense
	got.Product(q, mat.NewDiagDense(n, one.Values), q.T(), x)
	want.Mul(a, x)
	if !mat.EqualApprox(&got, &want, 1e-11) {
		t.Error("QΛQᵀx is not Ax")
	}
}

func TestEigenReportsBadEntriesAndCancellation(t *testing.T) {
	var e Eigen
	for _, bad := range []float64{math.NaN(), math.Inf(-1), math.MaxFloat64} {
		err := e.Decompose(t.Context(), &Workspace{}, ByColumns(2, 2, []float64{bad, bad, bad, bad}), math.Inf(-1))
		if !errors.Is(err, ErrNotFinite) || len(e.Values) != 0 {
			t.Errorf("entries of %g gave %v, %v", bad, e.Values, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := e.Decompose(ctx, &Workspace{}, ByColumns(1, 1, []float64{1}), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestEigenAllocatesOnlyInItsFirstCall(t *testing.T) {
	const n = 150
	ctx, hard, count := t.Context(), random(rand.New(rand.NewPCG(7, 8)), n, n), math.Inf(1)
	// AllocsPerRun does not count its first call, which here has the least work. It
	// does count the runtime's own rare allocations, so there are three fresh tries.
	for range 3 {
		e, w, next := &Eigen{}, &Workspace{Threads: 1}, ByColumns(n, n, make([]float64, n*n))
		count = min(count, testing.AllocsPerRun(1, func() {
			if err := e.Decompose(ctx, w, next, 0); err != nil {
				t.Error(err)
			}
			next = hard
		}))
	}
	if count != 0 {
		t.Errorf("%g allocations", count)
	}
}

func BenchmarkEigen(b *testing.B) {
	for _, n := range []int{50, 200, 1000} {
		a := lowerOf(withEntries(normal)(rand.New(rand.NewPCG(1, 2)), n), 1)
		// By the semicircle law, the last threshold leaves about a twentieth of the pairs.
		for i, threshold := range []float64{math.Inf(-1), 0, 1.6 * math.Sqrt(float64(n))} {
			b.Run(fmt.Sprint(n, "/", []string{"all", "half", "few"}[i]), func(b *testing.B) {
				var e Eigen
				w := &Workspace{Threads: 1}
				for b.Loop() {
					if err := e.Decompose(b.Context(), w, a, threshold); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
