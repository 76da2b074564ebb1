package conic

import "math"

// power is the power cone, with ψ = φ − u₂², φ = u₀^2α·u₁^2β and β = 1 − α.
type power struct{ alpha, beta float64 }

func (p power) weights() triple { return triple{p.beta, p.alpha, 0} }

func (p power) phi(u triple) float64 { return u[1] * u[1] * math.Exp(2*p.alpha*math.Log(u[0]/u[1])) }

func (p power) value(u triple) float64 { return p.phi(u) - u[2]*u[2] }

func (p power) derivatives(u triple) (psi float64, gradient triple, hessian square) {
	phi, g := p.phi(u), triple{2 * p.alpha / u[0], 2 * p.beta / u[1], 0}
	hessian = square{{-phi * g[0] / u[0], 0, 0}, {0, -phi * g[1] / u[1], 0}, {0, 0, -2}}
	hessian.addOuter(phi, g)
	return phi - u[2]*u[2], triple{phi * g[0], phi * g[1], -2 * u[2]}, hessian
}

// third follows from log φ, whose gradient is g and whose higher derivatives are diagonal.
func (p power) third(u, a, b triple) (out triple) {
	g := triple{2 * p.alpha / u[0], 2 * p.beta / u[1], 0}
	phi, ga, gb := p.phi(u), g.dot(a), g.dot(b)
	mixed := ga*gb - g[0]*a[0]*b[0]/u[0] - g[1]*a[1]*b[1]/u[1]
	for i := range 2 {
		out[i] = phi * g[i] * (mixed + (2*a[i]*b[i]/u[i]-a[i]*gb-b[i]*ga)/u[i])
	}
	return out
}

func (p power) depth(v triple) float64 {
	return 2 * (p.alpha*math.Log(v[0]/p.alpha) + p.beta*math.Log(v[1]/p.beta) - math.Log(math.Abs(v[2])))
}

// Beyond this depth, u₂²/ψ is below rounding.
const deepest = 36

// conjugate solves 2α·log(1 + c₀t) + 2β·log(1 + c₁t) − log(1 + t) = depth, where t = ψ/u₂².
func (p power) conjugate(v triple, depth float64) triple {
	ratio := 1.0 // φ/ψ
	if c0, c1 := 1+p.beta/(2*p.alpha), 1+p.alpha/(2*p.beta); depth < deepest {
		ratio += 1 / findRootFromBelow(depth/2, func(t float64) (float64, float64) {
			return 2*p.alpha*math.Log1p(c0*t) + 2*p.beta*math.Log1p(c1*t) - math.Log1p(t) - depth,
				2*p.alpha*c0/(1+c0*t) + 2*p.beta*c1/(1+c1*t) - 1/(1+t)
		})
	}
	u := triple{(2*p.alpha*ratio + p.beta) / v[0], (2*p.beta*ratio + p.alpha) / v[1], 0}
	u[2] = -v[2] * p.phi(u) / (2 * ratio)
	return u
}
