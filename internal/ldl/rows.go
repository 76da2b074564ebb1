package ldl

import (
	"context"

	"github.com/admm/admm/internal/dense"
)

// The symbolic factorization looks at its context once in so many rows.
const pollRows = 1024

// findRows finds the rows of every unit, and where each entry of K belongs. Row i of
// L meets the units on the paths from its entries in K up to its own unit.
func (f *Factor) findRows(ctx context.Context, l *layout, memory *arena) error {
	units := len(l.parent)
	simplicialEntries, frontEntries := f.reserveRows(l)
	end, seen, visited := memory.take(units), memory.filled(units, none), memory.take(units)
	copy(end, l.start)
	for column, v := range l.node {
		i := int32(column)
		if i%pollRows == pollRows-1 && ctx.Err() != nil {
			return ctx.Err()
		}
		own, count := l.unit[i], 0
		seen[own] = i
		if own >= l.simplicial {
			l.rows[end[own]] = i
			end[own]++
		}
		first := f.graph.Start[v]
		for k, w := range neighbors(f.graph, v) {
			j := l.column[w]
			if j > i {
				continue
			}
			unit := l.unit[j]
			for u := unit; seen[u] != i; u = l.parent[u] {
				seen[u], l.rows[end[u]], visited[count] = i, i, u
				end[u]++
				count++
			}
			if unit < l.simplicial {
				simplicialEntries[end[unit]-1] = first + int32(k)
				continue
			}
			s := &f.fronts.list[unit-l.simplicial]
			frontEntries[s.entries.to] = first + int32(k)
			f.fronts.entryOffset[s.entries.to] = (j-s.first)*int32(dense.FrontStride(int(s.order))) + end[unit] - 1 - s.rows
			s.entries.to++
		}
		if own >= l.simplicial {
			for _, u := range visited[:count] {
				l.position[end[u]-1] = end[l.parentFront[u]] - 1 - l.start[l.parentFront[u]]
			}
		}
	}
	return nil
}

// reserveRows allocates what findRows fills, and returns the two parts of f.source.
func (f *Factor) reserveRows(l *layout) (simplicialEntries, frontEntries []int32) {
	entries := int32(0)
	for k := range f.fronts.list {
		s := &f.fronts.list[k]
		s.entries = span{entries, entries}
		for j := s.first; j < s.first+s.columns; j++ {
			v := l.node[j]
			for _, w := range neighbors(f.graph, v) {
				if l.column[w] > j {
					entries++
				}
			}
		}
	}
	rows, simplicialRows, positionCount := int(l.start[len(l.parent)]), int(l.start[l.simplicial]), 0
	if len(f.fronts.list) > 0 {
		positionCount = rows
	}
	memory := arena{make([]int32, rows+positionCount+simplicialRows+2*int(entries))}
	l.rows, l.position = memory.take(rows), memory.take(positionCount)
	f.source, f.fronts.entryOffset = memory.filled(simplicialRows+int(entries), fill), memory.take(int(entries))
	return f.source[:simplicialRows], f.source[simplicialRows:]
}
