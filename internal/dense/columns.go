package dense

import "math"

// The minimum exponent of a float64 whose reciprocal is also finite.
const minExponent = -1022

// Column returns column j of a matrix whose columns are contiguous.
func (m Matrix) Column(j int) []float64 { return m.Data[j*m.ColStep:][:m.Rows] }

// Unit returns a power of two near the finite magnitude x. Dividing by it rounds
// nothing, and keeps squares from overflowing or vanishing.
func Unit(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, max(exponent-1, minExponent))
}

// block returns a view of rows × cols entries from (i, j) on.
func (m Matrix) block(i, j, rows, cols int) Matrix {
	return Matrix{rows, cols, m.RowStep, m.ColStep, m.Data[min(i*m.RowStep+j*m.ColStep, len(m.Data)):]}
}
