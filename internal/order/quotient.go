package order

import "math/bits"

// A node of the quotient graph begins as a variable. Once eliminated it is an element, which
// stands for the clique that its elimination made and lists that clique's variables.
type node struct {
	start    int   // where the node's list begins in the arena
	length   int32 // entries in the list
	elements int32 // a variable lists this many elements, then the variables next to it
	weight   int32 // original nodes in a variable; zero for elements and merged variables
	degree   int32 // variable: an estimate of the weight next to it; element: its weight, zero once absorbed
	step     int32 // the last step whose pivot touched the node
	outside  int32 // at that step, the weight next to the node but not in the pivot's element
	bucket   int32 // rank as a pivot

	postponedCount int32 // updates postponed since the variable's list was last accurate
	absorbedBy     int32 // the element that absorbed this one, or else the node itself

	ring  int32  // circular list of the original nodes in a variable
	hash  uint32 // sum of the list
	chain int32  // next variable in the same slot of the hash table
	seen  bool   // scratch mark, false between uses
}

// quotientGraph represents a partly eliminated graph without storing its fill.
type quotientGraph struct {
	nodes []node
	arena []int32 // all lists; new elements are appended
	queue bucketQueue
	table []int32 // hash table of the variables in the pivot's element, empty between steps
	order []int32 // the nodes eliminated so far

	remaining int32 // weight of all variables
	step      int32

	stages []int32 // if not nil, a variable stays out of the queue until stage falls to its entry
	stage  int32
}

// newQuotientGraph copies g and queues all its nodes but the dense ones, which get weight zero.
func newQuotientGraph(g Graph) quotientGraph {
	n := int(g.size())
	slots := 1 << bits.Len(uint(n))
	// Half as much again as the graph lets most eliminations finish with one compaction or none.
	block := make([]int32, slots+len(g.Adjacent)*3/2+2*n)
	fill(block[:slots], none)
	q := quotientGraph{
		nodes: make([]node, n),
		table: block[:slots],
		arena: append(block[slots:slots], g.Adjacent...),
		order: make([]int32, 0, n),
		queue: newBucketQueue(g.size(), fillBucket(g.size(), 0, 1)+1),
	}
	dense := g.denseDegree()
	for v := range g.size() {
		x := &q.nodes[v]
		x.start, x.ring, x.absorbedBy = int(g.Start[v]), v, v
		if d := g.degree(v); d <= dense {
			x.length, x.degree, x.weight = d, d, 1
			q.remaining++
		}
	}
	for v := range g.size() {
		if g.degree(v) > dense {
			for _, u := range g.neighbors(v) {
				q.nodes[u].degree -= q.nodes[u].weight
			}
		}
	}
	for v := range g.size() {
		if x := &q.nodes[v]; x.weight > 0 {
			x.bucket = fillBucket(x.degree, 0, 1)
			q.queue.push(v, x.bucket)
		}
	}
	return q
}

func (q *quotientGraph) list(x *node) []int32 { return q.arena[x.start : x.start+int(x.length)] }

// reserve ensures that the arena has capacity for count more entries. It may move every list.
func (q *quotientGraph) reserve(count int) {
	if len(q.arena)+count <= cap(q.arena) {
		return
	}
	live := 0
	for i := range q.nodes {
		live += int(q.nodes[i].length)
	}
	packed := make([]int32, 0, 2*(live+count)+len(q.nodes))
	for i := range q.nodes {
		x := &q.nodes[i]
		list := q.list(x)
		x.start = len(packed)
		packed = append(packed, list...)
	}
	q.arena = packed
}

// emit appends the original nodes of variable v to the order.
func (q *quotientGraph) emit(v int32) {
	x := &q.nodes[v]
	q.order = append(q.order, v)
	for u := x.ring; u != v; u = q.nodes[u].ring {
		q.order = append(q.order, u)
	}
	q.remaining -= x.weight
	x.weight = 0
}

// retire drops the list of an absorbed element or of a variable that has gone.
func (x *node) retire() { x.length, x.degree = 0, 0 }

func (x *node) absorbInto(p int32) {
	x.retire()
	x.absorbedBy = p
}

// explicit returns the graph that q represents. Nodes that are not variables have no weight or edges.
// The queue is left empty.
func (q *quotientGraph) explicit() weightedGraph {
	n := int32(len(q.nodes))
	g := weightedGraph{Start: make([]int32, n+1), weight: make([]int32, n), total: q.remaining}
	edges := 0
	for v := range n {
		if x := &q.nodes[v]; x.weight > 0 {
			edges += int(x.degree)
		}
	}
	g.Adjacent = make([]int32, 0, edges)
	for v := range n {
		if x := &q.nodes[v]; x.weight > 0 {
			q.step++
			x.step = q.step
			q.applyPostponedUpdates(x, none)
			list := q.list(x)
			for _, e := range list[:x.elements] {
				g.Adjacent = q.gather(g.Adjacent, q.list(&q.nodes[e]))
			}
			g.Adjacent = q.gather(g.Adjacent, list[x.elements:])
			g.weight[v] = x.weight
			q.queue.remove(v)
		}
		g.Start[v+1] = int32(len(g.Adjacent))
	}
	return g
}
