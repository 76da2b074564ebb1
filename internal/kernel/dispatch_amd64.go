//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// An instruction set is named by the number of float64s in its vectors.
const (
	plain  = 1
	avx2   = 4
	avx512 = 8
)

var lanes = widestLanes()

func widestLanes() int {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return plain
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return avx512
	}
	return avx2
}

func dot(x, y []float64) float64 {
	switch lanes {
	case avx512:
		return dotAVX512(unsafe.SliceData(x), unsafe.SliceData(y), len(x))
	case avx2:
		return dotAVX2(unsafe.SliceData(x), unsafe.SliceData(y), len(x))
	}
	return dotPlain(x, y)
}

func axpy(a float64, x, y []float64) {
	switch lanes {
	case avx512:
		axpyAVX512(a, unsafe.SliceData(x), unsafe.SliceData(y), len(x))
	case avx2:
		axpyAVX2(a, unsafe.SliceData(x), unsafe.SliceData(y), len(x))
	default:
		axpyPlain(a, x, y)
	}
}

func maxAbs(x []float64) float64 {
	if lanes == plain {
		return maxAbsPlain(x)
	}
	return maxAbsAVX2(unsafe.SliceData(x), len(x))
}

func gatherColumns(dst []float64, start, index []int32, value, x []float64) {
	if lanes == plain {
		gatherColumnsPlain(dst, start, index, value, x)
		return
	}
	gatherColumnsAVX2(len(dst), &dst[0], &start[0], unsafe.SliceData(index), unsafe.SliceData(value), unsafe.SliceData(x))
}

func (c *Columns) forward(x []float64) {
	if lanes == plain || len(c.Index) == 0 {
		c.forwardPlain(x)
		return
	}
	forwardColumnsAVX2(len(c.Runs), &c.Runs[0].Columns, &c.Node[0], &c.Index[0], &c.Value[0], &x[0])
}

func (c *Columns) backward(x, scale []float64) {
	if lanes == plain || len(c.Index) == 0 {
		c.backwardPlain(x, scale)
		return
	}
	j, k := len(c.Node)-1, len(c.Index)-1
	backwardColumnsAVX2(len(c.Runs), &c.Runs[len(c.Runs)-1].Columns, &c.Node[j], &c.Index[k], &c.Value[k], &x[0],
		&scale[j])
}

func subtractSparseOuter(c []float64, ldc int, d float64, rows []int32, values []float64) {
	if lanes == plain {
		subtractSparseOuterPlain(c, ldc, d, rows, values)
		return
	}
	subtractSparseOuterAVX2(len(rows), unsafe.SliceData(c), ldc, d, unsafe.SliceData(rows), unsafe.SliceData(values))
}

// The vector that starts at masks[Strip-n] has its first n lanes set.
var masks = [2 * Strip]int64{-1, -1, -1, -1, -1, -1, -1, -1}

func subtractProduct(rows, cols, depth int, a []float64, lda int, b []float64, ldb int, c []float64, ldc int) {
	switch lanes {
	case avx512:
		mask := &masks[-rows&(avx512-1)]
		for j := 0; j < cols; j += avx512 {
			b, c, width := &b[j/Strip*ldb], &c[j*ldc], min(avx512, cols-j)
			switch {
			case rows > 2*avx512:
				tile3AVX512(depth, &a[0], lda, b, c, ldc, width, mask)
			case rows > avx512:
				tile2AVX512(depth, &a[0], lda, b, c, ldc, width, mask)
			default:
				tile1AVX512(depth, &a[0], lda, b, c, ldc, width, mask)
			}
		}
	case avx2:
		for j := 0; j < cols; j += avx2 {
			for i := 0; i < rows; i += 3 * avx2 {
				height := min(3*avx2, rows-i)
				mask := &masks[Strip-avx2+(-height&(avx2-1))]
				b, c, width := &b[j/Strip*ldb+j%Strip], &c[j*ldc+i], min(avx2, cols-j)
				switch {
				case height > 2*avx2:
					tile3AVX2(depth, &a[i], lda, b, c, ldc, width, mask)
				case height > avx2:
					tile2AVX2(depth, &a[i], lda, b, c, ldc, width, mask)
				default:
					tile1AVX2(depth, &a[i], lda, b, c, ldc, width, mask)
				}
			}
		}
	default:
		subtractProductPlain(rows, cols, depth, a, lda, b, ldb, c, ldc)
	}
}

func solvePanel(strips, cols int, a []float64, lda int, t *Triangle, w []float64, ldw int) {
	switch lanes {
	case avx512:
		solvePanelAVX512(strips, cols, &a[0], lda, &t[0][0], &w[0], ldw)
	case avx2:
		solvePanelAVX2(strips, cols, &a[0], lda, &t[0][0], &w[0], ldw)
	default:
		solvePanelPlain(strips, cols, a, lda, t, w, ldw)
	}
}

// spread holds, for each mask of four lanes, the permutation of 32-bit halves that
// moves consecutive entries to the set lanes, and then the mask itself.
var spread = func() (table [1 << avx2][2][2 * avx2]int32) {
	for mask := range table {
		next := int32(0)
		for half := range 2 * avx2 {
			if mask>>(half/2)&1 != 0 {
				table[mask][0][half], table[mask][1][half] = next, -1
				next++
			}
		}
	}
	return table
}()

// extendAdd groups the rows into windows, each one aligned vector of dst.
func extendAdd(dst []float64, ldd int, src []float64, lds int, position, windows []int32) {
	if lanes == plain {
		extendAddPlain(dst, ldd, src, lds, position)
		return
	}
	count, within, last := 0, int32(lanes-1), int32(-1)
	var from, mask int32
	for i, row := range position {
		first := row &^ within
		if first != last {
			count, from, mask = count+1, int32(i), 0
		}
		last, mask = first, mask|1<<(row&within&(Strip-1))
		w := windows[3*count-3:][:3]
		w[0], w[1], w[2] = first, from, mask
	}
	if lanes == avx512 {
		addWindowsAVX512(len(position), &dst[0], ldd, &src[0], lds, &position[0], &windows[0], count, nil)
		return
	}
	addWindowsAVX2(len(position), &dst[0], ldd, &src[0], lds, &position[0], &windows[0], count, &spread[0][0][0])
}

func forward(l, t []float64, cols int) {
	if lanes == plain {
		forwardPlain(l, t, cols)
		return
	}
	forwardAVX2(&l[0], &t[0], len(t), cols)
}

func backward(l, t []float64, cols int) {
	if lanes == plain {
		backwardPlain(l, t, cols)
		return
	}
	backwardAVX2(&l[0], len(l), &t[0], len(t), cols)
}
