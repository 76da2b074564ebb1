package denoise

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/prox"
)

// MaxOrder is the highest order of a trend: piecewise quadratic.
const MaxOrder = 2

// Trend is a filtered series.
type Trend struct {
	Summary
	X []float64
	// Differences is D^(order+1) x, from which the objective and the gap are computed.
	// Differencing X gives the same up to the rounding of X, which a large λ magnifies.
	Differences []float64
	// LambdaMax is the smallest λ at which the trend is one polynomial.
	LambdaMax float64
}

// Series minimizes ½‖y − x‖² + λ‖D^(order+1) x‖₁, where D takes differences of neighbors.
// The trend is piecewise constant, linear or quadratic for order 0, 1 or 2. The
// points count as equally spaced.
//
// The error is nil only for an optimal trend. The trend is nil only for rejected
// input, and is otherwise the best that was found.
func Series(ctx context.Context, y []float64, order int, lambda float64, options Options) (*Trend, error) {
	r, err := newRun(lambda, options)
	if err != nil {
		return nil, err
	}
	if order < 0 || order > MaxOrder {
		return nil, iterate.Invalid("the order is %d; it must be 0, 1 or 2", order)
	}
	if i := slices.IndexFunc(y, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }); i >= 0 {
		return nil, iterate.Invalid("y[%d] is %g; every value must be finite", i, y[i])
	}
	if len(y) <= order+1 { // there is no difference to penalize
		r.improves(0, 0)
		summary, err := r.finish(nil)
		return &Trend{Summary: summary, X: slices.Clone(y)}, err
	}
	f := newFilter(r, y, order, lambda)
	if err := f.tryClosedForms(ctx); err != nil {
		return nil, err
	}
	summary, err := r.finish(func() (iterate.Status, error) { return r.driver.RunLoop(ctx, newBarrier(f)) })
	return f.trend(y, summary), err
}

// A filter is the problem in standard form. The data is 2^exponent·(polynomial + y),
// where y is orthogonal to the polynomials that the penalty does not see.
type filter struct {
	*run
	order, exponent   int
	polynomial, y     []float64
	lambda, lambdaMax float64
	x, w              []float64 // the best point and its differences
	residual, dual    []float64 // scratch
}

func newFilter(r *run, data []float64, order int, lambda float64) *filter {
	n := len(data)
	f := &filter{run: r, order: order}
	allocate(n, &f.polynomial, &f.y, &f.x, &f.residual, &f.dual)
	f.w = make([]float64, n-order-1)
	_, f.exponent = math.Frexp(kernel.MaxAbs(data))
	first := math.Ldexp(data[0], -f.exponent)
	for i, v := range data {
		f.polynomial[i] = math.Ldexp(v, -f.exponent)
		f.y[i] = f.polynomial[i] - first // exact under a large offset
	}
	removePolynomial(f.y, order)
	removePolynomial(f.y, order) // what rounding left of a large polynomial
	kernel.Axpy(-1, f.y, f.polynomial)
	if order == 0 { // so that a level's entries are exactly equal
		f.polynomial = slices.Repeat(f.polynomial[:1], n)
	}
	f.lambda = min(math.Ldexp(lambda, -f.exponent), math.MaxFloat64)
	copy(f.dual, f.y)
	f.lambdaMax = kernel.MaxAbs(integrate(f.dual, order))
	r.floor, r.unit = objectiveFloor*kernel.Dot(f.y, f.y)/2, math.Ldexp(1, 2*f.exponent)
	return f
}

func allocate(n int, vectors ...*[]float64) {
	for _, v := range vectors {
		*v = make([]float64, n)
	}
}

// tryClosedForms tries the closed-form solutions for a large λ, a tiny λ, and order 0.
func (f *filter) tryClosedForms(ctx context.Context) error {
	// x is still zero: the polynomial.
	f.improves(f.certifyBySums(f.x, f.w))
	if f.lambda >= f.lambdaMax {
		return nil
	}
	x := slices.Clone(f.y)
	w := differences(slices.Clone(x), f.order)
	u := make([]float64, len(w))
	for i := range u {
		u[i] = math.Copysign(f.lambda, w[i])
	}
	f.offer(x, w, u)
	if f.order > 0 || f.lambda == 0 {
		return nil
	}
	if err := (prox.TotalVariation{Lambda: f.lambda}).Prox(ctx, x, f.y, 1); err != nil {
		return err
	}
	w = differences(slices.Clone(x), 0)
	sum := 0.0
	for i := range u {
		sum += x[i] - f.y[i]
		if w[i] != 0 {
			sum = math.Copysign(f.lambda, w[i]) // known at a jump, so rounding does not build up
		}
		u[i] = sum
	}
	f.offer(x, w, u)
	return nil
}

// trend returns the best point on the data's own scale.
func (f *filter) trend(data []float64, summary Summary) *Trend {
	for i, x := range f.x {
		f.x[i] = math.Ldexp(f.polynomial[i]+x, f.exponent)
		if f.lambda == 0 {
			f.x[i] = data[i]
		}
	}
	for i, w := range f.w {
		f.w[i] = math.Ldexp(w, f.exponent)
	}
	return &Trend{Summary: summary, X: f.x, Differences: f.w, LambdaMax: math.Ldexp(f.lambdaMax, f.exponent)}
}
