package dense

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// So many reflectors are applied at once. Their products with each other then fill one tile.
const blockWidth = tileRows

// reflectors is the product Q of the reflections of a reduction. Each block of
// them is I − VTVᵀ, where T⁻¹ is I plus what lies above the diagonal of VᵀV.
type reflectors struct {
	blocks  []reflectorBlock
	packed  []float64
	threads int

	// These describe the running call of apply.
	ctx      context.Context
	dst, src Matrix
	columns  []int
	tiles    []float64
	job      func(worker, i int)
}

// reflectorBlock holds Vᵀ, V and T in strips. V is zero above row top, and is kept from there on.
type reflectorBlock struct {
	top, rows, width int
	vt, v, t         []float64
}

// reserve allocates the workspace for order n, so that no later call allocates, whatever its columns.
func (q *reflectors) reserve(w *Workspace, n int) {
	size := 0
	for top := 0; top < n-2; top += blockWidth {
		size += (2*kernel.RoundUp(n-top) + blockWidth) * blockWidth
	}
	q.packed, q.blocks = grow(q.packed, size), slices.Grow(q.blocks[:0], ceilDivide(n, blockWidth))
	q.threads = 1
	if n*n*n >= parallelProducts {
		q.threads = kernel.Threads(w.Threads)
	}
	q.tiles = grow(q.tiles, q.threads*tileRows*(n+2*blockWidth))
	if q.job == nil {
		q.job = q.applyToTile
	}
}

// pack takes the reflectors from the columns of a. The last two of those are zero.
func (q *reflectors) pack(a Matrix) {
	n, free := a.Rows, q.packed
	for top := 0; top < n-2; top += blockWidth {
		b := reflectorBlock{top: top, rows: n - top, width: min(blockWidth, n-2-top)}
		size := kernel.RoundUp(b.rows) * blockWidth
		b.vt, b.v, b.t, free = free[:size], free[size:2*size], free[2*size:][:blockWidth*blockWidth], free[2*size+blockWidth*blockWidth:]
		transpose := a.T()
		for j := 0; j < b.width; j += strip {
			transpose.pack(b.vt[j*b.rows:], strip, top+j, top, min(strip, b.width-j), b.rows, 1)
		}
		for i := 0; i < b.rows; i += strip {
			for j := range b.width {
				*(*[strip]float64)(b.v[i*b.width+j*strip:]) = [strip]float64(a.Data[(top+j)*a.ColStep+top+i:])
			}
		}
		b.formTriangle()
		q.blocks = append(q.blocks, b)
	}
}

// formTriangle finds T by columns: column j of T is eⱼ − TVᵀvⱼ, over the columns before j.
func (b *reflectorBlock) formTriangle() {
	var negatedGram, t [blockWidth * blockWidth]float64
	for i := 0; i < b.width; i += strip {
		vt := b.vt[i*b.rows:]
		kernel.SubtractProduct(min(strip, b.width-i), b.width-i, b.rows, vt, strip, vt, strip*b.rows,
			negatedGram[i*blockWidth+i:], blockWidth)
	}
	for j := range b.width {
		column := t[j*blockWidth:][:blockWidth]
		for p, factor := range negatedGram[j*blockWidth:][:j] {
			kernel.Axpy(factor, t[p*blockWidth:][:kernel.RoundUp(p+1)], column)
		}
		column[j] = 1
		for i := 0; i < b.width; i += strip {
			copy(b.t[i*b.width+j*strip:][:strip], column[i:])
		}
	}
}

// apply sets dst to Q times the given columns of src.
func (q *reflectors) apply(ctx context.Context, w *Workspace, dst, src Matrix, columns []int) error {
	q.ctx, q.dst, q.src, q.columns = ctx, dst, src, columns
	w.team.Run(q.threads, ceilDivide(len(columns), tileRows), q.job)
	return ctx.Err()
}

// applyToTile takes a tile of columns Z through all blocks while it stays in the
// cache. It holds Zᵀ, from which each block subtracts ZᵀVTᵀVᵀ.
func (q *reflectors) applyToTile(worker, tile int) {
	if q.ctx.Err() != nil {
		return
	}
	const small = tileRows * blockWidth
	n, first := q.src.Rows, tile*tileRows
	count, buffer := min(tileRows, len(q.columns)-first), q.tiles[worker*(tileRows*n+2*small):]
	zv, zvt, z := buffer[:small], buffer[small:2*small], buffer[2*small:][:tileRows*n]
	for j, column := range q.columns[first:][:count] {
		for i, entry := range q.src.Column(column) {
			z[i*tileRows+j] = entry
		}
	}
	for k := len(q.blocks) - 1; k >= 0; k-- {
		b := &q.blocks[k]
		below := z[b.top*tileRows:]
		clear(buffer[:2*small])
		kernel.SubtractProduct(count, b.width, b.rows, below, tileRows, b.vt, strip*b.rows, zv, tileRows)
		kernel.SubtractProduct(count, b.width, b.width, zv, tileRows, b.t, strip*b.width, zvt, tileRows)
		kernel.SubtractProduct(count, b.rows, b.width, zvt, tileRows, b.v, strip*b.width, below, tileRows)
	}
	transpose := Matrix{n, count, tileRows, 1, z}
	transpose.pack(q.dst.Data[first*n:], n, 0, 0, n, count, 1)
}
