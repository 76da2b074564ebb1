package admm

import (
	"math"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// linear is a constraint matrix, with a fast path for ± the identity.
type linear struct {
	a, at *sparse.Matrix
	sign  float64 // not zero where a is sign·I
	scale float64 // the size of a column
}

func newLinear(a *sparse.Matrix) linear {
	l := linear{a: a, at: a.Transpose(), scale: columnSize(a, 0, a.Cols)}
	if a.Rows != a.Cols || a.Entries() != a.Cols || a.Cols == 0 || math.Abs(a.Value[0]) != 1 {
		return l
	}
	for j, i := range a.Index {
		if int(i) != j || int(a.Start[j]) != j || a.Value[j] != a.Value[0] {
			return l
		}
	}
	l.sign = a.Value[0]
	return l
}

// mul stores Ax in dst.
func (l linear) mul(dst, x []float64) { l.product(dst, l.at, x) }

// mulTransposed stores Aᵀy in dst.
func (l linear) mulTransposed(dst, y []float64) { l.product(dst, l.a, y) }

func (l linear) product(dst []float64, transposed *sparse.Matrix, x []float64) {
	switch l.sign {
	case 0:
		transposed.MulTransposed(dst, x)
	case 1:
		copy(dst, x)
	default:
		x = x[:len(dst)]
		for i := range dst {
			dst[i] = -x[i]
		}
	}
}

// hasSingletonRows reports whether no row has two entries, so that AᵀKA is diagonal for a diagonal K.
func (l linear) hasSingletonRows() bool {
	for i := range l.at.Cols {
		if l.at.Start[i+1]-l.at.Start[i] > 1 {
			return false
		}
	}
	return true
}

// columnSize returns the root-mean-square norm of the columns from ≤ j < to, or 1 if they are zero.
func columnSize(a *sparse.Matrix, from, to int) float64 {
	if size := norm(a.Value[a.Start[from]:a.Start[to]]); size > 0 {
		return size / math.Sqrt(float64(to-from))
	}
	return 1
}

// termSize returns the norm of all the products aᵢⱼxⱼ, which cannot cancel.
func (l linear) termSize(x []float64) float64 {
	sum := 0.0
	for j, v := range x {
		_, column := l.a.Column(j)
		sum += kernel.Dot(column, column) * v * v
	}
	return math.Sqrt(sum)
}

// stackIdentities returns sign·[I; I; …], with count identities of order n.
func stackIdentities(n, count int, sign float64) *sparse.Matrix {
	a := sparse.Zero(n*count, n)
	a.Index, a.Value = make([]int32, 0, n*count), make([]float64, 0, n*count)
	for j := range n {
		for k := range count {
			a.Index, a.Value = append(a.Index, int32(k*n+j)), append(a.Value, sign)
		}
		a.Start[j+1] = int32(len(a.Index))
	}
	return a
}

// concatColumns returns the horizontal concatenation of parts, as a new matrix.
func concatColumns(rows int, parts ...*sparse.Matrix) *sparse.Matrix {
	a := sparse.Zero(rows, 0)
	for _, part := range parts {
		for _, end := range part.Start[1:] {
			a.Start = append(a.Start, int32(len(a.Index))+end)
		}
		a.Cols, a.Index, a.Value = a.Cols+part.Cols, append(a.Index, part.Index...), append(a.Value, part.Value...)
	}
	return a
}

func norm(v []float64) float64 { return math.Sqrt(kernel.Dot(v, v)) }

// distance returns ‖a − b‖.
func distance(a, b []float64) float64 {
	sum, b := 0.0, b[:len(a)]
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return math.Sqrt(sum)
}
