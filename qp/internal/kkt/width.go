package kkt

import (
	"math"
	"slices"

	"github.com/admm/admm/qp/internal/form"
)

const (
	// A node with denseDegree times the root of all nodes' number as neighbors is eliminated last, whatever
	// the rest looks like. So are up to hubs times that root of the best connected, which may link separate blocks.
	denseDegree, hubs = 10, 5
	// A cut with fewer nodes before it cannot be wide enough to matter.
	minCut = 256
)

// estimateWidth estimates the order of the largest dense matrix in K's factor, in a few passes and
// with no ordering. It takes the lower of two estimates, with and without the hubs, unless the
// first is already below narrow. A graph with narrow separators that neither finds misleads it.
func estimateWidth(p *form.Problem, narrow int) int {
	width := widthWithout(p, 0)
	if width < narrow {
		return width
	}
	return min(width, widthWithout(p, hubs))
}

// widthWithout sets aside the dense nodes and that many roots of hubs, peels off the trees, and searches the
// rest breadth first. It cuts each search after a half, a quarter, and so on. The parts beyond a cut
// can be eliminated one by one, and any separator there must cover a matching from the cut into a part.
func widthWithout(p *form.Problem, hubs float64) (width int) {
	size := p.N + p.M
	g := graph{p, make([]int32, size)}
	c := cutter{graph: g, parent: slices.Repeat([]int32{out}, size), matchedAt: make([]int32, size)}
	visited := g.search(nil, g.peel(hubs))
	for v := range int32(size) {
		width = max(width, c.widest(visited))
		visited = g.search(visited[:0], v)
	}
	return width
}

// cutter joins the nodes beyond a cut into connected parts, as trees of parents.
type cutter struct {
	graph
	parent    []int32 // or out, before the cut
	matchedAt []int32 // the cut at which a node was last matched
}

func (c cutter) root(v int32) int32 {
	for c.parent[v] != v {
		c.parent[v] = c.parent[c.parent[v]]
		v = c.parent[v]
	}
	return v
}

// widest returns the largest matching into one part, over the cuts of one search.
func (c cutter) widest(visited []int32) (width int) {
	for cut := len(visited) / 2; cut >= max(minCut, width); cut /= 2 {
		for _, v := range visited[cut:] {
			c.parent[v] = v
			for w := range c.neighbors(v) {
				if c.parent[w] != out {
					c.parent[c.root(v)] = c.root(w)
				}
			}
		}
		visited = visited[:cut]
		matched := make(map[int32]int) // by part
		for _, v := range visited {
			for w := range c.neighbors(v) {
				if c.parent[w] != out && c.matchedAt[w] != int32(cut) {
					part := c.root(w)
					matched[part]++
					c.matchedAt[w], width = int32(cut), max(width, matched[part])
					break
				}
			}
		}
	}
	return width
}

// graph is K's pattern. A node's state is its degree, or negative once it has been dealt with.
type graph struct {
	*form.Problem
	state []int32
}

const out = -1

func (g graph) neighbors(v int32) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		var variables, rows []int32
		if int(v) < g.N {
			variables, _ = g.P.Column(int(v))
			rows, _ = g.A.Column(int(v))
		} else {
			variables, _ = g.At.Column(int(v) - g.N)
		}
		for _, w := range variables {
			if w != v && !yield(w) {
				return
			}
		}
		for _, w := range rows {
			if !yield(w + int32(g.N)) {
				return
			}
		}
	}
}

// peel takes out the hubs, and again and again those with one neighbor. It returns a node of the highest degree left.
func (g graph) peel(hubs float64) int32 {
	for v := range int32(len(g.state)) {
		for range g.neighbors(v) {
			g.state[v]++
		}
	}
	var leaving []int32
	dense := hubDegree(g.state, hubs)
	for v := range int32(len(g.state)) {
		if g.state[v] <= 1 || g.state[v] > dense {
			g.state[v], leaving = out, append(leaving, v)
		}
	}
	for ; len(leaving) > 0; leaving = leaving[1:] {
		for w := range g.neighbors(leaving[0]) {
			if g.state[w] > 2 {
				g.state[w]--
			} else if g.state[w] != out {
				g.state[w], leaving = out, append(leaving, w)
			}
		}
	}
	return int32(slices.Index(g.state, slices.Max(g.state)))
}

// hubDegree returns the degree above which a node is set aside.
func hubDegree(degrees []int32, hubs float64) int32 {
	root := math.Sqrt(float64(len(degrees)))
	dense := int32(denseDegree * root)
	count := make([]int, dense+1)
	for _, d := range degrees {
		if d <= dense {
			count[d]++
		}
	}
	for capacity := int(hubs * root); dense > 0 && count[dense] <= capacity; dense-- {
		capacity -= count[dense]
	}
	return dense
}

// search appends the nodes that are left and connected to first to an empty list, in breadth-first order.
func (g graph) search(visited []int32, first int32) []int32 {
	if g.state[first] == out {
		return visited
	}
	g.state[first], visited = out, append(visited, first)
	for k := 0; k < len(visited); k++ {
		for w := range g.neighbors(visited[k]) {
			if g.state[w] != out {
				g.state[w], visited = out, append(visited, w)
			}
		}
	}
	return visited
}
