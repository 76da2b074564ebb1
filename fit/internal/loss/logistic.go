package loss

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// Logistic is log(1 + exp(f)) − yf, for y = 0 or 1.
type Logistic struct{ Y, W []float64 }

// Smoother implements [Loss].
func (Logistic) Smoother() Smoother { return nil }

// Classes implements [Loss].
func (Logistic) Classes() int { return 1 }

// Value implements [Loss].
func (l Logistic) Value(f []float64) float64 { return l.Smoothed(nil, f) }

// Each factor is at most 2, so a product that passes this is still far from overflow.
const largestProduct = 1e100

// Smoothed implements [Loss].
func (l Logistic) Smoothed(at *Derivatives, f []float64) float64 {
	// Neighbors of equal weight share one logarithm, of the product 1 + excess of their 1 + odds.
	sum, excess := 0.0, 0.0
	for i, y := range l.Y {
		sign := 2*y - 1
		margin := sign * f[i]
		odds := math.Exp(-math.Abs(margin))
		likely := 1 / (1 + odds)
		wrong := odds * likely
		excess += odds + excess*odds
		if excess > largestProduct || i+1 == len(l.Y) || l.W[i+1] != l.W[i] {
			sum, excess = sum+l.W[i]*math.Log1p(excess), 0
		}
		if margin < 0 {
			sum, wrong = sum-l.W[i]*margin, likely
		}
		if at != nil {
			at.U[i], at.Root[i] = l.W[i]*sign*wrong, likely*math.Sqrt(l.W[i]*odds)
		}
	}
	return sum
}

// entropy returns −p log p, which is −∞ for a p that is negative beyond rounding.
func entropy(p float64) float64 {
	switch {
	case p > 0:
		return -p * math.Log(p)
	case p >= -slop:
		return 0
	}
	return math.Inf(-1)
}

// Dual implements [Loss].
func (l Logistic) Dual(u []float64, s float64) float64 {
	sum := 0.0
	for i, w := range l.W {
		if w > 0 {
			wrong := (2*l.Y[i] - 1) * s * u[i] / w
			sum += w * (entropy(wrong) + entropy(1-wrong))
		}
	}
	return sum
}

// Intercepts implements [Loss].
func (l Logistic) Intercepts() (constants []float64, exact bool) {
	ones, zeros := kernel.Dot(l.W, l.Y), 0.0
	for i, y := range l.Y {
		zeros += l.W[i] * (1 - y)
	}
	return []float64{clip(math.Log(ones/zeros), -certain, certain)}, ones == 0 || zeros == 0
}

// Separates implements [Loss].
func (l Logistic) Separates(v []float64) bool {
	best, worst := 0.0, 0.0
	for i, y := range l.Y {
		if l.W[i] > 0 {
			best, worst = max(best, (2*y-1)*v[i]), min(worst, (2*y-1)*v[i])
		}
	}
	return best > 0 && worst >= -onBoundary*best
}
