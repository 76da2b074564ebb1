package prox

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
)

// Conjugate returns the convex conjugate f*(y) = sup yᵀp − f(p), whose step is Moreau's
//
//	y = v − p/ρ,   where p is the step of f at ρv with the penalty 1/ρ
//
// Its Value is known only at its last result, where that p attains the supremum, and
// is NaN elsewhere. It is never an [admm.Minimizer].
func Conjugate(f admm.Block) Function { return expose(&conjugate{f: f}, f) }

type conjugate struct {
	f    admm.Block
	p, y []float64 // of the last step; y is empty unless it succeeded
}

func (c *conjugate) step(ctx context.Context, x, v []float64, rho penalty) error {
	n := len(v)
	if err := cmp.Or(rho.check("Conjugate", x, v), checkBlock("Conjugate", c.f, n)); err != nil {
		return err
	}
	c.y = c.y[:0]
	if len(c.p) != n || floats.HasNaN(c.p) {
		c.p = make([]float64, n)
	}
	buffer := acquireScratch(2 * n)
	defer buffer.release()
	target := buffer.data[:n:n]
	for i, vi := range v {
		target[i] = rho.at(i) * vi
	}
	inverse := rho.mapValues(buffer.data[n:], func(rho float64) float64 { return 1 / rho })
	if err := inverse.apply(ctx, c.f, c.p, target); err != nil {
		return err
	}
	for i, p := range c.p {
		x[i] = (target[i] - p) / rho.at(i)
	}
	c.y = append(c.y, x...)
	return nil
}

func (c *conjugate) Value(y []float64) float64 {
	if len(y) == 0 || !slices.Equal(y, c.y) {
		return math.NaN()
	}
	return kernel.Dot(y, c.p) - valueOf(c.f, c.p)
}

func (c *conjugate) Size() int { return sizeOf(c.f) }
