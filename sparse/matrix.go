// Package sparse stores matrices by compressed columns. A [Matrix] is a gonum
// [mat.Matrix], and [From] converts any of gonum's.
package sparse

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// MaxSize bounds the rows, the columns and the stored entries of a matrix,
// whose indices are 32 bits wide.
const MaxSize = math.MaxInt32 - 1

// Matrix is a sparse matrix in compressed-column form. Column j has the rows
// Index[Start[j]:Start[j+1]], in increasing order, and their values at the same
// indices of Value. A stored entry may be zero: it then reserves a position in the
// sparsity pattern for a later update.
//
// The arithmetic methods trust that layout. Call [Matrix.Validate] once on a
// matrix whose fields were filled by hand.
type Matrix struct {
	Rows, Cols int
	Start      []int32
	Index      []int32
	Value      []float64
}

// Zero returns a matrix with no entries.
func Zero(rows, cols int) *Matrix {
	return &Matrix{Rows: rows, Cols: cols, Start: make([]int32, cols+1)}
}

// Diagonal returns the square matrix with d on its diagonal.
func Diagonal(d []float64) *Matrix {
	m := Zero(len(d), len(d))
	m.Index, m.Value = make([]int32, len(d)), slices.Clone(d)
	for j := range m.Index {
		m.Index[j], m.Start[j+1] = int32(j), int32(j+1)
	}
	return m
}

// Dims returns the numbers of rows and columns.
func (m *Matrix) Dims() (rows, cols int) { return m.Rows, m.Cols }

// At returns the entry in row i and column j.
func (m *Matrix) At(i, j int) float64 {
	index, value := m.Column(j)
	if k, found := slices.BinarySearch(index, int32(i)); found {
		return value[k]
	}
	return 0
}

// T returns a view of the transpose. [Matrix.Transpose] makes a copy.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// Entries returns the number of stored entries.
func (m *Matrix) Entries() int { return len(m.Index) }

// Column returns the rows and the values of column j, without copying them.
func (m *Matrix) Column(j int) ([]int32, []float64) {
	from, to := m.Start[j], m.Start[j+1]
	return m.Index[from:to], m.Value[from:to]
}

// DoNonZero calls visit for each stored entry that is not zero, column by column.
func (m *Matrix) DoNonZero(visit func(i, j int, v float64)) {
	for j := range m.Cols {
		index, value := m.Column(j)
		for k, i := range index {
			if value[k] != 0 {
				visit(int(i), j, value[k])
			}
		}
	}
}

// Clone returns a copy that shares no storage with m.
func (m *Matrix) Clone() *Matrix {
	return &Matrix{m.Rows, m.Cols, slices.Clone(m.Start), slices.Clone(m.Index), slices.Clone(m.Value)}
}

// Validate returns an error for the first violation of the layout, or the first value that is not finite.
func (m *Matrix) Validate() error {
	if m.Rows < 0 || m.Cols < 0 || m.Rows > MaxSize || m.Cols > MaxSize {
		return fmt.Errorf("size %d × %d is outside 0 to %d", m.Rows, m.Cols, MaxSize)
	}
	if len(m.Start) != m.Cols+1 {
		return fmt.Errorf("field Start has length %d, but %d columns need %d", len(m.Start), m.Cols, m.Cols+1)
	}
	if m.Start[0] != 0 || !slices.IsSorted(m.Start) || int(m.Start[m.Cols]) != len(m.Index) ||
		len(m.Index) != len(m.Value) {
		return fmt.Errorf("field Start must rise from 0 to the length of Index (%d) and of Value (%d)", len(m.Index),
			len(m.Value))
	}
	for j := range m.Cols {
		index, value := m.Column(j)
		previous := int32(-1)
		for k, i := range index {
			switch {
			case i < 0 || int(i) >= m.Rows:
				return fmt.Errorf("column %d has an entry in row %d, outside its %d rows", j, i, m.Rows)
			case i <= previous:
				return fmt.Errorf("column %d lists row %d after row %d; rows must increase", j, i, previous)
			case !(math.Abs(value[k]) <= math.MaxFloat64):
				return fmt.Errorf("entry (%d, %d) is %v", i, j, value[k])
			}
			previous = i
		}
	}
	return nil
}

// Transpose returns a new matrix that holds mᵀ.
func (m *Matrix) Transpose() *Matrix {
	t := new(Matrix)
	m.TransposeTo(t)
	return t
}

// TransposeTo stores mᵀ in t, reusing its storage where that is large enough.
func (m *Matrix) TransposeTo(t *Matrix) {
	t.Rows, t.Cols = m.Cols, m.Rows
	t.Index = slices.Grow(t.Index[:0], len(m.Index))[:len(m.Index)]
	t.Value = slices.Grow(t.Value[:0], len(m.Index))[:len(m.Index)]
	// next[i+1] is where row i's next entry goes, and ends as the start of row i+1.
	next := slices.Grow(t.Start[:0], m.Rows+2)[:m.Rows+2]
	clear(next)
	for _, i := range m.Index {
		next[i+2]++
	}
	for i := 2; i < len(next); i++ {
		next[i] += next[i-1]
	}
	for j := range m.Cols {
		index, value := m.Column(j)
		for k, i := range index {
			at := next[i+1]
			next[i+1]++
			t.Index[at], t.Value[at] = int32(j), value[k]
		}
	}
	t.Start = next[:m.Rows+1]
}
