package admm

import (
	"cmp"
	"context"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// dualFunction is what both dual methods share: the dual function's gradient, and the step
//
//	y ← y + α(Ax + Bz − c − Cy)
//
// x minimizes f + yᵀAx. So does z for g, unless g's proximal step fits B. Then z
// is taken implicitly, at the new y, which lets g be a constraint or a norm.
type dualFunction struct {
	*termination
	driver   *iterate.Driver
	f, g     *blockGroup
	implicit *penaltyMatrix // αI, or nil
	// The multiplier, the gradient at it excluding an implicit z, and the full residual.
	y, gradient, residual []float64
	first                 float64 // the size of the first terms of the constraint
}

func newDualFunction(r *termination, driver *iterate.Driver) (d dualFunction, err error) {
	n, threads := len(r.offset), r.options.Threads
	d = dualFunction{termination: r, driver: driver}
	d.f, d.g = newBlockGroup(r.f, r.a, threads), newBlockGroup(r.g, r.b, threads)
	d.y, d.gradient, d.residual = make([]float64, n), make([]float64, n), make([]float64, n)
	r.groups = []*blockGroup{d.f, d.g}
	r.penalty = cmp.Or(r.options.Penalty, 1)
	r.firstStep = r.penalty
	d.implicit, err = newPenaltyMatrix(sparse.Zero(n, n), threads)
	if err != nil {
		return d, err
	}
	linearOnly := r.f
	if !d.g.attach(d.implicit) || d.g.spring != nil || len(r.g) == 0 {
		d.implicit, linearOnly = nil, append(linearOnly[:len(linearOnly):len(linearOnly)], r.g...)
	}
	for _, m := range linearOnly {
		if _, ok := m.block.(Minimizer); !ok {
			return d, iterate.Invalid("%s needs the block %s to be a Minimizer; ADMM does not", r.options.Method, m.name)
		}
	}
	return d, nil
}

func (d *dualFunction) start() {
	copy(d.g.x, d.solution.xz[copy(d.f.x, d.solution.xz):])
	copy(d.y, d.solution.y)
	d.g.mul(d.g.ax, d.g.x)
	d.first = 0
}

// evaluateGradient sets the gradient at y.
func (d *dualFunction) evaluateGradient(ctx context.Context) error {
	if err := d.f.minimizeLinear(ctx, d.y); err != nil {
		return err
	}
	d.c.MulTransposed(d.gradient, d.y)
	for i, cy := range d.gradient {
		d.gradient[i] = d.f.ax[i] - d.offset[i] - cy
	}
	if d.implicit != nil {
		return nil
	}
	if err := d.g.minimizeLinear(ctx, d.y); err != nil {
		return err
	}
	for i, bz := range d.g.ax {
		d.gradient[i] += bz
	}
	return nil
}

// ascend sets the residual, and stores y + α·residual in next, which may be y.
func (d *dualFunction) ascend(ctx context.Context, next []float64, alpha float64) error {
	copy(d.residual, d.gradient)
	d.penalty = alpha
	if d.implicit == nil {
		for i, r := range d.residual {
			next[i] = d.y[i] + alpha*r
		}
		return nil
	}
	if err := d.implicit.setPenalty(ctx, alpha); err != nil {
		return err
	}
	d.g.setPenalty()
	for i, y := range d.y {
		d.residual[i] = -y/alpha - d.gradient[i]
	}
	if err := d.g.minimize(ctx, d.residual); err != nil {
		return err
	}
	for i, bz := range d.g.ax {
		// In this form a multiplier that g does not hold is exactly zero.
		next[i], d.residual[i] = alpha*(bz-d.residual[i]), d.gradient[i]+bz
	}
	return nil
}

// updatePrimalResidual sets the primal error, given the size of the constraint's terms in x and z.
func (d *dualFunction) updatePrimalResidual(residual []float64, terms float64) norms {
	n := norms{y: norm(d.y), residualNorm: norm(residual), size: max(terms, norm(d.offset))}
	d.first = cmp.Or(d.first, n.size)
	d.primal = relativeResidual(n.residualNorm, n.size, d.f.estimateRoundoff(n, d.first))
	return n
}
