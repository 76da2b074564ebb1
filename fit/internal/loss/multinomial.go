package loss

import (
	"math"
	"slices"
)

// Multinomial is the cross-entropy log Σexp(fₖ) − f_y of a softmax, for y from 0 to K − 1.
type Multinomial struct {
	Y, W []float64
	K    int
}

// Smoother implements [Loss].
func (Multinomial) Smoother() Smoother { return nil }

// Classes implements [Loss].
func (l Multinomial) Classes() int { return l.K }

// Value implements [Loss].
func (l Multinomial) Value(f []float64) float64 { return l.Smoothed(nil, f) }

// Softmax overwrites predictions with their probabilities, and returns log Σexp(fₖ).
func Softmax(f []float64) float64 {
	top, total := slices.Max(f), 0.0
	for k, v := range f {
		f[k] = math.Exp(v - top)
		total += f[k]
	}
	for k := range f {
		f[k] /= total
	}
	return top + math.Log(total)
}

// Smoothed implements [Loss].
func (l Multinomial) Smoothed(at *Derivatives, f []float64) float64 {
	n, sum, p := len(l.Y), 0.0, make([]float64, l.K)
	for i, w := range l.W {
		for k := range p {
			p[k] = f[k*n+i]
		}
		own := int(l.Y[i])*n + i
		sum += w * (Softmax(p) - f[own])
		if at == nil {
			continue
		}
		for k, fraction := range p {
			at.U[k*n+i], at.Root[k*n+i], at.Coupling[k*n+i] = -w*fraction, math.Sqrt(w*fraction), math.Sqrt(w)*fraction
		}
		at.U[own] += w
	}
	return sum
}

// Dual implements [Loss].
func (l Multinomial) Dual(u []float64, s float64) float64 {
	n, sum := len(l.Y), 0.0
	for i, w := range l.W {
		for k := 0; k < l.K && w > 0; k++ {
			fraction := -s * u[k*n+i] / w
			if k == int(l.Y[i]) {
				fraction++
			}
			sum += w * entropy(fraction)
		}
	}
	return sum
}

// Intercepts implements [Loss].
func (l Multinomial) Intercepts() (constants []float64, exact bool) {
	constants, present := make([]float64, l.K), 0
	for i, y := range l.Y {
		constants[int(y)] += l.W[i]
	}
	for k, fraction := range constants {
		constants[k] = max(math.Log(fraction), -certain)
		if fraction > 0 {
			present++
		}
	}
	return constants, present == 1
}

// Separates implements [Loss].
func (l Multinomial) Separates(v []float64) bool {
	n, best, worst := len(l.Y), 0.0, 0.0
	for i, y := range l.Y {
		for k := 0; k < l.K && l.W[i] > 0; k++ {
			gain := v[int(y)*n+i] - v[k*n+i]
			best, worst = max(best, gain), min(worst, gain)
		}
	}
	return best > 0 && worst >= -onBoundary*best
}
