package ldl

import (
	"context"
	"fmt"

	"github.com/admm/admm/internal/kernel"
)

// fill marks, in Factor.source, an entry of L that K does not have.
const fill = -1

// layoutMemory is about the number of vectors that layOut takes from its arena.
const layoutMemory = partitionMemory + 11

// layout is the state of the symbolic factorization. Columns are numbered in their
// final order: first the simplicial ones, and then each front's. A unit is a simplicial column
// or a front, and units are numbered in the same order.
type layout struct {
	simplicial int32   // the number of simplicial columns
	node       []int32 // the node that each column eliminates
	column     []int32 // the inverse of node
	unit       []int32 // the unit of each column

	parent      []int32 // of each unit
	parentFront []int32 // the nearest front above each unit, as a unit
	start       []int32 // where each unit's rows begin in rows
	rows        []int32 // the columns that meet each unit, increasing; a front's own are first
	position    []int32 // for each of rows that is in parentFront, its position there
}

// layOut builds everything that the numerical work needs, except its memory.
func (f *Factor) layOut(ctx context.Context, t tree, opts Options, memory *arena) error {
	if t.nonzeros > MaxNonzeros {
		return fmt.Errorf("the factorization would have %d entries, and the limit is %d", t.nonzeros, MaxNonzeros)
	}
	f.nonzeros = t.nonzeros
	n := len(t.node)
	p := t.partition(opts.Scalar, memory)
	unitOf := memory.take(n)
	l := layout{column: memory.take(n), unit: memory.take(n)}
	l.simplicial = t.numberSimplicial(p, unitOf, memory)
	f.fronts.list = t.numberFronts(p, unitOf, l.simplicial, memory)
	l.describeUnits(t, p, unitOf, f.fronts.list, memory)
	if err := f.findRows(ctx, &l, memory); err != nil {
		return err
	}
	f.simplicial.Columns = kernel.Columns{Runs: l.runs(), Node: l.node[:l.simplicial], Index: l.rows[:l.start[l.simplicial]]}
	f.fronts.rows, f.fronts.position = l.rows, l.position
	f.solveWork = simplicialColumnSolve*float64(l.simplicial) + simplicialEntrySolve*float64(len(f.simplicial.Index))
	f.factorWork = simplicialColumnCost*float64(l.simplicial) + simplicialEntryCost*float64(len(f.simplicial.Index))
	if opts.Scalar {
		f.prepareScalar(&l)
	} else {
		f.listTargets(&l)
		f.attachSimplicialUpdates(&l)
		f.scheduleFronts(kernel.Threads(opts.Threads))
	}
	// From here on rows are the caller's nodes, so that a solve permutes nothing.
	for k, j := range l.rows {
		l.rows[k] = l.node[j]
	}
	return ctx.Err()
}

// numberSimplicial sorts the simplicial columns by their height in the tree, so that neighbors
// do not wait for each other, and then by count. It returns how many there are.
func (t *tree) numberSimplicial(p partition, unitOf []int32, memory *arena) int32 {
	n := len(t.node)
	height, simplicial := memory.take(n), memory.take(n)[:0]
	for j, up := range t.parent {
		if p.top[j] == none {
			simplicial = append(simplicial, int32(j))
			if up != none {
				height[up] = max(height[up], height[j]+1)
			}
		}
	}
	byCount, buckets := memory.take(len(simplicial)), memory.take(n+1)
	sortByKey(byCount, simplicial, t.count, buckets)
	sortByKey(simplicial, byCount, height, buckets)
	for u, j := range simplicial {
		unitOf[j] = int32(u)
	}
	return int32(len(simplicial))
}

// sortByKey is a stable counting sort. buckets is zero before and after.
func sortByKey(dst, items, key, buckets []int32) {
	largest := int32(-1)
	for _, j := range items {
		buckets[key[j]+1]++
		largest = max(largest, key[j])
	}
	for k := range largest {
		buckets[k+1] += buckets[k]
	}
	for _, j := range items {
		dst[buckets[key[j]]] = j
		buckets[key[j]]++
	}
	clear(buckets[:largest+2])
}

// numberFronts lists the fronts in postorder. The child with the most work goes
// first, before its parent takes any memory, so that few fronts are open at once.
func (t *tree) numberFronts(p partition, unitOf []int32, simplicial int32, memory *arena) []front {
	count := 0
	for j, top := range p.top {
		if top == int32(j) {
			unitOf[j] = int32(count)
			count++
		}
	}
	found, parent, firstChild := make([]front, count), memory.filled(count, none), memory.filled(count, none)
	for j, top := range p.top {
		if top != int32(j) {
			continue
		}
		s := &found[unitOf[j]]
		s.columns, s.order = p.columns[j], p.columns[j]+t.count[j]
		work, _ := s.work()
		s.subtreeWork += work
		if up := t.parent[j]; up != none {
			above := unitOf[p.top[up]]
			parent[unitOf[j]] = above
			found[above].subtreeWork += s.subtreeWork
			if firstChild[above] == none || s.subtreeWork > found[firstChild[above]].subtreeWork {
				firstChild[above] = unitOf[j]
			}
		}
	}
	position, size := memory.take(count), memory.take(count)
	postorder(position, size, parent, firstChild, memory.take(count))
	fronts := make([]front, count)
	for k, s := range found {
		s.parent, s.descendants = none, size[k]-1
		if up := parent[k]; up != none {
			s.parent, s.isFirstChild = position[up], firstChild[up] == int32(k)
		}
		fronts[position[k]] = s
	}
	for j, top := range p.top {
		if top == int32(j) {
			unitOf[j] = simplicial + position[unitOf[j]]
		}
	}
	return fronts
}

// describeUnits numbers the columns, links the units and computes the offsets of their rows.
func (l *layout) describeUnits(t tree, p partition, unitOf []int32, fronts []front, memory *arena) {
	units := int(l.simplicial) + len(fronts)
	l.parent, l.parentFront, l.start = memory.filled(units, none), memory.take(units), memory.take(units+1)
	next := l.simplicial
	for k := range fronts {
		s := &fronts[k]
		next += s.columns
		s.first, l.start[int(l.simplicial)+k+1] = next, s.order
	}
	l.node = make([]int32, len(t.node))
	for j := len(t.node) - 1; j >= 0; j-- {
		column, up := unitOf[j], t.parent[j]
		if top := p.top[j]; top == none {
			l.start[column+1] = t.count[j]
		} else {
			unitOf[j], up = unitOf[top], t.parent[top]
			fronts[unitOf[j]-l.simplicial].first--
			column = fronts[unitOf[j]-l.simplicial].first
		}
		u := unitOf[j]
		l.node[column], l.column[t.node[j]], l.unit[column], l.parentFront[u] = t.node[j], column, u, none
		if up != none {
			l.parent[u], l.parentFront[u] = unitOf[up], unitOf[up]
			if unitOf[up] < l.simplicial {
				l.parentFront[u] = l.parentFront[unitOf[up]]
			}
		}
	}
	for u := range units {
		l.start[u+1] += l.start[u]
	}
	for k := range fronts {
		fronts[k].rows = l.start[int(l.simplicial)+k]
	}
}

func (l *layout) runs() []kernel.Run {
	const typical = 32 // spares most small problems the growth of the slice
	runs := make([]kernel.Run, 0, min(l.simplicial, typical))
	for j := range l.simplicial {
		count := l.start[j+1] - l.start[j]
		if j == 0 || runs[len(runs)-1].Count != count {
			runs = append(runs, kernel.Run{Count: count})
		}
		runs[len(runs)-1].Columns++
	}
	return runs
}
