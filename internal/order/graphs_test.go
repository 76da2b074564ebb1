package order

import (
	"math/rand/v2"
	"slices"
)

// edgeList collects edges; loops and repeats are dropped when it becomes a graph.
type edgeList [][]int32

func (e edgeList) join(u, v int) {
	if u != v {
		e[u], e[v] = append(e[u], int32(v)), append(e[v], int32(u))
	}
}

// graph numbers the nodes at random, so that no test profits from a natural order.
func (e edgeList) graph(r *rand.Rand) Graph {
	old := r.Perm(len(e))
	renamed := make([]int32, len(e))
	for v, u := range old {
		renamed[u] = int32(v)
	}
	g := Graph{Start: []int32{0}}
	for _, u := range old {
		slices.Sort(e[u])
		e[u] = slices.Compact(e[u])
		for _, w := range e[u] {
			g.Adjacent = append(g.Adjacent, renamed[w])
		}
		g.Start = append(g.Start, int32(len(g.Adjacent)))
	}
	return g
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// grid joins each point of an x by y by z box to its nearest neighbors.
func grid(x, y, z int) edgeList {
	e := make(edgeList, x*y*z)
	for v := range e {
		if (v+1)%x != 0 {
			e.join(v, v+1)
		}
		if (v/x+1)%y != 0 {
			e.join(v, v+x)
		}
		if v+x*y < len(e) {
			e.join(v, v+x*y)
		}
	}
	return e
}

func band(n, width int) edgeList {
	e := make(edgeList, n)
	for v := range n {
		for u := max(v-width, 0); u < v; u++ {
			e.join(u, v)
		}
	}
	return e
}

func scattered(r *rand.Rand, n, edges int) edgeList {
	e := make(edgeList, n)
	for range edges {
		e.join(r.IntN(n), r.IntN(n))
	}
	return e
}

// constraints is the pattern of [I Aᵀ; A I] with perColumn random entries in each column of A.
func constraints(r *rand.Rand, rows, columns, perColumn int) edgeList {
	e := make(edgeList, rows+columns)
	for j := range columns {
		for range perColumn {
			e.join(r.IntN(rows), rows+j)
		}
	}
	return e
}

// mixed has loose edges, cliques and hubs of every size, and is often disconnected.
func mixed(r *rand.Rand, n int) edgeList {
	e := scattered(r, n, r.IntN(3*n))
	for range r.IntN(8) {
		clique := r.Perm(n)[:r.IntN(min(n, 25))]
		for i, u := range clique {
			for _, v := range clique[:i] {
				e.join(u, v)
			}
		}
	}
	for range r.IntN(12) {
		hub := r.IntN(n)
		for range r.IntN(n) {
			e.join(hub, r.IntN(n))
		}
	}
	return e
}
