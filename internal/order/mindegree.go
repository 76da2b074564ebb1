package order

import (
	"context"
	"math"
)

// MinimumDegree returns an order of elimination, perm[k] being the node eliminated k-th.
// It does not modify g. The error is the context's.
//
// It keeps the approximate degrees of Amestoy, Davis and Duff, and turns them into an estimate of
// fill in the manner of Rothberg and Eisenstat to choose each pivot.
func MinimumDegree(ctx context.Context, g Graph) ([]int32, error) {
	q := newQuotientGraph(g)
	if err := q.eliminateUpTo(ctx, math.MaxInt32); err != nil {
		return nil, err
	}
	return g.appendDense(q.order), nil
}

const (
	// Edges within a variable's newest element exist already and are not fill. Discounting them
	// in full would favour the variables of large elements, whose columns are the costly ones.
	cliqueDiscount = 0.8
	// Scores are rounded down to integers; this keeps the small ones apart.
	scoreScale = 4
)

// fillBucket ranks a variable of weight w and degree d, of which c lies in its newest element,
// by (d² − 0.8c²)/√w. The root lies between fill for the step and fill for each node, and gives
// less work than either.
func fillBucket(degree, clique, weight int32) int32 {
	d, c := float64(degree), float64(clique)
	// The conversions forbid fused multiply-adds, so that every processor finds the same order.
	score := scoreScale * (float64(d*d) - float64(cliqueDiscount*c*c))
	if weight > 1 {
		score /= math.Sqrt(float64(weight))
	}
	return bucketOf(int64(score))
}
