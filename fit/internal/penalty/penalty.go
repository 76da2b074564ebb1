// Package penalty is the function of the coefficients
//
//	λ Σ (L1·‖θᵤ‖ + L2·‖θᵤ‖²/2)   subject to   Lower ≤ θ ≤ Upper
//
// summed over units u. A unit is one variable, or a group of them that lie side by side.
package penalty

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// Unit is the variables From ≤ v < To, with their weights at λ = 1.
type Unit struct {
	From, To int32
	L1, L2   float64
}

// Penalty has its units in the order of their variables.
type Penalty struct {
	Lambda       float64
	Units        []Unit
	Lower, Upper []float64
}

// Add appends a unit of another penalty.
func (p *Penalty) Add(from *Penalty, u Unit) {
	at := int32(len(p.Lower))
	p.Units = append(p.Units, Unit{at, at + u.To - u.From, u.L1, u.L2})
	p.Lower, p.Upper = append(p.Lower, from.Lower[u.From:u.To]...), append(p.Upper, from.Upper[u.From:u.To]...)
}

// Free reports whether nothing penalizes the unit.
func (p *Penalty) Free(u Unit) bool { return p.Lambda*(u.L1+u.L2) == 0 }

// Smooth reports whether the penalty has no kink and no bound.
func (p *Penalty) Smooth() bool {
	for _, u := range p.Units {
		if p.Lambda*u.L1 > 0 {
			return false
		}
	}
	finite := func(bound float64) bool { return !math.IsInf(bound, 0) }
	return !slices.ContainsFunc(p.Lower, finite) && !slices.ContainsFunc(p.Upper, finite)
}

// Clip returns the value within variable v's bounds that is nearest to x.
func (p *Penalty) Clip(v int32, x float64) float64 {
	if x < p.Lower[v] {
		return p.Lower[v]
	}
	if x > p.Upper[v] {
		return p.Upper[v]
	}
	return x
}

// Norm returns ‖θᵤ‖.
func (u Unit) Norm(theta []float64) float64 {
	if u.To == u.From+1 {
		return math.Abs(theta[u.From])
	}
	return math.Sqrt(kernel.Dot(theta[u.From:u.To], theta[u.From:u.To]))
}

// Value returns the penalty at a θ within the bounds.
func (p *Penalty) Value(theta []float64) float64 {
	sum := 0.0
	for _, u := range p.Units {
		size := u.Norm(theta)
		sum += size * (u.L1 + u.L2*size/2)
	}
	return p.Lambda * sum
}

// Slope returns the penalty's derivative along θ + t·d, from the left.
func (p *Penalty) Slope(theta, d []float64, t float64) float64 {
	sum := 0.0
	for _, u := range p.Units {
		var square, along float64
		for v := u.From; v < u.To; v++ {
			x := theta[v] + t*d[v]
			square, along = square+x*x, along+x*d[v]
		}
		if square > 0 {
			sum += along * (u.L1/math.Sqrt(square) + u.L2)
		} else {
			sum -= u.L1 * u.Norm(d)
		}
	}
	return p.Lambda * sum
}

// Step returns the θ that minimizes a single variable's penalty + curvature·θ²/2 − descent·θ.
func (p *Penalty) Step(u Unit, descent, curvature float64) float64 {
	excess := math.Abs(descent) - p.Lambda*u.L1
	if excess <= 0 {
		return p.Clip(u.From, 0)
	}
	return p.Clip(u.From, math.Copysign(excess, descent)/(curvature+p.Lambda*u.L2))
}

// GroupStep is [Penalty.Step] for a group, and overwrites descent with the solution. That is the
// clipped descent/(curvature + λL2 + λL1/‖θ‖), so only its norm must be found.
func (p *Penalty) GroupStep(u Unit, descent []float64, curvature float64) {
	l1, curvature := p.Lambda*u.L1, curvature+p.Lambda*u.L2
	normAt := func(size float64) (norm float64, clipped bool) {
		for k, v := range descent {
			free := v * size / (curvature*size + l1)
			x := p.Clip(u.From+int32(k), free)
			norm, clipped = norm+x*x, clipped || x != free
		}
		return math.Sqrt(norm), clipped
	}
	length := math.Sqrt(kernel.Dot(descent, descent))
	size := max(length-l1, 0) / curvature
	if l1 == 0 {
		size = 1
	} else if _, clipped := normAt(size); clipped {
		minNorm, _ := normAt(0)
		low, high := 0.0, minNorm+length/curvature
		for range 64 { // bisection, to the last digit
			if norm, _ := normAt(low/2 + high/2); norm > low/2+high/2 {
				low = low/2 + high/2
			} else {
				high = low/2 + high/2
			}
		}
		size = low
	}
	for k, v := range descent {
		descent[k] = p.Clip(u.From+int32(k), v*size/(curvature*size+l1))
	}
}

