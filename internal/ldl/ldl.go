// Package ldl factors sparse quasi-definite matrices as K = LDLᵀ, without pivoting.
//
// The elimination tree is cut in two. Its simplicial part, near the leaves, is eliminated
// a column at a time. The rest is grouped into dense fronts, each of which takes the
// updates of the columns and fronts below it, eliminates its own columns, and passes
// the remainder to its parent. Results have the same bits at any thread count.
package ldl

import (
	"context"
	"fmt"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/order"
	"github.com/admm/admm/sparse"
)

// MaxNonzeros bounds the entries of K's triangle and of L, which then takes 4 GiB.
const MaxNonzeros = 1 << 29

const (
	defaultFactorizations = 20
)

// Options tune the analysis. The zero value is a good default.
type Options struct {
	// Threads is the maximum thread count of a call. Zero means GOMAXPROCS.
	Threads int
	// Scalar selects a textbook factorization with no dense fronts, for comparison.
	Scalar bool
	// Factorizations is how many are expected, which decides whether a costlier
	// ordering pays. Zero means 20.
	Factorizations int
	// Leading, if not zero, says that so many nodes at the start form the (1,1) block.
	// The ordering is then quicker where that block is nearly diagonal.
	Leading int
}

// Factor is an analysed pattern, its values and its latest factorization. It serves
// one call at a time.
type Factor struct {
	graph   order.Graph // the pattern of U + Uᵀ; each column starts with that of U
	value   []float64   // the values of U + Uᵀ
	ownEnd  []int32     // where the part from U ends in each column
	mirror  []int32     // where the transpose of each entry of U is
	changed bool        // whether value is newer than initial

	// The entries of K in the order of their use: initial[q] = value[source[q]].
	// Those of simplicial columns come first, laid out like L, with zeros for its fill.
	source  []int32
	initial []float64

	simplicial simplicialPart
	fronts     frontTree
	scalar     *scalarState // only under Options.Scalar

	diagonal []float64 // the caller's, during Factor
	pivot    []float64 // D so far, in the caller's numbering
	inverse  []float64 // D⁻¹, in the order of elimination

	nonzeros              int
	factorWork, solveWork float64
}

// Analyze orders and analyses the symmetric matrix whose strict upper triangle is
// upper, and copies its values. upper must be valid.
func Analyze(ctx context.Context, upper *sparse.Matrix, opts Options) (*Factor, error) {
	if entries := int(upper.Start[upper.Cols]); max(entries, upper.Cols) > MaxNonzeros {
		return nil, fmt.Errorf("the matrix has %d columns and %d entries, and the limit for each is %d",
			upper.Cols, entries, MaxNonzeros)
	}
	var memory arena
	f := new(Factor)
	f.copyPattern(upper)
	f.SetValues(upper.Value)
	t, err := chooseOrdering(ctx, f.graph, opts, &memory)
	if err != nil {
		return nil, err
	}
	if err := f.layOut(ctx, t, opts, &memory); err != nil {
		return nil, err
	}
	return f, nil
}

// copyPattern builds the pattern of U + Uᵀ.
func (f *Factor) copyPattern(upper *sparse.Matrix) {
	n, entries := upper.Cols, int(upper.Start[upper.Cols])
	memory := arena{make([]int32, 2*n+2+3*entries)}
	start, adjacent := memory.take(n+2), memory.take(2*entries)
	f.ownEnd, f.mirror, f.value = memory.take(n), memory.take(entries), make([]float64, 2*entries)
	for _, i := range upper.Index[:entries] {
		start[i+2]++
	}
	// start[j+1] is the position for the next entry of column j, and so ends as its end.
	for j := range n {
		own := upper.Index[upper.Start[j]:upper.Start[j+1]]
		start[j+1] += int32(copy(adjacent[start[j+1]:], own))
		start[j+2] += start[j+1]
		f.ownEnd[j] = start[j+1]
		mirror := f.mirror[upper.Start[j]:][:len(own)]
		for k, i := range own {
			at := start[i+1]
			adjacent[at], mirror[k], start[i+1] = int32(j), at, at+1
		}
	}
	f.graph = order.Graph{Start: start[:n+1], Adjacent: adjacent}
}

// SetValues replaces the values of the upper triangle, for the next [Factor.Factor]
// and at once for [Factor.MulOffDiagonal].
func (f *Factor) SetValues(upperValue []float64) {
	k := 0
	for j, end := range f.ownEnd {
		for at := f.graph.Start[j]; at < end; at, k = at+1, k+1 {
			f.value[at], f.value[f.mirror[k]] = upperValue[k], upperValue[k]
		}
	}
	f.changed = true
}

// Factor factors U + Uᵀ + diag(diagonal). Pivot k should have the sign of
// diagonal[k], and repaired counts those that had to be replaced. The error is that
// of ctx, and leaves nothing to solve with. Only the first call allocates.
func (f *Factor) Factor(ctx context.Context, diagonal []float64) (repaired int, err error) {
	if f.pivot == nil {
		f.allocate()
	}
	if f.changed {
		for q, at := range f.source {
			if at != fill {
				f.initial[q] = f.value[at]
			}
		}
		f.changed = false
	}
	if f.factorWork < pollWork {
		ctx = context.Background()
	}
	f.diagonal = diagonal[:len(f.pivot)]
	copy(f.pivot, diagonal)
	copy(f.simplicial.Value, f.initial)
	if f.scalar != nil {
		return f.eliminateScalar(ctx), ctx.Err()
	}
	repaired = f.eliminateSimplicial(ctx)
	repaired += f.eliminateFronts(ctx)
	return repaired, ctx.Err()
}

func (f *Factor) allocate() {
	n := len(f.ownEnd)
	values := make([]float64, 2*n+len(f.source)+len(f.simplicial.Index))
	f.pivot, f.inverse, values = values[:n], values[n:2*n], values[2*n:]
	f.initial, f.simplicial.Value = values[:len(f.source)], values[len(f.source):]
	f.fronts.allocate(f)
}

// MulOffDiagonal sets dst = (U + Uᵀ)x. dst must not alias x.
func (f *Factor) MulOffDiagonal(dst, x []float64) {
	n := len(f.ownEnd)
	kernel.GatherColumns(dst[:n], f.graph.Start, f.graph.Adjacent, f.value, x[:n])
}

// Work estimates one factorization and one solve, in nanoseconds of one core. It
// depends on the pattern alone.
func (f *Factor) Work() (factor, solve float64) { return f.factorWork, f.solveWork }

// Nonzeros returns the number of entries of L below its diagonal.
func (f *Factor) Nonzeros() int { return f.nonzeros }
