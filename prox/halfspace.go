package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

// HalfSpace is the set Normalᵀx ≤ Offset. Normal may have any length but zero.
type HalfSpace struct {
	Normal []float64
	Offset float64
}

func (s HalfSpace) check(n int) error {
	switch largest := kernel.MaxAbs(s.Normal); {
	case largest == 0:
		return iterate.Invalid("prox.HalfSpace.Normal is zero")
	case !kernel.IsFinite(s.Offset):
		return iterate.Invalid("prox.HalfSpace.Offset is %g; it must be finite", s.Offset)
	default:
		return checkVector("HalfSpace.Normal", s.Normal, n)
	}
}

// computeDistance returns the signed distance of x from the boundary, and whether it exceeds rounding error.
func (s HalfSpace) computeDistance(x []float64, length float64) (distance float64, outside bool) {
	distance = (kernel.Dot(s.Normal, x) - s.Offset) / length
	return distance, !(distance <= membershipTolerance*norm(x))
}

// Prox implements [admm.Block].
func (s HalfSpace) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("HalfSpace", x, v), s.check(len(v))); err != nil {
		return err
	}
	copy(x, v)
	length := norm(s.Normal)
	distance, _ := s.computeDistance(x, length)
	// A v far along the normal leaves its rounding in x, which another step removes.
	for again, steps := distance > 0, 0; again && steps < maxCorrections; steps++ {
		kernel.Axpy(-distance/length, s.Normal, x)
		distance, again = s.computeDistance(x, length)
	}
	return nil
}

// Value implements [admm.Valuer].
func (s HalfSpace) Value(x []float64) float64 {
	if s.check(len(x)) != nil {
		return math.NaN()
	}
	_, outside := s.computeDistance(x, norm(s.Normal))
	return indicator(!outside)
}

// Size implements [admm.Sizer].
func (s HalfSpace) Size() int { return len(s.Normal) }