// Split divides a unit's correlations c between its bounds and its norm. Each bound
// at which θ sits takes the part of c that pushes on it. Split returns the sum of
// those parts times their bounds, and the norm of what is left.
func (p *Penalty) Split(u Unit, theta, c []float64) (held, left float64) {
	slope := p.Lambda * u.L2
	if size := u.Norm(theta); size > 0 {
		slope += p.Lambda * u.L1 / size
	}
	for v := u.From; v < u.To; v++ {
		rest := c[v]
		if push := rest - slope*theta[v]; push > 0 && theta[v] == p.Upper[v] || push < 0 && theta[v] == p.Lower[v] {
			held, rest = held+push*theta[v], slope*theta[v]
		}
		if u.To == u.From+1 {
			return held, math.Abs(rest)
		}
		left += rest * rest
	}
	return held, math.Sqrt(left)
}

// Pin holds the penalized variables at θ.
func (p *Penalty) Pin(theta []float64) {
	for _, u := range p.Units {
		if u.L1+u.L2 > 0 {
			copy(p.Lower[u.From:u.To], theta[u.From:u.To])
			copy(p.Upper[u.From:u.To], theta[u.From:u.To])
		}
	}
}

// LargestLambda returns the smallest λ at which the correlations c move no penalized
// variable, taking each unit's L1 weight as at least the fraction floor of its whole weight.
func (p *Penalty) LargestLambda(theta, c []float64, floor float64) (largest float64) {
	for _, u := range p.Units {
		if _, left := p.Split(u, theta, c); u.L1+u.L2 > 0 {
			largest = max(largest, left/max(u.L1, floor*(u.L1+u.L2)))
		}
	}
	return largest
}

// IsBoundInactive reports whether no bound stops variable v from moving from x along the correlation c.
func (p *Penalty) IsBoundInactive(v int32, x, c float64) bool {
	return (c < 0 || x != p.Upper[v]) && (c > 0 || x != p.Lower[v])
}

// Conjugate bounds the penalty's conjugate at s·c from above. Correlations that
// exceed their L1 weight are paid for by L2, or removed by a smaller s.
type Conjugate struct {
	// Needed is the largest s at which the bound is finite. Clean is the largest at which nothing exceeds.
	Needed, Clean float64
	held          float64
	exceeding     []excess
}

type excess struct{ left, l1, l2 float64 }

// Conjugate measures the correlations c at θ. It ignores the remainder on free
// units, which the caller must have made zero.
func (p *Penalty) Conjugate(dst *Conjugate, theta, c []float64) {
	*dst = Conjugate{Needed: 1, Clean: 1, exceeding: dst.exceeding[:0]}
	for _, u := range p.Units {
		l1 := p.Lambda * u.L1
		if u.To == u.From+1 && theta[u.From] == 0 && math.Abs(c[u.From]) <= l1 {
			continue
		}
		held, left := p.Split(u, theta, c)
		dst.held += held
		if left <= l1 || p.Free(u) {
			continue
		}
		dst.Clean = min(dst.Clean, l1/left)
		if u.L2 == 0 {
			dst.Needed = min(dst.Needed, l1/left)
		} else {
			dst.exceeding = append(dst.exceeding, excess{left, l1, p.Lambda * u.L2})
		}
	}
}

// At returns the bound, for an s of at most Needed.
func (c *Conjugate) At(s float64) float64 {
	sum := s * c.held
	for _, e := range c.exceeding {
		over := max(s*e.left-e.l1, 0)
		sum += over * over / (2 * e.l2)
	}
	return sum
}
