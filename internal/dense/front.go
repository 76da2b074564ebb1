package dense

import (
	"context"

	"github.com/admm/admm/internal/kernel"
)

const (
	// Up to this order, clearing a whole front at once beats clearing its triangle.
	maxFullClearOrder = 64
	// So many outer products make a block product that runs near full speed.
	outerBatch = 32
)

// Front is a symmetric matrix laid out for elimination. Entry (i, j), i ≥ j, is at
// Data[j·Stride+i]. What lies above the diagonal is scratch.
type Front struct {
	N, Stride int
	Data      []float64
}

// FrontStride returns the stride of a front of order n. It is an odd number of
// cache lines, so that the entries of a row fall into different sets of the cache.
func FrontStride(n int) int {
	if n <= maxFullClearOrder {
		return kernel.RoundUp(n)
	}
	return kernel.RoundUp(n) | strip
}

// FrontSize returns the number of entries that a front of order n occupies.
func FrontSize(n int) int { return n*FrontStride(n) + strip }

// FrontIn returns the front of order n at the start of data.
func FrontIn(data []float64, n int) Front { return Front{n, FrontStride(n), data[:FrontSize(n)]} }

// Clear sets the matrix to zero.
func (f Front) Clear() {
	if f.N <= maxFullClearOrder {
		clear(f.Data)
		return
	}
	for j := range f.N {
		clear(f.Data[j*f.Stride:][j&^(strip-1) : f.Stride])
	}
}

// Pivoter decides the pivots of an elimination.
type Pivoter interface {
	// InversePivot returns 1/D(j), given the diagonal entry d that the columns before j left.
	InversePivot(j int, d float64) float64
}

// Eliminate overwrites the first k columns of f, below the diagonal, with those of
// L in f = LDLᵀ, and the other columns with their Schur complement. It exchanges
// no rows. It does not report that ctx has ended, but then returns early.
func (w *Workspace) Eliminate(ctx context.Context, f Front, k int, pivots Pivoter) {
	w.reserve(f.N, k)
	for first := 0; first < k && (first == 0 || ctx.Err() == nil); first += maxDepth {
		depth := min(maxDepth, k-first)
		for j := first; j < first+depth; j += strip {
			w.eliminateStrip(f, first, depth, j, pivots)
		}
		if first+depth < f.N {
			w.subtractLower(ctx, f, first+depth, f.Data[first*f.Stride:], depth)
		}
	}
}

// subtractLower subtracts ABᵀ from the columns of f from first on. A is laid out
// like f, and B is in the strips.
func (w *Workspace) subtractLower(ctx context.Context, f Front, first int, a []float64, depth int) {
	u := &w.update
	u.ctx, u.first, u.lower, u.padded = ctx, first, true, true
	u.c, u.a = Matrix{f.N, f.N, 1, f.Stride, f.Data}, Matrix{f.N, depth, 1, f.Stride, a}
	w.runUpdate()
}

// eliminateStrip factors a strip of columns from j on, within the panel of depth
// columns from first on. It leaves their part of LD in the strips.
func (w *Workspace) eliminateStrip(f Front, first, depth, j int, pivots Pivoter) {
	done, ld := j-first, f.Stride
	cols, rows := min(strip, depth-done), min(strip, f.N-j)
	columns, b := f.Data[j*ld:], w.strips[j*depth:]
	for i := j; done > 0 && i < f.N; i += tileRows {
		kernel.SubtractProduct(min(tileRows, f.N-i), cols, done, f.Data[first*ld+i:], ld, b, 0, columns[i:], ld)
	}
	var t kernel.Triangle
	for p := range cols {
		t[p] = [strip]float64(columns[p*ld+j:])
	}
	for p := range cols {
		l, out := &t[p], (*[strip]float64)(columns[p*ld+j:])
		scaled := (*[strip]float64)(b[(done+p)*strip:])
		inverse := pivots.InversePivot(j+p, l[p])
		l[p] = inverse
		for i := p + 1; i < rows; i++ {
			v := l[i] * inverse
			scaled[i], l[i], out[i] = l[i], v, v
			for q := p + 1; q <= i && q < cols; q++ {
				t[q][i] -= v * scaled[q]
			}
		}
	}
	if below := j + strip; below < f.N {
		kernel.SolvePanel(ceilDivide(f.N-below, strip), cols, columns[below:], ld, &t, w.strips[below*depth+done*strip:],
			strip*depth)
	}
}

// SubtractOuter subtracts d·vvᵀ from f, where v has the given values in the given
// rows. It collects such terms into block products, so it costs the same for any
// number of rows, and f is complete only after [Workspace.Flush]. Until then w
// serves nothing else.
func (w *Workspace) SubtractOuter(ctx context.Context, f Front, d float64, rows []int32, values []float64) {
	if w.pending == 0 {
		w.reserve(f.N, outerBatch)
		w.columns = grow(w.columns, f.Stride*outerBatch)
		clear(w.columns[:f.Stride*outerBatch])
		clear(w.strips[:kernel.RoundUp(f.N)*outerBatch])
	}
	a, b := w.columns[w.pending*f.Stride:], w.strips[w.pending*strip:]
	for k, v := range values[:len(rows)] {
		i := int(rows[k])
		a[i], b[i&^(strip-1)*outerBatch+i&(strip-1)] = v, d*v
	}
	w.pending++
	if w.pending == outerBatch {
		w.Flush(ctx, f)
	}
}

// Flush applies the terms that [Workspace.SubtractOuter] has collected for f.
func (w *Workspace) Flush(ctx context.Context, f Front) {
	if w.pending > 0 {
		w.subtractLower(ctx, f, 0, w.columns, outerBatch)
		w.pending = 0
	}
}

// Reserve allocates the workspace for fronts up to order n, which then allocates nothing
// on one thread.
func (w *Workspace) Reserve(n int) {
	w.reserve(n, max(n, outerBatch))
	w.columns = grow(w.columns, FrontStride(n)*outerBatch)
	if n+strip >= packCols {
		w.tiles = grow(w.tiles, tileRows*maxDepth)
	}
	w.job = w.updateBlock
}
