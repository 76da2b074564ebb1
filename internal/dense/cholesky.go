package dense

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/admm/admm/internal/kernel"
)

// ErrNotPositiveDefinite reports a pivot that is not a positive, finite number.
var ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")

// Cholesky is the factorization LDLᵀ of a positive definite matrix, which needs no
// square roots. Its zero value is ready, and it reuses its memory. It serves one
// call at a time.
type Cholesky struct {
	n                int
	pivots           positivePivots
	front, l, vector []float64
}

type positivePivots struct {
	inverse []float64
	err     error
}

func (p *positivePivots) InversePivot(j int, d float64) float64 {
	if positive := d > 0 && d <= math.MaxFloat64; !positive && p.err == nil {
		p.err = fmt.Errorf("%w: pivot %d is %g", ErrNotPositiveDefinite, j, d)
	}
	p.inverse[j] = 1 / d
	return p.inverse[j]
}

// Factor factors A + shift·I, reading only the lower triangle of A. After an
// error there is no factorization to solve with.
func (c *Cholesky) Factor(ctx context.Context, w *Workspace, a Matrix, shift float64) error {
	if a.Rows != a.Cols {
		panic("dense: the matrix to factor is not square")
	}
	n := a.Rows
	c.n, c.pivots = n, positivePivots{inverse: grow(c.pivots.inverse, n)}
	c.front, c.l = grow(c.front, FrontSize(n)), grow(c.l, kernel.TrapezoidSize(n, n))
	c.vector = grow(c.vector, kernel.PaddedRows(n))
	f := FrontIn(c.front, n)
	f.Clear()
	for j := range n {
		column := f.Data[j*f.Stride+j:]
		a.pack(column, n-j, j, j, n-j, 1, 1)
		column[0] += shift
	}
	w.Eliminate(ctx, f, n, &c.pivots)
	if err := ctx.Err(); err != nil {
		return err
	}
	kernel.PackTrapezoid(c.l, f.Data, f.Stride, n, n)
	return c.pivots.err
}

// Solve sets x to the solution for the right-hand side b, which x may alias.
func (c *Cholesky) Solve(x, b []float64) {
	if c.n == 0 {
		return
	}
	t := c.vector[:kernel.PaddedRows(c.n)]
	clear(t[copy(t, b[:c.n]):])
	kernel.Forward(c.l, t, c.n)
	for j, inverse := range c.pivots.inverse[:c.n] {
		t[j] *= inverse
	}
	kernel.Backward(c.l, t, c.n)
	copy(x[:c.n], t)
}
