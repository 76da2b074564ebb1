//go:build !amd64 || purego

package kernel

func dot(x, y []float64) float64     { return dotPlain(x, y) }
func axpy(a float64, x, y []float64) { axpyPlain(a, x, y) }
func maxAbs(x []float64) float64     { return maxAbsPlain(x) }

func gatherColumns(dst []float64, start, index []int32, value, x []float64) {
	gatherColumnsPlain(dst, start, index, value, x)
}

func (c *Columns) forward(x []float64)         { c.forwardPlain(x) }
func (c *Columns) backward(x, scale []float64) { c.backwardPlain(x, scale) }

func subtractSparseOuter(c []float64, ldc int, d float64, rows []int32, values []float64) {
	subtractSparseOuterPlain(c, ldc, d, rows, values)
}

func subtractProduct(rows, cols, depth int, a []float64, lda int, b []float64, ldb int, c []float64, ldc int) {
	subtractProductPlain(rows, cols, depth, a, lda, b, ldb, c, ldc)
}

func solvePanel(strips, cols int, a []float64, lda int, t *Triangle, w []float64, ldw int) {
	solvePanelPlain(strips, cols, a, lda, t, w, ldw)
}

func extendAdd(dst []float64, ldd int, src []float64, lds int, position, _ []int32) {
	extendAddPlain(dst, ldd, src, lds, position)
}

func forward(l, t []float64, cols int)  { forwardPlain(l, t, cols) }
func backward(l, t []float64, cols int) { backwardPlain(l, t, cols) }
