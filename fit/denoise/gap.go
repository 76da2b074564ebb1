package denoise

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// For any u with |u| ≤ λ, the duality gap at x, with w = Dx, is
//
//	½‖y − x − Dᵀu‖² + Σ (λ|wᵢ| − uᵢwᵢ)
//
// No term is negative, so nothing cancels.

// From this multiple of the data's size, the rounding of u can show in Dᵀu.
const largeLambda = 1e4

// offer keeps the point x, with differences w, if it is the best yet. u is a guess at its multipliers.
func (f *filter) offer(x, w, u []float64) {
	objective, gap := f.certify(x, w, u)
	if f.lambda > largeLambda*kernel.MaxAbs(f.y) {
		_, other := f.certifyBySums(x, w)
		gap = min(gap, other)
	}
	if f.improves(objective, gap) {
		copy(f.x, x)
		copy(f.w, w)
	}
}

// certify returns the objective, and the gap with the dual point u, clipped to ±λ.
func (f *filter) certify(x, w, u []float64) (objective, gap float64) {
	v := f.dual
	for i := range w {
		v[i] = u[i]
		if math.Abs(u[i]) > f.lambda {
			v[i] = math.Copysign(f.lambda, u[i])
		}
	}
	penalty, slack := f.penalty(w, v, 1)
	clear(v[len(w):])
	transposedDifferences(v, f.order)
	var loss, mismatch float64
	for i, y := range f.y {
		r := y - x[i]
		loss += r * r
		mismatch += (r - v[i]) * (r - v[i])
	}
	return loss/2 + penalty, mismatch/2 + slack
}

// certifyBySums is certify with the dual point whose Dᵀu is the residual, made orthogonal
// to the polynomials and shrunk until |u| ≤ λ. It never takes differences of u, which
// is up to n³ times as large as they are.
func (f *filter) certifyBySums(x, w []float64) (objective, gap float64) {
	r := f.residual
	copy(r, f.y)
	kernel.Axpy(-1, x, r)
	loss := kernel.Dot(r, r)
	removed := removePolynomial(r, f.order)
	u := integrate(r, f.order)
	fraction := 1.0
	if largest := kernel.MaxAbs(u); largest > f.lambda {
		fraction = f.lambda / largest
	}
	penalty, slack := f.penalty(w, u, fraction)
	return loss/2 + penalty, (removed+(1-fraction)*(1-fraction)*loss)/2 + slack
}

// penalty returns λ‖w‖₁, and its excess over fraction·uᵀw.
func (f *filter) penalty(w, u []float64, fraction float64) (penalty, slack float64) {
	for i, wi := range w {
		term := f.lambda * math.Abs(wi)
		penalty += term
		slack += term - fraction*u[i]*wi
	}
	return penalty, slack
}
