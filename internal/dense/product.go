package dense

import (
	"context"

	"github.com/admm/admm/internal/kernel"
)

const (
	strip    = kernel.Strip
	tileRows = kernel.TileRows
	// A tile of A this deep stays in the first cache while B streams past it.
	maxDepth = 128
	// One job covers this block of C. Its strips of B stay in the second cache.
	jobRows, jobCols = 8 * tileRows, 64 * strip
	// Copying a tile of A pays when it meets at least this many columns.
	packCols = 96
	// About 200 µs of multiplications, below which a fork does not pay.
	parallelProducts = 8 << 20
)

// Workspace holds the buffers and threads of dense operations, which allocate only
// when they outgrow it. Its zero value is ready. It serves one call at a time, and
// must not be copied.
type Workspace struct {
	// Threads is the maximum thread count of one operation. Zero means GOMAXPROCS.
	Threads int

	strips  []float64 // B, packed
	tiles   []float64 // a tile of A for each worker
	columns []float64 // the vectors of the pending outer products
	pending int
	update  update
	team    kernel.Team
	job     func(worker, i int)
}

// update describes C −= ABᵀ on the columns of C from first on, with B in strips.
type update struct {
	ctx    context.Context
	c, a   Matrix
	first  int
	lower  bool // whether tiles above the diagonal are left out
	padded bool // whether the kernel may read A where it lies
}

// AddProduct adds α·AB to C, whose rows or columns must be contiguous. After an
// error, which is that of ctx, C is partly updated.
func (w *Workspace) AddProduct(ctx context.Context, c Matrix, alpha float64, a, b Matrix) error {
	if c.RowStep != 1 {
		c, a, b = c.T(), b.T(), a.T()
	}
	return w.addProduct(ctx, c, alpha, a, b.T(), false)
}

// AddGram adds α·AᵀA to the symmetric matrix C, in half the time of [Workspace.AddProduct].
func (w *Workspace) AddGram(ctx context.Context, c Matrix, alpha float64, a Matrix) error {
	if c.RowStep != 1 {
		c = c.T()
	}
	if err := w.addProduct(ctx, c, alpha, a.T(), a.T(), true); err != nil {
		return err
	}
	for first := 0; first < c.Cols; first += strip {
		for i := first + 1; i < c.Rows; i++ {
			for j := first; j < min(first+strip, i); j++ {
				c.Data[i*c.ColStep+j] = c.Data[j*c.ColStep+i]
			}
		}
	}
	return nil
}

// addProduct adds α·ABᵀ to C.
func (w *Workspace) addProduct(ctx context.Context, c Matrix, alpha float64, a, b Matrix, lower bool) error {
	if c.Rows != a.Rows || c.Cols != b.Rows || a.Cols != b.Cols || c.RowStep != 1 {
		panic("dense: the matrices of a product do not fit together")
	}
	if c.Rows == 0 || c.Cols == 0 {
		return nil
	}
	w.reserve(c.Cols, a.Cols)
	for p := 0; p < a.Cols && ctx.Err() == nil; p += maxDepth {
		depth := min(maxDepth, a.Cols-p)
		for j := 0; j < c.Cols; j += strip {
			b.pack(w.strips[j*depth:], strip, j, p, min(strip, c.Cols-j), depth, -alpha)
		}
		panel := Matrix{a.Rows, depth, a.RowStep, a.ColStep, a.Data[p*a.ColStep:]}
		w.update = update{ctx: ctx, c: c, a: panel, lower: lower}
		w.runUpdate()
	}
	return ctx.Err()
}

// reserve allocates the buffer for the strips of a cols × depth matrix.
func (w *Workspace) reserve(cols, depth int) {
	w.strips = grow(w.strips, kernel.RoundUp(cols)*min(depth, maxDepth)+strip)
}

func (w *Workspace) runUpdate() {
	u := &w.update
	skipped := u.first &^ (strip - 1)
	rows, cols, threads := u.c.Rows-skipped, u.c.Cols-skipped, 1
	products := rows * cols * u.a.Cols
	if u.lower {
		products /= 2
	}
	if products >= parallelProducts {
		threads = kernel.Threads(w.Threads)
	}
	if !u.padded || cols >= packCols {
		w.tiles = grow(w.tiles, threads*tileRows*maxDepth)
	}
	if w.job == nil {
		w.job = w.updateBlock
	}
	w.team.Run(threads, ceilDivide(rows, jobRows)*ceilDivide(cols, jobCols), w.job)
}

func ceilDivide(a, b int) int { return (a + b - 1) / b }

// updateBlock does one job of the update. The lowest block of rows, which is the
// widest in a triangle, goes first.
func (w *Workspace) updateBlock(worker, job int) {
	u := &w.update
	skipped, depth, ldc := u.first&^(strip-1), u.a.Cols, u.c.ColStep
	down := ceilDivide(u.c.Rows-skipped, jobRows)
	top, left := skipped+(down-1-job%down)*jobRows, skipped+job/down*jobCols
	if down > 1 && u.ctx.Err() != nil {
		return
	}
	for i := top; i < min(top+jobRows, u.c.Rows); i += tileRows {
		rows, j, right := min(tileRows, u.c.Rows-i), max(left, u.first), min(left+jobCols, u.c.Cols)
		if u.lower {
			right = min(right, i+rows)
		}
		if j >= right {
			continue
		}
		a, lda := u.a.Data[i*u.a.RowStep:], u.a.ColStep
		if !u.padded || right-j >= packCols {
			a, lda = w.tiles[worker*tileRows*maxDepth:], tileRows
			u.a.pack(a, tileRows, i, 0, rows, depth, 1)
		}
		if lane := j % strip; lane != 0 {
			cols := min(strip-lane, right-j)
			kernel.SubtractProduct(rows, cols, depth, a, lda, w.strips[(j-lane)*depth+lane:], 0, u.c.Data[j*ldc+i:], ldc)
			j += cols
		}
		if j < right {
			kernel.SubtractProduct(rows, right-j, depth, a, lda, w.strips[j*depth:], strip*depth, u.c.Data[j*ldc+i:], ldc)
		}
	}
}
