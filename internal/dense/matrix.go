// Package dense multiplies and factors dense matrices on the kernels of package
// kernel. Results have the same bits at any thread count. Sizes that do not agree
// are a bug in the caller, and panic.
package dense

import "github.com/admm/admm/internal/kernel"

// Matrix is a view of Data in which entry (i, j) is at i·RowStep + j·ColStep.
type Matrix struct {
	Rows, Cols       int
	RowStep, ColStep int
	Data             []float64
}

// ByColumns views data as one column after another.
func ByColumns(rows, cols int, data []float64) Matrix {
	return Matrix{rows, cols, 1, rows, data[:rows*cols]}
}

// ByRows views data as one row after another, which is gonum's order.
func ByRows(rows, cols int, data []float64) Matrix { return ByColumns(cols, rows, data).T() }

// T returns a view of the transpose.
func (m Matrix) T() Matrix { return Matrix{m.Cols, m.Rows, m.ColStep, m.RowStep, m.Data} }

// At returns entry (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.RowStep+j*m.ColStep] }

// pack writes scale·m(i+r, j+p) to dst[p·height+r], for r < rows and p < cols.
func (m *Matrix) pack(dst []float64, height, i, j, rows, cols int, scale float64) {
	src := m.Data[i*m.RowStep+j*m.ColStep:]
	_, _ = src[(rows-1)*m.RowStep+(cols-1)*m.ColStep], dst[(cols-1)*height+rows-1]
	if m.RowStep == 1 && scale == 1 {
		for p := range cols {
			copy(dst[p*height:][:rows], src[p*m.ColStep:])
		}
		return
	}
	from, to, down, across := kernel.Uncheck(src), kernel.Uncheck(dst), m.RowStep, m.ColStep
	r := 0
	for ; r+4 <= rows; r += 4 {
		for s, d := r*down, r; d < cols*height; s, d = s+across, d+height {
			*to.At(d), *to.At(d + 1) = scale**from.At(s), scale**from.At(s + down)
			*to.At(d + 2), *to.At(d + 3) = scale**from.At(s + 2*down), scale**from.At(s + 3*down)
		}
	}
	for ; r < rows; r++ {
		for p := range cols {
			*to.At(p*height + r) = scale * *from.At(r*down + p*across)
		}
	}
}

// grow returns s if it has n entries or more, and otherwise at least n new ones: half as
// many again as s, so that a size that creeps up leaves little garbage.
func grow(s []float64, n int) []float64 {
	if len(s) < n {
		return kernel.Aligned(max(n, len(s)+len(s)/2))
	}
	return s
}
