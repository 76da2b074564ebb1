package splitting

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
)

// A cone's penalties are a shape times a size. The shape is a scaling that maps the cone onto itself
// and evens out s and y, as far as a diagonal one can. The size then makes them equally long.
const (
	// In a shape, an entry of s or y counts as zero below this fraction of their mean.
	shapeFloor = 1e-3
	// The size follows ‖Δy‖/‖Δs‖ with this weight on a logarithmic scale, and ‖y‖/‖s‖ with the rest.
	// The first ignores entries that have converged, and the second is steadier.
	movementWeight = 0.8
)

func onDiagonal(i int) int { return i * (i + 3) / 2 }

// freePenalties returns how many of a cone's penalties may be chosen, and their indices: a
// matrix's diagonal, the first two of a rotated or power cone, and otherwise the first.
func freePenalties(c cone.Cone) (count int, index func(int) int) {
	same := func(i int) int { return i }
	switch c.Kind {
	case cone.Semidefinite:
		return c.Order(), onDiagonal
	case cone.Rotated, cone.Power, cone.DualPower:
		return 2, same
	}
	return 1, same
}

// keepShape derives a cone's other penalties from its free ones, so that scaling by √ρ
// maps the cone onto itself.
func keepShape(c cone.Cone, rho []float64) {
	rest, common := rho[1:], rho[0]
	switch c.Kind {
	case cone.Semidefinite:
		for i := range c.Order() {
			for j := range i {
				rho[onDiagonal(i)-i+j] = math.Sqrt(rho[onDiagonal(i)] * rho[onDiagonal(j)])
			}
		}
		return
	case cone.Rotated:
		rest, common = rho[2:], math.Sqrt(rho[0]*rho[1])
	case cone.Power, cone.DualPower:
		rest, common = rho[2:], rho[1]*math.Pow(rho[0]/rho[1], c.Alpha)
	}
	for i := range rest {
		rest[i] = common
	}
}

// evenShape stores the shape that follows |yᵢ|/sᵢ over the free penalties.
func evenShape(c cone.Cone, shape, s, y []float64) {
	count, index := freePenalties(c)
	var meanS, meanY float64
	for k := range count {
		meanS += math.Abs(s[index(k)]) / float64(count)
		meanY += math.Abs(y[index(k)]) / float64(count)
	}
	for k := range count {
		i := index(k)
		shape[i] = 1
		if meanS > 0 && meanY > 0 {
			shape[i] = (math.Abs(y[i])/meanY + shapeFloor) / (math.Abs(s[i])/meanS + shapeFloor)
		}
	}
	keepShape(c, shape)
}

// evenSize returns the size that balances a cone under the given shape.
func (m *Method) evenSize(c cone.Cone, shape []float64, smallW, smallY float64) float64 {
	var lengthS, lengthY, movedS, movedY float64 // squared
	for k, weight := range shape {
		i := c.First + k
		s, y, ds, dy := m.cones.inside[i], m.y[i], m.w[i]-m.balance.w[i], m.y[i]-m.balance.y[i]
		lengthS, lengthY = lengthS+s*s*weight, lengthY+y*y/weight
		movedS, movedY = movedS+ds*ds*weight, movedY+dy*dy/weight
	}
	lengths := (math.Sqrt(lengthY) + smallY) / (math.Sqrt(lengthS) + smallW)
	changeRatio := (math.Sqrt(movedY) + smallY) / (math.Sqrt(movedS) + smallW)
	if size := lengths * math.Pow(changeRatio/lengths, movementWeight); !math.IsNaN(size) {
		return size
	}
	return m.balance.level
}

// balanceCones stores the conic rows' imbalance.
func (m *Method) balanceCones(ratio []float64, smallW, smallY float64) {
	minRho, maxRho := m.balance.level/m.spread, m.balance.level*m.spread
	for _, c := range m.p.Cones {
		target := c.Of(ratio)
		evenShape(c, target, c.Of(m.cones.inside), c.Of(m.y))
		size := m.evenSize(c, target, smallW, smallY)
		for i, shape := range target {
			target[i] = m.clampPenalty(c.First, min(max(size*shape, minRho), maxRho))
		}
		keepShape(c, target)
		floats.Div(target, c.Of(m.rho))
	}
}
