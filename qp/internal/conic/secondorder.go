package conic

import (
	"context"
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
)

// A cone up to this size has H as a dense block. A larger one has two more nodes.
const largestDense = 5

// secondOrder is the second-order cone under Nesterov and Todd's scaling W, for which
// λ = Wz = W⁻¹s. With w₀² − ‖w₁‖² = 1, γ = w₀ + ‖w₁‖ and u± = (1, ±w₁/‖w₁‖)/√2,
//
//	H = W² = η²(I + (γ² − 1)u₊u₊ᵀ − (1 − 1/γ²)u₋u₋ᵀ)
//
// A rotated cone is the same after its first two entries are rotated by 45°. That would lose the smaller
// of them, so D = diag(d, 1/d, 1, …), which keeps the cone, first evens them out: all is
// computed for D⁻¹s and Dz, and H has D on either side.
type secondOrder struct {
	rotated    bool
	eta, gamma float64
	d          float64
	// w and λ are in rotated coordinates, and the Du in the cone's own.
	w, lambda, plus, minus []float64
	a, b                   []float64 // workspace
}

func newSecondOrder(c cone.Cone) *secondOrder {
	q := &secondOrder{rotated: c.Kind == cone.Rotated, d: 1}
	form.Allocate(c.Size, &q.w, &q.lambda, &q.plus, &q.minus, &q.a, &q.b)
	return q
}

// rotate copies v to dst in rotated coordinates, after multiplying its first by d and dividing its second.
func (q *secondOrder) rotate(dst, v []float64, d float64) []float64 {
	copy(dst, v)
	if q.rotated {
		first, second := v[0]*d, v[1]/d
		dst[0], dst[1] = (first+second)/math.Sqrt2, (first-second)/math.Sqrt2
	}
	return dst
}

// unrotate overwrites rotated coordinates of the kind of s with the cone's own.
func (q *secondOrder) unrotate(v []float64) []float64 {
	if q.rotated {
		v[0], v[1] = (v[0]+v[1])*q.d/math.Sqrt2, (v[0]-v[1])/(q.d*math.Sqrt2)
	}
	return v
}

// identity returns entry i of D².
func (q *secondOrder) identity(i int) float64 {
	switch i {
	case 0:
		return q.d * q.d
	case 1:
		return 1 / (q.d * q.d)
	}
	return 1
}

