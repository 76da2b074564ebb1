package admm

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

const (
	// The proximal weight on the multiplier, relative to a row's squared norm. It
	// lets dependent hard rows be factored.
	rowRegularization = 1e-11
	// A multiplier step gains five digits or more, so a relative residual above feasibilityTolerance after
	// maxMultiplierSteps steps indicates inconsistent rows.
	maxMultiplierSteps, feasibilityTolerance = 6, 1e-9
)

// copyForm serves blocks that have only a proximal step. It gives all the variables
// a copy w = D(x, z), and makes the constraint Mw − c = Cy a block of its own,
// with M = [A B]D⁻¹. D has one number for each block, which brings its columns to unit size.
type copyForm struct {
	inner, outer *structure
	m            linear
	scale        []float64 // D

	factor         *ldl.Factor // of [I Mᵀ; M −ρC]
	upper          *sparse.Matrix
	compliance     []float64 // C's diagonal
	regularization []float64 // the proximal weights
	rho            float64
	y              []float64
	rhs, mw, cy    []float64
}

func newCopyForm(s *structure, threads int) (*copyForm, error) {
	blocks, rows := slices.Concat(s.f, s.g), s.a.Rows
	m := concatColumns(rows, s.a, s.b)
	c := &copyForm{inner: s}
	for _, block := range blocks {
		from, to := len(c.scale), len(c.scale)+block.size
		size := columnSize(m, from, to)
		floats.Scale(1/size, m.Value[m.Start[from]:m.Start[to]])
		c.scale = append(c.scale, slices.Repeat([]float64{size}, block.size)...)
	}
	n := m.Cols
	c.m, c.rhs = newLinear(m), make([]float64, n+rows)
	for _, v := range []*[]float64{&c.compliance, &c.regularization, &c.y, &c.mw, &c.cy} {
		*v = make([]float64, rows)
	}
	for i := range c.regularization {
		size := columnSize(c.m.at, i, i+1)
		c.regularization[i] = rowRegularization * size * size
	}
	c.outer = &structure{
		f: blocks, g: []namedBlock{{block: c, size: n}},
		a: sparse.Diagonal(c.scale), b: stackIdentities(n, 1, -1), offset: make([]float64, n), c: sparse.Zero(n, n),
	}
	c.upper = ldl.Upper(sparse.Zero(n, n), c.m.at, s.c, c.rhs)
	for i, v := range c.rhs[n:] {
		c.compliance[i] = -v
	}
	var err error
	c.factor, err = ldl.Analyze(context.Background(), c.upper, ldl.Options{Threads: threads, Leading: n})
	return c, err
}

// load stores the outer problem's iterate for the inner one's.
func (c *copyForm) load(from point, x, w, y []float64) {
	copy(x, from.xz)
	floats.MulTo(w, c.scale, x)
	copy(c.y, from.y)
	c.m.mulTransposed(y, c.y)
}

// refactor factors for ρ. A hard constraint's factorization does not depend on it.
func (c *copyForm) refactor(ctx context.Context, rho float64) error {
	if rho == c.rho || c.rho != 0 && c.inner.c.Entries() == 0 {
		return nil
	}
	n, values, diagonal := len(c.scale), slices.Clone(c.upper.Value), c.rhs
	for k, i := range c.upper.Index {
		if int(i) >= n {
			values[k] *= rho
		}
	}
	c.factor.SetValues(values)
	for j := range n {
		diagonal[j] = 1
	}
	for i, compliance := range c.compliance {
		diagonal[n+i] = -rho*compliance*(1+roundingTolerance) - c.regularization[i]
	}
	c.rho = 0
	if _, err := c.factor.Factor(ctx, diagonal); err != nil {
		return err
	}
	c.rho = rho
	return nil
}

// Prox minimizes ½yᵀCy + (ρ/2)‖w − v‖² subject to Mw − c = Cy, whose solution has w = v − Mᵀy/ρ.
func (c *copyForm) Prox(ctx context.Context, w, v []float64, rho float64) error {
	if err := c.refactor(ctx, rho); err != nil {
		return err
	}
	n := len(w)
	clear(c.y)
	copy(w, v)
	for step := 0; ; step++ {
		// The residual of both equations, since a small proximal weight costs digits in the first.
		residualNorm, size := c.residual(w, c.y)
		c.m.mulTransposed(c.rhs[:n], c.y)
		for j, mty := range c.rhs[:n] {
			c.rhs[j] = v[j] - w[j] - mty/rho
		}
		residualNorm, size = max(residualNorm, norm(c.rhs[:n])), max(size, norm(v))
		if residualNorm <= roundingTolerance*size ||
			step == maxMultiplierSteps && residualNorm <= feasibilityTolerance*size {
			return nil
		} else if step == maxMultiplierSteps {
			return c.diagnoseResidual()
		}
		c.factor.Solve(c.rhs, c.rhs)
		kernel.Axpy(1, c.rhs[:n], w)
		kernel.Axpy(rho, c.rhs[n:], c.y)
	}
}

// diagnoseResidual returns the error for a residual that does not decrease. The multiplier has grown along that
// residual, and is an infeasibility certificate if Mᵀ and C map it to zero.
func (c *copyForm) diagnoseResidual() error {
	mty, small := c.rhs[:len(c.scale)], feasibilityTolerance*norm(c.y)
	c.m.mulTransposed(mty, c.y)
	if norm(mty) <= small*kernel.MaxAbs(c.m.a.Value) && norm(c.cy) <= small*kernel.MaxAbs(c.compliance) {
		return fmt.Errorf("%w: the hard rows of Ax + Bz = Offset contradict each other", iterate.ErrInfeasible)
	}
	return fmt.Errorf("%w: the rows of [A B] are too nearly dependent", iterate.ErrNumerical)
}

// residual stores c + Cy − Mw after the first n entries of rhs, and returns its norm and that of its terms.
func (c *copyForm) residual(w, y []float64) (residualNorm, size float64) {
	c.m.mul(c.mw, w)
	c.inner.c.MulTransposed(c.cy, y)
	residual := c.rhs[len(w):]
	for i, offset := range c.inner.offset {
		residual[i] = offset + c.cy[i] - c.mw[i]
	}
	return norm(residual), max(norm(c.inner.offset), norm(c.mw), norm(w))
}

// primalError returns the relative residual of the user's own constraint.
func (c *copyForm) primalError(at point, roundoff float64) float64 {
	w := floats.MulTo(c.rhs[:len(c.scale)], c.scale, at.xz)
	residualNorm, size := c.residual(w, at.y)
	return relativeResidual(residualNorm, size, roundoff)
}
