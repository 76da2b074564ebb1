package order

// eliminate turns variable p into an element and brings its neighbors up to date.
func (q *quotientGraph) eliminate(p int32) {
	q.step++
	q.queue.remove(p)
	q.emit(p)
	members := q.formElement(p)
	current := q.postpone(members, p)
	q.measureElements(current)
	for _, v := range current {
		q.prune(v, p)
	}
	q.mergeIndistinguishable(current)
	q.rescore(p, members)
}

// formElement lists Lp, the variables next to p directly or through an element, and absorbs those
// elements. It takes the variables out of the queue.
func (q *quotientGraph) formElement(p int32) []int32 {
	pivot := &q.nodes[p]
	q.applyPostponedUpdates(pivot, p)
	if pivot.elements == 0 { // Lp fits where p's list was
		list := q.list(pivot)
		members := q.gather(list[:0], list)
		pivot.length = int32(len(members))
		return members
	}
	q.reserve(int(q.remaining))
	list, start := q.list(pivot), len(q.arena)
	for _, e := range list[:pivot.elements] {
		q.arena = q.gather(q.arena, q.list(&q.nodes[e]))
		q.nodes[e].absorbInto(p)
	}
	q.arena = q.gather(q.arena, list[pivot.elements:])
	pivot.start, pivot.length = start, int32(len(q.arena)-start)
	return q.arena[start:]
}

// gather appends the variables of list that this step has not met yet.
func (q *quotientGraph) gather(members, list []int32) []int32 {
	nodes, step := q.nodes, q.step
	for _, v := range list {
		if x := &nodes[v]; x.weight > 0 && x.step != step {
			x.step = step
			q.queue.remove(v)
			members = append(members, v)
		}
	}
	return members
}

// measureElements finds |Le \ Lp| for each element e that shares a variable with Lp.
func (q *quotientGraph) measureElements(members []int32) {
	nodes, step := q.nodes, q.step
	for _, v := range members {
		x := &nodes[v]
		weight := x.weight
		for _, e := range q.arena[x.start : x.start+int(x.elements)] {
			y := &nodes[e]
			outside := y.outside
			if y.step != step {
				outside = y.degree
			}
			y.step, y.outside = step, outside-weight
		}
	}
}

// prune drops from v's list all that element p covers, adds p, and sums the weight that v reaches
// outside Lp. If there is none, v can be eliminated with p at no cost in fill.
func (q *quotientGraph) prune(v, p int32) {
	nodes, step := q.nodes, q.step
	x := &nodes[v]
	list := q.list(x)
	kept, outside, hash := 0, 0, uint32(0)
	for _, e := range list[:x.elements] {
		if y := &nodes[e]; y.outside > 0 {
			outside += int(y.outside)
			hash += uint32(e)
			list[kept] = e
			kept++
		} else {
			y.absorbInto(p)
		}
	}
	elements := kept
	for _, u := range list[x.elements:] {
		if y := &nodes[u]; y.weight > 0 && y.step != step {
			outside += int(y.weight)
			hash += uint32(u)
			list[kept] = u
			kept++
		}
	}
	if kept == 0 {
		q.emit(v)
		x.retire()
		return
	}
	// The list has capacity for p, since v was adjacent to p itself or to an element that p absorbed.
	list = list[:kept+1]
	list[kept] = list[elements]
	list[elements] = p
	x.length, x.elements = int32(kept+1), int32(elements+1)
	x.outside, x.hash = int32(min(outside, int(x.degree))), hash
}

// rescore bounds the degree of each variable left in Lp and queues it again.
func (q *quotientGraph) rescore(p int32, members []int32) {
	nodes := q.nodes
	kept, total := 0, int32(0)
	for _, v := range members {
		if w := nodes[v].weight; w > 0 {
			members[kept] = v
			kept++
			total += w
		}
	}
	nodes[p].length, nodes[p].degree = int32(kept), total
	for _, v := range members[:kept] {
		x := &nodes[v]
		if x.postponedCount == 0 {
			clique := total - x.weight
			x.degree = clique + min(x.outside, q.remaining-total)
			x.bucket = fillBucket(x.degree, clique, x.weight)
		}
		if q.stages == nil || q.stages[v] >= q.stage {
			q.queue.push(v, x.bucket)
		}
	}
}
