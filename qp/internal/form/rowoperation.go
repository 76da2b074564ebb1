package form

import (
	"slices"

	"github.com/admm/admm/sparse"
)

// RowOperation replaces two constraints, which are rows, by the product of Matrix with them.
type RowOperation struct {
	First, Second int
	Matrix        [2][2]float64
}

// Apply performs the operation on a vector by constraint.
func (o RowOperation) Apply(v []float64) {
	a, b, m := v[o.First], v[o.Second], o.Matrix
	// The conversions forbid fused products, under which equal terms would not cancel exactly.
	v[o.First] = float64(m[0][0]*a) + float64(m[0][1]*b)
	v[o.Second] = float64(m[1][0]*a) + float64(m[1][1]*b)
}

// ApplyTransposed maps the multipliers of the new rows to those of the old ones.
func (o RowOperation) ApplyTransposed(y []float64) {
	o.Matrix[0][1], o.Matrix[1][0] = o.Matrix[1][0], o.Matrix[0][1]
	o.Apply(y)
}

// ApplyInverseTransposed maps the multipliers of the old rows to those of the new ones.
func (o RowOperation) ApplyInverseTransposed(y []float64) {
	m := o.Matrix
	determinant := m[0][0]*m[1][1] - m[0][1]*m[1][0]
	o.Matrix = [2][2]float64{
		{m[1][1] / determinant, -m[1][0] / determinant},
		{-m[0][1] / determinant, m[0][0] / determinant},
	}
	o.Apply(y)
}

type sparseRow struct {
	index []int32
	value []float64
}

// ApplyRowOperations returns the transpose of A after the operations, given that of A. Unless its
// coefficients are (1, 0), a new row has the union of the two patterns, whatever the values.
func ApplyRowOperations(at *sparse.Matrix, operations []RowOperation) *sparse.Matrix {
	changed := make(map[int]sparseRow, 2*len(operations))
	getRow := func(constraint int) sparseRow {
		row, isChanged := changed[constraint]
		if !isChanged {
			row.index, row.value = at.Column(constraint - at.Rows)
		}
		return row
	}
	for _, o := range operations {
		first, second := getRow(o.First), getRow(o.Second)
		changed[o.First] = combineRows(first, second, o.Matrix[0])
		changed[o.Second] = combineRows(first, second, o.Matrix[1])
	}
	result := sparse.Zero(at.Rows, at.Cols)
	result.Index, result.Value = slices.Grow(result.Index, at.Entries()), slices.Grow(result.Value, at.Entries())
	for i := range at.Cols {
		row := getRow(at.Rows + i)
		result.Index, result.Value = append(result.Index, row.index...), append(result.Value, row.value...)
		result.Start[i+1] = int32(len(result.Index))
	}
	return result
}

// combineRows returns weight[0]·a + weight[1]·b.
func combineRows(a, b sparseRow, weight [2]float64) sparseRow {
	if weight == [2]float64{1, 0} {
		return a
	}
	var sum sparseRow
	for i, k := 0, 0; i < len(a.index) || k < len(b.index); {
		inA := k == len(b.index) || i < len(a.index) && a.index[i] <= b.index[k]
		inB := i == len(a.index) || k < len(b.index) && b.index[k] <= a.index[i]
		var index int32
		var value float64
		if inA {
			index, value = a.index[i], float64(weight[0]*a.value[i])
			i++
		}
		if inB {
			index, value = b.index[k], value+float64(weight[1]*b.value[k])
			k++
		}
		sum.index, sum.value = append(sum.index, index), append(sum.value, value)
	}
	return sum
}
