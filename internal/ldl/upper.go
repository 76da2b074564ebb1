package ldl

import (
	"slices"

	"github.com/admm/admm/sparse"
)

// Upper returns the strict upper triangle of [P Aᵀ; A −C], for symmetric P and C,
// and stores the diagonals of P and of −C. Aᵀ may be nil, and so may C, whose part
// of diagonal is then not needed.
func Upper(p, at, c *sparse.Matrix, diagonal []float64) *sparse.Matrix {
	if at == nil {
		at = sparse.Zero(p.Cols, 0)
	}
	size, entries := p.Cols+at.Cols, p.Entries()/2+at.Entries()
	k := sparse.Zero(size, size)
	k.Index, k.Value = make([]int32, 0, entries), make([]float64, 0, entries)
	// addTriangle adds what lies above the diagonal in column j of sign·m, which begins at the given node.
	addTriangle := func(m *sparse.Matrix, j, node int, sign float64) {
		index, value := m.Column(j)
		above, found := slices.BinarySearch(index, int32(j))
		for e, i := range index[:above] {
			k.Index, k.Value = append(k.Index, i+int32(node)), append(k.Value, sign*value[e])
		}
		diagonal[node+j] = 0
		if found {
			diagonal[node+j] = sign * value[above]
		}
	}
	for j := range p.Cols {
		addTriangle(p, j, 0, +1)
		k.Start[j+1] = int32(len(k.Index))
	}
	for i := range at.Cols {
		index, value := at.Column(i)
		k.Index, k.Value = append(k.Index, index...), append(k.Value, value...)
		if c != nil {
			addTriangle(c, i, p.Cols, -1)
		}
		k.Start[p.Cols+i+1] = int32(len(k.Index))
	}
	return k
}
