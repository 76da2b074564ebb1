package presolve

import (
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

// extract builds the problem that remains.
func (r *Reduction) extract() {
	p := r.original
	// newIndex is each variable's index among the kept variables, and each row's among the kept rows.
	newIndex := r.length
	r.kept = make([]int32, 0, p.N+p.M)
	n := 0
	for i, removed := range r.removed {
		if removed {
			newIndex[i] = -1
			continue
		}
		newIndex[i] = int32(len(r.kept) - n)
		r.kept = append(r.kept, int32(i))
		if i < p.N {
			newIndex[i] = int32(n)
			n++
		}
	}
	small := form.New(n, len(r.kept)-n)
	small.P = submatrix(p.P, newIndex[:p.N], n, r.kept[:n])
	small.A = submatrix(p.A, newIndex[p.N:], small.M, r.kept[:n])
	small.At = small.A.Transpose()
	for _, c := range p.Cones {
		c.First = n + int(newIndex[c.First])
		small.Cones = append(small.Cones, c)
	}
	small.CopyObjectiveScalars(p)
	for j, x := range r.value {
		// cost is Q + P·value, so this adds Qᵀx + ½xᵀPx over the removed variables.
		small.Constant += x * (p.Q[j] + r.cost[j]) / 2
	}
	for k, i := range r.kept {
		small.CopyConstraint(k, p, int(i))
		small.Lower[k], small.Upper[k] = r.lower[i], r.upper[i]
		if k < n {
			small.Q[k] = r.cost[i]
		}
	}
	r.Problem = small
}

// submatrix returns the nonzero entries in the given columns and in the rows with newIndex ≥ 0.
func submatrix(m *sparse.Matrix, newIndex []int32, rows int, columns []int32) *sparse.Matrix {
	sub := sparse.Zero(rows, len(columns))
	sub.Index, sub.Value = make([]int32, 0, m.Entries()), make([]float64, 0, m.Entries())
	for c, j := range columns {
		index, value := m.Column(int(j))
		for k, i := range index {
			if newIndex[i] >= 0 && value[k] != 0 {
				sub.Index, sub.Value = append(sub.Index, newIndex[i]), append(sub.Value, value[k])
			}
		}
		sub.Start[c+1] = int32(len(sub.Index))
	}
	return sub
}
