package conic

import (
	"context"
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/kkt"
)

// shape is a cone of triples u with u₀, u₁ > 0 and ψ(u) > 0. Its barrier is F = −log ψ − Σ weightᵢ·log uᵢ.
type shape interface {
	weights() triple
	value(u triple) float64
	derivatives(u triple) (psi float64, gradient triple, hessian square)
	// third returns ψ‴[a, b].
	third(u, a, b triple) triple
	// depth is positive for a v inside the dual cone.
	depth(v triple) float64
	// conjugate returns the u with −F′(u) = v.
	conjugate(v triple, depth float64) triple
}

// nonsymmetric is a cone that is not self-dual. u = Tz lies in a shape, and v = T⁻ᵀs in the
// shape's dual. H is Tunçel's scaling, which takes u to v and −F*′(v) to −F′(u), with
// the corrector of Dahl and Andersen.
type nonsymmetric struct {
	shape
	t, inverse square
	middle     triple // the z that equals its s at the center
	// At u: ψ with its derivatives, −F′ and F″.
	u, gradient, shadow triple
	psi                 float64
	curvature           square
	hessian             updated
	h                   square // for z and s
}

const (
	// Within this of the central path, the two secant equations are one, and H is μF″.
	central = 1e-7
	// No cone's own μ, as measured by the shadow iterates, may fall below this fraction of the overall μ.
	neighborhood = 1e-3
)

func newNonsymmetric(c cone.Cone) *nonsymmetric {
	same := square{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	k, a, b := &nonsymmetric{t: same, inverse: same}, c.Alpha, 1-c.Alpha
	switch c.Kind {
	case cone.Exponential:
		k.t, k.inverse = square{{1, 0, 0}, {0, 0, -1}, {0, -1, 1}}, square{{1, 0, 0}, {0, -1, -1}, {0, -1, 0}}
	case cone.Power:
		k.t, k.inverse = square{{1 / a, 0, 0}, {0, 1 / b, 0}, {0, 0, 1}}, square{{a, 0, 0}, {0, b, 0}, {0, 0, 1}}
	}
	switch c.Kind {
	case cone.Exponential:
		k.shape, k.middle = exponential{}, triple{1.258967886, 0.556409619, -1.051383945}
	case cone.DualExponential:
		k.shape, k.middle = exponential{}, triple{1.290927710, 0.805102002, -0.827838399}
	default:
		k.shape, k.middle = power{a, b}, triple{math.Sqrt(1 + a), math.Sqrt(1 + b), 0}
	}
	return k
}

func (k *nonsymmetric) setCenter(s []float64) float64 {
	copy(s, k.middle[:])
	return 3
}

func (k *nonsymmetric) scale(_ context.Context, s, z []float64, mu float64) bool {
	u, v := k.t.apply(triple(z)), k.inverse.applyTransposed(triple(s))
	k.psi, k.gradient, k.curvature = k.derivatives(u)
	depth := k.depth(v)
	if !(u[0] > 0 && u[1] > 0 && k.psi > 0 && depth > 0) {
		return false
	}
	k.u, k.shadow = u, k.gradient.times(1/k.psi)
	k.hessian.g = k.shadow
	for i, weight := range k.weights() {
		k.hessian.m[i] = k.curvature[i].times(-1 / k.psi)
		if weight > 0 {
			k.shadow[i] += weight / u[i]
			k.hessian.m[i][i] += weight / (u[i] * u[i])
		}
	}
	other := k.conjugate(v, depth)
	own, shadowMu := u.dot(v)/3, other.dot(k.shadow)/3
	if !(shadowMu*neighborhood*mu < 1) {
		return false
	}
	h := k.secant(v, other, own, shadowMu)
	for i := range k.h {
		k.h[i] = k.t.applyTransposed(h.apply(triple{k.t[0][i], k.t[1][i], k.t[2][i]}))
	}
	return true
}

// secant returns the scaling that meets both secant equations, and is nearest to μF″ across them.
func (k *nonsymmetric) secant(v, other triple, mu, shadowMu float64) (h square) {
	deltaV, deltaU := v.plus(-mu, k.shadow), k.u.plus(-mu, other)
	across := k.u.cross(deltaU)
	if solved, ok := k.hessian.solve(across); ok && mu*shadowMu-1 > central && across.dot(solved) > 0 &&
		deltaV.dot(deltaU) > 0 {
		h.addOuter(1/(3*mu), v)
		h.addOuter(1/deltaV.dot(deltaU), deltaV)
		h.addOuter(mu/across.dot(solved), across)
		return h
	}
	for i := range h {
		h[i] = k.hessian.m[i].times(mu)
	}
	h.addOuter(mu, k.hessian.g)
	return h
}

// correct adds −μF′(u) + ½F‴[Δu, F″⁻¹Δv].
func (k *nonsymmetric) correct(_ context.Context, target, deltaS, deltaZ []float64, mu, trust float64) {
	sum, a := k.shadow.times(mu), k.t.apply(triple(deltaZ))
	if b, ok := k.hessian.solve(k.inverse.applyTransposed(triple(deltaS))); ok {
		ca, cb, ga, gb := k.curvature.apply(a), k.curvature.apply(b), k.gradient.dot(a)/k.psi, k.gradient.dot(b)/k.psi
		third := ca.times(gb).plus(ga, cb).plus(ca.dot(b)/k.psi-2*ga*gb, k.gradient).
			plus(-1, k.third(k.u, a, b)).times(1 / k.psi)
		for i, weight := range k.weights() {
			if weight > 0 {
				third[i] -= 2 * weight * a[i] * b[i] / (k.u[i] * k.u[i] * k.u[i])
			}
		}
		sum = sum.plus(trust/2, third)
	}
	for i, v := range k.t.applyTransposed(sum) {
		target[i] += v
	}
}

func (k *nonsymmetric) maxStepLength(s, _, deltaS, deltaZ []float64, limit float64) float64 {
	du := k.t.apply(triple(deltaZ))
	v, dv := k.inverse.applyTransposed(triple(s)), k.inverse.applyTransposed(triple(deltaS))
	inside := func(t float64) bool {
		u := k.u.plus(t, du)
		return u[0] > 0 && u[1] > 0 && k.value(u) > 0 && k.depth(v.plus(t, dv)) > 0
	}
	if inside(limit) {
		return limit
	}
	const resolution = 1e-3
	low, high := 0.0, limit
	for high-low > resolution*high && high > shortestStep {
		if middle := (low + high) / 2; inside(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func (k *nonsymmetric) assemble(system *kkt.Blocked, strip int, rows, _ []float64) {
	rows[0], rows[1], rows[2] = k.h[0][0], k.h[1][1], k.h[2][2]
	system.Add(strip, []float64{-k.h[1][0]})
	system.Add(strip+1, []float64{-k.h[2][0], -k.h[2][1]})
}

func (k *nonsymmetric) multiply(dst, v []float64) {
	for i, product := range k.h.apply(triple(v)) {
		dst[i] += product
	}
}
