package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func random(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = r.Float64() - 0.5
	}
	return x
}

// increasing returns n different numbers below limit.
func increasing(r *rand.Rand, n, limit int) []int32 {
	chosen := make([]int32, n)
	for k, v := range r.Perm(limit)[:n] {
		chosen[k] = int32(v)
	}
	slices.Sort(chosen)
	return chosen
}

// property runs a seeded check many times on every path.
func property(t *testing.T, check func(r *rand.Rand) (got, want []float64)) {
	onEveryPath(t, func(t *testing.T) {
		for seed := range uint64(300) {
			if got, want := check(rand.New(rand.NewPCG(seed, 1))); !floats.EqualApprox(got, want, 1e-11) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	})
}

func TestVectorKernelsMatchGonum(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		n := r.IntN(100)
		x, y := random(r, n), random(r, n+1)
		want = append(slices.Clone(y), floats.Dot(x, y[:n]), floats.Norm(x, math.Inf(1)))
		floats.AddScaled(want[:n], 3, x)
		got = append(y, Dot(x, y), MaxAbs(x))
		Axpy(3, x, got)
		return got, want
	})
}

func TestMaxAbsFindsNaNAndInfinityAnywhere(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for i := range 43 {
			x := slices.Repeat([]float64{-2}, 43)
			x[i] = math.Inf(-1)
			if !math.IsInf(MaxAbs(x), 1) {
				t.Errorf("did not detect the infinity at index %d", i)
			}
			x[i] = math.NaN()
			if !math.IsNaN(MaxAbs(x)) {
				t.Errorf("did not detect the NaN at index %d", i)
			}
		}
	})
}

func TestSubtractProductChangesOnlyItsBlock(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const lda, ldc = 27, 29
		rows, cols, depth := 1+r.IntN(TileRows), 1+r.IntN(20), 1+r.IntN(20)
		a, b, c := random(r, lda*depth), random(r, RoundUp(cols)*depth), random(r, ldc*(cols+1))
		want = slices.Clone(c)
		for i := range rows {
			for j := range cols {
				for p := range depth {
					want[j*ldc+i] -= a[p*lda+i] * b[j/Strip*Strip*depth+p*Strip+j%Strip]
				}
			}
		}
		SubtractProduct(rows, cols, depth, a, lda, b, Strip*depth, c, ldc)
		return c, want
	})
}

func TestSolvePanelMatchesSubstitution(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const lda, ldw = 40, 72
		strips, cols := 1+r.IntN(4), 1+r.IntN(Strip)
		var triangle Triangle
		for j := range triangle {
			copy(triangle[j][:], random(r, Strip))
		}
		got = random(r, lda*Strip+strips*ldw)
		want = slices.Clone(got)
		for i := range strips * Strip {
			w := want[lda*Strip+i/Strip*ldw+i%Strip:]
			for j := range cols {
				w[j*Strip] = want[j*lda+i]
				for p := range j {
					w[j*Strip] -= w[p*Strip] * triangle[p][j]
				}
				want[j*lda+i] = w[j*Strip] * triangle[j][j]
			}
		}
		SolvePanel(strips, cols, got, lda, &triangle, got[lda*Strip:], ldw)
		return got, want
	})
}

func TestScatteredUpdatesReachTheLowerTriangle(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const ld = 40
		n := 1 + r.IntN(ld)
		position, src, v := increasing(r, n, ld), random(r, n*n+Strip), random(r, n)
		got = random(r, ld*ld)
		want = slices.Clone(got)
		for j, col := range position {
			for i := j; i < n; i++ {
				want[col*ld+position[i]] += src[j*n+i] - 3*v[i]*v[j]
			}
		}
		ExtendAdd(got, ld, src, n, position, make([]int32, 3*n))
		SubtractSparseOuter(got, ld, 3, position, v)
		for j := range ld {
			copy(got[j*ld:][:j], want[j*ld:])
		}
		return got, want
	})
}

func TestTrapezoidMatchesSubstitution(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		rows := 1 + r.IntN(40)
		cols, ld := 1+r.IntN(rows), PaddedRows(rows)
		a, l := random(r, ld*cols), random(r, TrapezoidSize(rows, cols))
		got = append(random(r, rows), make([]float64, ld-rows)...)
		want = slices.Clone(got)
		for j := range cols {
			clear(a[j*ld:][rows:ld])
			floats.AddScaled(want[j+1:], -want[j], a[j*ld:][j+1:ld])
		}
		for j := cols - 1; j >= 0; j-- {
			want[j] -= floats.Dot(want[j+1:], a[j*ld:][j+1:ld])
		}
		PackTrapezoid(l, a, ld, rows, cols)
		Forward(l, got, cols)
		Backward(l, got, cols)
		return got, want
	})
}

func TestGatherColumnsMatchesItsDefinition(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const n = 40
		x, start, want := random(r, n), []int32{1}, make([]float64, r.IntN(10))
		index, value := []int32{0}, random(r, 1+n*len(want))
		for j := range want {
			for _, i := range increasing(r, r.IntN(1+r.IntN(n)), n) {
				want[j] += value[len(index)] * x[i]
				index = append(index, i)
			}
			start = append(start, int32(len(index)))
		}
		got = random(r, len(want))
		GatherColumns(got, start, index, value, x)
		return got, want
	})
}

func TestColumnsMatchSubstitution(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const n = 40
		var c Columns
		start := []int{0}
		for range r.IntN(8) {
			run := Run{1 + r.Int32N(3), r.Int32N(15)}
			c.Runs = append(c.Runs, run)
			for range run.Columns {
				node := n - 1 - len(c.Node)
				c.Node, c.Index = append(c.Node, int32(node)), append(c.Index, increasing(r, int(run.Count), node)...)
				start = append(start, len(c.Index))
			}
		}
		c.Value, got = random(r, len(c.Index)), random(r, n)
		scale, want := random(r, len(c.Node)), slices.Clone(got)
		for j, node := range c.Node {
			for k := start[j]; k < start[j+1]; k++ {
				want[c.Index[k]] -= c.Value[k] * want[node]
			}
		}
		for j, node := range slices.Backward(c.Node) {
			want[node] *= scale[j]
			for k := start[j]; k < start[j+1]; k++ {
				want[node] -= c.Value[k] * want[c.Index[k]]
			}
		}
		c.Forward(got)
		c.Backward(got, scale)
		return got, want
	})
}

func TestTeamRunsEachJobOnceOnAFreeWorker(t *testing.T) {
	var team Team
	for threads := range 6 {
		var busy [6]atomic.Bool
		calls := make([]int, 50*threads)
		team.Run(threads, len(calls), func(worker, i int) {
			if worker >= threads || busy[worker].Swap(true) {
				t.Errorf("worker %d of %d is not free", worker, threads)
			}
			calls[i]++
			busy[worker].Store(false)
		})
		if slices.ContainsFunc(calls, func(n int) bool { return n != 1 }) {
			t.Errorf("%d threads made the calls %v", threads, calls)
		}
	}
}

func TestAJobsPanicReachesTheCaller(t *testing.T) {
	var team Team
	for bad := range 8 {
		func() {
			defer func() {
				if cause, _ := recover().(string); !strings.HasPrefix(cause, "broken") {
					t.Errorf("job %d: recovered %q", bad, cause)
				}
			}()
			team.Run(4, 8, func(_, i int) {
				if i == bad {
					panic("broken")
				}
			})
		}()
	}
}
