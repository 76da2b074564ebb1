package prox

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

// Shift returns the function f(x − center). It keeps center itself, so changing its
// entries between solves moves the function.
func Shift(f admm.Block, center []float64) Function {
	return expose(&transform{name: "Shift", f: f, weight: 1, factor: 1, center: center}, f)
}

// Scale returns the function weight·f(x), for weight > 0.
func Scale(f admm.Block, weight float64) Function {
	return expose(&transform{name: "Scale", f: f, weight: weight, factor: 1}, f)
}

// Dilate returns the function f(x/factor), for any factor but zero. A set grows by
// the factor, and −1 reflects it.
func Dilate(f admm.Block, factor float64) Function {
	return expose(&transform{name: "Dilate", f: f, weight: 1, factor: factor}, f)
}

// transform is weight·f(w), with w = (x − center)/factor.
type transform struct {
	name           string
	f              admm.Block
	weight, factor float64
	center         []float64
}

func (t *transform) check(n int) error {
	switch {
	case !(t.weight > 0 && kernel.IsFinite(t.weight)):
		return iterate.Invalid("prox.Scale: the weight is %g; it must be positive and finite", t.weight)
	case t.factor == 0 || !kernel.IsFinite(t.factor):
		return iterate.Invalid("prox.Dilate: the factor is %g; it must be finite and not zero", t.factor)
	}
	return cmp.Or(checkVector("Shift: center", t.center, n), checkBlock(t.name, t.f, n))
}

// toInner stores (x − center)/factor in w, which may be the same slice as x.
func (t *transform) toInner(w, x []float64) {
	for i, xi := range x {
		w[i] = (xi - entry(t.center, i, 0)) / t.factor
	}
}

// toOuter replaces w with factor·w + center.
func (t *transform) toOuter(w []float64) {
	floats.Scale(t.factor, w)
	floats.Add(w[:len(t.center)], t.center)
}

func (t *transform) step(ctx context.Context, x, v []float64, rho penalty) error {
	n := len(v)
	if err := cmp.Or(rho.check(t.name, x, v), t.check(n)); err != nil {
		return err
	}
	buffer := acquireScratch(2 * n)
	defer buffer.release()
	target := buffer.data[:n:n]
	t.toInner(target, v)
	t.toInner(x, x)
	defer t.toOuter(x)
	inner := rho.mapValues(buffer.data[n:], func(rho float64) float64 { return rho * t.factor * t.factor / t.weight })
	return inner.apply(ctx, t.f, x, target)
}

func (t *transform) Minimize(ctx context.Context, x, linearTerm []float64) error {
	if err := cmp.Or(penalty{scalar: 1}.check(t.name, x, linearTerm), t.check(len(x))); err != nil {
		return err
	}
	buffer := acquireScratch(len(x))
	defer buffer.release()
	t.toInner(x, x)
	defer t.toOuter(x)
	return t.f.(admm.Minimizer).Minimize(ctx, x, floats.ScaleTo(buffer.data, t.factor/t.weight, linearTerm))
}

// A step with this ρ moves a point into the domain, and hardly further.
const projectingPenalty = 1e20

func (t *transform) Value(x []float64) float64 {
	n := len(x)
	if t.check(n) != nil {
		return math.NaN()
	}
	buffer := acquireScratch(2 * n)
	defer buffer.release()
	w, nearest := buffer.data[:n:n], buffer.data[n:]
	t.toInner(w, x)
	value := valueOf(t.f, w)
	if len(t.center) > 0 && math.IsInf(value, 1) {
		// Adding center caused more rounding error in x than f's own tolerance allows.
		copy(nearest, w)
		err := t.f.Prox(context.Background(), nearest, w, projectingPenalty)
		if err == nil && floats.Distance(nearest, w, math.Inf(1)) <= membershipTolerance*kernel.MaxAbs(t.center) {
			value = valueOf(t.f, nearest)
		}
	}
	return t.weight * value
}

func (t *transform) Size() int { return cmp.Or(len(t.center), sizeOf(t.f)) }
