package ldl

import (
	"cmp"
	"context"

	"github.com/admm/admm/internal/order"
)

const (
	// Nested dissection takes about this many nanoseconds for each node and edge.
	dissectionNodeCost, dissectionEdgeCost = 1500, 150
	// Where dissection helps, it saves about this fraction of the dense work.
	dissectionGain = 0.4
)

// chooseOrdering orders by minimum degree. If that predicts enough work to pay for
// nested dissection, it tries that too and keeps the cheaper.
func chooseOrdering(ctx context.Context, g order.Graph, opts Options, memory *arena) (tree, error) {
	if err := ctx.Err(); err != nil {
		return tree{}, err
	}
	n := len(g.Start) - 1
	memory.reserve((treeMemory + layoutMemory) * (n + 1))
	r := reduce(g, opts.Leading)
	perm, err := order.MinimumDegree(ctx, r.graph)
	if err != nil {
		return tree{}, err
	}
	best := newTree(g, r.extend(perm), memory)
	cost := best.estimateCost()
	saving := dissectionGain * cost * float64(cmp.Or(opts.Factorizations, defaultFactorizations))
	if saving <= float64(dissectionNodeCost*n+dissectionEdgeCost*len(g.Adjacent)) {
		return best, ctx.Err()
	}
	perm, err = order.NestedDissection(ctx, r.graph)
	if err != nil {
		return tree{}, err
	}
	if other := newTree(g, r.extend(perm), new(arena)); other.estimateCost() < cost {
		return other, nil
	}
	return best, nil
}

// estimateCost estimates what the entries of L cost in a factorization and its solves.
func (t *tree) estimateCost() float64 {
	sum := 0.0
	for _, c := range t.count {
		sum += estimateEntryCost(float64(c)/2) * float64(c)
	}
	return sum
}
