package form

import (
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// Bounds lists the constraints outside the cones for an interior-point method. Each finite bound k of an
// inequality reads Signₖ·w ≤ Boundₖ, where w is the activity of the constraint ConstraintIndexₖ.
type Bounds struct {
	Equalities, ConstraintIndex []int32
	Sign, Bound                 []float64
}

// ListBounds lists p's equalities and finite bounds, reusing b's storage. It makes one pass over the constraints
// for each group of signs, where −1 selects a lower bound and +1 an upper one. The order of the bounds determines
// the rounding of sums over them.
func (b *Bounds) ListBounds(p *Problem, signGroups ...[]float64) {
	count := 0
	b.Equalities = b.Equalities[:0]
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			if p.Lower[i] == p.Upper[i] {
				b.Equalities = append(b.Equalities, int32(i))
				continue
			}
			for _, bound := range [2]float64{p.Lower[i], p.Upper[i]} {
				if kernel.IsFinite(bound) {
					count++
				}
			}
		}
	}
	b.ConstraintIndex = slices.Grow(b.ConstraintIndex[:0], count)
	b.Sign, b.Bound = slices.Grow(b.Sign[:0], count), slices.Grow(b.Bound[:0], count)
	for _, signs := range signGroups {
		for from, to := range p.Linear {
			for i := from; i < to; i++ {
				for _, sign := range signs {
					if bound := p.Bound(i, sign); p.Lower[i] != p.Upper[i] && kernel.IsFinite(bound) {
						b.ConstraintIndex = append(b.ConstraintIndex, int32(i))
						b.Sign, b.Bound = append(b.Sign, sign), append(b.Bound, sign*bound)
					}
				}
			}
		}
	}
}

// SumMultipliers stores Σ Signₖλₖ in y for each constraint, over its finite bounds k.
func (b *Bounds) SumMultipliers(y, lambda []float64) {
	for _, i := range b.ConstraintIndex {
		y[i] = 0
	}
	for k, i := range b.ConstraintIndex {
		y[i] += b.Sign[k] * lambda[k]
	}
}
