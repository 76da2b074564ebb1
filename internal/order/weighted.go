package order

// weightedGraph is a graph whose nodes and edges each stand for several of a finer graph.
type weightedGraph struct {
	Graph
	weight   []int32 // of each node
	strength []int32 // of each edge, beside Adjacent
	total    int32   // sum of weight
}

// stack hands out scratch slices, which are given back in the opposite order by restoring an
// earlier value of the stack.
type stack struct {
	free []int32
}

// take returns n entries with arbitrary contents, from the heap if the stack has run out.
func (s *stack) take(n int32) []int32 {
	if int(n) > len(s.free) {
		return make([]int32, n)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// The labels of the nodes of a bisected graph. No edge joins left and right.
const (
	left = iota
	right
	separator
)

// component lists, breadth first, the nodes that can be reached from root without entering the
// separator. It sets their entries of position, which must be none, to their indices in the list.
func (g Graph) component(root int32, side, position, list []int32) []int32 {
	list = append(list[:0], root)
	position[root] = 0
	for i := 0; i < len(list); i++ {
		for _, u := range g.neighbors(list[i]) {
			if position[u] == none && side[u] != separator {
				position[u] = int32(len(list))
				list = append(list, u)
			}
		}
	}
	return list
}

// subgraph copies a component. Its breadth-first numbering keeps neighbors close in memory.
func (g weightedGraph) subgraph(nodes, position []int32, s *stack) weightedGraph {
	n, edges := int32(len(nodes)), int32(0)
	for _, v := range nodes {
		edges += g.degree(v)
	}
	sub := weightedGraph{Graph: Graph{s.take(n + 1), s.take(edges)[:0]}, weight: s.take(n)}
	sub.Start[0] = 0
	for i, v := range nodes {
		for _, u := range g.neighbors(v) {
			if p := position[u]; p != none {
				sub.Adjacent = append(sub.Adjacent, p)
			}
		}
		sub.Start[i+1] = int32(len(sub.Adjacent))
		sub.weight[i] = g.weight[v]
		sub.total += g.weight[v]
	}
	return sub
}
