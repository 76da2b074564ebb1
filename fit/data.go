package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// Data is the rows to fit. A fit never changes them.
type Data struct {
	// X has a column for each feature. [Columns], a *sparse.Matrix and the transpose
	// of a *mat.Dense are used where they lie. Any other matrix is copied.
	X mat.Matrix
	// Y is the target. Classes are numbered from 0.
	Y []float64
	// Weights are nil for equal ones. A weight of 2 is the same as a repeated row.
	Weights []float64
}

// Column is one feature. It is dense if it has a value for every row. Otherwise
// Rows lists, in increasing order, the rows that Values belong to.
type Column = design.Column

// Columns is a matrix of N rows whose columns are each dense or sparse.
type Columns struct {
	N       int
	Columns []Column
}

// Dims returns the numbers of rows and columns.
func (x Columns) Dims() (rows, cols int) { return x.N, len(x.Columns) }

// T returns a view of the transpose.
func (x Columns) T() mat.Matrix { return mat.Transpose{Matrix: x} }

// At returns the entry in row i and column j.
func (x Columns) At(i, j int) float64 {
	c := x.Columns[j]
	if len(c.Values) == x.N {
		return c.Values[i]
	}
	if k, found := slices.BinarySearch(c.Rows, int32(i)); found {
		return c.Values[k]
	}
	return 0
}

// columnsOf returns the matrix by columns, validated but for its values.
func columnsOf(x mat.Matrix) (Columns, error) {
	if sparse.IsNil(x) {
		return Columns{}, iterate.Invalid("X is nil")
	}
	if columns, ok := x.(Columns); ok {
		return columns, columns.validate()
	}
	n, p := x.Dims()
	out := Columns{n, make([]Column, p)}
	if _, ok := x.(mat.NonZeroDoer); ok {
		m, err := sparse.From(x)
		for j := 0; j < p && err == nil; j++ {
			out.Columns[j].Rows, out.Columns[j].Values = m.Column(j)
		}
		if err != nil {
			return out, iterate.Invalid("X: %w", err)
		}
		return out, nil
	}
	byColumns, ok := x.T().(*mat.Dense)
	if !ok && n > 0 && p > 0 {
		byColumns = mat.DenseCopyOf(x.T())
	}
	for j := 0; j < p && n > 0; j++ {
		out.Columns[j].Values = byColumns.RawRowView(j)
	}
	return out, nil
}

func (x Columns) validate() error {
	if x.N < 0 || x.N > sparse.MaxSize {
		return iterate.Invalid("X has %d rows; the limit is %d", x.N, sparse.MaxSize)
	}
	for j, c := range x.Columns {
		if len(c.Values) == x.N {
			continue
		}
		last := int32(-1)
		for _, i := range c.Rows {
			if i <= last || int(i) >= x.N {
				return iterate.Invalid("column %d of X lists row %d; its rows must increase, from 0 to %d", j, i, x.N-1)
			}
			last = i
		}
		if len(c.Rows) != len(c.Values) {
			return iterate.Invalid("column %d of X has %d values for %d rows", j, len(c.Values), cmp.Or(len(c.Rows), x.N))
		}
	}
	return nil
}

// checked returns the data's columns and weights, which are positive somewhere.
func (d Data) checked() (x Columns, weights []float64, err error) {
	x, err = columnsOf(d.X)
	if err != nil {
		return x, nil, err
	}
	weights = d.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, x.N)
	}
	switch {
	case x.N == 0:
		return x, nil, iterate.Invalid("the data has no rows")
	case len(d.Y) != x.N || len(weights) != x.N:
		return x, nil, iterate.Invalid("X has %d rows, but Y has %d and Weights %d", x.N, len(d.Y), len(weights))
	}
	for i, w := range weights {
		if !(w >= 0 && w < largestValue) {
			return x, nil, iterate.Invalid("the weight of row %d is %g; it must be finite and not negative", i, w)
		}
		if !(math.Abs(d.Y[i]) < largestValue) {
			return x, nil, iterate.Invalid("the target of row %d is %g", i, d.Y[i])
		}
	}
	if floats.Sum(weights) == 0 {
		return x, nil, iterate.Invalid("every row has the weight 0")
	}
	return x, weights, nil
}

// The squares of larger numbers overflow.
const largestValue = 1e150

// normalized returns the weights over their sum.
func normalized(weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights)
}
