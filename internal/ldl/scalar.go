package ldl

import (
	"context"

	"github.com/admm/admm/internal/kernel"
)

// scalarState serves the left-looking factorization of [Options.Scalar], in which
// every column is simplicial. A finished column waits in the list of its next row.
type scalarState struct {
	start, column []int32   // as in layout
	at            []int32   // each column's next entry
	head, next    []int32   // the lists
	sum           []float64 // the current column, in the caller's numbering
}

func (f *Factor) prepareScalar(l *layout) {
	var memory arena
	n := len(l.node)
	f.scalar = &scalarState{l.start, l.column, memory.take(n), memory.take(n), memory.take(n), make([]float64, n)}
	for j := range n {
		f.factorWork += scatterCost * triangle(float64(l.start[j+1]-l.start[j]))
	}
}

func (f *Factor) eliminateScalar(ctx context.Context) (repaired int) {
	s, rows, value := f.scalar, f.simplicial.Index, f.simplicial.Value
	sum := kernel.Uncheck(s.sum)
	for j := range s.head {
		s.head[j] = none
	}
	for j, node := range f.simplicial.Node {
		if ctx.Err() != nil {
			break
		}
		from, to := s.start[j], s.start[j+1]
		s.sum[node] = f.diagonal[node]
		for k := from; k < to; k++ {
			s.sum[rows[k]] = value[k]
		}
		for left := s.head[j]; left != none; {
			at, end, next := s.at[left], s.start[left+1], s.next[left]
			weight, below := value[at]*f.pivot[f.simplicial.Node[left]], rows[at:end]
			for k, v := range value[at:][:len(below)] {
				*sum.At(int(below[k])) -= weight * v
			}
			s.enlist(left, at+1, rows)
			left = next
		}
		d := s.sum[node]
		if original := f.diagonal[node]; !acceptable(original, d) {
			d, repaired = replacement(original, d), repaired+1
		}
		f.pivot[node], f.inverse[j] = d, 1/d
		for k := from; k < to; k++ {
			value[k] = s.sum[rows[k]] * f.inverse[j]
		}
		s.enlist(int32(j), from, rows)
	}
	return repaired
}

// enlist makes column j wait for the row of its entry at, if it has one left.
func (s *scalarState) enlist(j, at int32, rows []int32) {
	if at < s.start[j+1] {
		i := s.column[rows[at]]
		s.at[j], s.next[j], s.head[i] = at, s.head[i], j
	}
}
