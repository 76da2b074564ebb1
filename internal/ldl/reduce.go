package ldl

import "github.com/admm/admm/internal/order"

const (
	// Minimum degree scans a node again for each neighbor that it eliminates. A
	// reduction is made where those scans would be this many times its own cost.
	minScanRatio = 4
	// A reduced graph with more than this many times the edges is given up.
	maxGrowth = 4
	// A reduction is also skipped if it takes more steps than this for each edge.
	maxProducts = 256
)

// reduction is a graph from which some nodes of the (1,1) block have been eliminated
// all at once, as in forming the normal equations. What is left is quicker to order.
type reduction struct {
	graph order.Graph
	first []int32 // the eliminated nodes, or nil if there are none
	rest  []int32 // the original node for each node of graph
}

func degree(g order.Graph, v int32) int32 { return g.Start[v+1] - g.Start[v] }

func neighbors(g order.Graph, v int32) []int32 { return g.Adjacent[g.Start[v]:g.Start[v+1]] }

// reduce eliminates the leading nodes that minimum degree would take before their
// neighbors anyway: those whose neighbors all trail, and have no lower degree.
func reduce(g order.Graph, leading int) reduction {
	n := len(g.Start) - 1
	if leading <= 0 || leading >= n {
		return reduction{graph: g}
	}
	memory := arena{make([]int32, 3*n)}
	first, renamed := memory.take(n)[:0], memory.take(n)
	scans, products := 0, 0
candidates:
	for v := range int32(leading) {
		own, sum := degree(g, v), 0
		for _, w := range neighbors(g, v) {
			if int(w) < leading || degree(g, w) < own {
				continue candidates
			}
			sum += int(degree(g, w))
		}
		first, renamed[v] = append(first, v), none
		scans, products = scans+sum, products+int(own)*int(own)
	}
	if scans <= minScanRatio*products || products > maxProducts*len(g.Adjacent) {
		return reduction{graph: g}
	}
	rest := memory.take(n)[:0]
	for v, name := range renamed {
		if name != none {
			renamed[v], rest = int32(len(rest)), append(rest, int32(v))
		}
	}
	if reduced, ok := complement(g, rest, renamed); ok {
		return reduction{reduced, first, rest}
	}
	return reduction{graph: g}
}

// complement returns the graph of the Schur complement on rest, unless it is too large.
func complement(g order.Graph, rest, renamed []int32) (reduced order.Graph, ok bool) {
	var memory arena
	start, seen := memory.take(len(rest)+1), memory.filled(len(rest), none)
	adjacent := make([]int32, 0, len(g.Adjacent))
	for k, v := range rest {
		i := int32(k)
		seen[i] = i
		direct := neighbors(g, v)
		for a, w := range direct {
			reached := direct[a : a+1]
			if renamed[w] == none {
				reached = neighbors(g, w)
			}
			for _, u := range reached {
				if j := renamed[u]; seen[j] != i {
					seen[j], adjacent = i, append(adjacent, j)
				}
			}
		}
		if len(adjacent) > min(maxGrowth*len(g.Adjacent), MaxNonzeros) {
			return order.Graph{}, false
		}
		start[k+1] = int32(len(adjacent))
	}
	return order.Graph{Start: start, Adjacent: adjacent}, true
}

// extend turns an ordering of the reduced graph into one of the original.
func (r reduction) extend(perm []int32) []int32 {
	if r.first == nil {
		return perm
	}
	fullPerm := append(make([]int32, 0, len(r.first)+len(perm)), r.first...)
	for _, k := range perm {
		fullPerm = append(fullPerm, r.rest[k])
	}
	return fullPerm
}
