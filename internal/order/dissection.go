package order

import (
	"context"
	"math/rand/v2"
)

const (
	// Variables up to this degree are eliminated before dissection. They cause little fill, and
	// they are often most of the graph.
	cheapDegree = 6
	// Nearly all the work of a factorization lies in the top separators, so parts smaller than
	// 1/leafDivisor of the graph, or than smallestLeaf nodes, are left to minimum degree.
	leafDivisor  = 32
	smallestLeaf = 100
	// Bounds the time spent on graphs that split only unevenly.
	maxDepth = 16
	// Minimum degree orders small separators among themselves better than their nesting does. A
	// separator is small if it holds less than 1/smallSeparatorDivisor of the part that it splits.
	smallSeparatorDivisor = 20
	// Steps of elimination between looks at the context.
	stepsPerCheck = 256
)

// NestedDissection returns an order of elimination, perm[k] being the node eliminated k-th.
// It does not modify g, and fails only when ctx ends.
//
// The separators only assign each node a stage. Minimum degree then runs on the whole graph, stage
// by stage, and so orders each part with a view of the separators around it.
func NestedDissection(ctx context.Context, g Graph) ([]int32, error) {
	q := newQuotientGraph(g)
	if err := q.eliminateUpTo(ctx, cheapDegree); err != nil {
		return nil, err
	}
	stages, err := assignStages(ctx, q.explicit())
	if err != nil {
		return nil, err
	}
	q.stages = stages
	for q.stage = maxDepth; q.stage >= 0; q.stage-- {
		for v, stage := range stages {
			if stage == q.stage && q.nodes[v].weight > 0 {
				q.queue.push(int32(v), q.nodes[v].bucket)
			}
		}
		if err := q.eliminateUpTo(ctx, g.size()); err != nil {
			return nil, err
		}
	}
	return g.appendDense(q.order), nil
}

// eliminateUpTo eliminates queued variables until the best of them exceeds the given degree.
func (q *quotientGraph) eliminateUpTo(ctx context.Context, degree int32) error {
	for q.queue.count > 0 && q.nodes[q.queue.first()].degree <= degree {
		q.eliminate(q.queue.first())
		if q.step%stepsPerCheck == 0 && ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// dissector holds the result of a dissection and the work space that its bisections share.
type dissector struct {
	stages []int32
	leaf   int32 // parts of this many nodes are not split
	random *rand.Rand

	stack   stack
	ones    []int32 // the strengths of edges that have not been coarsened
	scratch []int32

	boundary []int32 // the separator under refinement
	loss     []int32 // the weight that it would gain if a node left it
	queue    bucketQueue
	moves    []move
}

// assignStages gives the first separator stage 0, later ones higher stages, and all other nodes
// stage maxDepth. Nodes without weight are ignored.
func assignStages(ctx context.Context, g weightedGraph) ([]int32, error) {
	n := g.size()
	d := &dissector{
		stages: make([]int32, n),
		leaf:   max(smallestLeaf, g.total/leafDivisor),
		random: rand.New(rand.NewPCG(0, 0)),
		// Capacity for a copy of a mesh and all its coarser versions.
		stack:   stack{make([]int32, 12*int(n)+8*len(g.Adjacent))},
		ones:    make([]int32, len(g.Adjacent)),
		scratch: make([]int32, n),
		loss:    make([]int32, n),
		queue:   newBucketQueue(n, 2*zeroLoss+1),
	}
	fill(d.ones, 1)
	fill(d.stages, maxDepth)
	fullGraph, side := part{weightedGraph: g, names: d.stack.take(n)}, d.stack.take(n)
	for v := range n {
		fullGraph.names[v], side[v] = v, left
		if g.weight[v] == 0 {
			side[v] = separator
		}
	}
	return d.stages, d.dissectComponents(ctx, fullGraph, side)
}

// A part is a piece of the graph under dissection.
type part struct {
	weightedGraph
	names        []int32 // its nodes in the whole graph
	depth, stage int32   // of its separator
}

// dissectComponents dissects each large component that the separator leaves of p.
func (d *dissector) dissectComponents(ctx context.Context, p part, side []int32) error {
	position, list := d.stack.take(p.size()), d.stack.take(p.size())
	fill(position, none)
	for root := range p.size() {
		if position[root] != none || side[root] == separator {
			continue
		}
		nodes := p.component(root, side, position, list)
		if int32(len(nodes)) <= d.leaf {
			continue
		}
		saved := d.stack
		sub := part{p.subgraph(nodes, position, &d.stack), nodes, p.depth, p.stage}
		sub.strength = d.ones
		for i, v := range nodes {
			sub.names[i] = p.names[v]
		}
		if err := d.dissect(ctx, sub); err != nil {
			return err
		}
		d.stack = saved
	}
	return nil
}

// dissect splits the connected part p, and then what is left of it.
func (d *dissector) dissect(ctx context.Context, p part) error {
	if err := ctx.Err(); err != nil || p.depth == maxDepth {
		return err
	}
	b := d.bisect(p.weightedGraph)
	if b.weight[left] == 0 || b.weight[right] == 0 {
		return nil
	}
	for v, side := range b.side {
		if side == separator {
			d.stages[p.names[v]] = p.stage
		}
	}
	p.depth++
	if b.weight[separator] >= p.total/smallSeparatorDivisor {
		p.stage++
	}
	return d.dissectComponents(ctx, p, b.side)
}
