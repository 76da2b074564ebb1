package order

import "math/bits"

// mergeIndistinguishable joins the variables of the pivot's element that have equal lists. They have the same
// neighbors from now on, so one supervariable can stand for them all.
func (q *quotientGraph) mergeIndistinguishable(members []int32) {
	if len(members) < 2 {
		return
	}
	nodes := q.nodes
	table := q.table[:min(len(q.table), 2<<bits.Len(uint(len(members))))]
	mask := uint32(len(table) - 1)
	for _, v := range members {
		x := &nodes[v]
		if x.weight == 0 {
			continue
		}
		slot := &table[x.hash&mask]
		candidate := *slot
		for candidate != none && (nodes[candidate].hash != x.hash || !q.areIndistinguishable(candidate, v)) {
			candidate = nodes[candidate].chain
		}
		if candidate == none {
			x.chain, *slot = *slot, v
			continue
		}
		y := &nodes[candidate]
		y.weight += x.weight
		y.ring, x.ring = x.ring, y.ring
		x.weight = 0
		x.retire()
	}
	fill(table, none)
}

func (q *quotientGraph) areIndistinguishable(u, v int32) bool {
	x, y := &q.nodes[u], &q.nodes[v]
	if x.length != y.length || x.elements != y.elements || q.stages != nil && q.stages[u] != q.stages[v] {
		return false
	}
	for _, w := range q.list(x) {
		q.nodes[w].seen = true
	}
	same := true
	for _, w := range q.list(y) {
		same = same && q.nodes[w].seen
	}
	for _, w := range q.list(x) {
		q.nodes[w].seen = false
	}
	return same
}
