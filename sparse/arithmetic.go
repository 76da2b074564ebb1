package sparse

import (
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// MulTransposed stores mᵀx in dst, which must not overlap x.
func (m *Matrix) MulTransposed(dst, x []float64) {
	kernel.GatherColumns(dst[:m.Cols], m.Start, m.Index, m.Value, x[:m.Rows])
}

const (
	// Mirror entries may differ by this fraction of √|mᵢᵢ·mⱼⱼ|, which covers float32 products and the inverse of an
	// ill-conditioned matrix (TestSymmetricAcceptsRoundoffInAnyUnits).
	symmetryTolerance = 1e-4
	// A matrix with an empty triangle lacks that triangle, unless the other holds only float64 roundoff.
	triangularTolerance = 1e-12
)

// A computed column that should be zero has entries of up to this fraction of the largest diagonal entry.
const symmetryRoundoff = 1e-14

// Symmetric returns (m + mᵀ)/2, with a symmetric pattern. It fails if m is triangular, or if mᵢⱼ and mⱼᵢ differ by more
// than 1e-4 of the largest of their magnitudes and √|mᵢᵢ·mⱼⱼ|. That test is the same for DmD with any diagonal D.
// It ignores the entries between two columns of roundoff, and those of one whose diagonal entry is zero.
func (m *Matrix) Symmetric() (*Matrix, error) {
	if m.Rows != m.Cols {
		return nil, fmt.Errorf("it is %d × %d, and so not symmetric", m.Rows, m.Cols)
	}
	mirror := m.Transpose()
	if !slices.Equal(m.Start, mirror.Start) || !slices.Equal(m.Index, mirror.Index) {
		m = m.unionPattern(mirror)
		m.TransposeTo(mirror)
	}
	if slices.Equal(m.Value, mirror.Value) {
		return mirror, nil
	}
	tolerance := symmetryTolerance
	if m.isTriangular() {
		tolerance = triangularTolerance
	}
	scale := make([]float64, m.Cols)
	for j := range scale {
		scale[j] = math.Sqrt(math.Abs(m.At(j, j)))
	}
	largest := slices.Max(scale)
	isRoundoffColumn := func(j int) bool {
		_, value := m.Column(j)
		return kernel.MaxAbs(value) <= symmetryRoundoff*largest*largest
	}
	isRoundoffEntry := func(i, j int) bool {
		return isRoundoffColumn(i) && (scale[i] == 0 || isRoundoffColumn(j)) || scale[j] == 0 && isRoundoffColumn(j)
	}
	for j := range m.Cols {
		for k := m.Start[j]; k < m.Start[j+1]; k++ {
			i, value, mirrored := m.Index[k], m.Value[k], mirror.Value[k]
			magnitude := max(math.Abs(value), math.Abs(mirrored))
			if math.Abs(value-mirrored) > tolerance*max(scale[i]*scale[j], magnitude) && !isRoundoffEntry(int(i), j) {
				return nil, fmt.Errorf("it is not symmetric: entry (%d, %d) is %g, and its mirror is %g; give both triangles",
					i, j, value, mirrored)
			}
			mirror.Value[k] = (value + mirrored) / 2
		}
	}
	return mirror, nil
}

func (m *Matrix) isTriangular() bool {
	hasUpper, hasLower := false, false
	m.DoNonZero(func(i, j int, _ float64) {
		hasUpper = hasUpper || i < j
		hasLower = hasLower || i > j
	})
	return !hasUpper || !hasLower
}

// Assign copies the values of from, which has the same size, to m. It keeps every stored position of m, and
// reports whether the sparsity pattern had to grow.
func (m *Matrix) Assign(from *Matrix) (patternGrew bool) {
	if m.copyValues(from) {
		return false
	}
	*m = *from.unionPattern(m)
	return true
}

// unionPattern returns a copy of m whose sparsity pattern also includes that of other.
func (m *Matrix) unionPattern(other *Matrix) *Matrix {
	u := Zero(m.Rows, m.Cols)
	for j := range m.Cols {
		some, _ := m.Column(j)
		more, _ := other.Column(j)
		u.Index = append(append(u.Index, some...), more...)
		column := u.Index[u.Start[j]:]
		slices.Sort(column)
		u.Start[j+1] = u.Start[j] + int32(len(slices.Compact(column)))
		u.Index = u.Index[:u.Start[j+1]]
	}
	u.Value = make([]float64, len(u.Index))
	u.copyValues(m)
	return u
}

// copyValues copies the values of from to m. It returns false if a nonzero of from is outside m's pattern.
func (m *Matrix) copyValues(from *Matrix) bool {
	clear(m.Value)
	for j := range m.Cols {
		index, value := from.Column(j)
		storedRows, stored := m.Column(j)
		at := 0
		for k, i := range index {
			for at < len(storedRows) && storedRows[at] < i {
				at++
			}
			if at < len(storedRows) && storedRows[at] == i {
				stored[at] = value[k]
			} else if value[k] != 0 {
				return false
			}
		}
	}
	return true
}
