package admm

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// The accuracy of a step until SetAccuracy is called.
const defaultStepAccuracy = 1e-12

// Smooth is the block of a convex function that is given by its gradient. Its steps
// are quasi-Newton iterations from the last result, only as accurate as the solver
// needs at that moment. Use it through a pointer, with one solver at a time.
type Smooth struct {
	// Gradient stores ∇f(x) in gradient. Outside the domain it stores a NaN, and the
	// start must then lie inside.
	Gradient func(gradient, x []float64)
	// Func is f itself. It is optional, and serves only to report the objective.
	Func func(x []float64) float64

	accuracy float64
	descent  lbfgs

	// The term that the present step adds to f: one of rho, diagonal and spring, or with none, the linear term vᵀx.
	rho          float64
	v, diagonal  []float64
	spring       *Spring
	residual     []float64
	termGradient []float64
}

// Value implements [Valuer]. It is NaN without Func.
func (f *Smooth) Value(x []float64) float64 {
	if f.Func == nil {
		return math.NaN()
	}
	return f.Func(x)
}

// SetAccuracy implements [InexactBlock].
func (f *Smooth) SetAccuracy(relative float64) { f.accuracy = relative }

// Prox implements [Block].
func (f *Smooth) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return f.step(ctx, x, v, rho, nil, nil)
}

// ProxDiagonal implements [DiagonalBlock].
func (f *Smooth) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return f.step(ctx, x, v, 0, rho, nil)
}

// ProxMatrix implements [MatrixBlock].
func (f *Smooth) ProxMatrix(ctx context.Context, x, v []float64, spring *Spring) error {
	return f.step(ctx, x, v, 0, nil, spring)
}

// Minimize implements [Minimizer].
func (f *Smooth) Minimize(ctx context.Context, x, linearTerm []float64) error {
	return f.step(ctx, x, linearTerm, 0, nil, nil)
}

func (f *Smooth) step(ctx context.Context, x, v []float64, rho float64, diagonal []float64, spring *Spring) error {
	if f.Gradient == nil {
		return errors.New("its Gradient is nil")
	}
	f.v, f.rho, f.diagonal, f.spring = v, rho, diagonal, spring
	f.residual = slices.Grow(f.residual[:0], len(v))[:len(v)]
	f.termGradient = slices.Grow(f.termGradient[:0], len(x))[:len(x)]
	return f.descent.minimize(ctx, f, x, cmp.Or(f.accuracy, defaultStepAccuracy))
}

// gradient stores that of f plus the step's term, and returns the norm of the term's part.
func (f *Smooth) gradient(g, x []float64) float64 {
	f.Gradient(g, x)
	switch {
	case f.spring != nil:
		f.spring.rows.mul(f.residual, x)
		kernel.Axpy(-1, f.v, f.residual)
		f.spring.Force(f.residual, f.residual)
		f.spring.rows.mulTransposed(f.termGradient, f.residual)
	case f.diagonal != nil:
		for j, rho := range f.diagonal {
			f.termGradient[j] = rho * (x[j] - f.v[j])
		}
	case f.rho != 0:
		for j, v := range f.v {
			f.termGradient[j] = f.rho * (x[j] - v)
		}
	default:
		copy(f.termGradient, f.v)
	}
	kernel.Axpy(1, f.termGradient, g)
	return norm(f.termGradient)
}
