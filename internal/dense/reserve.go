package dense

import "github.com/admm/admm/internal/kernel"

// ReserveProduct allocates workspace for products whose result has at most size rows and
// columns, and whose sums have at most depth terms. It serves callers whose sizes
// depend on their data.
func (w *Workspace) ReserveProduct(size, depth int) {
	w.reserve(size, depth)
	w.tiles = grow(w.tiles, kernel.Threads(w.Threads)*tileRows*maxDepth)
	if w.job == nil {
		w.job = w.updateBlock
	}
}
