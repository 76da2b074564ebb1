package sparse

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Builder collects entries in any order. Its zero value is ready to use.
type Builder struct {
	row, col []int32
	value    []float64
	err      error
}

// Add adds v to the entry in row i and column j. A zero is stored too.
func (b *Builder) Add(i, j int, v float64) {
	if uint(i) > MaxSize || uint(j) > MaxSize || len(b.value) == MaxSize {
		b.err = fmt.Errorf("entry (%d, %d): indices and the count of entries must lie between 0 and %d", i, j, MaxSize)
		return
	}
	if n := len(b.value); n == cap(b.value) {
		// append alone grows a long slice by a quarter, and so copies it five times over.
		b.row, b.col, b.value = slices.Grow(b.row, n), slices.Grow(b.col, n), slices.Grow(b.value, n)
	}
	b.row, b.col, b.value = append(b.row, int32(i)), append(b.col, int32(j)), append(b.value, v)
}

// Matrix returns the entries as a matrix of the given size. It fails where an
// entry lies outside that size or is not finite.
func (b *Builder) Matrix(rows, cols int) (*Matrix, error) {
	if b.err != nil {
		return nil, b.err
	}
	if uint(rows) > MaxSize || uint(cols) > MaxSize {
		return nil, fmt.Errorf("size %d × %d is outside 0 to %d", rows, cols, MaxSize)
	}
	next := make([]int32, rows+2)
	for k, i := range b.row {
		if int(i) >= rows || int(b.col[k]) >= cols {
			return nil, fmt.Errorf("entry (%d, %d) is outside a %d × %d matrix", i, b.col[k], rows, cols)
		}
		next[i+2]++
	}
	for i := 2; i < len(next); i++ {
		next[i] += next[i-1]
	}
	// Grouping by row and then transposing sorts each column.
	byRow := Matrix{cols, rows, next[:rows+1], make([]int32, len(b.row)), make([]float64, len(b.row))}
	for k, i := range b.row {
		at := next[i+1]
		next[i+1]++
		byRow.Index[at], byRow.Value[at] = b.col[k], b.value[k]
	}
	m := byRow.Transpose()
	m.sumRepeats()
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// sumRepeats merges adjacent entries of a column that have the same row.
func (m *Matrix) sumRepeats() {
	kept, from := int32(0), int32(0)
	for j := range m.Cols {
		first, to := kept, m.Start[j+1]
		for k := from; k < to; k++ {
			if kept > first && m.Index[kept-1] == m.Index[k] {
				m.Value[kept-1] += m.Value[k]
				continue
			}
			m.Index[kept], m.Value[kept] = m.Index[k], m.Value[k]
			kept++
		}
		from, m.Start[j+1] = to, kept
	}
	m.Index, m.Value = m.Index[:kept], m.Value[:kept]
}

// From returns a as a validated sparse matrix. A *Matrix is returned as it is,
// not copied. Of any other matrix only the nonzero entries are stored.
func From(a mat.Matrix) (*Matrix, error) {
	if IsNil(a) {
		return nil, errors.New("the matrix is nil")
	}
	var b Builder
	switch a := a.(type) {
	case *Matrix:
		return a, a.Validate()
	case mat.Transpose:
		m, err := From(a.Matrix)
		if err != nil {
			return nil, err
		}
		return m.Transpose(), nil
	case mat.NonZeroDoer:
		a.DoNonZero(b.Add)
	default:
		rows, cols := a.Dims()
		for i := range rows {
			for j := range cols {
				if v := a.At(i, j); v != 0 {
					b.Add(i, j, v)
				}
			}
		}
	}
	return b.Matrix(a.Dims())
}

// IsNil reports whether a is nil or holds a nil pointer.
func IsNil(a mat.Matrix) bool {
	v := reflect.ValueOf(a)
	return a == nil || v.Kind() == reflect.Pointer && v.IsNil()
}
