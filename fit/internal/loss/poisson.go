package loss

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// Poisson is exp(f) − yf, for y ≥ 0.
type Poisson struct{ Y, W []float64 }

// Smoother implements [Loss].
func (Poisson) Smoother() Smoother { return nil }

// Separates implements [Loss].
func (Poisson) Separates([]float64) bool { return false }

// Classes implements [Loss].
func (Poisson) Classes() int { return 1 }

// Value implements [Loss].
func (l Poisson) Value(f []float64) float64 { return l.Smoothed(nil, f) }

// Smoothed implements [Loss].
func (l Poisson) Smoothed(at *Derivatives, f []float64) float64 {
	sum := 0.0
	for i, w := range l.W {
		if w == 0 {
			continue // its prediction may overflow
		}
		mean := math.Exp(f[i])
		sum += w * (mean - l.Y[i]*f[i])
		if at != nil {
			at.U[i], at.Root[i] = w*(l.Y[i]-mean), math.Sqrt(w*mean)
		}
	}
	return sum
}

// Dual implements [Loss].
func (l Poisson) Dual(u []float64, s float64) float64 {
	sum := 0.0
	for i, w := range l.W {
		if w > 0 {
			mean := l.Y[i] - s*u[i]/w
			sum += w * (mean + entropy(mean))
		}
	}
	return sum
}

// Intercepts implements [Loss].
func (l Poisson) Intercepts() (constants []float64, exact bool) {
	mean := kernel.Dot(l.W, l.Y)
	if mean == 0 {
		return []float64{-certain}, true
	}
	return []float64{math.Log(mean)}, false
}
