package order

// A row with hundreds of short columns would have its list scanned once for each of them, at a cost
// quadratic in its length, though it is far from being the next pivot. Its update is postponed.
const (
	// A list and a degree are long when they exceed longBase + longFactor·|Lp|. Below that, the
	// error in the degrees starts to cost fill.
	longBase   = 16
	longFactor = 8
	// A list is scanned again after length/scanDivisor postponed updates, so that each costs constant time.
	scanDivisor = 4
)

// postpone moves to the end of members the variables whose update can wait, and returns the others,
// whose lists are then accurate up to the step before p's.
func (q *quotientGraph) postpone(members []int32, p int32) (current []int32) {
	long := longBase + longFactor*len(members)
	end := len(members)
	for i := end - 1; i >= 0; i-- {
		v := members[i]
		x := &q.nodes[v]
		if int(min(x.length, x.degree)) > long && x.postponedCount < x.length/scanDivisor {
			x.postponedCount++
			end--
			members[i], members[end] = members[end], v
		} else {
			q.applyPostponedUpdates(x, p)
		}
	}
	return members[:end]
}

// applyPostponedUpdates repairs the list of a variable that has postponed updates.
func (q *quotientGraph) applyPostponedUpdates(x *node, p int32) {
	if x.postponedCount > 0 {
		q.resolve(x, p)
	}
}

// resolve replaces each entry of x's list that has been eliminated or absorbed by the element that
// now covers it, leaving out p.
func (q *quotientGraph) resolve(x *node, p int32) {
	nodes, list := q.nodes, q.list(x)
	elements, kept := 0, 0
	for _, u := range list {
		if nodes[u].weight > 0 {
			list[kept] = u
			kept++
			continue
		}
		e := q.findAbsorbingElement(u)
		if y := &nodes[e]; e != p && y.length > 0 && !y.seen {
			y.seen = true
			list[kept] = list[elements]
			list[elements] = e
			elements++
			kept++
		}
	}
	for _, e := range list[:elements] {
		nodes[e].seen = false
	}
	x.length, x.elements, x.postponedCount = int32(kept), int32(elements), 0
}

// findAbsorbingElement follows the chain of absorptions from e to its end, and halves it on the way.
func (q *quotientGraph) findAbsorbingElement(e int32) int32 {
	for x := &q.nodes[e]; x.absorbedBy != e; x = &q.nodes[e] {
		x.absorbedBy = q.nodes[x.absorbedBy].absorbedBy
		e = x.absorbedBy
	}
	return e
}