// dot is quicker than the kernel's on the short vectors that most cones have.
func dot(a, b []float64) (sum float64) {
	if len(a) > 8 {
		return kernel.Dot(a, b)
	}
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// form returns uᵀJv, whose sign for u = v tells the inside from the outside.
func (q *secondOrder) form(u, v []float64) float64 {
	if q.rotated {
		return u[0]*v[1] + u[1]*v[0] - dot(u[2:], v[2:])
	}
	return u[0]*v[0] - dot(u[1:], v[1:])
}

func (q *secondOrder) setCenter(s []float64) float64 {
	s[0] = 1
	q.rotate(s, s, 1)
	return 1
}

func (q *secondOrder) scale(_ context.Context, s, z []float64, mu float64) bool {
	rootS, rootZ, product := math.Sqrt(q.form(s, s)), math.Sqrt(q.form(z, z)), dot(s, z)
	if q.rotated {
		q.d = math.Sqrt(math.Sqrt(s[0] * z[1] / (s[1] * z[0])))
	}
	s, z = q.rotate(q.a, s, 1/q.d), q.rotate(q.b, z, q.d)
	if !(rootS > 0 && rootZ > 0 && s[0] > 0 && z[0] > 0) {
		return false
	}
	half := math.Sqrt((1 + product/(rootS*rootZ)) / 2)
	overS, overZ := 1/(2*half*rootS), 1/(2*half*rootZ)
	// λ is taken from both s and z, since Wz alone would cancel.
	size, s0, z0 := math.Sqrt(rootS*rootZ), s[0]/rootS, z[0]/rootZ
	ofS, ofZ := size*(half+z0)/(rootS*(s0+z0+2*half)), size*(half+s0)/(rootZ*(s0+z0+2*half))
	for i := 1; i < len(s); i++ {
		q.w[i], q.lambda[i] = s[i]*overS-z[i]*overZ, ofS*s[i]+ofZ*z[i]
	}
	tail := math.Sqrt(dot(q.w[1:], q.w[1:]))
	q.w[0], q.lambda[0] = math.Sqrt(1+tail*tail), size*half
	q.eta, q.gamma = math.Sqrt(rootS/rootZ), q.w[0]+tail
	over := 1 / (math.Sqrt2 * max(tail, math.SmallestNonzeroFloat64*1e100))
	for i, w := range q.w {
		q.plus[i], q.minus[i] = w*over, -w*over
	}
	q.plus[0], q.minus[0] = 1/math.Sqrt2, 1/math.Sqrt2
	q.unrotate(q.plus)
	q.unrotate(q.minus)
	return true
}

// apply overwrites rotated coordinates v with Wv, or for the sign −1 with W⁻¹v.
func (q *secondOrder) apply(v []float64, sign float64) {
	eta, along := q.eta, sign*dot(q.w[1:], v[1:])
	if sign < 0 {
		eta = 1 / eta
	}
	coefficient := sign * (v[0] + along/(1+q.w[0]))
	v[0] = eta * (q.w[0]*v[0] + along)
	for i := 1; i < len(v); i++ {
		v[i] = eta * (v[i] + coefficient*q.w[i])
	}
}

// correct adds W(λ \ (μe − W⁻¹Δs ∘ WΔz)), in the cone's Jordan product.
func (q *secondOrder) correct(_ context.Context, target, deltaS, deltaZ []float64, mu, trust float64) {
	a, b, l := q.rotate(q.a, deltaS, 1/q.d), q.rotate(q.b, deltaZ, q.d), q.lambda
	q.apply(a, -1)
	q.apply(b, +1)
	first := mu - trust*dot(a, b)
	for i := 1; i < len(a); i++ {
		a[i] = -trust * (a[0]*b[i] + b[0]*a[i])
	}
	a[0] = (l[0]*first - dot(l[1:], a[1:])) / (l[0]*l[0] - dot(l[1:], l[1:]))
	for i := 1; i < len(a); i++ {
		a[i] = (a[i] - a[0]*l[i]) / l[0]
	}
	q.apply(a, +1)
	for i, v := range q.unrotate(a) {
		target[i] += v
	}
}

func (q *secondOrder) maxStepLength(s, z, deltaS, deltaZ []float64, limit float64) float64 {
	return 1 / max(1/limit, q.fall(s, deltaS), q.fall(z, deltaZ))
}

// fall returns one over the step at which v + t·d leaves the cone: the larger root r of (rv + d)ᵀJ(rv + d) = 0.
func (q *secondOrder) fall(v, d []float64) float64 {
	a, b, c := q.form(v, v), q.form(v, d), q.form(d, d)
	root := math.Sqrt(max(b*b-a*c, 0))
	if b > 0 {
		return -c / (b + root)
	}
	return (root - b) / a
}

// pairSizes returns the norms of the columns that the two further nodes have in K.
func (q *secondOrder) pairSizes() (minus, plus float64) { return q.eta, q.eta * q.gamma }

func (q *secondOrder) assemble(system *kkt.Blocked, strip int, rows, pair []float64) {
	square := q.eta * q.eta
	grown, shrunk := square*(q.gamma*q.gamma-1), square*(1-1/(q.gamma*q.gamma))
	if len(rows) > largestDense {
		grown, shrunk = math.Sqrt(grown), math.Sqrt(shrunk)
		for i := range rows {
			rows[i], q.a[i], q.b[i] = square*q.identity(i), shrunk*q.minus[i], grown*q.plus[i]
		}
		pair[0], pair[1] = 1, 1
		system.Add(strip, q.a)
		system.Add(strip+1, q.b)
		return
	}
	for j := range rows {
		for i := range j + 1 {
			q.a[i] = shrunk*q.minus[i]*q.minus[j] - grown*q.plus[i]*q.plus[j]
		}
		rows[j] = square*q.identity(j) - q.a[j]
		if j > 0 {
			system.Add(strip+j-1, q.a[:j])
		}
	}
}

func (q *secondOrder) multiply(dst, v []float64) {
	square := q.eta * q.eta
	plus, minus := (q.gamma*q.gamma-1)*dot(q.plus, v), (1-1/(q.gamma*q.gamma))*dot(q.minus, v)
	for i := range dst {
		dst[i] += square * (q.identity(i)*v[i] - minus*q.minus[i] + plus*q.plus[i])
	}
}
