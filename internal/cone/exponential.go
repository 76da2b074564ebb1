package cone

import "math"

const (
	// The fraction of a vector's norm that is below rounding error.
	negligible = 0x1p-56
	// Past ±flatExponent, the exponential cone's surface is a plane to within rounding.
	flatExponent = 44
)

// nearestExponential projects (t, s, r) onto the cone t ≥ s·exp(r/s). Unless it lies
// in the cone, in the polar or behind the flat face, the point is
//
//	a·(eᵖ, 1, p) + b·(−e⁻ᵖ, 1 − p, 1),   a, b > 0,
//
// a ray of the cone plus the normal there. With q = p² − p + 1, the last two entries give
// qa = (p − 1)r + s and qb = r − ps, and the first leaves an equation for p (Friberg, 2023).
func nearestExponential(t, s, r float64) (x, y, z float64) {
	switch {
	case s <= 0 && r <= 0:
		return max(t, 0), 0, r
	case s > 0 && t > 0 && t >= s*math.Exp(r/s):
		return t, s, r
	case r > 0 && t < 0 && -t >= r*math.Exp(s/r-1):
		return 0, 0, 0
	}
	low, high := -float64(flatExponent), float64(flatExponent)
	if r > 0 {
		low = max(low, 1-s/r)
	}
	if s > 0 {
		high = min(high, r/s)
	}
	switch {
	case low >= flatExponent:
		return max(t, 0), 0, 0
	case high <= -flatExponent:
		return s * math.Exp(r/s), s, r
	}
	p := findRoot(min(max(0.5, low), high), low, high, func(p float64) (value, slope, curvature float64) {
		qa, qb, up := (p-1)*r+s, r-p*s, math.Exp(p)
		down := 1 / up
		return qa*up - qb*down - t*(p*p-p+1), (qa+r)*up + (qb+s)*down - t*(2*p-1), (qa+2*r)*up - (qb+2*s)*down - 2*t
	})
	// Projecting onto the ray finds a without the cancellation in qa.
	up := math.Exp(p)
	a := max(0, (t*up+s+r*p)/(up*up+1+p*p))
	return a * up, a, a * p
}
