package conic

import "math"

// exponential is the exponential cone, with ψ = u₁·log(u₀/u₁) − u₂.
type exponential struct{}

func (exponential) weights() triple { return triple{1, 1, 0} }

func (exponential) value(u triple) float64 { return u[1]*math.Log(u[0]/u[1]) - u[2] }

func (exponential) derivatives(u triple) (psi float64, gradient triple, hessian square) {
	log, ratio := math.Log(u[0]/u[1]), u[1]/u[0]
	return u[1]*log - u[2], triple{ratio, log - 1, -1}, square{{-ratio / u[0], 1 / u[0], 0}, {1 / u[0], -1 / u[1], 0}}
}

func (exponential) third(u, a, b triple) triple {
	a0, b0 := a[0]/u[0], b[0]/u[0]
	return triple{(2*u[1]*a0*b0 - a0*b[1] - a[1]*b0) / u[0], a[1]*b[1]/(u[1]*u[1]) - a0*b0, 0}
}

func (exponential) depth(v triple) float64 {
	if !(v[2] < 0) {
		return -1
	}
	return math.Log(-v[0]/v[2]) - v[1]/v[2] + 1
}

// conjugate solves log(1 + t) + t = depth, where t = ψ/u₁.
func (e exponential) conjugate(v triple, depth float64) triple {
	t := findRootFromBelow(depth/2, func(t float64) (float64, float64) { return math.Log1p(t) + t - depth, 1/(1+t) + 1 })
	u1 := -1 / (v[2] * t)
	u0 := (1 + 1/t) / v[0]
	return triple{u0, u1, u1*math.Log(u0/u1) + 1/v[2]}
}

// findRootFromBelow finds the root of a concave, increasing function by Newton's method from below it.
func findRootFromBelow(t float64, f func(t float64) (value, slope float64)) float64 {
	const maxNewtonSteps, lastDigits = 60, 1e-8 // the step after one this short would be lost in rounding
	for range maxNewtonSteps {
		value, slope := f(t)
		t -= value / slope
		if !(math.Abs(value/slope) > lastDigits*t) {
			break
		}
	}
	return t
}
