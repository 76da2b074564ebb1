package prox

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

// A projection's rounding error is proportional to its input. A result that is smaller by this factor may
// violate the cone by more than membershipTolerance, so it is projected again.
const maxShrinkage = 1e3

// pieces is the set whose consecutive pieces each lie in a cone of one shape.
type pieces struct {
	name  string // of the operator
	shape cone.Cone
}

func triples(name string, shape cone.Cone, dual bool) pieces {
	shape.Size = 3
	if dual {
		shape = shape.Dual()
	}
	return pieces{name, shape}
}

// projection is the workspace of one call.
type projection struct {
	cone.Projector
	cones []cone.Cone
	sizes []float64 // each piece's largest entry
}

var projections = sync.Pool{New: func() any { return new(projection) }}

func (p pieces) check(n int) error {
	if n == 0 && p.shape.Size == 0 {
		return nil
	}
	if err := p.shape.Validate(); err != nil {
		return iterate.Invalid("prox.%s: %w", p.name, err)
	}
	if n%p.shape.Size != 0 {
		return iterate.Invalid("prox.%s: the variable has %d entries, which do not make complete cones of %d", p.name,
			n, p.shape.Size)
	}
	return nil
}

func (p pieces) prox(ctx context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check(p.name, x, v), p.check(len(v))); err != nil {
		return err
	}
	copy(x, v)
	return p.project(ctx, x)
}

// project works in place. An entry that is not finite makes all of x NaN.
func (p pieces) project(ctx context.Context, x []float64) error {
	workspace := projections.Get().(*projection)
	defer projections.Put(workspace)
	cones, sizes := workspace.cones[:0], workspace.sizes[:0]
	for c := p.shape; c.First < len(x); c.First += c.Size {
		cones, sizes = append(cones, c), append(sizes, kernel.MaxAbs(c.Of(x)))
	}
	workspace.cones, workspace.sizes = cones, sizes
	for len(cones) > 0 {
		if err := workspace.Project(ctx, cones, x); errors.Is(err, cone.ErrNotFinite) {
			floats.AddConst(math.NaN(), x)
			return nil
		} else if err != nil {
			return err
		}
		again := 0
		for k, c := range cones {
			if size := kernel.MaxAbs(c.Of(x)); size > 0 && size < sizes[k]/maxShrinkage {
				cones[again], sizes[again] = c, size
				again++
			}
		}
		cones = cones[:again]
	}
	return nil
}

func (p pieces) value(x []float64) float64 {
	nearest := acquireScratch(len(x))
	defer nearest.release()
	if p.prox(context.Background(), nearest.data, x, 1) != nil || floats.HasNaN(nearest.data) {
		return math.NaN()
	}
	floats.Sub(nearest.data, x)
	for c := p.shape; c.First < len(x); c.First += c.Size {
		if norm(c.Of(nearest.data)) > membershipTolerance*norm(c.Of(x)) {
			return math.Inf(1)
		}
	}
	return 0
}
