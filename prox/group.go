package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
)

// GroupLasso is the function λ Σₖ wₖ‖x[Groups[k]]‖₂. Its proximal step shortens each
// group by λwₖ/ρ, so that entire groups become exactly zero. Groups may not overlap.
type GroupLasso struct {
	Lambda float64
	// Groups lists the indices of each group. An entry in none is free.
	Groups [][]int
	// Weights has one entry for each group, or is nil for ones.
	Weights []float64
}

// check validates f for a variable of length len(groupIndex), and overwrites groupIndex.
func (f GroupLasso) check(groupIndex []float64) error {
	clear(groupIndex)
	for k, group := range f.Groups {
		for _, i := range group {
			if i < 0 || i >= len(groupIndex) {
				return iterate.Invalid("prox.GroupLasso.Groups[%d] has the index %d, but the variable has length %d",
					k, i, len(groupIndex))
			}
			if groupIndex[i] != 0 {
				return iterate.Invalid("prox.GroupLasso: index %d is in Groups[%d] and again in Groups[%d]; groups may not overlap",
					i, int(groupIndex[i])-1, k)
			}
			groupIndex[i] = float64(k + 1)
		}
	}
	return cmp.Or(checkNotNegative("GroupLasso.Lambda", f.Lambda),
		checkWeights("GroupLasso.Weights", f.Weights, len(f.Groups)))
}

// groupNorm returns ‖x[group]‖, which it gathers in buffer.
func groupNorm(buffer, x []float64, group []int) float64 {
	for k, i := range group {
		buffer[k] = x[i]
	}
	return norm(buffer[:len(group)])
}

// Prox implements [admm.Block].
func (f GroupLasso) Prox(_ context.Context, x, v []float64, rho float64) error {
	buffer := acquireScratch(len(v))
	defer buffer.release()
	if err := cmp.Or(penalty{scalar: rho}.check("GroupLasso", x, v), f.check(buffer.data)); err != nil {
		return err
	}
	copy(x, v)
	for k, group := range f.Groups {
		factor := computeShrinkFactor(groupNorm(buffer.data, v, group), entry(f.Weights, k, 1)*f.Lambda/rho)
		for _, i := range group {
			x[i] *= factor
		}
	}
	return nil
}

// Value implements [admm.Valuer].
func (f GroupLasso) Value(x []float64) float64 {
	buffer := acquireScratch(len(x))
	defer buffer.release()
	if f.check(buffer.data) != nil {
		return math.NaN()
	}
	sum := 0.0
	for k, group := range f.Groups {
		sum += entry(f.Weights, k, 1) * groupNorm(buffer.data, x, group)
	}
	return f.Lambda * sum
}
