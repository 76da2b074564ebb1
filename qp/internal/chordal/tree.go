package chordal

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/order"
	"github.com/admm/admm/qp/internal/form"
)

// Cost estimates a method's work on a semidefinite cone of the given order, whose rows have so many variables and
// entries.
type Cost func(order, variables, entries float64) float64

// clique is a node of the tree. Its matrix has the rows of own and then those of shared, which its parent has too.
type clique struct {
	own, shared []int32
	parent      *clique
	mergedInto  *clique
	// entries counts those of A in the positions that it owns, and overlaps its children's shared positions.
	entries, overlaps int
}

func triangle(n int) int { return n * (n + 1) / 2 }

// packed returns the index of entry (i, j) among a cone's rows.
func packed(i, j int32) int { return triangle(int(max(i, j))) + int(min(i, j)) }

func (c *clique) order() int { return len(c.own) + len(c.shared) }

func (c *clique) vertices() []int32 { return slices.Concat(c.own, c.shared) }

// pattern returns the graph of the positions off the diagonal that have an entry or a constant.
func pattern(p *form.Problem, c cone.Cone) order.Graph {
	n := c.Order()
	neighbors, row := make([][]int32, n), c.First
	for i := range int32(n) {
		for j := range i + 1 {
			if i != j && (p.Lower[row] != 0 || p.At.Start[row-p.N] < p.At.Start[row-p.N+1]) {
				neighbors[i], neighbors[j] = append(neighbors[i], j), append(neighbors[j], i)
			}
			row++
		}
	}
	g := order.Graph{Start: []int32{0}}
	for _, list := range neighbors {
		g.Adjacent = append(g.Adjacent, list...)
		g.Start = append(g.Start, int32(len(g.Adjacent)))
	}
	return g
}

// eliminate returns a clique for each vertex, children before parents: the vertex, and its
// neighbors when it is eliminated.
func eliminate(g order.Graph, perm []int32, entriesAt func(i, j int32) int) []*clique {
	rank, seen := make([]int32, len(perm)), slices.Repeat([]int32{-1}, len(perm))
	cliques, children := make([]*clique, len(perm)), make([][]*clique, len(perm))
	for k, v := range perm {
		rank[v], cliques[k] = int32(k), &clique{own: []int32{v}}
	}
	for k, v := range perm {
		c, next := cliques[k], int32(len(perm))
		admit := func(others []int32) {
			for _, w := range others {
				if rank[w] > rank[v] && seen[w] != v {
					seen[w], c.shared, next = v, append(c.shared, w), min(next, rank[w])
				}
			}
		}
		admit(g.Adjacent[g.Start[v]:g.Start[v+1]])
		for _, w := range c.vertices() {
			c.entries += entriesAt(v, w)
		}
		for _, child := range children[k] {
			admit(child.shared)
			c.overlaps += triangle(len(child.shared))
		}
		if len(c.shared) > 0 {
			c.parent, children[next] = cliques[next], append(children[next], c)
		}
	}
	return cliques
}

// merge joins each clique to its parent where shouldMerge returns true, and returns the remaining cliques.
func merge(cliques []*clique, shouldMerge func(child, parent, both *clique) bool) []*clique {
	resolveParent := func(c *clique) {
		for c.parent != nil && c.parent.mergedInto != nil {
			c.parent = c.parent.mergedInto
		}
	}
	for _, c := range cliques {
		resolveParent(c)
		if c.parent == nil {
			continue
		}
		both := *c.parent
		both.own = slices.Concat(c.own, both.own)
		both.entries, both.overlaps = both.entries+c.entries, both.overlaps+c.overlaps-triangle(len(c.shared))
		if shouldMerge(c, c.parent, &both) {
			*c.parent, c.mergedInto = both, c.parent
		}
	}
	cliques = slices.DeleteFunc(cliques, func(c *clique) bool { return c.mergedInto != nil })
	for _, c := range cliques {
		resolveParent(c)
	}
	return cliques
}

const (
	// A cone is not decomposed if its order is below minOrder, or its density above 1/minSparsity.
	minOrder, minSparsity = 16, 3
	// Decomposition must reduce the estimated work by this factor, since it also slows convergence.
	minGain = 2
)

// plan returns the cliques of a cone, children before parents, or nil if it is not to be decomposed.
func plan(ctx context.Context, p *form.Problem, c cone.Cone, cost Cost) []*clique {
	if c.Kind != cone.Semidefinite || c.Order() < minOrder {
		return nil
	}
	g, start := pattern(p, c), p.At.Start[c.First-p.N:][:c.Size+1]
	if minSparsity*len(g.Adjacent) > 2*c.Size {
		return nil
	}
	index := slices.Clone(p.At.Index[start[0]:start[c.Size]])
	slices.Sort(index)
	variables := len(slices.Compact(index))
	work := func(k *clique) float64 {
		links := k.overlaps + triangle(len(k.shared))
		return cost(float64(k.order()), float64(min(k.entries, variables)+links), float64(k.entries+links))
	}
	perm, err := order.MinimumDegree(ctx, g)
	if err != nil {
		return nil
	}
	cliques := eliminate(g, perm, func(i, j int32) int { return int(start[packed(i, j)+1] - start[packed(i, j)]) })
	cliques = merge(cliques, func(child, parent, _ *clique) bool { return len(child.shared) == parent.order() })
	for before := 0; len(cliques) != before && ctx.Err() == nil; {
		before = len(cliques)
		cliques = merge(cliques, func(child, parent, both *clique) bool { return work(both) < work(child)+work(parent) })
	}
	total := 0.0
	for _, k := range cliques {
		total += work(k)
	}
	if minGain*total > cost(float64(c.Order()), float64(variables), float64(len(index))) {
		return nil
	}
	return cliques
}
