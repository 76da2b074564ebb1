package scale

import (
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

// NewAt returns a scaling of p by the magnitudes of pt. A constraint's size is at least its activity's terms, or
// in a cone its value. Where that is small it stays as it was, unless its multiplier's terms would then be large.
// All factors are powers of two, so that scaling is exact.
func NewAt(p *form.Problem, pt form.Point) *Scaling {
	size, multiplier := make([]float64, p.N+p.M), make([]float64, p.N+p.M)
	objectiveSize, growth := 0.0, 0.0
	for i := range size {
		size[i], multiplier[i] = p.SumActivityTerms(i, pt.X), math.Abs(pt.Y[i])
		if i < p.N {
			multiplier[i] = p.SumGradientTerms(i, pt) + math.Abs(p.Q[i])
			growth = max(growth, size[i]/p.Size[i])
		}
		objectiveSize = max(objectiveSize, size[i]*multiplier[i])
	}
	for _, c := range p.Cones {
		for i := c.First; i < c.First+c.Size; i++ {
			size[i] = math.Abs(form.Dot(p.At, i-p.N, pt.X) - p.Lower[i])
		}
	}
	for i, magnitude := range size {
		previous := min(growth, 1) * p.Size[i]
		if multiplier[i] > 0 {
			previous = min(previous, objectiveSize/multiplier[i])
		}
		size[i] = max(magnitude, previous)
		if !(size[i] > 0 && kernel.IsFinite(size[i])) {
			size[i] = p.Size[i]
		}
	}
	for _, c := range p.Cones {
		c.CompleteSizes(c.Of(size))
	}
	return newScaling(p, size, true)
}

// round returns factor, or for an exact scaling the nearest power of two.
func (s *Scaling) round(factor float64) float64 {
	if s.isExact {
		return approximateExp2(math.Round(approximateLog2(factor)))
	}
	return factor
}

// roundFactors moves the factors to powers of two, as far as each cone's automorphisms allow.
func roundFactors(factor []float64, cones []cone.Cone) {
	for i, f := range factor {
		factor[i] = approximateExp2(math.Round(approximateLog2(f)))
	}
	for _, c := range cones {
		own := c.Of(factor)
		for k := range c.Principal() { // with even exponents, a geometric mean is a power of two too
			own[k] = approximateExp2(2 * math.Round(approximateLog2(own[k])/2))
		}
		c.CompleteSizes(own)
	}
}
